"""What a translation must keep of its source: terms, values, symbols and foreign words."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from nmtkit.search.constraints import whole_words
from nmtkit.text.glossary import Glossary
from nmtkit.text.languages import language_code
from nmtkit.text.passage import MARK, Kind, Passage
from nmtkit.translation.guard.alphabet import UNIT_SIGNS
from nmtkit.values.kinds import Amount, Code, Value
from nmtkit.values.numerals import may_hold_numerals, reads_words

_SYMBOL = re.compile(rf"[{UNIT_SIGNS}]|(?<!\S)(?:[=+<>*|#@~^]+(?!\S)|\+(?=\d))")
_MAY_HOLD_SYMBOLS = re.compile(f"[{UNIT_SIGNS}=+<>*|#@~^]")
_MAY_HOLD_VALUES = re.compile("[0-9０-９]|alf a ")
_LATIN_WORDS = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]++(?:[ .'&-][A-Za-z]++)*(?:\+\+|#)?(?![0-9])")

Languages = tuple[str | None, str | None]


class Check(NamedTuple):
    """A span of the source that must be in the translation."""

    start: int
    end: int
    kind: Kind
    literal: str
    """What to write for it."""
    pattern: str = ""
    """If the model may translate it itself: what the result must then hold."""
    is_term: bool = False
    value: Value | None = None


class Edit(NamedTuple):
    """What to write in place of written[start:end]."""

    start: int
    end: int
    text: str


def find_checks(text: str, glossary: Glossary, languages: Languages) -> list[Check]:
    """Of two that overlap, the first kind here wins."""
    found = [
        Check(term.start, term.end, "word", term.translation, f"(?i:{whole_words(term.translation)})", is_term=True)
        for term in glossary.find(text)
    ]
    source = language_code(languages[0]) if languages[0] else None
    if _MAY_HOLD_VALUES.search(text) or may_hold_numerals(text, source or ""):
        found += _values(text, languages)
    if _MAY_HOLD_SYMBOLS.search(text):
        found += [Check(*each.span(), "word", each[0], re.escape(each[0])) for each in _SYMBOL.finditer(text)]
    if source in ("zh", "ja", "ko"):
        found += [_copied(*each.span(), each[0]) for each in _LATIN_WORDS.finditer(text)]
    checks: list[Check] = []
    for check in found:
        if not any(own.start < check.end and check.start < own.end for own in checks):
            checks.append(check)
    return sorted(checks, key=lambda check: check.start)


def with_values_whole(text: str, passage: Passage, languages: Languages) -> str:
    """Markup within a value, as in <b>5</b> million, moves out to its edges."""
    marks = [found.start() for found in MARK.finditer(text) if passage[found[0]].kind in ("open", "close")]
    if not marks or not _MAY_HOLD_VALUES.search(text):
        return text
    places = sorted(set(range(len(text))) - set(marks))
    for check in _values("".join(text[place] for place in places), languages):
        start, end = places[check.start], places[check.end - 1] + 1
        inside = MARK.findall(text, start, end)
        opening = list(takewhile(lambda mark: passage[mark].kind == "open", inside))
        moved = "".join([*opening, MARK.sub("", text[start:end]), *inside[len(opening) :]])
        text = text[:start] + moved + text[end:]
    return text


def _values(text: str, languages: Languages) -> Iterator[Check]:
    from nmtkit.values.conventions import conventions  # most lines need no locale, which takes a while to load
    from nmtkit.values.reading import find_values
    from nmtkit.values.writing import write

    source, target = map(conventions, languages)
    for start, end, value, _ in find_values(text, source if target else None):
        if isinstance(value, Code) or not target:
            literal = text[start:end]
            is_name = any(map(str.isalpha, literal))
            yield _copied(start, end, literal) if is_name or literal.isdigit() else Check(start, end, "number", literal)
        elif not (isinstance(value, Amount) and value.form == "words" and value.number < 100) or reads_words(
            target.language
        ):
            yield Check(start, end, "number", write(value, target), value=value)


def _copied(start: int, end: int, literal: str) -> Check:
    """A word may gain a capital by opening the sentence."""
    first = f"(?:{literal[0]}|^{literal[0].upper()})"
    pattern = f"(?<![A-Za-z0-9]){first}{re.escape(literal[1:])}(?![A-Za-z0-9])"
    return Check(start, end, "number" if literal.isdigit() else "word", literal, pattern)
