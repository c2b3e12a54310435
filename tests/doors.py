"""Ways into the product as users take them."""

import contextlib
import io
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

OPYS = str(Path(sys.executable).with_name("opys"))


def opys(*arguments, stdin="", **settings):
    command = [OPYS, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=os.environ | settings
    )


def caption(client, data, headers=None, **options):
    form = {"image": (io.BytesIO(data), "фото.jpg"), "audio": "false", **options}
    return client.post("/caption", data=form, headers=headers)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command, port, log=None, **settings):
    """A server process, from when it is ready."""
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None, "the server exited"
                with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/readyz"):
                    break
                time.sleep(0.1)
            yield url, process
        finally:
            process.terminate()


def serving(log=None, **settings):
    port = free_port()
    return running([OPYS, "serve", "--port", str(port)], port, log, **settings)
