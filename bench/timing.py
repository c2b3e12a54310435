"""Times rivals on the same inputs, taking turns, so that a busy moment hits all alike."""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import requests

T = TypeVar("T")

OPYS = str(Path(sys.executable).with_name("opys"))
TURN = 10  # inputs in a row for one rival


def race(
    rivals: Mapping[str, Callable[[T], object]], inputs: Sequence[T]
) -> dict[str, list[float]]:
    """Milliseconds for each rival and input, after a warm-up."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for rival in rivals.values():
        rival(inputs[-1])
    for start in range(0, len(inputs), TURN):
        for name, rival in rivals.items():
            time.sleep(0.3)  # the last rival's threads stop spinning
            for item in inputs[start : start + TURN]:
                began = time.perf_counter()
                rival(item)
                times[name].append(1000 * (time.perf_counter() - began))
    return times


def medians(times: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in times.items()}


def show(title: str, figures: Mapping[str, Any]) -> None:
    rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
    print(title, json.dumps(rounded, ensure_ascii=False, indent=1), flush=True)


@contextlib.contextmanager
def server() -> Iterator[tuple[str, float]]:
    """`opys serve`: its address, and the seconds until it was ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, began = f"http://127.0.0.1:{port}", time.perf_counter()
    with subprocess.Popen([OPYS, "serve", "--port", str(port)]) as process:
        try:
            while process.poll() is None and time.perf_counter() - began < 120:
                with contextlib.suppress(requests.ConnectionError):
                    requests.get(f"{url}/readyz", timeout=120).raise_for_status()
                    break
                time.sleep(0.02)
            yield url, time.perf_counter() - began
        finally:
            process.terminate()
