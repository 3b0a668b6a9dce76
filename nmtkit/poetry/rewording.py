"""The nudges, in nats, that make a revised line a new one which still answers the line opposite."""

from collections.abc import Sequence

import numpy as np

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.tensors.protocols import Floats, Ints

_SAME_PLACE, _SAME_LINE = 20.0, 2.0
_LIKENESS, _LIKEST = 8.0, 0.4
_DOUBLING = 12.0
_COMMON = 500  # characters; a vocabulary is listed by frequency


def word_classes(embeddings: Floats) -> Floats:
    """Unit vectors (vocabulary, width), less what all common characters share, which would hide their classes."""
    centred = embeddings - embeddings[:_COMMON].mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9)


class Rewording:
    """A constraint that goes before its automaton. `old` has each of the form's lines as it was."""

    def __init__(self, automaton: VerseAutomaton, old: Sequence[str], classes: Floats) -> None:
        self._automaton, self._classes = automaton, classes
        self._old = [list(map(automaton.lexicon.id_of, line)) for line in old]
        parallel = automaton.plan.form.parallel
        self._opposites = {**parallel, **{first: second for second, first in parallel.items()}}

    def restrict(self, written: Ints, bias: Floats) -> None:
        slot = self._automaton.slot(written.shape[1])
        if not slot.is_free:
            return
        old = self._old[slot.line]
        bias[:, old] -= _SAME_LINE
        if slot.place < len(old) - 1:  # a rhyme may have few others to take its place
            bias[:, old[slot.place]] -= _SAME_PLACE
        opposite = self._old[self._opposites[slot.line]] if slot.line in self._opposites else []
        if len(opposite) != len(old):
            return
        # The model cannot see a line that is still to come.
        likeness = self._classes @ self._classes[opposite[slot.place]]
        bias[:, : len(likeness)] += _LIKENESS * (likeness.clip(max=_LIKEST) - _LIKEST)
        if slot.place and opposite[slot.place] == opposite[slot.place - 1]:  # 滚滚 is answered by 萧萧
            bias -= _DOUBLING
            bias[np.arange(len(written)), written[:, -1]] += _DOUBLING
