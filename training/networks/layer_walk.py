"""A classifier's Keras layers as an ONNX graph, one layer after another."""

from typing import Any

import keras
import numpy as np
from keras import layers

from model.graph import Graph, floats


def write_classifier(network: keras.Model, temperature: float) -> Graph:
    """source (batch, …) → chances (batch, classes). Auxiliary classifiers are left out."""
    main, graph = keras.Model(network.inputs, network.outputs[0]), Graph()
    (source,) = main.inputs
    x = graph.input("source", "batch", *source.shape[1:])
    names = {id(source): graph.op("Transpose", x, perm=[0, 3, 1, 2]) if source.ndim == 4 else x}
    for layer in main.layers[1:]:
        inputs = [names[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
        names[id(layer.output)] = _write(graph, layer, *inputs)
    logits = graph.op("Div", names[id(main.outputs[0])], floats(temperature))
    graph.output("chances", graph.op("Softmax", logits))
    return graph


def _write(graph: Graph, layer: keras.Layer, x: str, *others: str) -> str:
    weights = layer.get_weights()
    match layer:
        case layers.Conv2D():
            kernel = graph.half(weights[0].transpose(3, 2, 0, 1))
            return graph.op("Conv", x, kernel, **_window(layer))
        case layers.DepthwiseConv2D():
            kernel = graph.half(weights[0].transpose(2, 3, 0, 1))
            return graph.op("Conv", x, kernel, group=weights[0].shape[2], **_window(layer))
        case layers.MaxPool2D() | layers.AvgPool2D():
            kind = "MaxPool" if isinstance(layer, layers.MaxPool2D) else "AveragePool"
            return graph.op(kind, x, kernel_shape=layer.pool_size, **_window(layer))
        case layers.BatchNormalization():
            return graph.op("BatchNormalization", x, *weights, epsilon=layer.epsilon)
        case layers.Normalization():
            centred = graph.op("Sub", x, floats(layer.input_mean))
            return graph.op("Div", centred, floats(np.sqrt(layer.input_variance)))
        case layers.Dense():
            return graph.op("Gemm", x, graph.half(weights[0]), weights[1])
        case layers.GlobalAveragePooling2D():
            return graph.op("Flatten", graph.op("GlobalAveragePool", x))
        case layers.ReLU():
            return graph.op("Relu", x)
        case layers.Add():
            return graph.op("Add", x, *others)
        case layers.Concatenate():
            return graph.op("Concat", x, *others, axis=1)
        case layers.Dropout() | layers.Flatten():
            return graph.op("Flatten", x)
    raise TypeError(f"No ONNX operator is written for {type(layer).__name__}.")


def _window(layer: keras.Layer) -> dict[str, Any]:
    padding = "SAME_UPPER" if layer.padding == "same" else "VALID"
    return {"strides": layer.strides, "auto_pad": padding}
