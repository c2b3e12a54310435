"""Trains a classifier, from labelled pictures to a bundle."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from keras import layers
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, rel_entr

from model.classifier import NONE, SIDE
from model.encoders import pixels
from model.graph import Array, open_session
from training.class_scores import save_confusion
from training.class_sets import read_classes
from training.features import extract
from training.fitting import fit
from training.networks.convolutional import NETWORKS
from training.networks.layer_walk import write_classifier
from training.photo_sets import DataError, Split
from training.picture_batches import epochs, in_order
from training.pictures import Picture, png
from training.recipes import ClassifierRecipe
from training.runs import begin_run, save_manifest

NONE_ROOM = 5  # `none` is far more varied than a class, so it may have this many times the pictures


def train_classifier(recipe: ClassifierRecipe, data: Sequence[Path], folder: Path) -> Path:
    sets = [_chosen(path, "train", recipe) for path in data]
    train = [picture for found in sets for picture in found]
    dev = [picture for path in data for picture in _chosen(path, "dev", recipe)]
    labels = sorted({picture.label for picture in train + dev})
    if scarce := set(labels) - {picture.label for picture in train}:
        raise DataError(f"The class {min(scarce)} needs at least two different pictures.")
    if len(labels) < 2:
        raise DataError("There must be at least two classes: a folder of pictures for each.")
    bundle = begin_run(folder, recipe, (picture.label + picture.digest for picture in train))

    (x, y), (dev_x, dev_y) = (_arrays(part, labels, recipe) for part in (train, dev))
    if recipe.encoder:
        network = _head(x, len(labels), recipe.dropout)
    else:
        network = NETWORKS[recipe.network](recipe.multiplier, len(labels), recipe.dropout)
    history = fit(network, epochs(x, y, recipe), in_order(dev_x, dev_y), recipe, folder)

    outputs = (keras.tree.flatten(network(batch()[0]))[0] for batch in in_order(dev_x, dev_y))
    logits = np.concatenate([np.asarray(output, np.float32) for output in outputs])
    temperature = _temperature(logits, dev_y)
    graph = write_classifier(network, temperature).serialise()
    found = open_session(graph).run(None, {"source": dev_x[:200]})[0]
    expected = np.exp(log_softmax(logits[:200] / temperature, axis=1))
    gap = float(rel_entr(expected, found + 1e-12).sum(axis=1).mean())
    (bundle / "network.onnx").write_bytes(graph)
    names = np.array(labels)
    save_confusion(names[dev_y].tolist(), names[logits.argmax(axis=1)].tolist(), folder)
    sources = [f"{d.resolve().name}: {len(s)} pictures" for d, s in zip(data, sets, strict=True)]
    save_manifest(bundle, recipe, history, gap, kind="classifier", labels=labels, data=sources)
    return bundle


def _chosen(path: Path, split: Split, recipe: ClassifierRecipe) -> list[Picture]:
    pictures = read_classes(path, split)
    if recipe.most_of_a_class is None:
        return pictures
    chosen, counts = [], Counter[str]()
    for picture in sorted(pictures, key=lambda picture: picture.digest):
        counts[picture.label] += 1
        count, outside = counts[picture.label], picture.label == NONE
        if count <= recipe.most_of_a_class * (NONE_ROOM if outside else 1):
            # Beside CIFAR-10, a head would otherwise learn that whatever is sharp is `none`.
            chosen.append(_tiny(picture) if outside and count % 4 == 0 else picture)
    return chosen


def _tiny(picture: Picture) -> Picture:
    return Picture(png(picture.photo().resize((SIDE, SIDE))), picture.label)


def _arrays(
    pictures: Sequence[Picture], labels: list[str], recipe: ClassifierRecipe
) -> tuple[Array, Array]:
    if recipe.encoder:
        sources = extract(recipe.encoder, pictures)
    else:
        sources = [pixels(picture.photo(), SIDE) for picture in pictures]
    numbers = [labels.index(picture.label) for picture in pictures]
    return np.stack(sources, dtype=np.float32), np.array(numbers, np.int32)


def _head(features: Array, classes: int, dropout: float) -> keras.Model:
    rows = features.reshape(len(features), -1)
    source = keras.Input(features.shape[1:])
    even = layers.Normalization(mean=rows.mean(axis=0), variance=rows.var(axis=0) + 0.1)
    x = layers.Dropout(dropout)(even(layers.Flatten()(source)))
    return keras.Model(source, layers.Dense(classes, kernel_initializer="zeros")(x))


def _temperature(logits: Array, labels: Array) -> float:
    """The divisor of the logits under which dev is likeliest (Guo et al. 2017).

    One imagined miss keeps a small, faultless dev part from making every answer certain.
    """

    def surprise(temperature: float) -> float:
        log_chances = log_softmax(logits / temperature, axis=1)
        return -float(log_chances[np.arange(len(labels)), labels].sum() + log_chances.mean())

    return float(minimize_scalar(surprise, bounds=(0.25, 8)).x)
