"""What a translation must keep of its source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtkit.search.constraints import whole_words
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import Kind
from nmtkit.translation.guard.restating import restate

_NUMBER = re.compile(r"(?P<sign>(?<![^\s(=:])(?<!\d )[-−+])?(?P<digits>[0-9]+(?:[.,][0-9]+)*)")
_AFTERNOON = re.compile(r"(?:[:.]\d\d)? ?p\.?m\b", re.IGNORECASE)
_DECADE = re.compile(r"19[2-9]0'?s\b")
_CODE_START = re.compile(r"[A-Za-z]{1,10}$")
# A sign may be spelt out, but not exchanged for another.
_SPELT = {
    "$": r"doll?ar|dólar|USD|美元|美金|ドル",
    "€": r"euro|EUR|欧元|ユーロ",
    "£": r"livre|pound|pfund|libra|lir[ae]|sterlin|GBP|英镑",
    "%": r"cent|zent|ciento|百分|％",
}
_SYMBOL = re.compile(r"[$€£¥%]|(?<!\S)[=+<>*|#@~^]+(?!\S)")
_MAY_NEED_CHECKS = re.compile(r"[0-9０-９$€£¥%=+<>*|#@~^]")
_NARROW_DIGITS = str.maketrans("０１２３４５６７８９％", "0123456789%")
_LONGEST_FIGURE = 80

Languages = tuple[str | None, str | None]


class Check(NamedTuple):
    """A span of the source that the model may translate itself, so long as `pattern` is in the result."""

    start: int
    end: int
    pattern: str
    kind: Kind
    literal: str
    """What to write for it otherwise."""
    is_term: bool = False


def find_checks(text: str, glossary: Glossary, languages: Languages) -> list[Check]:
    checks = [
        Check(t.start, t.end, f"(?i:{whole_words(t.translation)})", "word", t.translation, True)
        for t in glossary.find(text)
    ]
    if _MAY_NEED_CHECKS.search(text):
        figures = _figures(text.translate(_NARROW_DIGITS), languages)
        checks += [own for own in figures if not any(t.start < own.end and own.start < t.end for t in checks)]
    return sorted(checks)


def _figures(text: str, languages: Languages) -> Iterator[Check]:
    end = 0
    while found := _NUMBER.search(text, end):
        start = found.start()
        if not found["sign"] and (other := restate(text[start : start + _LONGEST_FIGURE], *languages)):
            end = start + other.length
            kind: Kind = "word" if other.literal.isalpha() else "number"
            if other.pattern:
                yield Check(start, end, other.pattern, kind, other.literal)
            continue
        first, *groups = re.split("[.,]", found["digits"])
        if len(first) < 3 and _AFTERNOON.match(text, found.start("digits") + len(first)):
            first = f"(?:{first}|{int(first) + 12})"
        elif _DECADE.match(text, found.start()):  # les années 30
            first = f"(?:19)?{first[2:]}"
        elif 3 < len(first) < 20:  # it may gain separators
            first = r"[\s.,']?".join(
                first[max(0, cut - 3) : cut] for cut in range((len(first) - 1) % 3 + 1, len(first) + 1, 3)
            )
        rest = "".join((r"[\s.,']?" if len(group) == 3 else r"\s?[.,:h]\s?") + group for group in groups)
        sign = {None: "", "+": r"\+\s?"}.get(found["sign"], r"[-−–]\s?")
        letters = _CODE_START.search(text, max(end, found.start() - 10), found.start())  # the B of B52
        start, end = letters.start() if letters else found.start(), found.end()
        pattern = rf"{sign}(?<![0-9])(?<![0-9],){first}{rest}(?![0-9]|,[0-9])"
        yield Check(start, end, pattern, "word" if letters else "number", text[start:end])
    for found in _SYMBOL.finditer(text):
        spelt = f"|(?i:{_SPELT[found[0]]})" if found[0] in _SPELT else ""
        yield Check(*found.span(), re.escape(found[0]) + spelt, "word", found[0])
