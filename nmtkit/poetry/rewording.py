"""The nudges, in nats, that make a revised line a new one which still answers the line opposite."""

from collections.abc import Sequence

import numpy as np

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.parallelism import word_classes

_SAME_PLACE, _SAME_LINE = 20.0, 2.0
_LIKEST = 2.0
_DOUBLING = 12.0


class Rewording:
    """A constraint that goes before its automaton. `old` has each of the form's lines as it was."""

    def __init__(self, automaton: VerseAutomaton, old: Sequence[str]) -> None:
        self._automaton, self._classes = automaton, automaton.lexicon.classes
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
        likeness = word_classes().odds(self._classes, self._classes[opposite[slot.place]])
        bias[:, : len(likeness)] += likeness.clip(max=_LIKEST) - _LIKEST
        if slot.place and opposite[slot.place] == opposite[slot.place - 1]:  # 滚滚 is answered by 萧萧
            bias -= _DOUBLING
            bias[np.arange(len(written)), written[:, -1]] += _DOUBLING
