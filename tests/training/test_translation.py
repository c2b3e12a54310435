import dataclasses
import itertools

from tests.doors import opys
from training.recipes import RECIPES
from training.translation import train_translator

ANIMALS = {"dog": "собака", "cat": "кіт", "horse": "кінь", "elephant": "слон", "bear": "ведмідь"}
COLOURS = {"black": "Чорний", "white": "Білий", "grey": "Сірий", "brown": "Коричневий"}
VERBS = {"runs": "біжить", "sleeps": "спить", "stands": "стоїть", "sits": "сидить"}
PLACES = {"grass": "траві", "beach": "пляжі", "road": "дорозі", "bridge": "мосту"}
UNSEEN = "a grey horse sleeps on the bridge"


def test_a_trained_translator_says_a_sentence_that_it_never_met(tmp_path, monkeypatch):
    pairs = {
        f"a {c} {a} {v} on the {p}": f"{COLOURS[c]} {ANIMALS[a]} {VERBS[v]} на {PLACES[p]}."
        for c, a, v, p in itertools.product(COLOURS, ANIMALS, VERBS, PLACES)
    }
    expected = pairs.pop(UNSEEN)
    for name in ("written-1.tsv", "multi30k_train.tsv"):
        rows = ["en\tuk", *map("\t".join, pairs.items())]
        (tmp_path / name).write_text("\n".join(rows), "utf-8")
    monkeypatch.setattr("training.parallel_text.CORPUS", tmp_path)

    recipe = dataclasses.replace(RECIPES["translator"], width=64, epochs=8)
    bundle = train_translator(recipe, [tmp_path], tmp_path / "run")
    done = opys("translate", stdin=UNSEEN, OPYS_TRANSLATOR_BUNDLE=str(bundle))
    assert (done.stdout.strip(), done.stderr) == (expected, "")
