"""A line, or a document's passage, as its sentences and what stands between them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nmtkit.search.base import Hypothesis
from nmtkit.text.passage import Passage
from nmtkit.translation import layout
from nmtkit.translation.layout import Part, Sentence
from nmtkit.translation.segments import Segment


class Found(NamedTuple):
    """What one search read, and what it wrote, best first."""

    segment: Segment
    hypotheses: list[Hypothesis]


class Outcome(NamedTuple):
    """The translation of a sentence or a line."""

    texts: Sequence[str]
    """Best first, with the passage's marks in them."""
    searches: Sequence[Found]
    warnings: Sequence[str]


class Line(NamedTuple):
    marked: Passage
    """With marks for what must be copied, after the source's own."""
    parts: Sequence[Part]
    warnings: Sequence[str] = ()

    @property
    def sentences(self) -> list[Sentence]:
        return [part for part in self.parts if isinstance(part, Sentence)]

    def joined(self, outcomes: Sequence[Outcome]) -> Outcome:
        """Given the outcome of each sentence."""
        ranks = range(max([len(own.texts) for own in outcomes], default=1))
        texts = [self._filled(own.texts[min(rank, len(own.texts) - 1)] for own in outcomes) for rank in ranks]
        searches, warnings = list[Found](), list(self.warnings)
        for sentence, outcome in zip(self.sentences, outcomes, strict=True):
            searches += outcome.searches
            warnings += [*sentence.warnings, *outcome.warnings]
        return Outcome(texts, searches, warnings)

    def _filled(self, texts: Iterable[str]) -> str:
        remaining = iter(texts)
        return layout.join([next(remaining) if isinstance(part, Sentence) else part for part in self.parts])
