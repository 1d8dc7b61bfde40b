"""Nights on which the pipeline is broken, and nights that only look so."""

import numpy as np
import polars as pl
from projects import DATA

from .making import EVERY_COLUMN, Outcome, examples, guessed


def chance(logit):
    return 1 / (1 + np.exp(-np.clip(logit, -30, 30)))


def names(night, column, **where):
    return night.verdict == "fix_pipeline" and night.warns(
        evidence_for="fix_pipeline", column_name=column, **where
    )


def is_sound(night):
    return not night.rows("findings", evidence_for="fix_pipeline")


def pair(dev, production, **config):
    return Outcome({"dev": dev, "production": production}, drift=EVERY_COLUMN, **config)


def loans(random, dataset, n, spoil=lambda income: income):
    """A model that leans on `income`, which it sees after `spoil`."""
    income, history = random.lognormal(10.5, 0.4, n), random.normal(size=n)
    seen = spoil(income)
    label = random.random(n) < chance((income - 40_000) / 8_000 + history)
    score = chance((np.nan_to_num(seen, nan=40_000) - 40_000) / 8_000 + history)
    return examples(dataset, label=label * 1, score=score, income=seen, history=history).fill_nan(None)


def income_turns_null(random):
    """Nine in ten incomes are missing, and there are no labels. `fix_pipeline`, naming the column."""
    live = loans(random, "live", 3000, lambda income: np.where(random.random(3000) < 0.9, np.nan, income))
    return names(pair(loans(random, "dev", 1500), live.drop("label")), "income")


def income_turns_constant(random):
    """Every income is the mean that fills in for a failed look-up. `fix_pipeline`, naming the column."""
    live = loans(random, "live", 3000, lambda income: np.full_like(income, 39_342.5))
    return names(pair(loans(random, "dev", 1500), live), "income")


def income_turns_monthly(random):
    """A yearly income now comes by the month. `fix_pipeline`, naming the column."""
    live = loans(random, "live", 3000, lambda income: income / 12)
    return names(pair(loans(random, "dev", 1500), live.drop("label")), "income")


def incomes_rise_by_a_fifth(random):
    """Ordinary growth, beside a date, a counter and a rare flag that stays off. Nothing is broken."""

    def stamped(rows, first, days, flagged):
        n = rows.height
        return rows.with_columns(
            logged=random.choice(days, n),
            request=np.arange(first, first + n),
            promoted=(random.random(n) < flagged) * 1,
        )

    dev = stamped(loans(random, "dev", 1500), 0, np.arange(20_400, 20_460), 0.03)
    live = stamped(loans(random, "live", 3000, lambda income: income * 1.2), 1500, [20_520], 0)
    return is_sound(pair(dev, live.drop("label")))


def tickets(random, dataset, n, channels=(0.5, 0.3, 0.2)):
    """Four classes. Only a call has a duration, and a chat has fewer words."""
    channel, label = random.choice(["mail", "chat", "call"], n, p=channels), random.integers(0, 4, n)
    return examples(
        dataset,
        label=label,
        prediction=guessed(random, label, 0.15, classes=4),
        channel=channel,
        language=random.choice(["en", "de", "fr"], n),
        words=random.poisson(np.where(channel == "chat", 20, 90)),
        duration=np.where(channel == "call", random.gamma(3, 60, n), np.nan),
    ).fill_nan(None)


def one_channel_loses_its_language(random):
    """Multiclass. Chats alone have the language "unknown". `fix_pipeline`, naming the column and the slice."""
    language = pl.when(channel="chat").then(pl.lit("unknown")).otherwise("language")
    live = tickets(random, "live", 3000).with_columns(language=language).drop("label")
    night = pair(tickets(random, "dev", 1500), live, task="multiclass", segments=["channel"])
    return names(night, "language", slice="chat")


def classifier_is_stuck(random):
    """Multiclass. Every ticket gets the same class. `fix_pipeline`, naming the output."""
    live = tickets(random, "live", 3000).with_columns(prediction=2).drop("label")
    return names(pair(tickets(random, "dev", 1500), live, task="multiclass"), "prediction")


def production_is_one_channel(random):
    """Multiclass. Only chats are left, so the channel is constant and the duration null. Nothing is broken."""
    dev, live = tickets(random, "dev", 1500, (0.2, 0.2, 0.6)), tickets(random, "live", 3000, (0, 1, 0))
    return is_sound(pair(dev, live, task="multiclass", segments=["channel"]))


def homes(random, dataset, n, countries=("fr", "de")):
    """Homes in Japan are priced in yen, and have no energy rating."""
    country, area = random.choice(countries, n), random.lognormal(4.4, 0.35, n)
    price = area * np.where(country == "jp", 480_000, 3_000)
    rating = np.where(country == "jp", np.nan, random.uniform(50, 300, n))
    label = price * random.lognormal(0, 0.1, n)
    return examples(
        dataset, label=label, prediction=price, area=area, rating=rating, country=country
    ).fill_nan(None)


def prices_come_in_thousands(random):
    """Regression. Most predictions are a thousand times too small. `fix_pipeline`, naming the output."""
    live = homes(random, "live", 3000)
    live = live.with_columns(pl.col("prediction") / np.where(random.random(3000) < 0.7, 1000, 1))
    return names(pair(homes(random, "dev", 1500), live, task="regression"), "prediction")


def predictions_turn_null(random):
    """Regression. Half of the rows have no prediction. `fix_pipeline`, naming the output."""
    live = homes(random, "live", 3000).with_columns(
        pl.when(pl.Series(random.random(3000) < 0.5)).then("prediction")
    )
    return names(pair(homes(random, "dev", 1500), live.drop("label"), task="regression"), "prediction")


def a_new_country_has_its_own_currency(random):
    """Regression. Half of production is a country with other prices and no ratings. `change_sets`."""
    live = homes(random, "live", 3000, ("fr", "de", "jp", "jp")).drop("label")
    return (
        pair(homes(random, "dev", 1500), live, task="regression", segments=["country"]).verdict
        == "change_sets"
    )


def searches(random, dataset, n, spoil=lambda length: length):
    """Five results a query, of which the relevant one tends to score highest."""
    queries = examples(dataset, length=spoil(random.integers(3, 60, n))).rename({"id": "query"})
    rows = queries.select("query").join(
        pl.DataFrame({"item": list("abcde")}), how="cross", maintain_order="left"
    )
    relevance = (rows["item"] == "c").to_numpy() * 1
    return {
        "predictions": rows.with_columns(score=random.normal(1.5 * relevance)),
        "labels": rows.with_columns(relevance=relevance),
        "features": queries,
    }


def query_length_turns_into_a_placeholder(random):
    """Retrieval. Two thirds of the queries have a length of -1. `fix_pipeline`, naming the column."""
    live = searches(random, "live", 600, lambda length: np.where(random.random(600) < 0.67, -1, length))
    return names(
        Outcome({"dev": searches(random, "dev", 400), "production": live}, task="retrieval"), "length"
    )


def retriever_scores_everything_alike(random):
    """Retrieval. Every result scores 0, and there are no judgments. `fix_pipeline`, naming the output."""
    live = searches(random, "live", 600)
    live = {"predictions": live["predictions"].with_columns(score=0.0), "features": live["features"]}
    return names(
        Outcome({"dev": searches(random, "dev", 400), "production": live}, task="retrieval"), "score"
    )


def census(random, spoil):
    """People of 2015 as dev, and those of later years, after `spoil`, as production."""

    def drawn(rows, n):
        return rows.sample(n, seed=int(random.integers(2**31)))

    dev = drawn(pl.read_parquet(DATA / "census" / "reference.parquet"), 3000)
    live = drawn(spoil(pl.read_parquet(DATA / "census" / "production.parquet")), 4000)
    return pair(dev, live, columns={"label": "employed", "score": "predicted_probability"}, segments=["SEX"])


def census_ages_are_zeroed_for_men(random):
    """The age of every man is 0. `fix_pipeline`, naming the column and the slice."""
    zeroed = pl.when(pl.col("SEX") == "1").then(0).otherwise("AGEP")
    return names(census(random, lambda rows: rows.with_columns(AGEP=zeroed)), "AGEP", slice="1")


def census_marital_status_takes_its_default(random):
    """Everybody is married, children too. `fix_pipeline`, naming the column."""
    return names(census(random, lambda rows: rows.with_columns(MAR=pl.lit("1"))), "MAR")


def census_holds_only_children(random):
    """Several columns and the prediction are rightly all but constant. Nothing is broken."""
    return is_sound(census(random, lambda rows: rows.filter(pl.col("AGEP") < 15)))


ON_CENSUS = (
    census_ages_are_zeroed_for_men,
    census_marital_status_takes_its_default,
    census_holds_only_children,
)
KINDS = (
    income_turns_null,
    income_turns_constant,
    income_turns_monthly,
    incomes_rise_by_a_fifth,
    one_channel_loses_its_language,
    classifier_is_stuck,
    production_is_one_channel,
    prices_come_in_thousands,
    predictions_turn_null,
    a_new_country_has_its_own_currency,
    query_length_turns_into_a_placeholder,
    retriever_scores_everything_alike,
    *(ON_CENSUS if DATA.is_dir() else ()),
)
