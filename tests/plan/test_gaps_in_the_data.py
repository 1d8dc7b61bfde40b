"""What tonight's data lacks is a finding, and the run goes on."""

from projects import DATE, findings, run_project


def test_gaps_are_findings(tmp_path):
    n = 310
    rows = {"label": [0, 1] * (n // 2), "prediction": [0, 1] * (n // 2)}
    (tmp_path / f"{DATE}.csv").write_text("label,prediction,age\n1,1,30\n0,1,old\n")
    datasets = {
        "train": {"predictions": {**rows, "shop": [f"s{k}" for k in range(n)], "age": list(range(n))}},
        "production": {"predictions": str(tmp_path / "{date}.csv")},
    }
    result = run_project(
        tmp_path, datasets=datasets, segments=["shop"], champion="gone", drift={"columns": ["age"]}
    )

    def found(check_name, *columns):
        return [tuple(row[column] for column in columns) for row in findings(result, check_name)]

    assert found("column_absent", "dataset", "column_name") == [("production", "shop")]
    assert found("segment_folded", "dataset", "segment") == [("train", "shop")]
    assert found("unreadable_feature", "column_name", "value") == [("age", 1)]
    assert found("unknown_name", "severity") == [("fail",)]
    assert found("no_reference", "evidence_for") == [("unchecked",)]
