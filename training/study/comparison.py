"""The filters side by side: on one picture as a sheet, and on a data set as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from skimage.feature import graycomatrix, graycoprops
from tqdm import tqdm

from model.graph import Array
from training.class_scores import classifier_for
from training.photo_sets import DataError
from training.pictures import Picture
from training.study.filters import FILTERS, GREYS, grey, shrink

SHRINKINGS = {"2": (2,), "3": (3,), "4": (4,), "2 twice": (2, 2)}
LEAST_SIDE = 8  # two pixels must be left to be neighbours
MEASURED = 200  # pictures of a data set whose texture is measured

Row = dict[str, str | float]


def texture(tones: Array) -> dict[str, float]:
    """From the co-occurrence of neighbours in rows and in columns, over all 256 tones."""
    pairs = graycomatrix(tones, [1], [0, np.pi / 2], symmetric=True, normed=True)
    return {name: float(graycoprops(pairs, name).mean()) for name in ("homogeneity", "contrast")}


def _greys(pixels: Array) -> list[tuple[str, str, Array]]:
    return [(name, "1", grey(pixels, name)) for name in GREYS]


def _variants(pixels: Array) -> Iterator[tuple[str, str, Array]]:
    if min(pixels.shape[:2]) < LEAST_SIDE:
        raise DataError(f"A picture must be at least {LEAST_SIDE} pixels on each side.")
    for by, factors in SHRINKINGS.items():
        for name in FILTERS:
            small = pixels
            for factor in factors:
                small = shrink(small, factor, name)
            yield name, by, small


def _error(tones: Array, small: Array, by: str) -> float:
    """The root mean square of what is lost, when each small pixel fills its window again."""
    factor = int(np.prod(SHRINKINGS[by]))
    large = small.repeat(factor, axis=0).repeat(factor, axis=1).astype(np.float32)
    return float(np.sqrt(np.mean((large - tones[: len(large), : large.shape[1]]) ** 2)))


def draw_sheet(photo: Image.Image, formula: str, path: Path) -> list[Row]:
    """The three greys, then a row for each way to shrink the chosen one."""
    pixels = np.asarray(photo)
    greys, results = _greys(pixels), list(_variants(grey(pixels, formula)))
    height = min(4, 2.6 * photo.height / photo.width) + 0.7
    size = (2.7 * len(FILTERS), height * (1 + len(SHRINKINGS)))
    figure = Figure(figsize=size, layout="constrained")
    cells = figure.subplots(1 + len(SHRINKINGS), len(FILTERS)).ravel()
    for axes in cells:
        axes.set_axis_off()
    cells[0].imshow(photo)
    cells[0].set_title(f"{photo.width}×{photo.height}", fontsize=10)
    rows: list[Row] = []
    places = [*cells[1 : 1 + len(greys)], *cells[len(FILTERS) :]]
    for axes, (name, by, tones) in zip(places, greys + results, strict=True):
        measures, title = texture(tones), f"grey, {name}" if by == "1" else f"{name}, by {by}"
        # Sharp squares show what a filter did, unless there are more than the sheet has dots.
        style = "nearest" if tones.shape[1] < 260 else "antialiased"
        axes.imshow(tones, "gray", vmin=0, vmax=255, interpolation=style)
        figures = "homogeneity {homogeneity:.3f}, contrast {contrast:.0f}".format(**measures)
        axes.set_title(f"{title}\n{figures}", fontsize=10)
        rows.append({"filter": name, "by": by, **measures})
    figure.savefig(path)
    return rows


def compare(pictures: Sequence[Picture], model: str) -> list[Row]:
    """Means over the pictures. The classifier sees them shrunk in colour, or grey at full size."""
    classifier = classifier_for(model, pictures)
    found: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, picture in enumerate(tqdm(pictures, unit="picture")):
        pixels = np.asarray(picture.photo())
        greys = _greys(pixels)
        for name, by, seen in [("colour", "1", pixels), *greys, *_variants(pixels)]:
            answer = classifier.classify(Image.fromarray(seen).convert("RGB"))
            found[name, by]["accuracy"].append(100 * (answer.label == picture.label))
        if number < MEASURED:
            tones = grey(pixels)
            for name, by, small in greys + list(_variants(tones)):
                lost = {"error": _error(tones, small, by)} if by in SHRINKINGS else {}
                for measure, value in (texture(small) | lost).items():
                    found[name, by][measure].append(value)
    return [
        {"filter": name, "by": by, **{k: float(np.mean(v)) for k, v in measures.items()}}
        for (name, by), measures in found.items()
    ]
