"""The one fitting loop: a seed, a checkpoint for each epoch, resuming and early stopping."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure
from tqdm import tqdm

from model.graph import Array
from training.optimizers import make_optimizer
from training.recipes import Schedule

HISTORY = "history.json"
AUXILIARY_WEIGHT = 0.3  # of the loss of each further output that a network has

Batch = Callable[[], tuple[Any, Array]]  # makes a network's inputs and their labels, when due
History = list[dict[str, float]]


def fit(
    network: keras.Model,
    plan: Sequence[Sequence[Batch]],
    dev: Sequence[Batch],
    recipe: Schedule,
    folder: Path,
) -> History:
    """Train on each epoch of `plan`, going on from `folder`. Leaves the best in `network`."""
    trainer = _Trainer(network, recipe, sum(map(len, plan)), dev[0])

    log, history = folder / HISTORY, read_history(folder)
    if history:
        print(f"Resuming after epoch {len(history)}.", file=sys.stderr)
        trainer.restore(_checkpoint(folder, len(history)))

    patience = recipe.patience or len(plan)
    while len(history) < len(plan) and len(history) - best_epoch(history) < patience:
        epoch, started = len(history) + 1, time.monotonic()
        loss, accuracy = trainer.run(plan[epoch - 1], f"Epoch {epoch}/{len(plan)}", learn=True)
        dev_loss, dev_accuracy = trainer.run(dev, "Dev", learn=False)
        figures = dict(loss=loss, accuracy=accuracy, dev_loss=dev_loss, dev_accuracy=dev_accuracy)
        history.append({**figures, "seconds": time.monotonic() - started})
        print(f"Epoch {epoch}:", *(f"{k} {v:.3f}" for k, v in figures.items()), file=sys.stderr)

        # The history is what makes an epoch count, so it is replaced last, and at once.
        trainer.save(_checkpoint(folder, epoch))
        log.with_suffix(".partial").write_text(json.dumps(history, indent=1))
        log.with_suffix(".partial").replace(log)
        kept = {_checkpoint(folder, epoch), _checkpoint(folder, best_epoch(history))}
        for old in set(folder.glob("epoch-*.npz")) - kept:
            old.unlink()
        _report(history, folder)

    trainer.restore(_checkpoint(folder, best_epoch(history)))
    return history


def read_history(folder: Path) -> History:
    return json.loads((folder / HISTORY).read_text()) if (folder / HISTORY).exists() else []


def best_epoch(history: History) -> int:
    losses = np.nan_to_num([row["dev_loss"] for row in history], nan=np.inf)  # it may diverge
    return int(losses.argmin()) + 1 if history else 0


def _checkpoint(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.npz"


class _Trainer:
    def __init__(self, network: keras.Model, recipe: Schedule, steps: int, sample: Batch) -> None:
        self.network, self.smoothing = network, recipe.label_smoothing
        inputs, _ = sample()
        with warnings.catch_warnings(action="ignore"):  # that a model has no `build` of its own
            network(inputs)

        self.optimizer = make_optimizer(recipe, steps)
        vectors = [weight for weight in network.trainable_weights if len(weight.shape) == 1]
        self.optimizer.exclude_from_weight_decay(var_list=vectors)
        self.optimizer.build(network.trainable_weights)
        self.variables = [*network.variables, *self.optimizer.variables]  # random states too

        signature = (tf.nest.map_structure(_any_batch, inputs), tf.TensorSpec((None,), tf.int32))
        # Only the update has fixed shapes, which XLA needs; fused, it takes a fraction of the time.
        self._update = tf.function(self.optimizer.apply, jit_compile=True, autograph=False)
        self._learn = tf.function(self._step, input_signature=signature, autograph=False)
        self._check = tf.function(
            lambda x, y: self._measure(x, y, training=False)[1], signature, autograph=False
        )

    def run(self, epoch: Sequence[Batch], title: str, *, learn: bool) -> tuple[float, float]:
        """Cross-entropy and accuracy for a label: a token, or a picture's class."""
        step, sums = self._learn if learn else self._check, np.zeros(3)
        with tqdm(epoch, title, unit="batch", leave=False) as bar:
            for batch in bar:
                sums += step(*batch()).numpy()
                bar.set_postfix(loss=sums[0] / sums[2], refresh=False)
        return float(sums[0] / sums[2]), float(sums[1] / sums[2])

    def save(self, path: Path) -> None:
        np.savez(path, *(variable.numpy() for variable in self.variables))

    def restore(self, path: Path) -> None:
        with np.load(path) as saved:
            for variable, value in zip(self.variables, saved.values(), strict=True):
                variable.assign(value)

    def _measure(
        self, inputs: tf.Tensor, labels: tf.Tensor, *, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """A stand-in for the loss, and the sums of cross-entropy, hits and labels."""
        outputs = tf.nest.flatten(self.network(inputs, training=training))
        (loss, sums), *others = (self._score(tf.cast(o, tf.float32), labels) for o in outputs)
        return loss + AUXILIARY_WEIGHT * sum(other for other, _ in others), sums

    def _score(self, logits: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        chances = tf.stop_gradient(tf.nn.softmax(logits))
        right = tf.gather(chances, labels, batch_dims=1)
        entropy, hits = (
            -tf.math.log(right + 1e-12),
            tf.cast(right >= tf.reduce_max(chances, 1), tf.float32),
        )
        # Its gradient is that of smoothed cross-entropy; TensorFlow's own kernel is slower.
        places = tf.stack([tf.range(tf.size(labels)), labels], axis=1)
        excess = tf.tensor_scatter_nd_sub(
            chances - self.smoothing / logits.shape[1], places, tf.ones_like(right) - self.smoothing
        )
        loss = tf.reduce_sum(logits * (excess / tf.cast(tf.size(labels), tf.float32)))
        return loss, tf.reduce_sum([entropy, hits, tf.ones_like(hits)], axis=1)

    def _step(self, inputs: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss, sums = self._measure(inputs, labels, training=True)
        gradients = tape.gradient(loss, self.network.trainable_weights)
        self._update([tf.convert_to_tensor(gradient) for gradient in gradients])
        return sums


def _any_batch(array: Array) -> tf.TensorSpec:
    """Rows of tokens vary in length; features and pixels do not."""
    shape = (None, None) if array.dtype.kind == "i" else (None, *array.shape[1:])
    return tf.TensorSpec(shape, array.dtype)


def _report(history: History, folder: Path) -> None:
    with tf.summary.create_file_writer(str(folder / "tensorboard")).as_default(step=len(history)):
        for name, value in history[-1].items():
            tf.summary.scalar(name, value)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    epochs = range(1, len(history) + 1)
    for axes, name in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        axes.plot(epochs, [row[name] for row in history], "o-", label="train")
        axes.plot(epochs, [row[f"dev_{name}"] for row in history], "s--", label="dev")
        axes.set(xlabel="epoch", ylabel=name)
        axes.legend()
    figure.savefig(folder / "curves.png")
