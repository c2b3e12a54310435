"""The server under load: throughput, a long mixed run, overload, and slow uploads.

python -m bench.load COCO_DIR [REQUESTS]
"""

import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import TypeVar

import numpy as np
import urllib3

from bench.print_samples import sample
from bench.servers import megabytes, serving, start_upload
from bench.timing import show, twelve_megapixels
from model.encoders import Encoder
from model.graph import cores
from model.photo import read_photo
from training.photo_sets import read_photos

T = TypeVar("T")

CLIENTS, CAPTION = 8, "/caption?audio=false"
http = urllib3.PoolManager(maxsize=64, retries=False, timeout=120)


@dataclass(frozen=True)
class Ask:
    path: str
    body: bytes

    def send(self, url: str) -> tuple[int, bytes]:
        response = http.request("POST", url + self.path, body=self.body)
        return response.status, response.data


def caption(url: str, file: bytes) -> bytes:
    """A refusal is quick, and must not pass for speed."""
    status, answer = Ask(CAPTION, file).send(url)
    if status != 200:
        raise RuntimeError(f"A photo got the status {status}.")
    return answer


def per_second(work: Callable[[T], object], inputs: Sequence[T], threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:
        began = time.perf_counter()
        list(pool.map(work, inputs))
        return len(inputs) / (time.perf_counter() - began)


def throughput(url: str, files: list[bytes]) -> float:
    """The encoder's rate is that of its better way to use the cores, on decoded photos."""
    plain = [file for file in files if b'"text":""' in caption(url, file)]
    photos = [read_photo(file) for file in plain]
    apart, together = Encoder("siglip-b16", 1), Encoder("siglip-b16", cores())
    rounds = [
        (
            max(per_second(apart, photos, cores()), per_second(together, photos, 1)),
            per_second(partial(caption, url), plain, CLIENTS),
        )
        for _ in range(5)
    ]
    encoder, server = np.median(rounds, axis=0).tolist()
    shares = sorted(round(ours / alone, 3) for alone, ours in rounds)
    show("Photos a second", {"encoder": encoder, "server": server, "share in each round": shares})
    return float(server)


def mixture(files: list[bytes], *, heavy: bool) -> dict[str, tuple[int, list[Ask]]]:
    """Each kind of request, with its share in a hundred. `heavy` adds the two largest options."""
    bad = [
        Ask(CAPTION, b""),
        Ask(CAPTION, b"%PDF-1.7"),
        Ask("/classify", files[0][:2000]),
        Ask("/caption?beam=0", files[0]),
        Ask("/speech", b"{"),
    ]
    thesis = [f"/classify?model={name}" for name in ("inception-v1", "mobilenet-v1")]
    other = "inception-lstm" if heavy else "siglip&beam=1"
    return {
        "caption": (60, [Ask(CAPTION, file) for file in files]),
        "12 MP": (4, [Ask(CAPTION, twelve_megapixels(file)) for file in files[:4]]),
        "with audio": (4, [Ask("/caption", file) for file in files[:10]]),
        "print": (2, [Ask(f"{CAPTION}&read={heavy}", sample(seed).jpeg) for seed in range(6)]),
        "other model": (4, [Ask(f"{CAPTION}&model={other}", file) for file in files[:20]]),
        "classify": (10, [Ask("/classify", file) for file in files[:40]]),
        "thesis classifiers": (4, [Ask(path, file) for path in thesis for file in files[:10]]),
        "speech": (2, [Ask("/speech", f'{{"text": "Номер {n}."}}'.encode()) for n in range(5)]),
        "bad": (10, bad),
    }


def endurance(
    url: str, process: Popen[bytes], files: list[bytes], count: int, *, heavy: bool
) -> None:
    """Each answer must be, byte for byte, the one that its request gets alone."""
    kinds, rng = list(mixture(files, heavy=heavy).values()), random.Random(0)
    alone = {ask: ask.send(url) for _, asks in kinds for ask in asks}
    chosen = rng.choices([asks for _, asks in kinds], [share for share, _ in kinds], k=count)
    asks, memory, statuses, foreign = [rng.choice(asks) for asks in chosen], [], Counter[int](), 0
    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        futures = [pool.submit(ask.send, url) for ask in asks]
        while not all(future.done() for future in futures[-CLIENTS:]):
            memory.append(megabytes(process))
            time.sleep(0.1)
        for ask, future in zip(asks, futures, strict=True):
            statuses[future.result()[0]] += 1
            foreign += future.result() != alone[ask]
    shared_once, summed = np.transpose(memory)
    figures = {
        "statuses": statuses,
        "answers that differ": foreign,
        "seconds": time.perf_counter() - began,
        "median MB in each fifth": [round(np.median(p)) for p in np.array_split(shared_once, 5)],
        "most MB": shared_once.max(),
        "most MB as summed RSS": summed.max(),
    }
    show(f"{count} mixed requests" + ", heavy" * heavy, figures)


def overload(url: str, file: bytes, capacity: float) -> None:
    """Ten times the capacity for ten seconds, whatever the answers."""
    seen: list[tuple[str, float]] = []

    def ask(method: str, path: str, body: bytes | None) -> None:
        began = time.perf_counter()
        response = http.request(method, url + path, body=body)
        retry = " with Retry-After" * ("Retry-After" in response.headers)
        seen.append((f"{path} {response.status}{retry}", 1000 * (time.perf_counter() - began)))

    start, threads = time.perf_counter(), []
    for number in range(round(100 * capacity)):
        time.sleep(max(0, start + number / (10 * capacity) - time.perf_counter()))
        what = ("POST", CAPTION, file) if number % 25 else ("GET", "/healthz", None)
        threads.append(threading.Thread(target=ask, args=what))
        threads[-1].start()
    offered = len(threads) / (time.perf_counter() - start)
    for thread in threads:
        thread.join()
    times = {kind: [ms for other, ms in seen if other == kind] for kind, _ in dict(seen).items()}
    figures = {k: [len(v), *np.percentile(v, (50, 99)).round().tolist()] for k, v in times.items()}
    show(f"At {offered:.0f} requests a second: count, median ms, 99th percentile", figures)


def slow_uploads(url: str, files: list[bytes]) -> None:
    def rate() -> float:
        return per_second(partial(caption, url), files, CLIENTS)

    before = rate()
    stalled = [start_upload(url, files[0], 100) for _ in range(300)]
    show("Photos a second", {"alone": before, "beside 300 stalled uploads": rate()})
    for connection in stalled:
        connection.close()


def main(folder: Path, count: int = 5000) -> None:
    files = [photo.path.read_bytes() for photo in read_photos(folder, "test")[:150]]
    with serving() as (url, process):
        capacity = throughput(url, files)
        endurance(url, process, files, count, heavy=False)
        endurance(url, process, files, count // 5, heavy=True)
        overload(url, files[0], capacity)
        slow_uploads(url, files)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
