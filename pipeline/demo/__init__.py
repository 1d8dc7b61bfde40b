"""The worked example: a simulated cat-photo project, as ordinary files."""
