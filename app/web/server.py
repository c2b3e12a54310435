"""gunicorn: one process that holds the models, and threads to receive uploads."""

import sys

import flask
from gunicorn.app.base import BaseApplication

from app.settings import Settings
from app.web import create_app
from app.web.service import QUEUE
from model.hub import ModelError


class Server(BaseApplication):
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        self._settings = settings
        self._address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__()

    def load_config(self) -> None:
        self.cfg.set("bind", self._address)
        self.cfg.set("worker_class", "gthread")
        self.cfg.set("threads", 3 * QUEUE)
        self.cfg.set("timeout", 120)
        self.cfg.set("control_socket_disable", True)

    def load(self) -> flask.Flask:
        app = create_app(self._settings)
        try:
            app.extensions["opys"].pipeline()
        except ModelError as error:
            print(error, file=sys.stderr)
            sys.exit(3)  # gunicorn's code for "do not start this worker again"
        return app
