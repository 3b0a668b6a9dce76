"""Reading dates that name their month. One of digits alone, such as 03/04/2025, is ambiguous."""

import calendar
import re
from collections.abc import Iterator
from functools import cache

from nmtkit.values.conventions import SPACE, Conventions, any_of, key_of
from nmtkit.values.kinds import Date, Mention

_LEAP_YEAR = 2000
_ALSO_WORDS = ("may", "march", "mar")  # in English, without their capitals
_BY_UNITS = (
    r"(?<![\d.])(?:(?P<year>\d{4}) ?[年년] ?)?(?P<month>\d\d?) ?[月월]份?"
    r"(?: ?(?P<day>\d\d?)(?:(?: ?[日号號일])?[-–~～至到](?P<last>\d\d?))? ?[日号號일])?"
)


def find_dates(text: str, conventions: Conventions) -> Iterator[Mention]:
    if not (conventions.counts_myriads or conventions.months.keys() & set(re.findall(r"[^\W\d_]+", text.casefold()))):
        return  # which spares most sentences the grammar, and one line its compiling
    end = 0
    matches = (found for pattern in _grammar(conventions) for found in pattern.finditer(text))
    for found in sorted(matches, key=lambda found: (found.start(), -found.end())):
        year, day, last = (
            int(own) if (own := found.groupdict().get(name)) else None for name in ("year", "day", "last")
        )
        name = found["month"].rstrip(".")
        month = int(name) if name.isdigit() else conventions.months.get(key_of(name), 0)
        is_typed_so = text.islower() and not found[0].endswith(" may")  # but "5 may be enough"
        is_word = name in _ALSO_WORDS and conventions.language == "en" and not (year or is_typed_so)
        if found.start() >= end and not is_word and _exists(year, month, day) and _exists(year, month, last):
            end = found.end()
            yield Mention.of(found.span(), Date(year, month, day, last))


def find_months(text: str, conventions: Conventions) -> Iterator[Mention]:
    """Names that stand alone. They may be other words, so they only ever confirm a month that is looked for."""
    for found in re.finditer(rf"(?i)\b(?:{any_of(conventions.months)})\b", text):
        yield Mention.of(found.span(), Date(None, conventions.months.get(key_of(found[0]), 0), None))


@cache
def _grammar(conventions: Conventions) -> list[re.Pattern[str]]:
    if conventions.counts_myriads:
        return [re.compile(_BY_UNITS)]
    suffix = r"(?:st|nd|rd|th|er|º)?(?![.,:/]?\d|\w)"
    day = rf"(?<![\w.,:/$€£-])(?P<day>\d\d?){suffix}(?: ?[-–] ?(?P<last>\d\d?){suffix})?"
    month = rf"\b(?P<month>{any_of(conventions.months)})\b"
    year = rf"\.?,?(?: de| of)?{SPACE}(?P<year>[12]\d{{3}})(?![.,]?\d)"
    orders = [rf"{day}\.?(?: de| of)?{SPACE}{month}(?:{year})?", month + year]
    if conventions.language == "en":
        orders.append(rf"{month}\.?{SPACE}(?:the )?{day}(?:{year})?")
    return [re.compile(order, re.IGNORECASE) for order in orders]


def _exists(year: int | None, month: int, day: int | None) -> bool:
    return 1 <= month <= 12 and (day is None or 1 <= day <= calendar.monthrange(year or _LEAP_YEAR, month)[1])
