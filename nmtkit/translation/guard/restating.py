"""Figures whose digits must change between Chinese and other languages: 3万 is 30,000, and 3月 is March."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from nmtkit.text.languages import language_code

_MYRIAD_LANGUAGES = ("zh", "ja")
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,12})(?:\.[0-9]{1,6})?"
_HAN_AMOUNT = rf"(?:{_DIGITS} ?[十百千]?[万萬亿億]{{1,2}}){{1,3}}(?:[0-9]千)?"
_ENGLISH_AMOUNT = rf"({_DIGITS})[ -]?((?:m|b|tr)illion|bn)\b"
_ENGLISH_UNITS = {"trillion": 10**12, "billion": 10**9, "bn": 10**9, "million": 10**6}
_WESTERN_SPELLINGS = {
    10**3: r"thousand|mille|k\b", 10**6: r"mil+[ij]?[oó]|mio|m\b", 10**9: r"billion|mil+[ij]ar|bn", 10**12: "trillion",
}  # fmt: skip
_HAN_SPELLINGS = {10**4: "[万萬]", 10**6: "百[万萬]", 10**7: "千[万萬]", 10**8: "[亿億]", 10**12: "[万萬][亿億]|兆"}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


class Restated(NamedTuple):
    length: int
    """Of its text in the source."""
    pattern: str
    """Any right way to write it."""
    literal: str


def restate(text: str, source_lang: str | None, target_lang: str | None) -> Restated | None:
    """For the figure at the start of `text`; None if it keeps its digits."""
    source, target = (language_code(name or "") if name else None for name in (source_lang, target_lang))
    if target in _MYRIAD_LANGUAGES:
        found = re.match(_ENGLISH_AMOUNT, text, re.IGNORECASE) if source in ("en", None) else None
        return found and _in_myriads(found, target)
    if text.isascii() or not target:
        return None
    if found := re.match(_HAN_AMOUNT, text):
        return _in_thousands(found, target)
    if found := re.match("(0?[1-9]|1[0-2]) ?月份?", text):
        name = _MONTHS[int(found[1]) - 1]
        return Restated(found.end(), rf"\b{name[:3]}" if target == "en" else "", name if target == "en" else found[1])
    return None


def _in_myriads(found: re.Match[str], target: str) -> Restated:
    value = Decimal(found[1].replace(",", "")) * _ENGLISH_UNITS[found[2].lower()]
    unit = "万" if value < 10**8 else "億" if target == "ja" else "亿"
    return Restated(found.end(), _pattern(value, _HAN_SPELLINGS), _plain(value / _HAN_UNITS[unit]) + unit)


def _in_thousands(found: re.Match[str], target: str) -> Restated:
    terms = re.findall(rf"({_DIGITS}) ?(\D+)", found[0])
    value = sum(
        (Decimal(n.replace(",", "")) * math.prod(_HAN_UNITS[u] for u in units) for n, units in terms), Decimal()
    )
    literal = f"{value.normalize():,f}" if target == "en" else _plain(value)
    if target == "en" and (word := next((w for w, unit in _ENGLISH_UNITS.items() if value >= unit), None)):
        literal = f"{_plain(value / _ENGLISH_UNITS[word])} {word}"
    return Restated(found.end(), _pattern(value, _WESTERN_SPELLINGS), literal)


def _pattern(value: Decimal, spellings: dict[int, str]) -> str:
    def digits(number: Decimal) -> str:
        return f"{number.normalize():,f}".replace(".", "_").replace(",", r"[\s.,']?").replace("_", "[.,]")

    ways = [rf"{digits(value / unit)}[ -]?(?i:{word})" for unit, word in spellings.items() if value >= unit]
    whole = rf"{digits(value)}(?![0-9]|[\s.,'][0-9]{{3}}| ?[万萬亿億]| (?:m|b|tr)il+[ij])"
    return rf"(?<![0-9])(?<![0-9][.,])(?:{'|'.join([*ways, whole])})(?![万萬亿億])"


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
