"""Who may ask, from where, and how often."""

import hmac
import time
from ipaddress import IPv4Address, IPv6Address, ip_address

import flask
from flask import request
from flask_cors import CORS
from limits import RateLimitItemPerMinute, storage, strategies
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized

from app.settings import Settings
from app.web.service import service

# Probes and a browser's own fetches carry no key, and cost nothing.
OPEN = ("api.alive", "api.ready", "static", "page.manifest")


def install(app: flask.Flask, settings: Settings) -> None:
    if settings.cors_origins:
        exposed = ["Opys-Note", "Retry-After", "X-Request-ID"]
        CORS(app, origins=list(settings.cors_origins), expose_headers=exposed, always_send=False)
    if settings.rate_limit:
        app.before_request(_RateLimit(settings.rate_limit).check)
    if settings.api_keys:
        app.before_request(_demand_key)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _client() -> IPv4Address | IPv6Address | None:
    """The nearest hop that is not our own proxy. What it says of earlier hops may be made up."""
    client = _address(request.remote_addr or "127.0.0.1")  # a Unix socket has no address
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    while client and any(hops) and any(client in proxy for proxy in service().settings.proxies):
        client = _address(hops.pop())
    return client


class _RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._limit = RateLimitItemPerMinute(per_minute)
        self._counts = strategies.FixedWindowRateLimiter(storage.MemoryStorage())

    def check(self) -> None:
        client = _client()
        if request.endpoint in OPEN or (client and client.is_loopback):
            return
        # One subscriber has a whole /64 of IPv6 addresses.
        key = str(client.packed[:8] if isinstance(client, IPv6Address) else client)
        if not self._counts.hit(self._limit, key):
            left = self._counts.get_window_stats(self._limit, key).reset_time - time.time()
            raise TooManyRequests(retry_after=max(1, round(left + 0.5)))


def _demand_key() -> None:
    """A bearer token, or the password for which a browser asks."""
    if request.endpoint in OPEN or request.method == "OPTIONS":
        return
    sent = request.authorization
    key = ((sent and (sent.token or sent.password)) or "").encode()
    known = (secret.get_secret_value().encode() for secret in service().settings.api_keys)
    if not any(hmac.compare_digest(key, secret) for secret in known):
        schemes = [WWWAuthenticate(scheme, {"realm": "Opys"}) for scheme in ("basic", "bearer")]
        raise Unauthorized(www_authenticate=schemes)
