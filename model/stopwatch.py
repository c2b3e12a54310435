"""The time that each stage of one piece of work takes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_seconds: ContextVar[dict[str, float]] = ContextVar("seconds")


def start() -> dict[str, float]:
    """The seconds of each stage that this thread goes through from now on, as they add up."""
    seconds: dict[str, float] = {}
    _seconds.set(seconds)
    return seconds


@contextmanager
def stage(name: str) -> Iterator[None]:
    seconds, began = _seconds.get({}), time.perf_counter()
    try:
        yield
    finally:
        seconds[name] = seconds.get(name, 0) + time.perf_counter() - began
