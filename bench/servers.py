"""Starts real servers, for the benchmarks and the tests."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import psutil
import requests

OPYS = str(Path(sys.executable).with_name("opys"))

Server = tuple[str, subprocess.Popen[bytes]]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until_ready(url: str, process: subprocess.Popen[bytes], verify: bool | str = True) -> None:
    began = time.monotonic()
    while process.poll() is None and time.monotonic() - began < 120:
        with contextlib.suppress(OSError):
            if requests.get(f"{url}/readyz", timeout=120, verify=verify).ok:
                return
        time.sleep(0.02)
    raise RuntimeError("The server did not start.")


@contextlib.contextmanager
def running(
    command: Sequence[str], port: int, log: IO[str] | None = None, **settings: str
) -> Iterator[Server]:
    """A server's address and process, from when it is ready."""
    url, output = f"http://127.0.0.1:{port}", log or subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | settings, stderr=output) as process:
        try:
            wait_until_ready(url, process)
            yield url, process
        finally:
            process.terminate()


def serving(
    log: IO[str] | None = None, **settings: str
) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    return running([OPYS, "serve", "--port", str(port)], port, log, **settings)


def family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """The process and all that it started."""
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def megabytes(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """The whole family's memory: with shared pages counted once (PSS), and for each (RSS)."""
    master, *others = family(process)
    found = [master.memory_full_info()]
    for member in others:
        with contextlib.suppress(psutil.NoSuchProcess):
            # A worker's child that has not yet started its program is a view of the worker.
            if member.ppid() == master.pid or member.exe() != master.exe():
                found.append(member.memory_full_info())
    return sum(each.pss for each in found) / 1e6, sum(each.rss for each in found) / 1e6


def start_upload(url: str, body: bytes, sent: int) -> socket.socket:
    """A connection on which only the first bytes of a photo have gone to /caption."""
    connection = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 120)
    head = f"POST /caption?audio=false HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body[:sent])
    return connection
