import numpy as np
import polars as pl
import pytest
from boresight.pipeline.inputs import buckets


def files_of(folder, count, batches):
    """Each bucket's files, read in the order of their names."""
    for bucket in range(count):
        (folder / str(bucket)).mkdir()
    writer = buckets.Buckets(folder, count, "0")
    for batch in batches:
        writer.add(batch)
    writer.flush()
    return [list(map(pl.read_parquet, sorted((folder / str(n)).iterdir()))) for n in range(count)]


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(("most_held", "files"), [(10**6, 1), (3 * 100 * 8, 4)])
def test_short_batches_share_a_file_while_they_fit_in_memory(tmp_path, monkeypatch, count, most_held, files):
    monkeypatch.setattr(buckets, "MOST_HELD", most_held)
    rows = pl.DataFrame({"k1": np.random.default_rng(0).integers(2**62, size=1000)})
    for bucket, own in enumerate(files_of(tmp_path, count, rows.iter_slices(100))):
        assert len(own) == files
        assert pl.concat(own).equals(rows.filter(pl.col("k1") // (2**62 // count) == bucket))
