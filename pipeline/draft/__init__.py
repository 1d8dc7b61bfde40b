"""A first config, guessed from the names and the first rows of some files."""
