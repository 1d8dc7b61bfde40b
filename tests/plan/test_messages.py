"""A config that cannot run says which key is at fault, and what to do."""

import pytest
from boresight.pipeline import BoresightError, load_config
from projects import run_project

DATA = {"id": [1, 2], "label": ["cat", "dog"], "score": [0.9, 0.2], "device": ["a", "b"], "width": [1, 2]}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"segmnts": []}, "segmnts: unknown key. Did you mean 'segments'?"),
        ({"metric": {"segments": []}}, "move it above the first [table]"),
        ({"gates": [{"metric": "recall"}]}, "gates[1]: a gate needs one of min, max and max_worsening"),
        (
            {"gates": [{"metric": "recal", "min": 1}]},
            "gates[1].metric: 'recal' is not a binary metric. Did you mean 'recall'?",
        ),
        ({"metric": {"weights": {"x": -1}}}, "metric.weights.x: should be greater than or equal to 0"),
        (
            {"metric": {"costs": [{"actual": "cat", "predicted": "fox", "cost": 2}]}},
            "metric.costs: 'fox' is not in the data",
        ),
        ({"metric": {"costs": [{"actual": "cat", "predicted": "Cat", "cost": 2}]}}, "two different classes"),
        ({"timezone": "CEST"}, "timezone: 'CEST' is not a time zone"),
        ({"bins": {"width": [2, 1]}}, "must rise"),
        ({"segments": ["device"], "columns": {"model": "device"}}, "one example has several values of it"),
        ({"segments": ["tag"]}, "'tag' is reserved"),
        (
            {"segments": ["devise"]},
            "no column 'devise', which is a segment. Did you mean 'device'? Found: 'id', 'label'",
        ),
        ({"columns": {"weight": "harm"}}, "no column 'harm', which columns.weight names"),
        ({"columns": {"label": "truth"}}, "no column 'truth', which holds the truth"),
        ({"columns": {"id": "key"}}, "no column 'key', which identifies"),
        ({"columns": {"score": "{model}"}}, "needs `models`"),
        ({"columns": {"score": "p"}}, "no column 'p', which should hold the model's output"),
        ({"positive": None}, "Say which class is the positive one"),
        ({"positive": "cats"}, "Did you mean 'cat'?"),
        ({"champion": "A"}, "champion: 'A' is not in the data. Found: 'model'"),
        ({"tags": {"sure": "score > 0.9"}}, "tags.sure uses 'score', which is a model's output"),
        ({"tags": {"sure": "odds > 9"}, "derive": {"odds": "score / (1 - score)"}}, "a model's output"),
        ({"tags": {"wide": "width >"}}, "tags.wide: 'width >' is not a SQL expression"),
        ({"tags": {"early": "user < 5"}}, 'is a word of SQL in "double quotes"'),
        ({"tags": {"wide": "width"}}, "must be a condition"),
        ({"tags": {"wide": "width > avg(width)"}}, "looks at other rows"),
        ({"tags": {"wide": "widht > 1"}}, "no column 'widht', which tags.wide needs. Did you mean 'width'?"),
        ({"where": 'device = "a"'}, "Text in a rule takes 'single quotes'"),
        ({"task": "regression"}, "positive means nothing to a regression task"),
        (
            {"task": "multiclass", "positive": None, "metric": {"primary": "recall"}},
            "has a value for each class",
        ),
        ({"drift": {"columns": ["hight"]}}, "'hight' matches no column"),
        ({"datasets": {"canary": {"predictions": DATA}}}, "'canary' needs role"),
        ({"datasets": {"production": {"predictions": DATA, "window_days": 7}}}, "nothing tells the day"),
        (
            {"datasets": {"test": {"predictions": "${BORESIGHT_UNSET}/a.csv"}}},
            "environment variable BORESIGHT_UNSET",
        ),
        ({"options": {"memory": "lots"}}, "1500MB"),
    ],
)
def test_message(tmp_path, settings, said):
    with pytest.raises(BoresightError) as raised:
        run_project(tmp_path, DATA, **{"positive": "cat", **settings})
    assert said in str(raised.value)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("data", "task", "said"),
    [
        ({"label": range(2001), "prediction": range(2001)}, "multiclass", "the limit is 2,000"),
        ({"label": [1] * 101, "prediction": [1] * 101, "model": range(101)}, "binary", "the limit is 100"),
    ],
)
def test_limits(tmp_path, data, task, said):
    with pytest.raises(BoresightError, match=said):
        run_project(tmp_path, data, task=task)


def test_a_config_file_is_read_as_editors_save_it_and_its_paths_start_beside_it(tmp_path):
    path = tmp_path / "boresight.toml"
    path.write_bytes('task = "binary"\r\n[datasets.dev]\r\npredictions = "dev.csv"\r\n'.encode("utf-8-sig"))
    assert load_config(path).folder == tmp_path
    path.write_text("task = binary")
    with pytest.raises(BoresightError, match=r"not valid TOML.*line 1"):
        load_config(path)


def test_the_definition_follows_the_target_and_nothing_else(tmp_path):
    def definition(**settings):
        return run_project(tmp_path, DATA, **{"positive": "cat", **settings}).tables["runs"]["definition"][0]

    rule = {"tags": {"wide": "twice > 2"}}
    changed = [
        {},
        {"positive": "dog"},
        {"metric": {"weights": {"wide": 2}}},
        {"metric": {"primary": "auc"}},
        {"metric": {"costs": [{"actual": "cat", "predicted": "dog", "cost": 2}]}},
        rule | {"derive": {"twice": "width * 2"}},
        rule | {"derive": {"twice": "width * 3"}},
    ]
    assert len({definition(**settings) for settings in changed}) == len(changed)
    assert definition() == definition(
        positive="Cat", segments=["device"], champion="model", gates=[{"metric": "AUC", "min": 0}]
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[columns]\nid = 'a'\n[columns]\ngroup = 'b'", "Move its lines under the first"),
        ("task = 'binary'\ntask = 'scores'", "Keep one of the two"),
        ("task = “binary”", "straight quotes"),
    ],
)
def test_a_fault_of_toml_gets_its_own_advice(tmp_path, text, said):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(BoresightError, match=said):
        load_config(tmp_path / "a.toml")
