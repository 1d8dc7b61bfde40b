"""Nights on which the noise of the metric, or its nearness to perfect, can mislead the verdict."""

import numpy as np
from scipy.special import expit

from nights.making import Outcome, classified, examples


def claims(random, dataset, n, spread=1.0):
    """Insurance claims, whose errors grow with the amount. `spread` multiplies the errors."""
    expected = random.lognormal(7, 1, n)
    error = expected * (random.lognormal(-0.32, 0.8, n) - 1)
    return examples(dataset, label=expected + spread * error, prediction=expected)


def temperatures(random, dataset, n, offset=0.0):
    forecast = random.normal(15, 8, n)
    return examples(dataset, label=random.normal(forecast - offset, 2), prediction=forecast)


def risks(random, dataset, n, overconfidence=1.0):
    odds = random.normal(-1, 1.5, n)
    return examples(dataset, label=random.binomial(1, expit(odds)), score=expit(odds * overconfidence))


def heavy_tailed_errors(random: np.random.Generator) -> bool:
    """A few claims make most of the mse, rmse or r2, and dev may hold none of them. Nothing need change."""
    sizes = {"dev": 1000, "test": 1000, "production": 10_000}
    datasets = {name: claims(random, name, n) for name, n in sizes.items()}
    primary = str(random.choice(["mse", "rmse", "r2"]))
    return not Outcome(datasets, "regression", metric={"primary": primary}).asks_for_change


def labels_near_zero(random: np.random.Generator) -> bool:
    """A few tiny labels make most of the mape. Nothing need change."""

    def demand(dataset, n):
        label = random.lognormal(0, 2, n)
        return examples(dataset, label=label, prediction=label + random.exponential(size=n))

    datasets = {"dev": demand("dev", 300), "production": demand("production", 8000)}
    return not Outcome(datasets, "regression", metric={"primary": "mape"}).asks_for_change


def heavy_tailed_errors_double(random: np.random.Generator) -> bool:
    """Every error is twice as large in production. The answer is `change_sets`, heavy tails or not."""
    datasets = {"dev": claims(random, "dev", 5000), "production": claims(random, "production", 10_000, 2)}
    return Outcome(datasets, "regression").verdict == "change_sets"


def forecast_without_bias(random: np.random.Generator) -> bool:
    """The primary metric is bias, which is near zero on both sides. The answer is `keep`."""
    datasets = {name: temperatures(random, name, 5000) for name in ("dev", "production")}
    return Outcome(datasets, "regression", metric={"primary": "bias"}).verdict == "keep"


def forecast_gains_a_bias(random: np.random.Generator) -> bool:
    """Production's forecasts are too warm by a fifth of their noise. The answer is `change_sets`."""
    datasets = {
        "dev": temperatures(random, "dev", 5000),
        "production": temperatures(random, "production", 5000, 0.4),
    }
    return Outcome(datasets, "regression", metric={"primary": "bias"}).verdict == "change_sets"


def calibrated_scores(random: np.random.Generator) -> bool:
    """The primary metric is ece, and only noise keeps it from zero. The answer is `keep`."""
    datasets = {"dev": risks(random, "dev", 3000), "production": risks(random, "production", 10_000)}
    return Outcome(datasets, metric={"primary": "ece"}).verdict == "keep"


def scores_turn_overconfident(random: np.random.Generator) -> bool:
    """Production's log odds are twice what they should be, so ece rises. The answer is `change_sets`."""
    datasets = {"dev": risks(random, "dev", 5000), "production": risks(random, "production", 10_000, 2)}
    return Outcome(datasets, metric={"primary": "ece"}).verdict == "change_sets"


def flawless_model(random: np.random.Generator) -> bool:
    """Thousands of examples on each side, and not one mistake. The answer is `keep`."""
    datasets = {name: classified(random, name, 3000, {"A": 0.0}) for name in ("dev", "production")}
    return Outcome(datasets).verdict == "keep"


def flawless_model_starts_to_err(random: np.random.Generator) -> bool:
    """No mistake on dev, and one in a hundred in production. The answer is `change_sets`."""
    errors = {"dev": 0.0, "production": 0.01}
    datasets = {name: classified(random, name, 3000, {"A": error}) for name, error in errors.items()}
    return Outcome(datasets).verdict == "change_sets"


def a_few_users_make_most_traffic(random: np.random.Generator) -> bool:
    """Users differ in how hard they are, and each side has its own heavy ones. Nothing need change."""

    def traffic(dataset):
        shares = 1 / np.arange(1, 501) ** 1.3
        user = random.choice(500, 5000, p=shares / shares.sum())
        error = expit(random.normal(-2, 1, 500))[user]
        return classified(
            random, dataset, 5000, {"A": error}, user=[f"{dataset} {number}" for number in user]
        )

    datasets = {name: traffic(name) for name in ("dev", "production")}
    return not Outcome(datasets, columns={"group": "user"}).asks_for_change


KINDS = (
    heavy_tailed_errors,
    labels_near_zero,
    heavy_tailed_errors_double,
    forecast_without_bias,
    forecast_gains_a_bias,
    calibrated_scores,
    scores_turn_overconfident,
    flawless_model,
    flawless_model_starts_to_err,
    a_few_users_make_most_traffic,
)
