"""Sums and bounded samples of the examples."""
