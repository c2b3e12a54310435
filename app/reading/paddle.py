"""PaddleOCR's networks from the RapidOCR package: finding lines, and reading Latin ones."""

from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from model.graph import Array, open_session
from model.shared_session import SharedSession

MODELS = Path(str(files("rapidocr") / "models"))


def _tensor(picture: Array) -> Array:
    """(1, 3, height, width), blue first, in [-1, 1]."""
    planes = picture[None, ..., ::-1].transpose(0, 3, 1, 2)
    return np.ascontiguousarray(planes, np.float32) / 127.5 - 1  # or the runtime makes a copy


def _boxes(chances: Array) -> Array:
    """(lines, 4, 2) from the finder's map of each line's shrunken core (Liao et al. 2020).

    RapidOCR's own function for this takes longer to import than a label takes to read.
    """
    cores = cv2.dilate((chances > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
    boxes = []
    for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:1000]:
        centre, (width, height), angle = rectangle = cv2.minAreaRect(outline)
        if min(width, height) >= 3 and _mean_within(chances, cv2.boxPoints(rectangle)) >= 0.5:
            growth = 1.6 * width * height / (width + height)
            boxes.append(cv2.boxPoints((centre, (width + growth, height + growth), angle)))
    return np.reshape(boxes, (-1, 4, 2))


def _mean_within(chances: Array, corners: Array) -> float:
    corners = corners.clip(0, np.array(chances.shape[::-1]) - 1).astype(np.int32)
    left, top, width, height = cv2.boundingRect(corners)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners - (left, top)], 1)
    return float(chances[top : top + height, left : left + width][inside > 0].mean())


class Paddle:
    def __init__(self, threads: int) -> None:
        self._finder = SharedSession(MODELS / "PP-OCRv6_det_small.onnx", threads)
        self._turner = open_session(MODELS / "ch_ppocr_mobile_v2.0_cls_mobile.onnx")
        self._reader = open_session(MODELS / "PP-OCRv6_rec_small.onnx", keep_memory=False)
        letters = self._reader.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._letters = ["", *letters, " "]

    def find_lines(self, picture: Array, pixels: int) -> Array:
        """Boxes (lines, 4, 2), the largest first."""
        height, width = picture.shape[:2]
        scale = min(2, (pixels / (height * width)) ** 0.5)
        size = [max(32, round(side * scale / 32) * 32) for side in (width, height)]
        small = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        )
        boxes = _boxes(self._finder.run({"x": _tensor(small)})[0, 0])
        boxes = (boxes * np.divide((width, height), size)).round().clip(0, (width - 1, height - 1))
        largest_first = sorted(boxes.astype(np.float32), key=cv2.contourArea, reverse=True)
        return np.reshape(largest_first, (-1, 4, 2))

    def upside_down(self, lines: list[Array]) -> bool:
        starts = [cv2.resize(line[:, :300], (192, 48)) for line in lines]
        both = np.concatenate([_tensor(way) for s in starts for way in (s, s[::-1, ::-1])])
        flipped = self._turner.run(None, {"x": both})[0][:, 1]
        return bool(flipped[::2].sum() > flipped[1::2].sum())

    def read_line(self, line: Array) -> list[tuple[str, float]]:
        """Words, each with the probability of its least certain letter. It knows no Cyrillic."""
        scores = self._reader.run(None, {"x": np.pad(_tensor(line), [(0, 0)] * 3 + [(0, 16)])})[0][
            0
        ]
        best = scores.argmax(axis=1)
        words = [("", 1.0)]
        for step in np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0)):
            if (letter := self._letters[best[step]]) == " ":
                words.append(("", 1.0))
            else:
                words[-1] = (words[-1][0] + letter, min(words[-1][1], float(scores[step].max())))
        return [word for word in words if word[0]]
