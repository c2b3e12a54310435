"""The transformer of the default captioner and of the translator.

Each layer has `call`, which trains on whole sentences, and beside it `write`, which says the
same as ONNX operators for one step at a time.
"""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from model.graph import Array, Graph, floats, ints
from model.vocabulary import PAD, START
from training.networks.writing import begin_step, end_step, write_dense, write_norm

HEAD_WIDTH = 32
POSITIONS = 96
HIDDEN = -1e4  # added to the score of a key that a query may not see


def _norm() -> layers.LayerNormalization:
    return layers.LayerNormalization(epsilon=1e-5)


def _dropout(rate: float) -> layers.Dropout:
    """One mask for all rows of a batch: drawing a full one takes a tenth of a step."""
    return layers.Dropout(rate, noise_shape=(1, None, None))


class Attention(layers.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.heads = width, width // HEAD_WIDTH
        self.norm, self.query = _norm(), layers.Dense(width)
        self.key, self.value, self.out = (layers.Dense(width) for _ in range(3))

    def call(self, x: tf.Tensor, bias: tf.Tensor, memory: tf.Tensor = None) -> tf.Tensor:
        x = self.norm(x)
        seen = x if memory is None else memory
        query, key, value = map(self._split, (self.query(x), self.key(seen), self.value(seen)))
        scores = tf.matmul(query * HEAD_WIDTH**-0.5, key, transpose_b=True) + bias[:, None]
        mixed = tf.transpose(tf.matmul(tf.nn.softmax(scores), value), (0, 2, 1, 3))
        return self.out(tf.reshape(mixed, (tf.shape(x)[0], -1, self.width)))

    def _split(self, x: tf.Tensor) -> tf.Tensor:
        """(batch, tokens, width) → (batch, heads, tokens, head width)"""
        x = tf.reshape(x, (tf.shape(x)[0], -1, self.heads, HEAD_WIDTH))
        return tf.transpose(x, (0, 2, 1, 3))

    def write_self(self, graph: Graph, x: str, cache: str | None) -> str:
        """With `cache`, x is one token for each beam, and earlier keys and values come in."""
        packed = write_dense(
            graph, write_norm(graph, x, self.norm), self.query, self.key, self.value
        )
        query, *seen = graph.ops(3, "Split", packed, axis=-1, num_outputs=3)
        if cache:
            for i, name in enumerate((f"{cache}_keys", f"{cache}_values")):
                past = graph.op("Gather", graph.input(name, "rows", "past", self.width), "parents")
                seen[i] = graph.op("Concat", past, seen[i], axis=1)
                graph.output(f"next_{name}", seen[i])
        return write_dense(graph, graph.attend(query, seen[0], seen[1], self.heads), self.out)

    def write_memory(self, graph: Graph, memory: str, name: str) -> None:
        for part, layer in (("keys", self.key), ("values", self.value)):
            x = write_dense(graph, memory, layer)
            x = graph.op("Reshape", x, ints(1, -1, self.heads, HEAD_WIDTH))
            graph.output(f"{name}_{part}", graph.op("Transpose", x, perm=[0, 2, 1, 3]))

    def write_cross(self, graph: Graph, x: str, name: str) -> str:
        """The beams go in as the queries of one row, so that all share one memory."""
        key, value = (
            graph.input(f"{name}_{part}", 1, self.heads, "memory", HEAD_WIDTH)
            for part in ("keys", "values")
        )
        query = write_dense(graph, write_norm(graph, x, self.norm), self.query)
        mixed = graph.attend(
            graph.op("Reshape", query, ints(1, -1, self.width)), key, value, self.heads
        )
        return write_dense(graph, graph.op("Reshape", mixed, ints(-1, 1, self.width)), self.out)


class Block(layers.Layer):
    """Pre-norm: self-attention, attention to a memory if it has one, and a perceptron."""

    def __init__(self, width: int, dropout: float, *, reads_memory: bool) -> None:
        super().__init__()
        self.own = Attention(width)
        self.cross = Attention(width) if reads_memory else None
        self.norm, self.drop = _norm(), _dropout(dropout)
        self.up, self.down = layers.Dense(3 * width, "relu"), layers.Dense(width)

    def call(
        self, x: tf.Tensor, bias: tf.Tensor, memory: tf.Tensor = None, memory_bias: tf.Tensor = None
    ) -> tf.Tensor:
        x += self.drop(self.own(x, bias))
        if self.cross:
            x += self.drop(self.cross(x, memory_bias, memory))
        return x + self.drop(self.down(self.up(self.norm(x))))

    def write(self, graph: Graph, x: str, name: str | None = None) -> str:
        x = graph.op("Add", x, self.own.write_self(graph, x, name))
        if self.cross:
            x = graph.op("Add", x, self.cross.write_cross(graph, x, f"{name}_memory"))
        hidden = graph.op("Relu", write_dense(graph, write_norm(graph, x, self.norm), self.up))
        return graph.op("Add", x, write_dense(graph, hidden, self.down))


class Embedding(layers.Layer):
    """Tokens and their places. The same table scores the next token."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.scale, self.drop = width**0.5, _dropout(dropout)
        self.table = self.add_weight((size, width), keras.initializers.RandomNormal(0, width**-0.5))
        angles = np.arange(POSITIONS)[:, None] / 200 ** np.linspace(0, 1, width // 2)
        self.places = floats(np.concatenate([np.sin(angles), np.cos(angles)], axis=1))

    def call(self, tokens: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
        x = tf.gather(tf.convert_to_tensor(self.table), tokens) * self.scale
        return self.drop(x + tf.cast(tf.gather(self.places, places), x.dtype))

    def write(self, graph: Graph, tokens: str, places: str) -> str:
        x = graph.lookup(self.table.numpy() * self.scale, tokens)
        return graph.op("Add", x, graph.op("Gather", self.places, places))


class PhotoReader(layers.Layer):
    """Encoder features, standardised with the training set's statistics, as a memory."""

    def __init__(self, mean: Array, deviation: Array, width: int, dropout: float) -> None:
        super().__init__()
        self.mean, self.deviation = floats(mean), floats(deviation)  # (rows, features)
        self.project, self.norm, self.drop = layers.Dense(width), _norm(), layers.Dropout(dropout)
        self.summary = layers.Dense(width)
        self.token_dropout = keras.layers.Dropout(dropout, noise_shape=(None, None, 1))

    def call(self, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        x = (features - ops.cast(self.mean, features.dtype)) / ops.cast(
            self.deviation, features.dtype
        )
        summary = self.summary(self.drop(x[:, :1]))
        memory = self.norm(tf.concat([summary, self.project(x[:, 1:])], axis=1))
        hidden = tf.equal(self.token_dropout(tf.ones_like(memory[..., :1])), 0)
        return memory, tf.transpose(tf.cast(hidden, x.dtype), (0, 2, 1)) * HIDDEN, summary

    def write(self, graph: Graph) -> tuple[str, str]:
        x = graph.op("Sub", graph.input("source", *self.mean.shape), self.mean)
        x = graph.op("Unsqueeze", graph.op("Div", x, self.deviation), ints(0))
        first, rest = graph.ops(2, "Split", x, ints(1, len(self.mean) - 1), axis=1)
        summary = write_dense(graph, first, self.summary)
        memory = graph.op("Concat", summary, write_dense(graph, rest, self.project), axis=1)
        return write_norm(graph, memory, self.norm), summary


class TextReader(layers.Layer):
    """A source sentence as a memory. Its first token sums it up."""

    def __init__(self, size: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.embed, self.norm = Embedding(size, width, dropout), _norm()
        self.blocks = [Block(width, dropout, reads_memory=False) for _ in range(depth)]

    def call(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        x = self.embed(tokens, tf.range(tf.shape(tokens)[1]))
        bias = tf.cast(tokens == PAD, x.dtype)[:, None] * HIDDEN
        for block in self.blocks:
            x = block(x, bias)
        memory = self.norm(x)
        return memory, bias, memory[:, :1]

    def write(self, graph: Graph) -> tuple[str, str]:
        tokens = graph.input("source", "length", dtype=np.int64)
        length = graph.op("Squeeze", graph.op("Shape", tokens))
        x = self.embed.write(graph, tokens, graph.op("Range", np.array(0), length, np.array(1)))
        x = graph.op("Unsqueeze", x, ints(0))
        for block in self.blocks:
            x = block.write(graph, x)
        memory = write_norm(graph, x, self.norm)
        return memory, graph.op("Gather", memory, ints(0), axis=1)


class Transformer(keras.Model):
    """(source, tokens) → next-token logits, a row for each token that is not padding.

    A row of `tokens` may hold several sentences, each opening with START and blind to the
    others: a photo's captions then share one reading of it, with nearly no padding.
    """

    def __init__(
        self, reader: PhotoReader | TextReader, size: int, width: int, depth: int, dropout: float
    ) -> None:
        super().__init__()
        self.reader, self.width = reader, width
        self.embed, self.norm = Embedding(size, width, dropout), _norm()
        self.blocks = [Block(width, dropout, reads_memory=True) for _ in range(depth)]
        self.bias = self.add_weight((size,), "zeros")

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        source, tokens = inputs
        memory, memory_bias, summary = self.reader(source)
        index = tf.range(tf.shape(tokens)[1])
        earlier = index[None] <= index[:, None]  # (query, key)
        opening = tf.reduce_max(tf.where(earlier & (tokens == START)[:, None], index, 0), axis=2)
        bias = tf.cast(~(earlier & (index >= opening[..., None])), memory.dtype) * HIDDEN

        x = self.embed(tokens, tf.minimum(index - opening, POSITIONS - 1)) + summary
        for block in self.blocks:
            x = block(x, bias, memory, memory_bias)
        x = self.norm(tf.boolean_mask(x, tokens != PAD))
        return tf.matmul(x, ops.cast(self.embed.table, x.dtype), transpose_b=True) + self.bias

    def write(self, start: Graph, step: Graph) -> None:
        memory, summary = self.reader.write(start)
        start.output("summary", summary)
        nothing = start.op("Identity", np.zeros((1, 0, self.width), np.float32))
        for i, block in enumerate(self.blocks):
            assert block.cross
            block.cross.write_memory(start, memory, f"block{i}_memory")
            start.output(f"block{i}_keys", nothing)
            start.output(f"block{i}_values", nothing)

        tokens = step.op("Unsqueeze", begin_step(step), ints(1))
        place = step.op("Shape", "block0_keys", start=1, end=2)
        x = self.embed.write(step, tokens, place)
        x = step.op("Add", x, step.input("summary", 1, 1, self.width))
        for i, block in enumerate(self.blocks):
            x = block.write(step, x, f"block{i}")
        x = write_norm(step, step.op("Squeeze", x, ints(1)), self.norm)
        end_step(step, step.dense(x, self.embed.table.numpy().T, self.bias.numpy()))
