"""`opys describe FOLDER --out` on 100 photos and on 10,000: peak memory and pace.

python -m bench.archive FOLDER_OF_PHOTOS

Four of each are print, so that both runs load and use the text reader.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from bench.print_samples import sample
from bench.servers import OPYS
from bench.timing import show
from model.photo_files import visible_files


def main(folder: Path) -> None:
    for count in (100, 10_000):
        with tempfile.TemporaryDirectory() as links:
            for number, path in zip(range(4, count), visible_files(folder), strict=False):
                Path(links, f"{number}{path.suffix}").symlink_to(path.resolve())
            for seed in range(4):
                Path(links, f"print-{seed}.jpg").write_bytes(sample(seed).jpeg)
            out, began = Path(links, ".rows.jsonl"), time.perf_counter()
            command = [OPYS, "describe", links, "--out", str(out)]
            _, status, usage = os.wait4(os.posix_spawn(OPYS, command, os.environ), 0)
            seconds = time.perf_counter() - began
            figures = {
                "exit status": os.waitstatus_to_exitcode(status),
                "rows": out.read_bytes().count(b"\n"),
                "peak MB": usage.ru_maxrss * 1024 / 1e6,
                "seconds": seconds,
                "cores busy": (usage.ru_utime + usage.ru_stime) / seconds,
            }
        show(f"{count} photos", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
