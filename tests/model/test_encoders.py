import shutil
import subprocess
import sys

import numpy as np

from model.encoders import graph_path, prepare
from model.graph import quantise
from tests.doors import opys


def test_two_first_starts_at_once_after_an_interrupted_one(tmp_path, monkeypatch):
    expected = prepare("inception-v3").read_bytes()
    monkeypatch.setenv("OPYS_CACHE_DIR", str(tmp_path))
    path = graph_path("inception-v3")
    path.parent.mkdir()
    path.with_suffix(".partial").write_bytes(b"cut off")
    command = [
        sys.executable,
        "-c",
        "from model.encoders import Encoder; Encoder('inception-v3', 1)",
    ]
    starts = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    messages = "".join(start.communicate()[1] for start in starts)
    assert [start.returncode for start in starts] == [0, 0]
    assert messages.count("Preparing") == 1
    assert path.read_bytes() == expected


def test_a_later_start_needs_no_hub(cat_file, tmp_path):
    prepare("siglip-b16")
    assert opys("describe", cat_file, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path)).returncode == 0


def test_a_first_start_without_the_hub_says_what_to_do(cat_file, tmp_path):
    done = opys(
        "describe",
        cat_file,
        HF_HUB_OFFLINE="1",
        HF_HOME=str(tmp_path),
        OPYS_CACHE_DIR=str(tmp_path),
    )
    assert done.returncode == 1
    assert "OPYS_HUB_DIR" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_damaged_bundle_is_named(cat_file, tmp_path):
    bundle = shutil.copytree("model/weights/inception-lstm", tmp_path / "mine")
    with (bundle / "step.onnx").open("r+b") as file:
        file.seek(10**5)
        file.write(bytes(4096))  # amid the weights: it would still open
    done = opys("describe", cat_file, "--model", bundle)
    assert done.returncode == 1
    assert f"Cannot open {bundle}" in done.stderr
    assert "step.onnx is damaged" in done.stderr


def test_quantised_weights_cannot_saturate_an_avx2_kernel():
    kernel = np.random.default_rng(0).normal(size=(64, 8))
    weights, scale = quantise(kernel)
    assert 2 * 255 * int(np.abs(weights).max()) <= np.iinfo(np.int16).max
    assert np.abs(weights * scale - kernel).max() <= scale.max() / 2
