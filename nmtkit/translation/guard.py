"""Translating sentences so that nothing is lost: mask, search, verify, try again, and at last go piece by piece."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nmtkit.search.base import Hypothesis
from nmtkit.text.chinese import is_han
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import MARK, Passage, has_prose
from nmtkit.translation import alignment, checks, layout, masking
from nmtkit.translation.checks import Check, Languages
from nmtkit.translation.copying import Alphabet
from nmtkit.translation.masking import Masked
from nmtkit.translation.searching import Query, Searcher
from nmtkit.translation.segments import Segment

_ATTEMPTS = 3
_MOST_SPANS = 24


@dataclass(slots=True)
class Guarded:
    """A sentence on its way to a translation."""

    text: str
    passage: Passage
    identity: tuple[int, ...]
    opens_line: bool
    warnings: list[str] = field(default_factory=list)
    is_plain: bool = False
    """Whether it needs no mask, and so far its translation has needed no repair."""
    texts: Sequence[str] = ()
    """The results, best first, with the passage's marks in them."""
    searched: Sequence[tuple[Segment, list[Hypothesis]]] = ()
    checks: Sequence[Check] = ()
    failures: Sequence[Check] = ()
    """Each check as often as it has failed."""
    style: int = 0
    is_strict: bool = False
    was_echoed: bool = False
    """Whether it is a Chinese word that came back untranslated, and so is now tried as a sentence."""


@dataclass(frozen=True)
class Guard:
    searcher: Searcher
    alphabet: Alphabet
    glossary: Glossary
    languages: Languages

    def translate(self, sentences: Sequence[Guarded]) -> None:
        """Fills in each sentence's results."""
        for sentence in sentences:
            if self.glossary or not sentence.is_plain:
                sentence.checks = checks.find_checks(sentence.text, self.glossary, self.languages)
            if sentence.is_plain:
                sentence.is_plain = not (sentence.checks or self.alphabet.prefers_lowercase(sentence.text))
        self._attempt(sentences)
        self._by_pieces([sentence for sentence in sentences if not sentence.texts])

    def _attempt(self, sentences: Sequence[Guarded], is_urgent: bool = False) -> None:
        for attempt in range(_ATTEMPTS):
            pending = [(own, masked) for own in sentences if not own.texts and (masked := self._mask(own))]
            if not pending:
                return
            queries = [
                Query(
                    masked.text.lower() if self.alphabet.is_lowercase else masked.text,
                    own.identity,
                    own.opens_line,
                    own.is_strict,
                )
                for own, masked in pending
            ]
            for (own, masked), (segment, found) in zip(
                pending, self.searcher.search(queries, is_urgent or attempt > 0), strict=True
            ):
                self._judge(own, masked, segment, found, is_last=attempt == _ATTEMPTS - 1)

    def _mask(self, own: Guarded) -> Masked | None:
        if own.is_plain:
            return Masked(own.text)
        masked = masking.mask(own.text, own.passage, own.checks, Counter(own.failures), own.style)
        if masked is None or len(masked.spans) > _MOST_SPANS or own.style > 1:
            return None
        if self.alphabet.is_cased:
            is_looked_up = self.alphabet.is_dictionary_word(own.text)
            masking.present(masked, is_looked_up or self.alphabet.prefers_lowercase(masked.text))
            if (masked.is_shouted or own.text.islower()) and not any(check.is_term for check in masked.checks):
                masking.truecase(masked, self.alphabet.likeliest_case)
        if own.was_echoed:
            masked.was_unfinished, masked.text = True, masked.text + "。"
        return masked

    def _judge(self, own: Guarded, masked: Masked, segment: Segment, found: list[Hypothesis], is_last: bool) -> None:
        """Accept the sound hypotheses if the best is one, or else note what the next attempt must do."""
        written = [layout.with_matching_quotes(self.searcher.text_of(hypothesis)) for hypothesis in found]
        is_cut = self.searcher.is_cut_short(segment, found[0])
        is_runaway = is_cut or checks.loops(written[0], masked.text) or checks.is_far_too_long(written[0], masked.text)
        is_broken, is_short = "\ufffd" in written[0] or not written[0], checks.is_far_too_short(written[0], masked.text)
        own.is_plain &= len(found) == 1 and not (is_runaway or is_broken or is_short)
        if own.is_plain:
            own.texts, own.searched = written, [(segment, found)]
            own.warnings += segment.warnings
            return
        if not (own.is_strict or is_last) and (is_broken or (is_runaway and self.searcher.chooses_length)):
            own.is_strict = True
            return
        if written[0] == masked.text and not is_last and self._must_change(masked.text):
            own.was_echoed = True
            return
        accepted = []
        for text, hypothesis in zip(written, found, strict=True):
            failed, is_whole = masked.failed_checks(text), masked.has_its_stand_ins(text)
            marked = self._with_spans(masked, text, hypothesis) if is_whole and not failed else None
            if marked is not None:
                accepted.append((self._finished(masked, marked), hypothesis))
            elif not accepted:
                own.failures = [*own.failures, *failed]
                own.style += not is_whole or not failed
                return
        own.texts, own.searched = [text for text, _ in accepted], [(segment, [each for _, each in accepted])]
        own.warnings += segment.warnings
        own.warnings += ["the translation reached its length limit; --max-len raises it"] * is_cut
        if not written[0] or is_short:
            own.warnings.append("the translation is far shorter than its source")
        elif is_runaway and not is_cut and self.searcher.chooses_length:
            own.warnings.append("the translation repeats itself, or is far longer than its source")

    def _must_change(self, text: str) -> bool:
        """A word in Latin letters may be the same in both languages, or a name, so its echo stands."""
        return self.languages[1] == "en" and all(map(is_han, text))

    def _finished(self, masked: Masked, text: str) -> str:
        text = text.replace("\ufffd", "")
        if self.searcher.chooses_length and checks.loops(text, masked.text):
            shorter = checks.without_loops(text)
            is_intact = masked.has_its_stand_ins(shorter) and not masked.failed_checks(shorter)
            text = shorter if is_intact else text
        return masked.restore(text, self.languages[1])

    def _with_spans(self, masked: Masked, written: str, hypothesis: Hypothesis) -> str | None:
        if not masked.spans:
            return written
        sources = [masked.text, *(alignment.without(masked, span) for span in masked.spans)]
        whole, *others = np.array(self.searcher.score(sources, hypothesis))
        return alignment.place_spans(
            masked, written, self.searcher.token_ends(hypothesis), [whole - other for other in others]
        )

    def _by_pieces(self, sentences: Sequence[Guarded]) -> None:
        """The prose between the things to copy is translated alone, so that those cannot move or change."""
        plans = [self._pieces(own) for own in sentences]
        self._attempt([piece for plan in plans for piece in plan if isinstance(piece, Guarded)], True)
        for own, plan in zip(sentences, plans, strict=True):
            pieces = [piece for piece in plan if isinstance(piece, Guarded)]
            own.texts = [layout.join([[*p.texts, p.text][0] or p.text if isinstance(p, Guarded) else p for p in plan])]
            own.searched = [each for piece in pieces for each in piece.searched]
            own.warnings += [warning for piece in pieces for warning in piece.warnings]
            own.warnings += ["a sentence is translated in pieces, around what must be copied"] * (len(pieces) > 1)

    def _pieces(self, own: Guarded) -> list[str | Guarded | None]:
        copies = [(check.start, check.end, check.literal) for check in own.checks]
        copies += [(*found.span(), found[0]) for found in MARK.finditer(own.text)]
        plan: list[str | Guarded | None] = []
        position = 0
        for start, end, literal in [*sorted(copies), (len(own.text), len(own.text), "")]:
            between, position = own.text[position:start], end
            before, prose, after = layout.peel(between, own.passage)
            punctuation = re.split(r"[^\W_]", prose, maxsplit=1)[0]
            prose = prose[len(punctuation) :]
            piece = Guarded(prose, own.passage, (*own.identity, start), own.opens_line and not plan)
            # Chinese has no spaces to carry over, so the translation gets joints.
            opening, closing = (
                [None] * bool(plan and is_han(prose[:1])),
                [None] * bool(literal and is_han(between[-1:])),
            )
            plan += [before + punctuation, *opening, piece, after, *closing] if has_prose(prose) else [between]
            plan.append(literal)
        return plan
