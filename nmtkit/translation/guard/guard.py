"""The guard's steps. None of them changes what it is given."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nmtkit.search.base import Hypothesis
from nmtkit.text.chinese import is_han
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import MARK, Passage
from nmtkit.translation import layout
from nmtkit.translation.guard import alignment, casing, masking, replies, symptoms
from nmtkit.translation.guard.alphabet import Alphabet
from nmtkit.translation.guard.attempts import Attempt, Shown
from nmtkit.translation.guard.checks import Check, Languages, find_checks, with_values_whole
from nmtkit.translation.guard.copying import mark_copies
from nmtkit.translation.guard.unmasking import Inspection, inspect, unmask
from nmtkit.translation.layout import Sentence, Splitter
from nmtkit.translation.lines import Found, Line, Outcome
from nmtkit.translation.prompting import PromptReader
from nmtkit.translation.searching import CUT_SHORT, Searcher

_MOST_SPANS = 24


@dataclass(frozen=True)
class Guard:
    searcher: Searcher
    alphabet: Alphabet
    glossary: Glossary

    def split(self, passage: Passage) -> Line:
        """Mark what must be copied, and find the sentences."""
        marked = mark_copies(Passage(passage.text, list(passage.marks)), self.alphabet)
        parts = self._splitter.split(marked) if passage.text.strip(" ") else []
        return Line(marked, parts, self.searcher.reader.foreign_scripts(passage.text))

    def find(self, text: str, passage: Passage, identity: tuple[int, ...]) -> Attempt:
        """What the model may translate itself, but must not lose."""
        text = text if text.isascii() else text.translate(self.alphabet.plain_spellings)
        text = with_values_whole(text, passage, self._languages) if passage.marks else text
        checks = find_checks(text, self.glossary, self._languages)
        return Attempt(text, passage, identity, [self._in_style(own, text) if own.value else own for own in checks])

    def protect(self, attempt: Attempt) -> Shown | None:
        """None if the sentence is better made of its pieces."""
        masked = masking.mask(
            attempt.text, attempt.passage, attempt.checks, attempt.failures, attempt.style, self._languages
        )
        if masked is None or len(masked.spans) > _MOST_SPANS or attempt.style > 1:
            return None
        if [(own.check.end - own.check.start, own.is_stand_in) for own in masked.figures] == [
            (len(attempt.text), True)
        ]:
            return None  # a value alone needs no model
        has_terms = any(check.is_term for check in masked.checks)
        text, typed = casing.present(masked.text, attempt.text, self.alphabet, may_truecase=not has_terms)
        if attempt.was_echoed:
            text, typed = text + "。", typed._replace(was_unfinished=True)
        masked.text = text
        return Shown(text.lower() if self.alphabet.is_lowercase else text, masked, typed)

    def restore(self, attempt: Attempt, shown: Shown, found: Found, is_last: bool) -> Outcome | Attempt:
        """The sound hypotheses if the best is one, or else the next thing to try."""
        if not isinstance(reader := self.searcher.reader, PromptReader):
            return self._restore(attempt, shown, found, is_last)
        found, faults = replies.examine(found, reader)
        if faults and reader.chats and not (attempt.is_led or is_last):
            return attempt._replace(is_led=True)
        if not isinstance(verdict := self._restore(attempt, shown, found, is_last), Outcome):
            return verdict
        texts = [replies.unquoted(text, attempt.text) for text in verdict.texts]
        return Outcome(texts, verdict.searches, [*faults, *verdict.warnings])

    def _restore(self, attempt: Attempt, shown: Shown, found: Found, is_last: bool) -> Outcome | Attempt:
        source, searcher = shown.masked.text, self.searcher
        written = [layout.with_matching_quotes(searcher.writer.text_of(each)) for each in found.hypotheses]
        is_cut = searcher.is_cut_short(found)
        runs_on = is_cut or symptoms.loops(written[0], source) or symptoms.is_far_too_long(written[0], source)
        runs_on, is_broken = runs_on and searcher.chooses_length, "\ufffd" in written[0] or not written[0]
        if (runs_on or is_broken) and not (attempt.is_strict or is_last):
            return attempt._replace(is_strict=True)
        if written[0] == source and not is_last and self._must_change(source):
            return attempt._replace(was_echoed=True)
        texts, hypotheses = list[str](), list[Hypothesis]()
        for text, hypothesis in zip(written, found.hypotheses, strict=True):
            inspection = inspect(shown.masked, text, self._languages)
            if (
                inspection.is_sound
                and (final := self._finished(shown, text, hypothesis, inspection, runs_on or bool(texts))) is not None
            ):
                texts.append(final)
                hypotheses.append(hypothesis)
            elif not texts:
                style = attempt.style if inspection.has_its_stand_ins and inspection.failed else attempt.style + 1
                return attempt._replace(failures=[*attempt.failures, *inspection.failed], style=style)
        warnings = [*found.segment.warnings, CUT_SHORT] if is_cut else [*found.segment.warnings]
        if not written[0] or symptoms.is_far_too_short(written[0], source):
            warnings.append("the translation is far shorter than its source")
        elif runs_on and not is_cut:
            warnings.append("the translation repeats itself, or is far longer than its source")
        return Outcome(texts, [Found(found.segment, hypotheses)], warnings)

    @cached_property
    def _languages(self) -> Languages:
        return self.searcher.reader.source_lang, self.searcher.reader.target_lang

    @cached_property
    def _splitter(self) -> Splitter:
        reader = self.searcher.reader

        def pieces(text: str) -> list[Sentence]:
            texts, warnings = reader.fitting(text)
            return [Sentence(piece, warnings) for piece in texts]

        quoting = reader.target_lang if self.alphabet.is_cased else None
        return Splitter(reader.source_lang, not self.searcher.options.keeps_lines_whole, pieces, quoting)

    def _in_style(self, check: Check, text: str) -> Check:
        literal = self.searcher.reader.as_written(check.literal)
        return check._replace(literal=literal.upper() if casing.is_shouted(text) else literal)

    def _must_change(self, text: str) -> bool:
        """A word in Latin letters may be the same in both languages, or a name, so its echo stands."""
        return self.searcher.reader.target_lang == "en" and all(map(is_han, text))

    def _inspect_marked(self, masked: masking.Masked, marked: str) -> Inspection:
        return inspect(masked, MARK.sub("", marked), self._languages)

    def _finished(
        self, shown: Shown, written: str, hypothesis: Hypothesis, inspection: Inspection, may_loop: bool
    ) -> str | None:
        """None if the marks cannot be placed."""
        masked = shown.masked
        if (marked := self._with_spans(masked, written, hypothesis)) is None:
            return None
        text = marked.replace("\ufffd", "")
        if may_loop and self.searcher.chooses_length and symptoms.loops(text, masked.text):
            shorter = symptoms.without_loops(text)
            text = shorter if self._inspect_marked(masked, shorter).is_sound else text
        text = shown.casing.restore(text, masked.text, self._languages[1])
        if text != marked:  # its stand-ins may have moved, and what was copied may have changed its case
            inspection = self._inspect_marked(replace(masked, checks=[]), text)
        return unmask(masked, text, inspection.edits) if inspection.is_sound else None

    def _with_spans(self, masked: masking.Masked, written: str, hypothesis: Hypothesis) -> str | None:
        if not masked.spans:
            return written
        sources = [masked.text, *(alignment.without(masked, span) for span in masked.spans)]
        whole, *others = np.array(self.searcher.score(sources, hypothesis))
        ends = self.searcher.writer.token_ends(hypothesis)
        return alignment.place_spans(masked, written, ends, [whole - other for other in others])
