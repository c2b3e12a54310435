from pathlib import Path

from tests.doors import opys

BUNDLES = Path(__file__).parents[1] / "bundles"


def test_a_classifier_of_format_1_still_gives_its_class(cat_file):
    done = opys("classify", cat_file, "--model", BUNDLES / "format-1-classifier")
    assert done.stdout == "Схоже, це кіт.\n"


def test_a_bundle_of_format_1_still_gives_its_caption(cat_file):
    assert (
        '"A cat looks up."'
        in opys("describe", cat_file, "--json", "--model", BUNDLES / "format-1").stdout
    )
