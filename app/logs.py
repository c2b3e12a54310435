"""The server's log: a line of JSON for each event."""

import logging
from contextvars import ContextVar
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def _complete(record: logging.LogRecord) -> bool:
    if current := request_id.get():
        record.request_id = current
    # gunicorn quotes a malformed request, which may be a photo's bytes or a text.
    if record.name == "gunicorn.error" and str(record.msg).startswith("Invalid request"):
        record.msg, record.args = "A malformed request was refused.", ()
    return True


LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(message)s",
            "rename_fields": {"levelname": "level"},
            "timestamp": "time",
        }
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "json", "filters": [_complete]}
    },
    "root": {"level": "WARNING", "handlers": ["stderr"]},
    "loggers": {
        "opys": {"level": "INFO"},
        "gunicorn.error": {"level": "INFO", "handlers": [], "propagate": True},
        "gunicorn.access": {"level": "ERROR", "handlers": []},  # its lines hold addresses and URLs
    },
}
