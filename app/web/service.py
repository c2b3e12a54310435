"""What one server process holds: the models, the voices, and the queue in front of them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flask
from werkzeug.exceptions import ServiceUnavailable

from app.pipeline import Pipeline
from app.settings import Settings
from app.speech import Speaker
from model.graph import cores

QUEUE = 16  # requests that may work or wait; the next is refused at once


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.speaker = settings, Speaker(settings)
        self._pipeline: Pipeline | None = None
        self._loading = threading.Lock()
        self._places = threading.BoundedSemaphore(QUEUE)
        self._cores = threading.BoundedSemaphore(max(2, cores()))

    def pipeline(self) -> Pipeline:
        """Loaded on first use, after gunicorn forks: a runtime's threads would not survive."""
        with self._loading:
            self._pipeline = self._pipeline or Pipeline(self.settings, cores())
            return self._pipeline

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A turn at the cores, so that memory stays bounded and health checks find a thread."""
        if not self._places.acquire(blocking=False):
            raise ServiceUnavailable(retry_after=2)
        try:
            with self._cores:
                yield
        finally:
            self._places.release()


def service() -> Service:
    found: Service = flask.current_app.extensions["opys"]
    return found
