"""Tesseract on straightened lines: the recogniser that knows Ukrainian."""

import csv
import io
import os
import subprocess

import cv2
import numpy as np
from PIL import Image

from model.graph import Array

LANGUAGES = "ukr+eng"


class ReadingError(RuntimeError):
    """The text reader could not run. The message never holds the text."""


def read_lines(lines: list[Array]) -> list[list[tuple[str, float]]]:
    """Each line's words with their confidence. The lines travel as the pages of one TIFF."""
    first, *rest = (Image.fromarray(_dark_on_light(line)) for line in lines)
    file = io.BytesIO()
    first.save(file, "TIFF", save_all=True, append_images=rest)
    options = ["-l", LANGUAGES, "--psm", "7", "-c", "tessedit_do_invert=0", "tsv"]
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", *options],
            input=file.getvalue(),
            capture_output=True,
            check=True,
            timeout=10 + len(lines) / 5,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # its threads only slow short lines down
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise ReadingError(str(error)) from error
    if b"Failed loading language" in done.stderr:  # it goes on with the other, and exits with 0
        raise ReadingError(f"Tesseract lacks one of the languages {LANGUAGES}")

    words: list[list[tuple[str, float]]] = [[] for _ in lines]
    for row in csv.DictReader(
        done.stdout.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    ):
        if text := (row["text"] or "").strip():
            words[int(row["page_num"]) - 1].append((text, float(row["conf"]) / 100))
    return words


def _dark_on_light(line: Array) -> Array:
    grey = cv2.cvtColor(line, cv2.COLOR_RGB2GRAY).astype(np.float32)
    low, high = np.percentile(grey, (2, 98))
    if np.median(grey[[0, 1, -2, -1]]) < grey.mean():  # the rim is the ground
        low, high = high, low
    levelled = np.clip((grey - low) / (high - low or 1), 0, 1) * 255
    return np.pad(levelled, 8, constant_values=np.median(levelled[[0, -1]])).astype(np.uint8)
