-- One row, which takes decoding every cell of a file.
select max(hash(columns(*)))
from read_parquet(?, hive_partitioning = false)
