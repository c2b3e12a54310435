"""Learns from the corpus which words must answer to which, for the translator's checks."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from model import ukrainian
from model.translator import Lexicon
from model.vocabulary import words
from training.parallel_text import Pair

LEAST_COUNT = 3
LEAST_COVER = 0.97  # of a word's sentences have one of its partners
LEAST_PRECISION = 0.1  # of a partner's sentences have the word
MOST_PARTNERS = 8


def learn_lexicon(pairs: Sequence[Pair]) -> Lexicon:
    english = [set(words(source)) for source, _ in pairs]
    lemmas = [ukrainian.lemmas(text) for _, text in pairs]
    texts = [text for _, text in pairs]
    spelt = {word for text in texts for word in ukrainian.tokens(text)}
    return Lexicon(
        english=frozenset().union(*english),
        spellings=frozenset(word for word in spelt if not ukrainian.look_up(word).known),
        pairs=frozenset(pair for text in texts for pair in ukrainian.clashes(text)),
        needs=_partners(english, lemmas),
        licences=_partners(lemmas, english),
    )


def save_lexicon(lexicon: Lexicon, folder: Path) -> None:
    text = json.dumps(dict(lexicon), ensure_ascii=False, sort_keys=True, default=sorted)
    (folder / "lexicon.json").write_text(text + "\n", "utf-8")


def _partners(side: list[set[str]], other: list[set[str]]) -> dict[str, frozenset[str]]:
    """For each word of one side, a few words of the other that cover nearly all its sentences."""
    totals = Counter(word for row in other for word in row)
    sentences = defaultdict(list)
    for row, opposite in zip(side, other, strict=True):
        for word in row:
            sentences[word].append(opposite)

    found = {}
    for word, rows in sentences.items():
        together = Counter(partner for row in rows for partner in row)
        likely = {p for p, count in together.items() if count >= LEAST_PRECISION * totals[p]}
        partners, left = set[str](), rows
        while len(partners) < MOST_PARTNERS and (
            counts := Counter(p for row in left for p in row & likely)
        ):
            best = max(sorted(counts), key=lambda p: counts[p] * together[p] / totals[p])
            partners.add(best)
            left = [row for row in left if best not in row]
        common = len(rows) > len(side) / 8  # articles and prepositions have no one partner
        if len(rows) >= LEAST_COUNT and not common and len(left) <= (1 - LEAST_COVER) * len(rows):
            found[word] = frozenset(partners)
    return found
