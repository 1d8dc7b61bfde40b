"""Crashes and signals as short messages."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from .. import interrupts
from ..errors import BoresightError
from ..room import full_disk

COULD_NOT = 2
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_END = b"\0"
_LONGEST = 600
_received: list[str] = []


class Stopped(BaseException):
    """Unwinds the stack after a signal, so that scratch files are removed."""


@contextmanager
def stoppable() -> Iterator[None]:
    """Raises `Stopped` on a signal to end. One that the caller ignores, as `nohup` does, stays ignored."""
    _received.clear()
    ours = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {
        number: signal.signal(number, _stop) for number in ours if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        with _interrupting(set(before)) if before else nullcontext():
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _interrupting(numbers: set[int]) -> Iterator[None]:
    """On one of these signals, a thread interrupts all work. A pipe tells it at once, even during a query."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    done = threading.Event()

    def watch() -> None:
        while (received := os.read(reading, 1)) != _END:
            if received[0] in numbers:
                interrupts.interrupt_until(done)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    before = signal.set_wakeup_fd(writing)
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        done.set()
        os.write(writing, _END)
        watcher.join()
        os.close(reading)
        os.close(writing)


def was_stopped(error: BaseException) -> bool:
    """Whether a signal caused the error. DuckDB and Polars turn one into exceptions of their own."""
    return bool(_received) or isinstance(error, KeyboardInterrupt)


def explain(error: BaseException) -> str:
    if was_stopped(error):
        return f"Stopped by {_received[0] if _received else 'SIGINT'}."
    if os.environ.get("BORESIGHT_DEBUG"):
        return "".join(traceback.format_exception(error))
    if full := full_disk(error):
        return str(full)
    if isinstance(error, BoresightError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "Out of memory. Pass a lower --memory, so that more goes to disk, or use a larger machine."
    return (
        f"boresight crashed with {type(error).__name__}: {str(error)[:_LONGEST]}\n"
        "This is a fault in boresight. Set BORESIGHT_DEBUG=1 and run it again for the details to report."
    )


def _stop(number: int, _frame: object) -> None:
    _received.append(signal.Signals(number).name)
    raise Stopped
