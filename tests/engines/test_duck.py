import threading
from contextlib import closing

import polars as pl
import pytest
from boresight.pipeline.engines.duck import DuckDB


@pytest.fixture
def engine(tmp_path):
    with closing(DuckDB(tmp_path, 10**9)) as opened:
        yield opened


def test_only_a_large_table_waits_for_another_tally(engine):
    table, counted = engine.register(pl.DataFrame({"x": [1, 2, 3]})), []

    def count(cells):
        counted.append((cells, engine.sized(cells).collect("prepare/count", table=table).item()))

    large, small = (threading.Thread(target=count, args=[cells]) for cells in (10**9, 3))
    with engine._tallying:
        large.start()
        small.start()
        small.join(60)
        assert counted == [(3, 3)]
    large.join()
    assert counted == [(3, 3), (10**9, 3)]


def test_heavy_jobs_run_one_by_one(engine):
    threads = engine.together(lambda _: threading.get_ident(), range(4), heavy=True)
    assert threads == [threading.get_ident()] * 4
