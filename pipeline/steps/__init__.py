"""The steps of a run. Each takes the night, and the results of the steps that it needs, and returns what it made."""
