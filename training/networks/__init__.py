"""The Keras networks. Each also writes itself as the ONNX graphs that serve."""
