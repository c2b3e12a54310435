"""Key phrases found in rendered, degraded print: Opys by default, with `read`, and plain Tesseract.

python -m bench.reading
"""

import re
import subprocess
import time
from collections.abc import Callable

from app.pipeline import Pipeline
from app.settings import Settings
from bench.print_samples import sample
from bench.timing import show
from model.graph import cores

SEEDS = range(1000, 1040)  # the thresholds were chosen on others


def bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def tesseract(data: bytes) -> str:
    command = ["tesseract", "stdin", "stdout", "-l", "ukr+eng", "--psm", "1"]
    return subprocess.run(command, input=data, capture_output=True, check=False).stdout.decode()


def main() -> None:
    pipeline, samples = Pipeline(Settings(), cores()), [sample(seed) for seed in SEEDS]
    readers: dict[str, Callable[[bytes], str]] = {
        "Tesseract": tesseract,
        "Opys": lambda data: pipeline.describe(data).text,
        "Opys, read": lambda data: pipeline.describe(data, read=True).text,
    }
    for name, reader in readers.items():
        began = time.perf_counter()
        texts = [bare(reader(each.jpeg)) for each in samples]
        ms = 1000 * (time.perf_counter() - began) / len(samples)
        found = [
            bare(p) in text for each, text in zip(samples, texts, strict=True) for p in each.phrases
        ]
        show(name, {"found": sum(found), "of": len(found), "mean ms": ms})


if __name__ == "__main__":
    main()
