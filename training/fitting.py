"""The one fitting loop: a seed, a checkpoint for each epoch, resuming and early stopping."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure
from tqdm import tqdm

from training.examples import Batch, Example, batches, tensors
from training.recipes import Recipe

OPTIMIZERS = {"adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}
FEWEST_BATCHES = 50  # in an epoch: a small data set gets smaller batches, or too few steps
WARM_UP = 0.04  # of all steps

History = list[dict[str, float]]


def fit(
    network: keras.Model,
    train: Callable[[int], Sequence[Example]],
    dev: Sequence[Example],
    recipe: Recipe,
    folder: Path,
) -> History:
    """Train on `train(epoch)`, going on from `folder`. Leaves the best epoch in `network`."""
    size = min(recipe.batch_tokens, max(50, sum(map(len, train(0))) // FEWEST_BATCHES))
    plan = [
        batches(train(epoch), size, np.random.default_rng([recipe.seed, epoch]))
        for epoch in range(recipe.epochs)
    ]
    dev_batches = batches(dev, recipe.batch_tokens, np.random.default_rng(0))
    trainer = _Trainer(network, recipe, sum(map(len, plan)), dev_batches[0])

    log = folder / "history.json"
    history: History = json.loads(log.read_text()) if log.exists() else []
    if history:
        print(f"Resuming after epoch {len(history)}.", file=sys.stderr)
        trainer.restore(_checkpoint(folder, len(history)))

    while len(history) < recipe.epochs and len(history) - best_epoch(history) < recipe.patience:
        epoch, started = len(history) + 1, time.monotonic()
        loss, accuracy = trainer.run(plan[epoch - 1], f"Epoch {epoch}/{recipe.epochs}", learn=True)
        dev_loss, dev_accuracy = trainer.run(dev_batches, "Dev", learn=False)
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


def best_epoch(history: History) -> int:
    return int(np.argmin([row["dev_loss"] for row in history])) + 1 if history else 0


def _checkpoint(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.npz"


class _Trainer:
    def __init__(self, network: keras.Model, recipe: Recipe, steps: int, sample: Batch) -> None:
        self.network, self.smoothing = network, recipe.label_smoothing
        (source, tokens), _ = tensors(sample)
        with warnings.catch_warnings(action="ignore"):  # that a model has no `build` of its own
            network((source, tokens))

        warm = int(steps * WARM_UP) + 1
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, max(1, steps - warm), 0.01, warmup_target=recipe.learning_rate, warmup_steps=warm
        )
        self.optimizer = OPTIMIZERS[recipe.optimizer](
            rate, weight_decay=recipe.weight_decay or None, global_clipnorm=1.0
        )
        vectors = [weight for weight in network.trainable_weights if len(weight.shape) == 1]
        self.optimizer.exclude_from_weight_decay(var_list=vectors)
        self.optimizer.build(network.trainable_weights)
        self.variables = [*network.variables, *self.optimizer.variables]  # random states too

        shape = (None, None) if source.ndim == 2 else (None, *source.shape[1:])
        inputs = tf.TensorSpec(shape, source.dtype), tf.TensorSpec((None, None), tokens.dtype)
        signature = (inputs, tf.TensorSpec((None,), tf.int32))
        # Only the update has fixed shapes, which XLA needs; fused, it takes a fraction of the time.
        self._update = tf.function(self.optimizer.apply, jit_compile=True, autograph=False)
        self._learn = tf.function(self._step, input_signature=signature, autograph=False)
        self._check = tf.function(
            lambda x, y: self._measure(x, y, training=False)[1], signature, autograph=False
        )

    def run(self, epoch: Sequence[Batch], title: str, *, learn: bool) -> tuple[float, float]:
        """Cross-entropy and accuracy for a token."""
        step, sums = self._learn if learn else self._check, np.zeros(3)
        with tqdm(epoch, title, unit="batch", leave=False) as bar:
            for batch in bar:
                sums += step(*tensors(batch)).numpy()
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
        """A stand-in for the loss, and the sums of cross-entropy, hits and tokens."""
        logits = tf.cast(self.network(inputs, training=training), tf.float32)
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


def _report(history: History, folder: Path) -> None:
    with tf.summary.create_file_writer(str(folder / "tensorboard")).as_default(step=len(history)):
        for name, value in history[-1].items():
            tf.summary.scalar(name, value)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    epochs = range(1, len(history) + 1)
    for axes, name in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        axes.plot(epochs, [row[name] for row in history], "o-", label="train")
        axes.plot(epochs, [row[f"dev_{name}"] for row in history], "s--", label="dev")
        axes.set(xlabel="epoch", ylabel=f"{name} for a token")
        axes.legend()
    figure.savefig(folder / "curves.png")
