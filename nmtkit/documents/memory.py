"""Approved translations, taken as they are wherever a passage or one of its sentences matches exactly."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from nmtkit.data.pairs.base import PairFile
from nmtkit.data.parallel import in_order
from nmtkit.documents.batching import Begin, Translated
from nmtkit.documents.draft import Done
from nmtkit.text import chinese
from nmtkit.text.passage import MARK, MARKS, Passage
from nmtkit.text.sentences import split_sentences

log = logging.getLogger(__name__)

_EDGES = re.compile(rf"(?s)(\s*(?:[{MARKS}]\s*)*+)(.*[^\s{MARKS}])(.*)")


class Memory:
    def __init__(self, paths: Sequence[str], source_lang: str, target_lang: str) -> None:
        """Of several translations of a text, the last counts."""
        self._language, self._approved = source_lang, dict[str, str]()
        for path in paths:
            pairs = in_order(PairFile(path, (source_lang, target_lang), skipped=Counter()), swap=False)
            own = {_key(source): target.strip() for source, target in pairs if target.strip()}
            if not own:
                log.warning(f"{path} has no translations from {source_lang} into {target_lang}")
            self._approved |= own

    def knows(self, passage: Passage) -> bool:
        return any(isinstance(part, str) for part in self._parts(passage))

    def before(self, begin: Begin) -> Begin:
        """`begin` gets only what is not approved."""

        def begun(passages: Sequence[Passage], first: int) -> Iterator[Translated]:
            split = list(map(self._parts, passages))
            rest = iter(begin([part for parts in split for part in parts if isinstance(part, Passage)], first))
            return (_joined(passage, parts, rest) for passage, parts in zip(passages, split, strict=True))

        return begun

    def _parts(self, passage: Passage) -> list[str | Passage]:
        """Approved text, and what is left to translate."""
        if whole := self._match(passage):
            return [whole]
        sentences = split_sentences(passage.text, self._language)
        matches = [self._match(passage.with_text(sentence)) for sentence in sentences] if sentences[1:] else []
        if not any(matches) or "\n" in passage.text:
            return [passage]
        parts: list[str | Passage] = []
        for approved, group in groupby(zip(matches, sentences, strict=True), key=lambda pair: pair[0]):
            own = [sentence for _, sentence in group]
            parts += [approved for _ in own] if approved else [passage.with_text(chinese.join(own))]
        return parts

    def _match(self, passage: Passage) -> str | None:
        """With its marks as the document spells them, or without those at its edges."""
        text = passage.text
        spaced = text[: len(text) - len(text.lstrip())], text.strip(), text[len(text.rstrip()) :]
        for before, core, after in (spaced, *(found.groups() for found in [_EDGES.fullmatch(text)] if found)):
            approved = self._approved.get(_key(passage.with_text(core).render()))
            if approved and not MARK.search(approved):
                for mark in sorted(MARK.findall(core), key=lambda own: -len(passage[own].literal)):
                    approved = approved.replace(passage[mark].literal, mark, 1)
                if passage.with_text(before + approved + after).has_the_marks_of(passage):
                    return before + approved + after
        return None


def _key(text: str) -> str:
    return " ".join(text.split())


def _joined(source: Passage, parts: list[str | Passage], rest: Iterator[Translated]) -> Done:
    done = [Done(source.with_text(part)) if isinstance(part, str) else next(rest) for part in parts]
    text = chinese.join([each.passage.text for each in done])
    return Done(source.with_text(text), [warning for each in done for warning in each.warnings])
