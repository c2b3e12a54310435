"""Reads printed Ukrainian and English from a photo, at any rotation."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image

from app import memory
from app.reading import layout, tesseract
from app.reading.paddle import Paddle
from app.reading.tesseract import ReadingError
from app.reading.trust import trusted
from model.graph import Array, cores
from model.photo import read_photo

__all__ = ["Reading", "ReadingError", "TextReader"]

SIDE = 1400  # the least that a large photo's shorter side is reduced to
# Pixels in which lines are looked for. Always in the whole picture: the finder weighs each part
# against the rest, and in tiles it misses small print.
PEEK, GLANCE, CLOSE_LOOK = 100_000, 700_000, 2_000_000
MOST_LINES = 400
FEW_LINES = 3
WELL_READ = 0.5  # of the lines' length; with less, the text may be upside down


@dataclass(frozen=True)
class Reading:
    text: str
    move: layout.Move | None  # which way to move the phone, if text runs off the frame


class TextReader:
    def __init__(self, threads: int) -> None:
        try:
            self._paddle = Paddle(threads)
        except Exception as error:  # ONNX Runtime's errors have no common class
            raise ReadingError(f"Cannot open rapidocr's models: {error}") from error
        self._failing = False
        self._turns = threading.Semaphore(max(1, cores() // threads))

    def stands_out(self, photo: Image.Image) -> bool:
        """Whether there is print that shows even in a thumbnail."""
        found = self._paddle.find_lines(np.asarray(photo), min(PEEK, photo.width * photo.height))
        return not layout.only_blobs(found, min(photo.size))

    def read(self, data: bytes, *, closely: bool) -> Reading:
        """Finding lines takes 140 bytes for a pixel, so no more read at once than have cores."""
        # Photos that queued for a hung Tesseract would hold up the captions behind them.
        if not self._turns.acquire(blocking=not self._failing):
            raise ReadingError("the last reading failed, and another is under way")
        try:
            memory.give_back()
            reading, self._failing = self._read(data, closely=closely), False
        except ReadingError:
            self._failing = True
            raise
        finally:
            memory.give_back()
            self._turns.release()
        return reading

    def _read(self, data: bytes, *, closely: bool) -> Reading:
        picture = np.asarray(read_photo(data, SIDE))
        found = self._paddle.find_lines(picture, CLOSE_LOOK if closely else GLANCE)
        if not len(found) or (not closely and layout.only_blobs(found, min(picture.shape[:2]))):
            return Reading("", None)
        boxes = layout.aligned(found[:MOST_LINES])
        if self._paddle.upside_down(
            [layout.crop(picture, box) for box in layout.longest(boxes, 6)]
        ):
            boxes = layout.turned(boxes)

        boxes, texts = self._read_either_way(picture, boxes)
        legible = [i for i, text in enumerate(texts) if text]
        if not legible:
            return Reading("", None)
        rows = layout.rows(boxes[legible])
        text = "\n".join(" ".join(texts[legible[i]] for i in row) for row in rows)
        return Reading(text, layout.way_to_move(boxes[legible], picture.shape[1], picture.shape[0]))

    def _read_either_way(self, picture: Array, boxes: Array) -> tuple[Array, list[str]]:
        """The boxes as they are, or turned over if that reads better; and each line's text."""
        ways = [boxes, layout.turned(boxes)]
        # For a line or two, starting Tesseract again would cost more than reading them twice.
        found = self._read_lines(picture, ways if len(boxes) <= FEW_LINES else ways[:1])
        if found[0][1] >= WELL_READ:
            return boxes, found[0][0]
        if len(found) == 1:
            found += self._read_lines(picture, ways[1:])
        better = int(found[1][1] > found[0][1])
        return ways[better], found[better][0]

    def _read_lines(self, picture: Array, ways: list[Array]) -> list[tuple[list[str], float]]:
        """For each way, the lines' texts, empty for noise, and the share of the print read."""
        crops = [layout.crop(picture, box) for boxes in ways for box in boxes]
        with ThreadPoolExecutor(1) as pool:
            cyrillic = pool.submit(tesseract.read_lines, crops)
            latin = [self._paddle.read_line(crop) for crop in crops]
        count, found = len(ways[0]), []
        room = sum(2 * crop.shape[1] / crop.shape[0] for crop in crops[:count])  # in letters
        for part in (slice(start, start + count) for start in range(0, len(crops), count)):
            texts = trusted(cyrillic.result()[part], latin[part])
            found.append((texts, sum(map(len, texts)) / room))
        return found
