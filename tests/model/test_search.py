import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.search import beam_search
from model.vocabulary import END, PAD, START, UNKNOWN

SIZE, WORDS = 7, (4, 5, 6)


def log_probs(seed, prefix):
    logits = np.random.default_rng([seed, *prefix]).normal(0, 2, SIZE)
    return (logits - np.log(np.exp(logits).sum())).astype(np.float32)


def network(seed):
    """Scores that depend on the whole prefix, so that a beam given the wrong parent shows."""
    rows = [()]

    def step(tokens, parents):
        rows[:] = [
            (*rows[parent], int(token)) for token, parent in zip(tokens, parents, strict=True)
        ]
        return np.stack([log_probs(seed, row) for row in rows])

    return step


def true_score(seed, tokens):
    said = (START, *tokens, END)
    return sum(log_probs(seed, said[:i])[said[i]] for i in range(1, len(said)))


@given(st.integers(0, 9999), st.integers(1, 6), st.floats(0, 1))
def test_hypotheses_are_whole_allowed_and_truly_scored(seed, beam, penalty):
    found = beam_search(
        network(seed), lambda said: said[-1:], beam=beam, longest=6, length_penalty=penalty
    )
    scores = [hypothesis.score(penalty) for hypothesis in found]
    assert scores and scores == sorted(scores, reverse=True)
    for hypothesis in found:
        assert 1 <= len(hypothesis.tokens) <= 6
        assert not {PAD, UNKNOWN, START, END} & set(hypothesis.tokens)
        assert all(a != b for a, b in itertools.pairwise(hypothesis.tokens))
        assert sum(hypothesis.log_probs) == pytest.approx(
            true_score(seed, hypothesis.tokens), abs=1e-3
        )


@given(st.integers(0, 9999))
def test_a_beam_as_wide_as_the_language_finds_the_best_sentence(seed):
    every = [tokens for n in (1, 2, 3) for tokens in itertools.product(WORDS, repeat=n)]
    found = beam_search(network(seed), lambda _: (), beam=120, longest=3, length_penalty=0)
    assert found[0].tokens == max(every, key=lambda tokens: true_score(seed, tokens))


def test_a_network_that_never_stops_ends_where_an_ending_was_likeliest():
    calls = itertools.count()

    def step(tokens, _):
        scores = np.full((len(tokens), SIZE), -1, np.float32)
        scores[:, END] = -5 if next(calls) == 3 else -9
        return scores

    (found,) = beam_search(step, lambda _: (), beam=2, longest=10, length_penalty=1)
    assert len(found.tokens) == 3


def test_unlikely_early_endings_do_not_cut_the_best_sentence_short():
    calls = itertools.count()

    def step(tokens, _):
        scores = np.full((len(tokens), SIZE), -9, np.float32)
        scores[:, END] = -6
        scores[:, END if next(calls) == 8 else WORDS[0]] = -0.01
        return scores

    assert len(beam_search(step, lambda _: (), beam=3, longest=20, length_penalty=1)[0].tokens) == 8
