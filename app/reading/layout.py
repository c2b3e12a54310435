"""The geometry of lines of text. A box is four corners, clockwise from the text's top left."""

from typing import Literal

import cv2
import numpy as np

from model.graph import Array

Move = Literal["left", "right", "up", "down", "back"]

LINE_HEIGHT = 48
LONGEST_CROP = 3200
COLUMN_LENGTH = 9  # in line heights: prose is longer than this, a receipt's price is not


def _along(boxes: Array) -> Array:
    return np.asarray(boxes[..., 1, :] - boxes[..., 0, :])


def _size(boxes: Array) -> tuple[Array, Array]:
    down = boxes[..., 3, :] - boxes[..., 0, :]
    return np.linalg.norm(_along(boxes), axis=-1), np.linalg.norm(down, axis=-1)


def aligned(boxes: Array) -> Array:
    """Corners renumbered so that all lines run the way that most of the print does."""
    sides = np.concatenate([_along(boxes), _along(np.roll(boxes, -1, axis=1))]) @ np.array([1, 1j])
    main = np.exp(0.5j * np.angle((sides**2).sum()))  # squaring makes opposite directions alike
    turns = np.stack([np.roll(boxes, -k, axis=1) for k in range(4)], axis=1)
    # A long line keeps its own direction; a short word follows the rest.
    ways = _along(turns) @ np.array([1, 1j]) / main
    length, height = _size(turns)
    score = np.cos(np.angle(ways) - 0.1) + 2 * (length > 2.5 * height)
    return np.asarray(turns[np.arange(len(boxes)), score.argmax(axis=1)], np.float32)


def turned(boxes: Array) -> Array:
    return np.roll(boxes, 2, axis=1)


def longest(boxes: Array, count: int) -> Array:
    return np.asarray(boxes[np.argsort(-_size(boxes)[0])[:count]])


def only_blobs(boxes: Array, side: int) -> bool:
    """Whether all are large and squat: a pot or a mug that looks like one letter."""
    short, long = np.sort(_size(boxes), axis=0)
    return bool(((short > 0.4 * side) & (long < 1.6 * short)).all())


def crop(picture: Array, box: Array) -> Array:
    """The line, straightened, at the height that the recognisers read."""
    length, height = (max(2, round(float(side))) for side in _size(box))
    corners = np.array([[0, 0], [length, 0], [length, height], [0, height]], np.float32)
    line = cv2.warpPerspective(
        picture,
        cv2.getPerspectiveTransform(box, corners),
        (length, height),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    size = (min(LONGEST_CROP, max(16, round(length * LINE_HEIGHT / height))), LINE_HEIGHT)
    return cv2.resize(
        line, size, interpolation=cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_CUBIC
    )


def rows(boxes: Array) -> list[list[int]]:
    """The boxes in reading order, row by row; columns of prose one after the other."""
    x, y = _along(boxes).sum(axis=0)
    upright = boxes @ (np.array([[x, -y], [y, x]]) / np.hypot(x, y))
    return _rows(upright, list(range(len(boxes))))


def _rows(boxes: Array, chosen: list[int]) -> list[list[int]]:
    left, right = boxes[..., 0].min(axis=1), boxes[..., 0].max(axis=1)
    middle, (length, height) = boxes[..., 1].mean(axis=1), _size(boxes)

    def prose(part: list[int]) -> bool:
        return len(part) >= 3 and bool(np.median(length[part] / height[part]) > COLUMN_LENGTH)

    for gutter in sorted(right[chosen]):
        before = [i for i in chosen if right[i] <= gutter]
        after = [i for i in chosen if left[i] >= gutter - height[i] / 2 and right[i] > gutter]
        if not (prose(before) and prose(after)):
            continue
        across = sorted(set(chosen) - {*before, *after})  # a headline, or a footer
        above = [i for i in across if middle[i] < middle[after].min()]
        below = [i for i in across if middle[i] > middle[after].max()]
        if len(above) + len(below) == len(across):
            return [row for part in (above, before, after, below) for row in _rows(boxes, part)]

    found: list[list[int]] = []
    for i in sorted(chosen, key=lambda i: middle[i]):
        if found and middle[i] - middle[found[-1][0]] < min(height[i], height[found[-1][0]]) / 2:
            found[-1].append(i)
        else:
            found.append([i])
    return [sorted(row, key=lambda i: left[i]) for row in found]


def way_to_move(boxes: Array, width: int, height: int) -> Move | None:
    """Towards the edge that cuts lines off. A margin of any real width clears the check."""
    near = 0.004 * max(width, height)
    x, y = boxes[..., 0], boxes[..., 1]
    gaps: dict[Move, Array] = {"left": x, "right": width - 1 - x, "up": y, "down": height - 1 - y}
    touching = {move: int((gap.min(axis=1) <= near).sum()) for move, gap in gaps.items()}
    cut = [move for move, count in touching.items() if count >= min(2, len(boxes) / 3)]
    if {"left", "right"} <= set(cut) or {"up", "down"} <= set(cut):
        return "back"
    return max(cut, key=touching.__getitem__, default=None)
