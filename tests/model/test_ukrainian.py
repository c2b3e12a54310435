import re

import pytest

from model import ukrainian
from model.bundle import WEIGHTS
from model.naming import Namer
from model.translator import Lexicon
from model.vocabulary import words
from training.parallel_text import CORPUS, read_pairs


@pytest.mark.parametrize(
    "text",
    [
        "чоловік у парку",
        "жінка в парку",
        "кіт та олень",
        "зебра й антилопа",
        "жінка у воді",
        "чоловік в окулярах",
        "піца із сиром",
        "кімната зі столом",
        "хлопчик з м’ячем",
    ],
)
def test_euphony_is_restored(text):
    assert ukrainian.euphonic(ukrainian.plain(text)) == text


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("жирафа стоїть біля високого дерева", None),
        ("фідник стоїть біля високого дерева", "фідник"),
        ("стоїть біля високого дерева", "giraffe"),
        ("зебра стоїть біля високого дерева", "зебра"),
        ("жирафа стоїть біля високої дерева", "високої дерева"),
        ("жирафа стоїть біля високим деревом", "біля високим"),
        ("дві слони стоять біля високого дерева", "дві слони"),
        ("жирафа стоїть біля високого дерева в", "в "),
    ],
)
def test_the_checks_find_made_up_dropped_swapped_and_ungrammatical_words(text, fault):
    faults = Lexicon.load(WEIGHTS / "translator").faults(
        "A giraffe standing next to a tall tree.", text
    )
    assert fault in faults if fault else not faults


def test_the_corpus_is_large_and_keeps_its_form():
    pairs = [pair for path in CORPUS.glob("*-*.tsv") for pair in read_pairs(path)]
    assert len({tuple(words(english)) for english, _ in pairs}) >= 6000
    assert [
        text for _, text in pairs if not re.fullmatch(r"[А-ЯІЇЄҐ][^A-Za-z'ʼыэъё]*\.", text)
    ] == []


def test_every_thing_has_a_broad_name_and_none_names_a_value_or_a_drug():
    things = {thing.en: thing for thing in Namer().things}
    assert len(things) >= 1500
    assert all(not things[thing.broader].broader for thing in things.values() if thing.broader)
    assert all(thing.gender for thing in things.values() if thing.group == "clothes")
    banned = re.compile(r"\d|hryvnia|dollar|euro\b|aspirin|ibuprofen|paracetamol|antibiotic")
    assert [name for name in things if banned.search(name)] == []
