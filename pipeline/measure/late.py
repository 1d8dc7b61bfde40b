"""For the libraries that take a second to import, and so are imported where they are needed."""

import threading

IMPORTING = threading.Lock()
"""SciPy's packages import each other, so two threads that import it at once can each find one half made."""
