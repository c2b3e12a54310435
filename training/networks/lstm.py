"""The thesis's caption decoder: Embedding, LSTM, TimeDistributed Dense, the photo merged in,
a Bidirectional LSTM, and a Dense softmax."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from model.graph import Array, Graph, floats, ints
from model.vocabulary import PAD
from training.networks.writing import begin_step, end_step, write_dense

EMBEDDING = 300


class BidirectionalLstm(keras.Model):
    """(features, tokens) → next-word logits, a row for each prefix. The loss applies softmax.

    Every prefix is a sample of its own: the backward direction starts at the prefix's last
    word, so it never sees the word to predict. The prefixes of one caption are computed together,
    because they share all that runs forward.
    """

    def __init__(
        self, mean: Array, deviation: Array, size: int, width: int, dropout: float
    ) -> None:
        super().__init__()
        self.mean, self.deviation, self.width = floats(mean), floats(deviation), width
        self.embed = layers.Embedding(size, EMBEDDING, keras.initializers.RandomNormal(0, 0.3))
        self.lstm = layers.LSTM(width, return_sequences=True)
        self.words = layers.TimeDistributed(layers.Dense(EMBEDDING))
        self.photo = layers.Dense(EMBEDDING, "relu")
        self.both = layers.Bidirectional(layers.LSTM(width, return_sequences=True))
        self.both.build((None, None, EMBEDDING))
        self.next_word = layers.Dense(size)
        self.drop, self.light_drop = layers.Dropout(dropout), layers.Dropout(dropout / 2)

    def merged(self, features: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        photo = self.photo(self.drop((features - self.mean) / self.deviation))  # (batch, 1, 300)
        words = self.lstm(self.light_drop(self.embed(tokens)))
        # Dense already acts on each step alike; the wrapper's own loop needs a fixed length.
        return self.light_drop(self.words.layer(words) + photo)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        features, tokens = inputs
        x = self.merged(features, tokens)
        states = tf.concat([self.both.forward_layer(x), self._backward(x)], axis=-1)
        return self.next_word(self.drop(tf.boolean_mask(states, tokens != PAD)))

    def _backward(self, x: tf.Tensor) -> tf.Tensor:
        """For each t, the backward LSTM's state after it reads x[t], x[t-1], … x[0]."""
        cell = self.both.backward_layer.cell
        inputs = tf.transpose(tf.matmul(x, cell.kernel) + cell.bias, (1, 0, 2))  # time first
        length = tf.shape(inputs)[0]

        def read(
            back: tf.Tensor, h: tf.Tensor, c: tf.Tensor, done: tf.TensorArray
        ) -> tuple[tf.Tensor, ...]:
            # Row j is prefix back + j, which now reads x[j]. Row 0 thereby finishes.
            gates = inputs[: length - back] + tf.matmul(h, cell.recurrent_kernel)
            enter, forget, new, leave = tf.split(gates, 4, axis=-1)
            c = tf.sigmoid(forget) * c + tf.sigmoid(enter) * tf.tanh(new)
            h = tf.sigmoid(leave) * tf.tanh(c)
            return back + 1, h[1:], c[1:], done.write(back, h[0])

        zeros, shrinking = (
            tf.zeros_like(inputs[..., : self.width]),
            tf.TensorShape([None, None, self.width]),
        )
        *_, done = tf.while_loop(
            lambda back, *_: back < length,
            read,
            (0, zeros, zeros, tf.TensorArray(x.dtype, length)),
            shape_invariants=(tf.TensorShape([]), shrinking, shrinking, tf.TensorShape(None)),
        )
        return tf.ensure_shape(tf.transpose(done.stack(), (1, 0, 2)), shrinking)

    def write(self, start: Graph, step: Graph) -> None:
        x = start.op("Sub", start.input("source", *self.mean.shape), self.mean)
        x = write_dense(start, start.op("Div", x, self.deviation), self.photo)
        start.output("photo", start.op("Relu", x))
        for name in ("h", "c"):
            start.output(name, start.op("Identity", np.zeros((1, 1, self.width), np.float32)))
        start.output("merged", start.op("Identity", np.zeros((0, 1, EMBEDDING), np.float32)))

        # ONNX's LSTM puts time first, so the beams lie along axis 1.
        tokens = step.op("Unsqueeze", begin_step(step), ints(0))
        h, c, merged = (
            step.op("Gather", step.input(name, length, "rows", width), "parents", axis=1)
            for name, length, width in (
                ("h", 1, self.width),
                ("c", 1, self.width),
                ("merged", "past", EMBEDDING),
            )
        )
        x = step.lookup(self.embed.get_weights()[0], tokens)
        _, h, c = step.ops(3, "LSTM", x, *_gates(self.lstm), "", h, c, hidden_size=self.width)
        x = step.op(
            "Add", write_dense(step, h, self.words.layer), step.input("photo", 1, EMBEDDING)
        )
        merged = step.op("Concat", merged, x, axis=0)
        for name, value in (("h", h), ("c", c), ("merged", merged)):
            step.output(f"next_{name}", value)

        gates = _gates(self.both.forward_layer, self.both.backward_layer)
        _, ends = step.ops(
            2, "LSTM", merged, *gates, hidden_size=self.width, direction="bidirectional"
        )
        states = step.op("Flatten", step.op("Transpose", ends, perm=[1, 0, 2]))
        end_step(step, write_dense(step, states, self.next_word))


def _gates(*directions: layers.LSTM) -> tuple[Array, Array, Array]:
    """ONNX's W, R and B. Keras orders the gates i, f, c, o, and ONNX i, o, f, c."""

    def reordered(weights: Array) -> Array:
        enter, forget, new, leave = np.split(weights.T, 4)
        return np.concatenate([enter, leave, forget, new])

    kernel, recurrent, bias = (
        np.stack([reordered(layer.get_weights()[i]) for layer in directions]) for i in range(3)
    )
    return kernel, recurrent, np.concatenate([bias, np.zeros_like(bias)], axis=1)
