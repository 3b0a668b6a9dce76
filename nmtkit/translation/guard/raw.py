"""`--raw`: a guard that finds nothing, so that the output is the model's own."""

from dataclasses import dataclass

from nmtkit.search.base import Hypothesis
from nmtkit.text.passage import Passage
from nmtkit.text.sentences import split_sentences
from nmtkit.translation.guard.attempts import Attempt, Shown
from nmtkit.translation.guard.casing import Casing
from nmtkit.translation.guard.masking import Masked
from nmtkit.translation.layout import Part, Sentence
from nmtkit.translation.lines import Found, Line, Outcome
from nmtkit.translation.searching import CUT_SHORT, Searcher
from nmtkit.translation.segments import Segment


@dataclass(frozen=True)
class RawGuard:
    searcher: Searcher

    def split(self, passage: Passage) -> Line:
        reader, text = self.searcher.reader, " ".join(passage.render().split())
        # Sentences are found before normalising, which may take away the capitals that mark them.
        sentences = [text] if self.searcher.options.keeps_lines_whole else split_sentences(text, reader.source_lang)
        parts: list[Part] = []
        for sentence in filter(None, map(reader.folder.config.source_normalizer, sentences)):
            pieces, warnings = reader.fitting(sentence)
            for piece in pieces:
                parts += [None, Sentence(piece, warnings)]
        return Line(Passage(text), parts[1:], reader.foreign_scripts(text))

    def find(self, text: str, passage: Passage, identity: tuple[int, ...]) -> Attempt:
        return Attempt(text, passage, identity)

    def protect(self, attempt: Attempt) -> Shown:
        return Shown(attempt.text, Masked(attempt.text), Casing())

    def restore(self, attempt: Attempt, shown: Shown, found: Found, is_last: bool) -> Outcome:
        texts = [self._text(found.segment, hypothesis) for hypothesis in found.hypotheses]
        cut = [CUT_SHORT] if self.searcher.is_cut_short(found) else []
        return Outcome(texts, [found], [*found.segment.warnings, *cut])

    def _text(self, segment: Segment, hypothesis: Hypothesis) -> str:
        writer = self.searcher.writer
        if self.searcher.options.replace_unk:
            return writer.with_unknowns_copied(segment, hypothesis)
        return writer.decode(writer.in_order(hypothesis.tokens))
