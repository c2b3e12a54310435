import csv
import statistics
from fractions import Fraction
from math import ceil, floor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from tests.doors import opys
from tests.pictures import photo, saved
from training.study.filters import FILTERS, grey, shrink

PICTURES = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=4, max_side=9))


def by_definition(name, window):
    """One window at a time, in exact fractions."""
    values, side = [Fraction(int(value)) for value in window.ravel()], len(window)
    centre, mean, quarter = values[side // 2 * side + side // 2], statistics.mean, ceil(side**2 / 4)
    exact = {
        "centre": centre,
        "mean": mean(values),
        "closest-to-mean": min(values, key=lambda value: abs(value - mean(values))),
        "trimmed-one": mean(sorted(values)[1:-1]),
        "trimmed-quarter": mean(sorted(values)[quarter:-quarter]),
        "median": statistics.median(values),
        "nearest-three": mean(sorted(values, key=lambda value: abs(value - centre))[:3]),
    }
    return floor(exact[name] + Fraction(1, 2))


@pytest.mark.parametrize("name", FILTERS)
@given(PICTURES, st.integers(2, 4))
def test_a_filter_agrees_with_its_definition(name, tones, factor):
    rows, columns = (range(0, side - factor + 1, factor) for side in tones.shape)
    expected = [
        [by_definition(name, tones[y : y + factor, x : x + factor]) for x in columns] for y in rows
    ]
    assert shrink(tones, factor, name).tolist() == expected
    assert shrink(np.dstack([255 - tones, tones]), factor, name)[..., 1].tolist() == expected


@pytest.mark.parametrize(
    ("formula", "tones"), [("bt601", [76, 150, 29]), ("bt709", [54, 182, 18]), ("mean", [85] * 3)]
)
def test_grey_weighs_the_primaries_and_keeps_greys(formula, tones):
    assert grey(255 * np.eye(3, dtype=np.uint8)[None], formula).tolist() == [tones]
    ramp = np.arange(256, dtype=np.uint8)[None]
    assert (grey(np.dstack([ramp] * 3), formula) == ramp).all()


def test_the_sheet_and_its_measures(cat_file, tmp_path):
    done = opys("study", "sheet", cat_file, "--out", tmp_path / "sheet.png")
    rows = {(row["filter"], row["by"]): row for row in csv.DictReader(done.stdout.splitlines())}
    assert len(rows) == 3 + 7 * 4
    assert float(rows["centre", "4"]["contrast"]) > float(rows["mean", "4"]["contrast"])
    assert Image.open(tmp_path / "sheet.png").width > 1500
    (tmp_path / "dot.png").write_bytes(saved(Image.new("L", (3, 3)), "PNG"))
    assert "at least 8 pixels" in opys("study", "sheet", tmp_path / "dot.png").stderr


def test_the_table_has_each_filters_accuracy(tmp_path):
    (tmp_path / "cat").mkdir()
    (tmp_path / "cat" / "a.png").write_bytes(saved(photo().resize((256, 256)), "PNG"))
    rows = list(csv.DictReader(opys("study", "table", "--data", tmp_path).stdout.splitlines()))
    errors = {
        row["by"]: float(row["error"]) for row in rows if row["filter"] == "mean" and row["error"]
    }
    assert len(rows) == 1 + 3 + 7 * 4
    assert {row["accuracy"] for row in rows} <= {"0.0", "100.0"}
    assert errors["2"] < errors["3"] < errors["4"]
