"""A large network that uses all cores for a lone photo, and one core each for a crowd."""

import threading
import time
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import ClassVar

from model.graph import Array, cores, open_session

CROWD_SECONDS = 0.3  # since two runs last overlapped


@cache
def _cores() -> threading.Semaphore:
    """A run beyond one for each core would only take memory, and the others' cache."""
    return threading.Semaphore(cores())


class SharedSession:
    """Runs that each ask for all cores lose a third of their speed to each other.

    A session's threads are fixed, and a second session would hold the weights again. But
    `run_async` occupies one of the session's helper threads, and a run that finds its helpers
    occupied does its work alone.
    """

    _running: ClassVar[set[int]] = set()  # the threads inside any session
    _crowded_until = 0.0

    def __init__(self, graph: Path, threads: int) -> None:
        self._cores = _cores()
        self._session = open_session(graph, threads, keep_memory=False)
        self._helpers = threading.Semaphore(threads - 1)

    def run(self, inputs: dict[str, Array]) -> Array:
        """The first output."""
        with self._cores:
            return self._run(inputs)

    def _run(self, inputs: dict[str, Array]) -> Array:
        if self._running:
            SharedSession._crowded_until = time.monotonic() + CROWD_SECONDS
        self._running.add(threading.get_ident())
        try:
            if time.monotonic() < self._crowded_until and self._helpers.acquire(blocking=False):
                return self._on_a_helper(inputs)
            output: Array = self._session.run(None, inputs)[0]
            return output
        finally:
            self._running.remove(threading.get_ident())

    def _on_a_helper(self, inputs: dict[str, Array]) -> Array:
        done: Future[tuple[list[Array], str]] = Future()
        try:
            self._session.run_async(None, inputs, lambda o, _, e: done.set_result((o, e)), None)
            outputs, error = done.result()
        finally:
            self._helpers.release()
        if error:
            raise RuntimeError(error)
        return outputs[0].copy()
