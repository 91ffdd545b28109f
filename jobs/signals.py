"""Defers SIGTERM and Ctrl-C during work that must not be interrupted."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def finishing(work: str) -> Iterator[None]:
    """Let the block run to its end, and only then act on a signal to stop.

    A second Ctrl-C stops at once. A second SIGTERM does not, since wrappers such as `timeout`
    send it twice.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # a signal interrupts only the main thread
        return

    received: list[int] = []

    def hold(number: int, _frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        log.info("Stopping once %s is finished.", work)

    handlers = {}
    for number in (signal.SIGTERM, signal.SIGINT):
        handlers[number] = signal.signal(number, hold)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
