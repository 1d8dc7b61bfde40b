import datetime as dt
import re

import pytest
from boresight.pipeline.report import history, render
from projects import run_project
from reports import SECRET, Page, add_earlier_run, add_full_run, spread
from stores import ALL, add_run, metric


def page(store, date=None):
    return Page(render(store, date))


def part(name):
    return {"segment": "device", "slice": name, "slice_keys": f'{{"device": "{name}"}}', "n": 50}


def finding(message, severity="warn", **columns):
    return {"check_name": "drift", "severity": severity, "message": message, "muted": False} | columns


def test_a_real_run_shows_its_hand_worked_figures(tmp_path):
    labels = ["cat"] * 40 + ["dog"] * 60
    guesses = ["cat"] * 30 + ["dog"] * 10 + ["cat"] * 5 + ["dog"] * 55
    rows = {"id": [*range(101)], "label": [*labels, "cat"], "prediction": [*guesses, SECRET]}
    run_project(tmp_path, rows, positive="cat", classes=["cat", "dog"])
    found = page(tmp_path / "results")
    [[[place, model, error, n]]] = found.tables["Ranking"]
    assert (place, model, error, n) == ("1", "model", "15% (9% to 23%)", "100")
    assert "55 5 10 30" in found.words  # the matrix, row by row: dogs, then cats
    assert found.tables["Where every row went"][0][0] == ["predictions", "101", "100 99.0%", "1 quarantined"]
    assert SECRET not in found.words


def test_the_verdict_and_next_step_come_first_and_muted_findings_last(tmp_path):
    findings = [
        finding("Hushed.", "fail", muted=True, mute_reason="known"),
        finding("Moved."),
        finding("Users differ.", evidence_for="change_metric", proposal="[metric]\nweights = { a = 4 }"),
        finding("Under its gate.", "fail"),
    ]
    run = {"verdict": "change_metric", "next_step": "Weigh a."}
    add_run(tmp_path, run=run, metrics=[metric(0.1)], findings=findings)
    words = page(tmp_path).words
    order = ["Change the metric", "1 failing finding.", "Weigh a.", "Under its gate.", "Users differ."]
    order += ["weights = { a = 4 }", "Ranking", "Moved.", "Hushed.", "Muted: known"]
    assert sorted(order, key=words.index) == order


def test_one_noisy_check_hides_no_other(tmp_path):
    add_run(
        tmp_path, findings=[*(finding(f"Moved {n}.") for n in range(50)), finding("Rare.", check_name="x")]
    )
    words = page(tmp_path).words
    assert "Rare." in words
    assert "Not shown: 43 more findings." in words


@pytest.mark.parametrize(
    ("name", "values", "best_first"),
    [("error", (0.3, 0.1, 0.2), "BCA"), ("auc", (0.3, 0.1, 0.2), "ACB"), ("bias", (-0.3, 0.1, 0.2), "BCA")],
)
def test_models_run_best_first_and_slices_worst_first(tmp_path, name, values, best_first):
    rows = [metric(value, metric=name, model=model) for model, value in zip("ABC", values, strict=True)]
    rows += [metric(row["value"], metric=name, model=best_first[0], **part(row["model"])) for row in rows]
    rows.append(metric(0.99, metric=name, model=best_first[0], **part("tiny") | {"n": 5}))
    add_run(tmp_path, run={"primary_metric": name}, metrics=rows)
    found = page(tmp_path)
    assert "".join(row[1] for row in found.tables["Ranking"][0]) == best_first
    worst_first = [f"device = {model}" for model in reversed(best_first)]
    assert [row[0] for row in found.tables["Slices, worst first"][0]] == [*worst_first, "overall"]
    assert "1 slice with no value or under 30 examples to measure" in found.words


@pytest.mark.parametrize(
    ("p", "result"), [(0.01, "B is better p = 0.010"), (0.2, "no clear winner p = 0.20")]
)
def test_a_winner_is_named_only_where_the_adjusted_p_is_small(tmp_path, p, result):
    pair = {"dataset": "dev", "metric": "error", "model_a": "A", "model_b": "B", "paired": True, **ALL}
    pair |= {"difference": 0.1, "low": 0.01, "high": 0.19, "p_value": 0.001, "p_adjusted": p}
    add_run(tmp_path, metrics=[metric(0.2), metric(0.1, model="B")], comparisons=[pair])
    assert page(tmp_path).tables["Are the differences real?"][0][0] == [
        "B \N{MINUS SIGN} A",  # the leader comes first
        "-10 points (-19 to -1)",
        result,
    ]


def test_intervals_are_drawn_to_one_scale(tmp_path):
    add_run(tmp_path, metrics=[metric(0.2, low=0.1, high=0.3), metric(0.4, low=0.2, high=0.5, model="B")])
    drawn = [own["style"] for tag, own in page(tmp_path).elements if tag == "i"]
    assert drawn == ["left:0.0%;right:50.0%", "left:25.0%", "left:25.0%;right:0.0%", "left:75.0%"]


def test_a_run_with_no_labels_says_so_and_has_no_empty_section(tmp_path):
    add_run(tmp_path, metrics=[metric(None, n=0)])
    found = page(tmp_path)
    assert "No model is ranked, since no example could be measured." in found.words
    assert [tag for tag, _ in found.elements].count("section") == 1


def test_undefined_and_infinite_values_are_dashes(tmp_path):
    rows = [metric(None, reason="no positives"), metric(float("inf"), model="B"), metric(0.1, model="C")]
    add_run(tmp_path, metrics=rows)
    found = page(tmp_path)
    assert [row[:3] for row in found.tables["Ranking"][0]] == [
        ["1", "C", "10.0%"],
        ["-", "A", "-"],
        ["-", "B", "-"],
    ]
    assert "A on dev: no positives." in found.words


def test_any_text_can_label_a_chart(tmp_path):
    names = [
        "a\x00\uffff\ufffe",
        "",
        " ",
        "\u200b",
        "🐈" * 40,
        "a" + "🐈" * 40,
        "猫" * 40,
        "قطة",
        "__proto__",
    ]
    cells = [
        {"dataset": "dev", "model": "A", **ALL, "actual": name, "predicted": name, "n": 5} for name in names
    ]
    add_run(tmp_path, metrics=[metric(0.1)], confusion=cells)
    html = render(tmp_path).encode().decode()
    assert html.count(">100</text>") == len(names)
    assert all(text in html for text in ("a\\x00\ufffd\ufffd", "🐈", "猫", "قطة", "__proto__"))


def night(store, day, version="v1", definition="d1"):
    datasets = [
        {"dataset": "dev", "role": "dev", "version": version},
        {"dataset": "live", "role": "production", "version": f"day {day}"},
    ]
    rows = [spread(day / 100, dataset=dataset["dataset"]) for dataset in datasets]
    add_run(store, f"2024-03-{day:02}", definition=definition, datasets=datasets, metrics=rows)


def pieces(html):
    """The number of points in each unbroken piece of each drawn line."""
    paths = re.findall(r'class="mark-line[^>]*><path d="([^"]+)"', html)
    return [[piece.count("L") + 1 for piece in path.split("M")[1:]] for path in paths]


def test_history_breaks_where_the_definition_or_a_fixed_dataset_changed(tmp_path):
    for day, version, definition in zip(range(1, 8), "aabbbbb", "xxxxxyy", strict=True):
        night(tmp_path, day, version, definition)
    html = render(tmp_path)
    assert (
        pieces(html) == [[5, 2]] * 2 + [[2, 3, 2]] * 2
    )  # production, then dev; each for a phone and a laptop
    assert (
        "On 2024-03-03, the dataset changed. On 2024-03-06, the metric's definition changed."
        in Page(html).words
    )
    earlier = render(tmp_path, dt.date(2024, 3, 2))
    assert pieces(earlier) == [[2]] * 4
    assert Page(earlier).tables["Ranking"][0][0][2].startswith("2.00% (")


def test_a_long_history_keeps_its_newest_dates(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_DATES", 4)
    monkeypatch.setattr(history, "MOST_BREAKS", 3)
    for day in range(1, 8):
        night(tmp_path, day, version=str(day))
    html = render(tmp_path)
    assert pieces(html) == [[4]] * 2 + [[1, 1, 1]] * 2
    assert re.findall(r"Not shown: (\d) more dates", html) == ["3", "4"]


def test_a_huge_run_stays_small_keeps_the_worst_and_says_what_it_left_out(tmp_path):
    def name(kind, number):
        rare = kind in ("dev", "live") or number > 1
        return f"{'<&>' * (1 if rare else 3333)}{kind}{number}"

    add_full_run(tmp_path, name, models=100, slices=1500, classes=500, columns=1000, findings=12)
    add_earlier_run(tmp_path, name, 1)
    html = render(tmp_path)
    assert len(html.encode()) < 1_000_000
    found = Page(html)
    assert found.tables["Slices, worst first"][0][0][0].endswith("slice1499")
    assert found.tables["Columns: <&>live0 against <&>dev0"][0][0][0].endswith("column999")
    for left_out in ("90 more models", "1,492 more slices", "490 more class pairs", "992 more tests"):
        assert f"Not shown: {left_out}." in found.words
    assert "Too long to show here" in found.words
    assert len(render(tmp_path, markdown=True)) < 30_000
