"""A log line and metrics for each request. Neither holds anything that a client sent."""

import logging
import re
import time
import uuid

import flask
import prometheus_client as prometheus
from flask import request

from app.logs import request_id
from model import stopwatch

log = logging.getLogger("opys.requests")

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
REQUESTS = prometheus.Counter("opys_requests", "Answered requests.", ["route", "status"])
SECONDS = prometheus.Histogram(
    "opys_request_seconds", "From a request's headers to its answer.", ["route"], buckets=BUCKETS
)
STAGES = prometheus.Histogram(
    "opys_stage_seconds", "The time of each stage of a request.", ["stage"], buckets=BUCKETS
)
PROBES = ("/healthz", "/readyz", "/metrics")
REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,64}")  # a proxy's own is kept, unless it could be text


def install(app: flask.Flask) -> None:
    app.before_request(_begin)
    app.after_request(_end)
    app.add_url_rule("/metrics", view_func=metrics)


def metrics() -> flask.Response:
    if "X-Forwarded-For" in request.headers:  # a collector asks each replica directly
        flask.abort(404)
    return flask.Response(prometheus.generate_latest(), content_type=prometheus.CONTENT_TYPE_LATEST)


def _begin() -> None:
    given = request.headers.get("X-Request-ID", "")
    request_id.set(given if REQUEST_ID.fullmatch(given) else uuid.uuid4().hex)
    flask.g.began, flask.g.stages = time.perf_counter(), stopwatch.start()


def _end(response: flask.Response) -> flask.Response:
    seconds, status = time.perf_counter() - flask.g.began, response.status_code
    route = request.url_rule.rule if request.url_rule else "unknown"
    REQUESTS.labels(route, status).inc()
    SECONDS.labels(route).observe(seconds)
    for name, taken in flask.g.stages.items():
        STAGES.labels(name).observe(taken)
    if route not in PROBES or status != 200:
        stages = {name: round(1000 * taken, 1) for name, taken in flask.g.stages.items()}
        facts = {"route": route, "status": status, "code": flask.g.get("problem")}
        log.info("request", extra={**facts, "ms": round(1000 * seconds, 1), "stages_ms": stages})
    response.headers["X-Request-ID"] = str(request_id.get())
    request_id.set(None)
    return response
