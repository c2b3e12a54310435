"""Pictures or their features in batches, varied anew for each epoch."""

from functools import partial
from math import ceil

import numpy as np

from model.classifier import SIDE
from model.graph import Array
from training.fitting import Batch
from training.recipes import ClassifierRecipe

SHIFT = 3  # pixels by which a training picture may move
FEWEST_BATCHES = 10  # in an epoch: a small data set gets smaller batches


def in_order(x: Array, y: Array) -> list[Batch]:
    return [partial(_rows, x, y, rows) for rows in _split(np.arange(len(x)), 250)]


def epochs(x: Array, y: Array, recipe: ClassifierRecipe) -> list[list[Batch]]:
    size = min(recipe.batch_size, max(8, len(x) // FEWEST_BATCHES))
    per_epoch = ceil(len(x) / size)
    steps = recipe.steps or recipe.epochs * per_epoch
    plan: list[list[Batch]] = []
    for epoch, done in enumerate(range(0, steps, per_epoch)):
        order = np.random.default_rng([recipe.seed, epoch]).permutation(len(x))
        make = _rows if recipe.encoder else partial(_varied, recipe, epoch)
        plan.append([partial(make, x, y, rows) for rows in _split(order, size)[: steps - done]])
    return plan


def _split(rows: Array, size: int) -> list[Array]:
    return np.array_split(rows, ceil(len(rows) / size))


def _rows(x: Array, y: Array, rows: Array) -> tuple[Array, Array]:
    return x[rows], y[rows]


def _varied(
    recipe: ClassifierRecipe, epoch: int, x: Array, y: Array, rows: Array
) -> tuple[Array, Array]:
    """Each picture shifted at random, and mirrored in every other epoch."""
    padded = np.pad(x[rows], [(0, 0), (SHIFT, SHIFT), (SHIFT, SHIFT), (0, 0)], "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (SIDE, SIDE, 3), (1, 2, 3))
    rng = np.random.default_rng([recipe.seed, epoch, rows[0]])
    moved = windows[np.arange(len(rows)), *rng.integers(2 * SHIFT + 1, size=(2, len(rows))), 0]
    mirrored = recipe.mirror & ((rows + epoch) % 2 == 1)
    moved[mirrored] = moved[mirrored, :, ::-1]
    return moved, y[rows]
