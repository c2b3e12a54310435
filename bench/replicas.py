"""Two replicas behind Caddy with deploy/Caddyfile, over HTTPS; one is killed under load.

python -m bench.replicas COCO_DIR

Needs `caddy` on the PATH.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

from bench.servers import family, free_port, serving, wait_until_ready
from bench.timing import show
from training.photo_sets import read_photos

CADDYFILE = Path(__file__).parents[1] / "deploy" / "Caddyfile"


def main(folder: Path) -> None:
    files = [photo.path.read_bytes() for photo in read_photos(folder, "test")[:40]]
    with serving() as (first, doomed), serving() as (second, _), tempfile.TemporaryDirectory() as d:
        url, root = f"https://localhost:{free_port()}", f"{d}/caddy/pki/authorities/local/root.crt"
        settings = {
            "OPYS_DOMAIN": url,
            "OPYS_REPLICAS": f"{first} {second}",
            "OPYS_HTTP_PORT": str(free_port()),
            "XDG_DATA_HOME": d,
            "XDG_CONFIG_HOME": d,
        }

        def ask(file: bytes, base: str = url) -> tuple[int, bytes]:
            answer = requests.post(f"{base}/caption?audio=false", file, verify=root, timeout=60)
            return answer.status_code, answer.content

        command = ["caddy", "run", "--config", str(CADDYFILE)]
        caddy = subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.DEVNULL)
        try:
            wait_until_ready(url, caddy, root)
            expected = [ask(file, second) for file in files]
            with ThreadPoolExecutor(8) as pool:
                answers = pool.map(ask, files * 15)
                time.sleep(8)
                metrics = requests.get(f"{first}/metrics", timeout=60).text
                for process in family(doomed):
                    process.kill()
                found = list(answers)
        finally:
            caddy.terminate()
            caddy.wait()
    served = metrics.partition('opys_requests_total{route="/caption",status="200"} ')[2].split()[0]
    figures = {
        "statuses": Counter(status for status, _ in found),
        "lost or different": sum(a != b for a, b in zip(found, expected * 15, strict=True)),
        "answered by the replica before it was killed": float(served),
    }
    show(f"{len(found)} requests", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
