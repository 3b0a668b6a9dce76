"""The log-probabilities of given targets."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from nmtkit.search.base import is_native
from nmtkit.tensors.protocols import Decoder, Tokens


def score_targets(
    decoder: Decoder, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]], prompt: Tokens = ()
) -> list[list[list[float]]]:
    """For each source, for each of its targets, the log-probability of each token given."""
    if prompt:
        whole = score_targets(decoder, sources, [[(*prompt, *target) for target in group] for group in targets])
        return [[values[len(prompt) :] for values in group] for group in whole]
    if is_native(decoder):
        return decoder.score(sources, targets)
    scores: list[list[list[float]]] = [[[] for _ in group] for group in targets]
    rows = [(line, target, scores[line][i]) for line, group in enumerate(targets) for i, target in enumerate(group)]
    state = decoder.start(sources, [list(chain(*group)) for group in targets])
    state.advance(np.full(len(sources), decoder.specials.bos))
    # Before any of them is fed, a source's targets all read the same row.
    widest = max(map(len, targets))
    firsts = [[target[0] for target in group] + [0] * (widest - len(group)) for group in targets]
    for group_scores, values in zip(scores, state.log_probs(np.array(firsts)).tolist(), strict=True):
        for target_scores, value in zip(group_scores, values, strict=False):
            target_scores.append(value)
    step = 1
    while rows := [row for row in rows if len(row[1]) > step]:
        state.select(np.array([parent for parent, _, _ in rows]))
        state.advance(np.array([target[step - 1] for _, target, _ in rows]))
        values = state.log_probs(np.array([[target[step]] for _, target, _ in rows]))[:, 0].tolist()
        for (_, _, target_scores), value in zip(rows, values, strict=True):
            target_scores.append(value)
        rows = [(place, target, target_scores) for place, (_, target, target_scores) in enumerate(rows)]
        step += 1
    return scores
