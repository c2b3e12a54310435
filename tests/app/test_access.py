import pytest

from app.settings import Settings
from app.web import create_app
from tests.doors import opys

KEY = "a-long-enough-secret"


def client_with(**settings):
    return create_app(Settings(**settings)).test_client()


def statuses(client, peer, forwarded=("",) * 5):
    """An empty upload is a 400, unless it is refused first."""
    return [
        client.post(
            "/caption", environ_base={"REMOTE_ADDR": peer}, headers={"X-Forwarded-For": hops}
        ).status_code
        for hops in forwarded
    ]


LIMITED, FREE = [400, 400, 400, 429, 429], [400] * 5


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("203.0.113.9", [""] * 5, LIMITED),
        ("127.0.0.1", [""] * 5, FREE),
        ("::ffff:127.0.0.1", [""] * 5, FREE),
        ("127.0.0.1", ["203.0.113.9"] * 5, LIMITED),
        ("127.0.0.1", [f"203.0.113.{n}" for n in range(5)], FREE),
        ("127.0.0.1", [f"198.51.100.{n}, 203.0.113.9" for n in range(5)], LIMITED),
        ("127.0.0.1", ["127.0.0.1, 203.0.113.9"] * 5, LIMITED),
        ("127.0.0.1", [f"nonsense {n}" for n in range(5)], LIMITED),
        ("127.0.0.1", [f"2001:db8::{n}" for n in range(5)], LIMITED),
        ("203.0.113.9", [f"198.51.100.{n}" for n in range(5)], LIMITED),
        ("203.0.113.9", ["127.0.0.1"] * 5, LIMITED),
    ],
)
def test_the_rate_limit_counts_the_real_client(peer, forwarded, expected):
    assert statuses(client_with(rate_limit=3), peer, forwarded) == expected


def test_a_named_proxy_is_believed():
    client = client_with(rate_limit=3, proxies="10.0.0.0/8")
    assert statuses(client, "10.1.1.1", [f"203.0.113.{n}, 10.2.2.2" for n in range(5)]) == FREE


def test_by_default_the_live_camera_passes_and_a_flood_does_not():
    client, far = client_with(), {"REMOTE_ADDR": "203.0.113.9"}
    assert set(statuses(client, "203.0.113.9", [""] * 600)) == {400}  # the camera's most is 240
    refusal = client.post("/caption", environ_base=far)
    assert refusal.json["code"] == "too_many_requests"
    assert 1 <= int(refusal.headers["Retry-After"]) <= 61
    assert client.get("/healthz", environ_base=far).status_code == 200


def test_with_keys_only_their_holders_are_served():
    client = client_with(api_keys=f"another-long-secret, {KEY}")
    for path in ("/caption", "/classify", "/speech", "/", "/classes"):
        assert client.post(path).status_code == 401
    for wrong in ("Bearer ", f"Bearer {KEY[:-1]}", "Bearer é", "Basic !"):
        assert client.post("/caption", headers={"Authorization": wrong}).json["code"] == "no_key"
    assert client.post("/caption", headers={"Authorization": f"Bearer {KEY}"}).status_code == 400
    assert client.get("/").headers["WWW-Authenticate"].startswith("Basic")
    assert client.get("/", auth=("anyone", KEY)).status_code == 200
    assert (client.get("/healthz").status_code, client.get("/metrics").status_code) == (200, 401)


def test_metrics_are_not_served_through_a_proxy(client):
    assert client.get("/metrics").status_code == 200
    assert client.get("/metrics", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 404


def test_a_short_key_is_refused_and_not_shown():
    done = opys("doctor", OPYS_API_KEYS="hunter2")
    assert "OPYS_API_KEYS" in done.stderr
    assert "hunter2" not in done.stderr


def test_cors_is_only_for_the_named_origins(client):
    def allowed(client, origin):
        asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return client.options("/caption", headers=asked).headers.get("Access-Control-Allow-Origin")

    ours = "https://app.example.org"
    named = client_with(cors_origins=ours, api_keys=KEY)
    assert allowed(named, ours) == ours
    assert named.post("/caption", headers={"Origin": ours}).access_control_allow_origin == ours
    assert allowed(client, ours) is None
    for other in (f"{ours}.example.com", "https://appxexample.org", "http://app.example.org"):
        assert allowed(named, other) is None


@pytest.mark.parametrize("path", ["/", "/classes", "/docs", "/healthz", "/nowhere"])
def test_security_headers_and_no_debug_mode(path, monkeypatch):
    monkeypatch.setenv("FLASK_DEBUG", "1")
    app = create_app()
    headers = app.test_client().get(path).headers
    assert not app.debug
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert (headers["X-Content-Type-Options"], headers["X-Frame-Options"]) == ("nosniff", "DENY")
