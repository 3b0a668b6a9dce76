"""A search's finished drafts, and their order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.outline import BLANK
from nmtkit.poetry.relevance import Relevance
from nmtkit.poetry.taste import Taste
from nmtkit.search.base import DeadEnd, Hypothesis

_FINALISTS = 48


@dataclass(frozen=True)
class Draft:
    automaton: VerseAutomaton
    lines: list[str]
    names_subject: bool
    merit: float

    @property
    def wording(self) -> set[str]:
        """Each line that the poet had a hand in, whole and less two characters. Distinct poems share none."""
        pairs = [pair for pair in zip(self.lines, self.automaton.outline.given, strict=False) if BLANK in pair[1]]
        return {line[:end] for line, given in pairs for end in (None, max(len(line) - 2, given.index(BLANK) + 2))}


def ranked(
    automata: Sequence[VerseAutomaton], found: Sequence[Sequence[Hypothesis]], taste: Taste, relevance: Relevance
) -> list[Draft]:
    """Best first."""
    drafts = []
    for automaton, own in zip(automata, found, strict=True):
        for hypothesis in own[: max(1, _FINALISTS // len(automata))]:
            steps = [step for step in automaton.steps if step < len(hypothesis.tokens)]  # free verse may end early
            poem, log_probs = np.take(hypothesis.tokens, steps), np.take(hypothesis.log_probs, steps)
            is_met = bool(relevance.is_met(poem[None])[0])
            drafts.append(Draft(automaton, automaton.lines(hypothesis.tokens), is_met, taste.judge(poem, log_probs)))
    if not drafts:
        raise DeadEnd
    return sorted(drafts, key=lambda draft: (not draft.names_subject, -draft.merit))
