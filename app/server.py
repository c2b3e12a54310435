"""gunicorn: one process that holds the models, and a thread for each connection at work."""

import contextlib
import logging
import socket
import sys
import time
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker

from app.logs import LOGGING
from app.settings import Settings
from model.hub import ModelError

if TYPE_CHECKING:
    import flask

# A thread that waits for a slow upload costs next to nothing. The lanes bound the real work.
THREADS, CONNECTIONS = 512, 900  # within the usual limit of 1,024 open files
MOST_DRAINED = 100_000_000  # bytes of a refused upload
ANSWER_SECONDS = 180  # to work out and send an answer, after the time for the upload


class Worker(ThreadWorker):
    """gthread, with deadlines: by itself it waits for a request's bytes without end."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._due: dict[TConn, float] = {}

    def handle(self, conn: TConn) -> object:
        self._due[conn] = time.monotonic() + self.app.settings.upload_seconds
        try:
            keep = super().handle(conn)
        finally:
            del self._due[conn]
        if not keep:
            # gunicorn lingers over a closing connection on its main thread, where one silent
            # client would hold up all others for two seconds. This leaves nothing to wait for,
            # and lets a client that is still sending a refused upload get to read the refusal.
            with contextlib.suppress(OSError):
                close_graceful(conn.sock.dup(), timeout=5, max_drain=MOST_DRAINED)
                conn.sock.shutdown(socket.SHUT_RD)
        return keep

    def notify(self) -> None:
        """The main loop's heartbeat, at least once a second."""
        super().notify()
        for conn, due in self._due.copy().items():
            if (late := time.monotonic() - due) > 0:
                with contextlib.suppress(OSError):
                    conn.sock.shutdown(
                        socket.SHUT_RDWR if late > ANSWER_SECONDS else socket.SHUT_RD
                    )


class Server(BaseApplication):
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        self.settings = settings
        self._address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__()

    def load_config(self) -> None:
        for name, value in {
            "bind": self._address,
            "workers": 1,  # whatever WEB_CONCURRENCY says: each would hold all the models
            "worker_class": Worker,
            "threads": THREADS,
            "worker_connections": CONNECTIONS,
            "timeout": 120,
            "control_socket_disable": True,
            "logconfig_dict": LOGGING,
        }.items():
            self.cfg.set(name, value)

    def load(self) -> "flask.Flask":
        from app.web import create_app  # in the worker only, so that the master stays small

        app = create_app(self.settings)
        try:
            app.extensions["opys"].pipeline()
        except ModelError as error:
            logging.getLogger("opys").error("%s", error)
            sys.exit(3)  # gunicorn's code for "do not start this worker again"
        return app
