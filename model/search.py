"""The one beam search. It knows a network only as a function that scores next tokens."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from model.graph import Array
from model.vocabulary import END, PAD, START, UNKNOWN

Tokens = tuple[int, ...]
# (each beam's last token, the row that it grew from in the last call) → log-probabilities
Step = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tokens
    log_probs: tuple[float, ...]  # one for each token, and once finished one for the end

    def score(self, length_penalty: float) -> float:
        return float(sum(self.log_probs) / len(self.log_probs) ** length_penalty)


def beam_search(
    step: Step,
    forbidden: Callable[[Tokens], Iterable[int]],
    *,
    beam: int,
    longest: int,
    length_penalty: float,
) -> list[Hypothesis]:
    """Finished sentences, the best first. A beam of 1 is greedy search.

    `forbidden` gives the tokens that may not follow a prefix. A sentence is never cut at
    `longest`: if no beam ends by then, the likeliest ending met on the way stands in.
    """
    live, totals = [Hypothesis((), ())], np.zeros(1, np.float32)
    tokens, parents = np.array([START]), np.array([0])
    finished: list[Hypothesis] = []
    endings: list[tuple[Hypothesis, float]] = []

    for _ in range(longest + 1):
        log_probs = step(tokens, parents)  # (beams, vocabulary)
        for row, prefix in zip(log_probs, live, strict=True):
            row[[PAD, UNKNOWN, START, *forbidden(prefix.tokens)]] = -np.inf
            if not prefix.tokens:
                row[END] = -np.inf
            endings.append((prefix, float(row[END])))

        sums = (log_probs + totals[:, None]).ravel()
        grown: list[Hypothesis] = []
        chosen = []
        for rank in range(2 * beam):  # at most `beam` of the best continuations are endings
            best = int(sums.argmax())
            if len(grown) == beam or sums[best] == -np.inf:
                break
            parent, token = divmod(best, log_probs.shape[1])
            prefix, log_prob = live[parent], float(log_probs[parent, token])
            if token != END:
                grown.append(Hypothesis((*prefix.tokens, token), (*prefix.log_probs, log_prob)))
                chosen.append((token, parent, sums[best]))
            elif rank < beam:
                finished.append(_ended(prefix, log_prob))
            sums[best] = -np.inf
        if not grown:
            break
        # Unlikely early endings can fill the list while the best beam is still under way.
        leader = grown[0].score(length_penalty)
        if len(finished) >= beam and any(f.score(length_penalty) >= leader for f in finished):
            break
        live = grown
        tokens, parents, totals = (np.array(column) for column in zip(*chosen, strict=True))

    if not finished:
        finished = [_ended(*max(endings, key=lambda ending: ending[1]))]
    return sorted(finished, key=lambda found: -found.score(length_penalty))


def _ended(prefix: Hypothesis, log_prob: float) -> Hypothesis:
    return Hypothesis(prefix.tokens, (*prefix.log_probs, log_prob))
