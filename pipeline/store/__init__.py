"""The tables: their schemas, and how runs are written and read."""
