"""Finding a glossary's terms in a text, in time that does not grow with the glossary."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from nmtkit.text.chinese import HAN

_UNIT = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])+|\S"  # an accent may be a character of its own


class Term(NamedTuple):
    start: int
    end: int
    translation: str


class Glossary:
    """The longest term wins. Case is ignored, except in a term with capitals after its first letter, such as IT."""

    def __init__(self, entries: Mapping[str, str], normalize: Callable[[str], str]) -> None:
        self._normalize = normalize
        self._entries: dict[tuple[str, ...], dict[tuple[str, ...] | None, str]] = {}
        for entry in entries.items():
            term, translation = (unicodedata.normalize("NFC", text) for text in entry)
            units = tuple(re.findall(_UNIT, term))
            is_acronym = any(unit[1:] != unit[1:].lower() for unit in units)
            spellings = self._entries.setdefault(self._key(units), {})
            spellings[units] = translation
            if not is_acronym:
                spellings.setdefault(None, translation)
        self._openings = {key[:length] for key in self._entries for length in range(1, len(key) + 1)}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def find(self, text: str) -> Iterator[Term]:
        """From left to right, without overlaps."""
        if not self._entries:
            return iter(())
        found = list(re.finditer(_UNIT, text))
        units = tuple(unit[0] for unit in found)
        keys, candidates = self._key(units), []
        for first in range(len(units)):
            last = first + 1
            while last <= len(units) and keys[first:last] in self._openings:
                spellings = self._entries.get(keys[first:last], {})
                if translation := spellings.get(units[first:last]) or spellings.get(None):
                    candidates.append(Term(found[first].start(), found[last - 1].end(), translation))
                last += 1
        taken, chosen = bytearray(len(text)), []
        for term in sorted(candidates, key=lambda term: term.start - term.end):
            if not any(taken[term.start : term.end]):
                taken[term.start : term.end] = b"\1" * (term.end - term.start)
                chosen.append(term)
        return iter(sorted(chosen))

    def _key(self, units: tuple[str, ...]) -> tuple[str, ...]:
        return tuple((unit if unit.isascii() else self._normalize(unit)).casefold() for unit in units)
