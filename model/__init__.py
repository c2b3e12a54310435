"""Runs trained networks: photos in, features and sentences out."""

import os

# ONNX Runtime's official builds report usage to Microsoft from a thread that starts on import
# (and crashes a forked worker at exit). Its Privacy.md says to set this before then.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
