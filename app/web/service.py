"""What one server process holds: the models, the voices, and the queues in front of them."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import flask
from werkzeug.exceptions import ServiceUnavailable

from app.loaded import loaded_once
from app.pipeline import Pipeline
from app.settings import Settings
from app.sorting import Sorter
from app.speech import Speaker
from model.graph import cores
from model.stopwatch import stage

T = TypeVar("T")

QUEUE = 16  # requests that may wait for a lane; the next is refused at once


def busy() -> ServiceUnavailable:
    return ServiceUnavailable(retry_after=2)


class Lane:
    """A few lasting threads do the heavy work in turn, which keeps memory flat."""

    def __init__(self, width: int) -> None:
        self._pool = ThreadPoolExecutor(width)
        self._places = threading.BoundedSemaphore(width + QUEUE)

    def run(self, work: Callable[[], T]) -> T:
        if not self._places.acquire(blocking=False):
            raise busy()
        waiting = ExitStack()
        waiting.enter_context(stage("queue"))

        def begin() -> T:
            waiting.close()
            return work()

        try:
            return self._pool.submit(contextvars.copy_context().run, begin).result()
        finally:
            self._places.release()


class Service:
    """Models load on first use, after gunicorn forks: a runtime's threads would not survive."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.speaker = settings, Speaker(settings)
        self.sorter = Sorter(settings, cores())
        self.pipeline = loaded_once(lambda: Pipeline(settings, cores()))
        self.photos = Lane(cores() + 1)  # one more fills the gaps in which others wait for the GIL
        self.voices = Lane(max(2, cores()))  # apart, so that a slow voice holds up no caption


def service() -> Service:
    found: Service = flask.current_app.extensions["opys"]
    return found
