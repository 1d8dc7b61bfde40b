"""The same run on DuckDB and on two Spark executors in processes of their own, on 127.0.0.1."""

import os
import sys

import numpy as np
import pyspark
from timing import timed_run
from workload import Workload

if __name__ == "__main__":
    os.environ |= {"SPARK_HOME": os.path.dirname(pyspark.__file__), "SPARK_LOCAL_IP": "127.0.0.1"}
    config = Workload(int(sys.argv[1]) if sys.argv[1:] else 1_200_000, files=4).write()
    tables = []
    for engine in (["duckdb"], ["spark", "--master", "local-cluster[2,1,1024]"]):
        run, metrics = timed_run(config, "--engine", *engine)
        tables.append(
            metrics.sort("dataset", "model", "segment", "slice", "metric").select("value", "low", "high", "n")
        )
        print(f"{engine[-1]:26}{run.seconds:7.1f} s", flush=True)
    np.testing.assert_allclose(*(table.to_numpy() for table in tables), rtol=1e-9, atol=1e-12)
    print(f"All {tables[0].height:,} values and their intervals agree to 1e-9.")
