"""Makes new sets of examples: `resample` draws them to match production, and `split` deals a pool into parts."""
