"""A small writer of ONNX graphs, and the one way to open them.

Graphs are written out layer by layer instead of traced, because a tracer emits neither the
runtime's fused operators nor a decoder step with a key and value cache.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    import onnxruntime

Array = NDArray[Any]
Value = str | Array  # a tensor's name in the graph, or a constant

FUSED = "com.microsoft"
OPSET, IR_VERSION = 21, 10

# On AVX2 without VNNI, the u8×s8 kernel sums two products in 16 bits. 2 × 255 × 63 fits and
# 2 × 255 × 127 does not, so seven-bit weights give the same answers on every CPU.
WEIGHT_LIMIT = 63


def cores() -> int:
    return int(os.environ.get("OPYS_CORES") or len(os.sched_getaffinity(0)))


def open_session(
    graph: Path | bytes, threads: int = 1, *, keep_memory: bool = True
) -> "onnxruntime.InferenceSession":
    """Without `keep_memory`, what a run took goes back to the heap, for other graphs to use."""
    import onnxruntime  # checking that an encoder is prepared need not pay for this import

    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = options.enable_mem_pattern = keep_memory
    options.intra_op_num_threads = threads
    # Long enough to bridge two operators. Any longer, and it spins on a core that others need.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def ints(*values: int) -> Array:
    return np.array(values, np.int64)


def floats(values: Any) -> Array:
    return np.asarray(values, np.float32)


def quantise(kernel: Array) -> tuple[Array, Array]:
    """Seven-bit weights, and a scale for each column."""
    scale = np.maximum(np.abs(kernel).max(axis=0), 1e-8) / WEIGHT_LIMIT
    return np.round(kernel / scale).astype(np.int8), floats(scale)


class Graph:
    """Collects operators. With `quantised`, dense layers and tables are stored as int8."""

    def __init__(self, *, quantised: bool = False) -> None:
        import onnx  # a warm start opens finished graphs, and need not pay for this import

        self.quantised = quantised
        self._onnx = onnx
        opsets = [onnx.helper.make_opsetid("", OPSET), onnx.helper.make_opsetid(FUSED, 1)]
        self._model = onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets)
        self._graph = self._model.graph
        self._graph.name = "opys"

    def input(self, name: str, *shape: int | str, dtype: DTypeLike = np.float32) -> str:
        kind = self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(self._onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._graph.node.append(self._onnx.helper.make_node("Identity", [value], [name]))
        kind = self._onnx.TensorProto.FLOAT
        self._graph.output.append(self._onnx.helper.make_tensor_value_info(name, kind, None))

    def ops(self, count: int, kind: str, *inputs: Value, **attributes: Any) -> list[str]:
        """Add an operator with `count` outputs. An input of "" is left out."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}{len(self._graph.node)}_{i}" for i in range(count)]
        self._graph.node.append(self._onnx.helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def dense(self, x: str, kernel: Array, bias: Array, *, exact: bool = False) -> str:
        """x @ kernel + bias, for a kernel of (inputs, outputs)."""
        if exact or not self.quantised:
            return self.op("Add", self.op("MatMul", x, floats(kernel)), floats(bias))
        weights, scale = quantise(kernel)
        return self.op("DynamicQuantizeMatMul", x, weights, scale, "", floats(bias), domain=FUSED)

    def lookup(self, table: Array, rows: str) -> str:
        if not self.quantised:
            return self.op("Gather", floats(table), rows)
        weights, scale = quantise(table.T)
        found = self.op("Cast", self.op("Gather", weights.T, rows), to=self._onnx.TensorProto.FLOAT)
        return self.op("Mul", found, self.op("Gather", scale[:, None], rows))

    def half(self, weights: Array) -> str:
        """Stored as float16, and widened when the graph is opened."""
        return self.op("Cast", weights.astype(np.float16), to=self._onnx.TensorProto.FLOAT)

    def norm(self, x: str, gain: Array, bias: Array, epsilon: float) -> str:
        return self.op("LayerNormalization", x, floats(gain), floats(bias), epsilon=epsilon)

    def attend(self, query: Value, key: str, value: str, heads: int, bias: str = "") -> str:
        """Attention over (batch, tokens, width); `bias` is added to the scores."""
        inputs = (query, key, value, "", "", bias)
        return self.op("MultiHeadAttention", *inputs, num_heads=heads, domain=FUSED)

    def serialise(self) -> bytes:
        return bytes(self._model.SerializeToString())

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(value, name))
        return name
