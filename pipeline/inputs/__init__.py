"""Find, read, parse, validate and stage users' files."""
