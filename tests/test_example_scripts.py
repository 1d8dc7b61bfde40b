"""examples/digits.py, with real scikit-learn models. The pages of the manual run the other scripts."""

from boresight.pipeline import query
from pages import run_script
from projects import ROOT


def test_digits_goes_from_change_sets_to_keep_and_the_other_model_leads(tmp_path):
    folder, outcomes = tmp_path / "digits", []
    run_script(str(ROOT / "examples" / "digits.py"), str(folder))
    for store in (folder / "results", folder / "resampled" / "results"):
        errors = query(store, "select * from metrics where metric = 'error' and segment = 'all'")
        leader = errors.filter(dataset="test").sort("value")["model"][0]
        outcomes.append((query(store, "select verdict from runs").item(), leader))
    assert outcomes == [("change_sets", "forest"), ("keep", "logistic")]
