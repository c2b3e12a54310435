"""A deadline for a whole call to an online service.

A socket timeout is not one: a server that drips bytes never trips it.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_slots = threading.BoundedSemaphore(16)  # calls that outlive their deadline must not pile up


def within(seconds: float, call: Callable[[], T]) -> T:
    """`call()`, or TimeoutError. A late call is left to end on a thread that holds up no exit."""
    if not _slots.acquire(blocking=False):
        raise TimeoutError
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)
        finally:
            _slots.release()

    threading.Thread(target=run, daemon=True).start()
    return result.result(seconds)
