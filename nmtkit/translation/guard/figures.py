"""Values on their way through a model: what it is shown for each, and finding that again in what it wrote.

A value that every language writes alike, such as 3 or 2019, is first shown as it is. Any other gets a stand-in of its
own kind, so that the model builds the right sentence around it, and is then written by rule.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from nmtkit.translation.guard.checks import Check, Edit, Languages
from nmtkit.values.conventions import Conventions, conventions
from nmtkit.values.dates import find_months
from nmtkit.values.kinds import DECADE, PERCENT, Amount, Code, Date, Mention, Time, Value
from nmtkit.values.reading import find_values
from nmtkit.values.writing import has_scale, write

# Each is told by a number that no other stand-in has.
DATES = ((2013, 6, 17), (2011, 10, 23), (2016, 9, 14), (2012, 7, 27), (2014, 11, 18))
MINUTES = (41, 52, 34, 19, 28)
YEARS = (1987, 1993, 1976, 1968, 1954)
SMALL = (7, 9, 8)
_FEW = 12  # up to which a bare number may be an hour
# Words that say a small number without being numerals.
_ALSO_NUMBERS = {"en": {1: r"\b(?:an?|once)\b", 2: r"\b(?:both|twice|pair|couple)\b"}, "zh": {2: "[俩双]"}}


class Figure(NamedTuple):
    check: Check
    shown: Value
    """The value itself, or its stand-in."""
    is_stand_in: bool


def is_easy(value: Value, languages: Languages) -> bool:
    """Whether a model can be trusted to carry it over, so long as the result is checked."""
    if isinstance(value, Date):
        return not value.day
    if not isinstance(value, Amount) or value.is_more or value.number < 0 or value.number % 1:
        return False
    if value.unit not in ("", PERCENT, DECADE):
        return False
    source, target = _conventions(languages)
    if value.form == "words" and not (source.counts_myriads or target.counts_myriads):
        return True
    if value.form == "words" and value.unit:
        return False
    return (value.high or value.number) < {"digits": 10**4, "words": 100}.get(value.form, 0)


def stand_in_for(value: Value, taken: str, numbers: Iterator[str], languages: Languages) -> tuple[Value, str] | None:
    """A value of the same kind whose digits are not in `taken`, and its text."""
    source, target = _conventions(languages)
    candidates: Iterator[Value]
    match value:
        case Date(year, _, day):
            candidates = (Date(y if year else None, m, d if day else None) for y, m, d in DATES if str(d) not in taken)
            candidates = (own for own in candidates if write(own, source) not in taken)
        case Time():  # with no half of the day, which a model might move elsewhere in the sentence
            minutes = (minute for minute in MINUTES if str(minute) not in taken)
            candidates = (Time(10, own, False, "" if source.language == "fr" else f"10:{own}") for own in minutes)
        case Amount(number, "" | "decade", "digits" | "words", None, False) if number % 1 == 0 and (
            pool := _like(number)
        ):
            candidates = (Amount(Decimal(own)) for own in pool if str(own) not in taken)
        case Amount(unit=""):
            # French says "5 millions de", so the model must see that there is a scale.
            keeps_scale = (
                has_scale(value, source)
                and has_scale(value, target)
                and not (source.counts_myriads or target.counts_myriads)
            )
            candidates = (
                Amount(Decimal(own) * 10**6, form="scaled") if keeps_scale else Amount(Decimal(own)) for own in numbers
            )
        case Amount(unit=unit):
            candidates = (Amount(Decimal(own), unit if unit == PERCENT else "USD") for own in numbers)
        case Code():
            return None
    return next(((own, shown_as(own, source)) for own in candidates), None)


def shown_as(stand_in: Value, source: Conventions) -> str:
    """Any model can read "dollars", but not every one a $."""
    if isinstance(stand_in, Amount) and stand_in.unit == "USD" and not source.counts_myriads:
        return f"{stand_in.number} {source.currency_name('USD', is_plural=True)}"
    return write(stand_in, source)


def locate(figures: Sequence[Figure], written: str, languages: Languages) -> tuple[list[Edit], list[Check]]:
    """How to put the true values into `written`, and the checks of those that it lacks, changed or repeated."""
    target = _conventions(languages)[1]
    edits, failed = _match(figures, find_values(written, target, words="none"), written, target)
    return _match(figures, find_values(written, target, words="all"), written, target) if failed else (edits, failed)


def _match(
    figures: Sequence[Figure], mentions: list[Mention], written: str, target: Conventions
) -> tuple[list[Edit], list[Check]]:
    edits, doubtful, failed = [], [], []
    for figure in figures:
        found = next((mention for mention in mentions if _is_same(figure, mention.value)), None)
        if found:
            mentions.remove(found)
            edits.append(_edit(figure, found, written))
        else:
            doubtful.append(figure)
    loose = [(number, mention) for mention in mentions for number in _numbers_in(mention.value)]
    for figure in doubtful:
        if (edited := _restated(figure, loose, written, target)) is None:
            failed.append(figure.check)
        edits += edited or []
    figures_left = {number for number, mention in loose if any(map(str.isdigit, written[mention.start : mention.end]))}
    return edits, failed + [figure.check for figure in figures if figures_left & _keys(figure.shown)]


def _like(number: Decimal) -> Sequence[int]:
    """A bare number that may be a year or an hour needs a stand-in that may be one too."""
    return YEARS if 1500 <= number <= 2100 else SMALL if 0 <= number <= _FEW else ()


def _conventions(languages: Languages) -> tuple[Conventions, Conventions]:
    source, target = map(conventions, languages)
    assert source
    assert target
    return source, target


def _keys(value: Value) -> set[Decimal | int | None]:
    """The numbers that it is told by."""
    if isinstance(value, Amount):
        return {value.number, value.high}
    return {value.minute} if isinstance(value, Time) else {value.day} if isinstance(value, Date) else set()


def _is_same(figure: Figure, found: Value) -> bool:
    shown = figure.shown
    if isinstance(shown, Time):  # a model may move the hour to its own clock, or write 10.41
        is_dotted = isinstance(found, Amount) and found == Amount(Decimal(f"{shown.hour}.{shown.minute}"))
        return is_dotted or (isinstance(found, Time) and found.minute == shown.minute)
    if not (isinstance(shown, Amount) and isinstance(found, Amount)):
        return shown == found
    if (shown.unit == PERCENT) != (found.unit == PERCENT) or (shown.unit == "USD" and not found.unit):
        return False
    is_decade = DECADE in (shown.unit, found.unit) and shown.number % 100 == found.number % 100  # les années 30
    return (shown.number, shown.high) == (found.number, found.high) or (
        is_decade and min(shown.number, found.number) < 100
    )


def _edit(figure: Figure, found: Mention, written: str) -> Edit:
    """A unit that the source did not give, as for "5 pounds", is the model's to translate."""
    is_percentage = isinstance(figure.shown, Amount) and (figure.shown.unit, figure.shown.form) == (PERCENT, "digits")
    if not (figure.is_stand_in or is_percentage):
        return Edit(found.start, found.end, written[found.start : found.end])
    start, end = found.core if isinstance(figure.shown, Amount) and not figure.shown.unit else found[:2]
    return Edit(start, end, figure.check.literal)


def _restated(
    figure: Figure, loose: list[tuple[int | Decimal, Mention]], written: str, target: Conventions
) -> list[Edit] | None:
    """For a value that the model wrote its own way, such as "at 6" as 6点. It takes its numbers from `loose`."""
    shown = figure.shown
    if isinstance(shown, Date) and not (shown.day or shown.year):
        months = [own for own in find_months(written, target) if own.value == shown]
        return [_edit(figure, months[0], written)] if months else None
    if not isinstance(shown, Amount) or shown.unit == "USD":
        return None
    edits = []
    for number in [shown.number] if shown.high is None else [shown.number, shown.high]:
        found = next((own for own in loose if own[0] == number), None)
        if found is None:
            other_word = _ALSO_NUMBERS.get(target.language, {}).get(int(number))
            if figure.is_stand_in or not (other_word and re.search(other_word, written, re.IGNORECASE)):
                return None
            continue
        value = found[1].value
        is_other_unit = isinstance(value, Amount) and (value.unit == PERCENT) != (shown.unit == PERCENT)
        is_hour = isinstance(value, Time) and number <= 24 and number != value.minute
        if (is_other_unit and number == (shown.high or number)) or (figure.is_stand_in and not is_hour):
            return None
        if isinstance(value, Time) and value.is_certain and (shown.high is not None or number == value.minute):
            return None
        loose.remove(found)
        if isinstance(value, Time) and (figure.is_stand_in or (value.is_certain and 0 < number <= _FEW)):
            true = figure.check.value  # the half of the day was the model's guess
            assert isinstance(true, Amount)
            edits.append(Edit(found[1].start, found[1].end, write(Time(int(true.number), value.minute, False), target)))
    return edits


def _numbers_in(value: Value) -> list[int | Decimal]:
    match value:
        case Amount(number, high=high):
            return [abs(number)] if high is None else [number, high]
        case Date(year, _, day, last_day):
            return [own for own in (year, day, last_day) if own]
        case Time(hour, minute):
            return [*{hour, hour % 12 or 12}, *([minute] if minute else [])]
        case Code(text):
            return [int(digits) for digits in re.findall(r"(?<![A-Za-z\d.,])\d{1,20}(?![.,]?\d)", text)]
