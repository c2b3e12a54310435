"""Sources with their sentences, batched by length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from model.graph import Array
from model.vocabulary import END, PAD, START
from training.fitting import Batch
from training.recipes import TextRecipe

FEWEST_BATCHES = 50  # in an epoch: a small data set gets smaller batches, or too few steps
LONGEST = 48  # tokens of a sentence; the few longer ones are left out of training


@dataclass(frozen=True)
class Example:
    source: Array  # a photo's features, or the tokens of a sentence to translate
    sentences: Sequence[Sequence[int]]

    def __len__(self) -> int:
        return sum(len(sentence) + 1 for sentence in self.sentences)


def lessons(
    train: Callable[[int], Sequence[Example]], dev: Sequence[Example], recipe: TextRecipe
) -> tuple[list[list[Batch]], list[Batch]]:
    """The batches of each epoch of `train(epoch)`, and those of `dev`."""
    size = min(recipe.batch_tokens, max(50, sum(map(len, train(0))) // FEWEST_BATCHES))
    plan = [
        _batches(train(epoch), size, np.random.default_rng([recipe.seed, epoch]))
        for epoch in range(recipe.epochs)
    ]
    return plan, _batches(dev, recipe.batch_tokens, np.random.default_rng(0))


def _batches(examples: Sequence[Example], tokens: int, rng: np.random.Generator) -> list[Batch]:
    """Shuffled batches of about `tokens` tokens, each of examples with nearly one length."""
    lengths = np.array([len(example) for example in examples])
    found: list[list[Example]] = [[]]
    for i in np.argsort(lengths + 2 * rng.random(len(examples))):
        if found[-1] and (len(found[-1]) + 1) * lengths[i] > tokens:
            found.append([])
        found[-1].append(examples[i])
    return [partial(tensors, found[i]) for i in rng.permutation(len(found))]


def tensors(batch: Sequence[Example]) -> tuple[tuple[Array, Array], Array]:
    """(sources, tokens), and the label of each token that is not padding."""
    rows = [[token for s in example.sentences for token in (START, *s)] for example in batch]
    labels = [token for example in batch for s in example.sentences for token in (*s, END)]
    sources = [example.source for example in batch]
    source = _padded(sources) if sources[0].ndim == 1 else np.stack(sources)
    return (source, _padded(rows)), np.array(labels, np.int32)


def _padded(rows: Sequence[Sequence[int] | Array]) -> Array:
    table = np.full((len(rows), max(map(len, rows))), PAD, np.int32)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table
