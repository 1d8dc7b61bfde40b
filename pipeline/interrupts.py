"""Stops the work of every thread.

Python raises a signal's exception only in the main thread, and only between its own instructions. A query, or a
thread that reads a file, would go on to its end, and the cleaning up would wait for it.
"""

import threading
from contextlib import suppress
from typing import Protocol, TypeVar
from weakref import WeakSet

_AGAIN_AFTER = 0.01
"""Seconds. An interrupt between two statements is lost, so it is repeated."""


class Interruptible(Protocol):
    def interrupt(self) -> object: ...


Connection = TypeVar("Connection", bound=Interruptible)
_connections: WeakSet[Interruptible] = WeakSet()
_lock = threading.Lock()
_stopping = threading.Event()


def interruptible(connection: Connection) -> Connection:
    """The same connection, whose queries `interrupt_until` now reaches."""
    with _lock:
        _connections.add(connection)
    return connection


def check() -> None:
    """For a long loop outside the main thread to call on each turn."""
    if _stopping.is_set():
        raise KeyboardInterrupt


def interrupt_until(done: threading.Event) -> None:
    _stopping.set()
    while not done.wait(_AGAIN_AFTER):
        with _lock:
            connections = list(_connections)
        for connection in connections:
            with suppress(Exception):  # it may be closed
                connection.interrupt()
    _stopping.clear()
