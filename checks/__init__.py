"""Judges: frames in, findings out. No I/O, and no imports from the rest of boresight."""
