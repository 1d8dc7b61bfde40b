"""Pure functions from tallies and samples to numbers."""
