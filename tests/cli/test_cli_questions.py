import pytest
import shop
from stores import add_run, metric, snapshot

QUESTIONS = [
    "verdict",
    "metrics",
    "compare",
    "threshold",
    "confusion",
    "cv",
    "slices",
    "mistakes",
    "drift",
    "history",
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return shop.build(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def ask(cli, store):
    return lambda *arguments: cli(*arguments, "--store", store)


@pytest.fixture
def rows(ask):
    return lambda line, *columns: ask(*line.split(), "--format", "json").json(*columns)


@pytest.mark.parametrize("command", QUESTIONS)
def test_each_question_has_the_same_rows_as_csv_and_json_and_changes_nothing(ask, store, command):
    before = snapshot(store)
    table, csv, listed = (ask(command, "--format", form) for form in ("table", "csv", "json"))
    assert (table.status, table.err) == (0, "")
    assert csv.out.splitlines()[0].split(",") == list(listed.json()[0])
    assert csv.out.replace(shop.PROPOSAL, "").count("\n") == len(listed.json()) + 1
    assert all(len(line) <= 100 for line in table.out.splitlines() if line not in shop.PROPOSAL)
    assert snapshot(store) == before


@pytest.mark.parametrize("command", QUESTIONS[1:])
def test_an_empty_result_says_why(cli, tmp_path, command):
    add_run(tmp_path)
    table, listed = (cli(command, "--store", tmp_path, "--format", form) for form in ("table", "json"))
    assert (table.status, table.out, listed.json()) == (0, "", [])
    assert "run has" in table.err or "run measured no" in table.err
    assert listed.err == table.err


def test_filters_match_in_any_case_and_keep_every_digit(rows):
    assert rows("metrics --metric AUC --model a", "model", "value") == [("A", 0.9123456789012)]
    assert rows("metrics --slice Phone", "model", "value") == [("A", 0.2), ("B", 0.04)]
    assert rows("metrics --date 2024-03-02 --dataset production", "value") == [(0.05,)]
    assert len(rows("metrics --segment *")) == len(shop.NEWEST["metrics"])


def test_a_filter_that_matches_nothing_lists_the_choices(ask):
    assert ask("metrics", "--segment", "devise").err == (
        "No rows have the segment 'devise'. Did you mean 'device'? To choose from: 'all', 'device', 'fold'.\n"
    )
    assert "list it under `segments`" in ask("metrics", "--segment", "age").err
    partly = ask("metrics", "--model", "A", "--model", "Z")
    assert "3.0% (1.0% to 8.0%)" in partly.out
    assert "No rows have the model 'Z'" in partly.err


def test_names_that_differ_only_in_case_stay_apart(cli, tmp_path):
    add_run(tmp_path, metrics=[metric(0.1, model="a"), metric(0.2, model="A")])
    assert cli("metrics", "--store", tmp_path, "--model", "a", "--format", "json").json("value") == [(0.1,)]


def test_metrics_stand_beside_their_intervals_and_unweighted_values(ask):
    words = ask("metrics").words
    assert "error 3.0% (1.0% to 8.0%) 2.0% 5.0% (2.0% to 11.0%) 5.0%" in words
    assert "auc: no scores" in words


def test_confusion_has_the_truth_in_rows(ask):
    assert "cat 38 2 40 95.0% other 0 60 60 100%" in ask("confusion").words
    assert "cat 38 20.5 58.5 65.0%" in ask("confusion", "--weighted").words


def test_many_classes_give_the_commonest_mistakes(cli, tmp_path):
    cells = [
        {"dataset": "dev", "model": "A", **shop.ALL, "actual": f"c{i}", "predicted": f"c{j}", "n": n}
        for i in range(30)
        for j, n in ((i, 100 - i), (i + 1, i))
    ]
    add_run(tmp_path, confusion=cells)
    assert "─ c29 c30 29 29.0% c28 c29 28 28.0%" in cli("confusion", "--store", tmp_path).words


def test_compare_shows_the_slice_that_reverses_the_order(ask, rows):
    assert rows("compare", "slice", "ahead", "significant") == [("all", "A", True), ("phone", "B", True)]
    assert rows("compare --slice watch", "ahead", "significant") == [("B", False)]
    words = ask("compare").words
    assert "1 A 3.0% (1.0% to 8.0%) 2.0% 100 2 B (champion)" in words
    assert "significantly worse" in words
    assert "B beats A once explicit weighs more than 3" in words


def test_compare_knows_that_a_higher_auc_is_better(ask, rows):
    assert rows("compare --metric auc", "value_a", "value_b", "ahead") == [(0.9123456789012, 0.93, "C")]
    assert "1 C 0.930 100 2 A 0.912 (0.850 to 0.950) 100 - B" in ask("compare", "--metric", "auc").words


def test_compare_knows_that_a_bias_nearer_zero_is_better(cli, tmp_path):
    values = [
        metric(-3, metric="bias"),
        metric(1, metric="bias", model="B"),
        metric(-1, metric="bias", model="C"),
    ]
    pair = shop.PAIR | shop.ALL | {"metric": "bias", "difference": -4, "p_adjusted": 0.01}
    add_run(tmp_path, metrics=values, comparisons=[pair], run={"primary_metric": "bias"})
    words = cli("compare", "--store", tmp_path).words
    assert "1 B 1.00 100 1 C -1.00 100 3 A -3.00" in words
    assert "B is better" in words


@pytest.mark.parametrize("weight", ["explicit", "explicit=-1", "explicit=nan", "=2", "explicit=1,5"])
def test_a_bad_weight_is_refused(ask, weight):
    answer = ask("compare", "--weight", weight)
    assert answer.status == 2
    assert "as in explicit=25" in answer.err


def test_a_threshold_is_chosen_on_dev_and_reported_on_test(ask, rows):
    assert rows("threshold --min-precision 80%", "dataset", "threshold", "precision", "recall", "kept") == [
        ("dev", 0.7123456, 4 / 5, 4 / 5, True),
        ("test", 0.7123456, 3 / 4, 3 / 4, False),
    ]
    assert "threshold = 0.7123456" in ask("threshold", "--min-precision", "0.8").out
    assert rows("threshold --min-recall 1", "threshold", "fpr")[0] == (0.4, 3 / 5)
    assert rows("threshold --max-fpr 0", "threshold", "recall")[0] == (0.9, 3 / 5)
    assert rows("threshold --best-f1 --dataset test", "dataset", "threshold")[0] == ("test", 0.7)


def test_least_cost_uses_the_runs_costs(rows):
    """At 0.9, two misses of ten examples. Were a miss to cost the 5, the threshold would be 0.4."""
    assert rows("threshold --least-cost", "threshold", "cost")[0] == (0.9, 2 / 10)
    assert rows("threshold --least-cost --min-recall 0.8", "threshold", "cost")[0] == (
        0.7123456,
        (5 + 1) / 10,
    )


def test_an_aim_out_of_reach_says_how_near_it_gets(ask):
    words = ask("threshold", "--min-precision", "0.9", "--min-recall", "0.9").words
    assert "No threshold reaches it on dev. The best precision to be had is 62.5%" in words
    assert "from 0 to 1" in ask("threshold", "--min-precision", "95").err


def test_slices_are_worst_first_without_small_ones_and_folds(ask, rows):
    assert rows("slices --model A", "slice") == [("phone",), ("laptop",)]
    assert rows("slices --limit 1", "model", "slice") == [("A", "phone"), ("B", "laptop")]
    assert rows("slices --table weak_slices", "n") == [(40,)]
    answer = ask("slices")
    assert "Left out: 1 slice of under 20 examples" in answer.words
    assert "    device = 'phone' and width < 200\n" in answer.out


def test_mistakes_are_costliest_first(rows):
    assert rows("mistakes --limit 2", "id") == [("=cmd()",), ("-1",)]


def test_cv_shows_each_fold(ask):
    words = ask("cv").words
    assert "A 45% 64 points 75% 2" in words
    assert "1 0% 2 90%" in words


def test_drift_puts_drifted_columns_first_then_estimates_and_gaps(ask, rows):
    words = ask("drift").words
    parts = ["width 0.350 0.800 - drifted country", "by reweighting - 11.0% 12.0%", "60.0% +7.0 points"]
    assert [words.index(part) for part in parts] == sorted(words.index(part) for part in parts)
    assert rows("drift --table estimates", "value") == [(0.11,)]


def test_history_breaks_where_values_stop_comparing(ask, rows):
    assert rows("history --model A --dataset dev", "series", "changed") == [
        (1, None),
        (2, "definition"),
        (3, "version"),
        (3, None),
    ]
    assert rows("history --dataset production", "value", "series") == [
        (0.04, 1),
        (0.05, 2),
        (0.06, 2),
        (0.12, 2),
    ]
    assert rows("history --dataset production --limit 2 --date 2024-03-03", "value") == [(0.05,), (0.06,)]
    words = ask("history").words
    assert (words.count("the definition changed"), words.count("the dataset changed")) == (2, 1)


def test_the_verdict_leads_with_its_reasons_and_next_step(ask):
    out = ask("verdict").out
    assert out.startswith("Verdict: change_metric")
    parts = [
        f"Reasons to change the metric\n  warn  Users prefer B. [preference]\n\n{shop.PROPOSAL}\n",
        "Failures\n  fail  recall is under 0.9.",
        "Next: Paste the proposal, and run again.",
        "Warnings\n  warn  width moved.",
        "Could not be checked\n  info  There is no train set.",
        "volume (holiday)",
    ]
    assert sorted(parts, key=out.index) == parts
    assert "Half the rows" not in out


def test_a_verdict_with_no_finding_still_has_a_row(cli, tmp_path):
    add_run(tmp_path)
    assert cli("verdict", "--store", tmp_path, "--format", "json").json("verdict", "check_name") == [
        ("keep", None)
    ]
