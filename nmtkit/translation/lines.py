"""A line, or a document's passage, from its text to its sentences and from their translations to its result."""

import re
from dataclasses import dataclass, replace

from nmtkit.text.passage import Passage
from nmtkit.translation import layout
from nmtkit.translation.copying import Alphabet, mark_copies
from nmtkit.translation.guard import Guarded
from nmtkit.translation.layout import Sentence, Splitter
from nmtkit.translation.results import Translation
from nmtkit.translation.segments import SourceReader
from nmtkit.translation.targets import TargetWriter

_PLAIN = re.compile(r"[A-Z][A-Za-z]*+(?:'[a-z]++)?(?:,? [A-Za-z]++(?:['-][A-Za-z]++)*+)++(?<=[a-z])[.!?]")
"""One tidy sentence with nothing to copy. Most lines are, and skip the steps that would change nothing."""


@dataclass(slots=True)
class Line:
    source: Passage
    marked: Passage
    """With marks for what must be copied, after the source's own."""
    parts: list[str | Guarded | None]
    warnings: list[str]

    @classmethod
    def of(cls, source: Passage, number: int, reader: SourceReader, alphabet: Alphabet, whole: bool) -> "Line":
        if _PLAIN.fullmatch(source.text) and alphabet.has_latin and not reader.fitting(source.text)[1]:
            return cls(source, source, [Guarded(source.text, source, (number, 0), True, is_plain=True)], [])

        def pieces(text: str) -> list[Sentence]:
            texts, warnings = reader.fitting(text)
            return [Sentence(piece, warnings) for piece in texts]

        marked = mark_copies(replace(source, marks=list(source.marks)), alphabet)
        parts: list[str | Guarded | None] = []
        count = 0
        splitter = Splitter(reader.source_lang, not whole, pieces, reader.target_lang if alphabet.is_cased else None)
        for part in splitter.split(marked) if source.text.strip(" ") else []:
            if isinstance(part, Sentence):
                readable = part.text.translate(alphabet.plain_spellings) if alphabet.plain_spellings else part.text
                parts.append(Guarded(readable, marked, (number, count), not count, list(part.warnings)))
                count += 1
            else:
                parts.append(part)
        return cls(source, marked, parts, list(reader.foreign_scripts(source.text)))

    @property
    def sentences(self) -> list[Guarded]:
        return [part for part in self.parts if isinstance(part, Guarded)]

    def result(self, writer: TargetWriter) -> Translation:
        """Once every sentence has been translated."""
        sentences = self.sentences
        if len(self.parts) == 1 and sentences and sentences[0].is_plain:
            (own,), ((segment, (found,)),) = sentences, sentences[0].searched
            nbest = [writer.alternative(own.texts[0], [found])]
            return Translation(own.text, nbest, [(segment, found)], own.warnings, self.source.with_text(own.texts[0]))
        searched = [each for sentence in sentences for each in sentence.searched]
        passages = [self._passage(rank) for rank in range(max((len(own.texts) for own in sentences), default=1))]
        nbest = [
            writer.alternative(passage.render(), [found[min(rank, len(found) - 1)] for _, found in searched])
            for rank, passage in enumerate(passages)
        ]
        warnings = list(dict.fromkeys([*self.warnings, *(warning for own in sentences for warning in own.warnings)]))
        best = [(segment, found[0]) for segment, found in searched]
        return Translation(self.source.render(), nbest, best, warnings, passages[0])

    def _passage(self, rank: int) -> Passage:
        texts = [
            part.texts[min(rank, len(part.texts) - 1)] if isinstance(part, Guarded) else part for part in self.parts
        ]
        return self.marked.with_text(layout.join(texts)).expanded_from(len(self.source.marks))
