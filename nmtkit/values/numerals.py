"""Numbers in words, turned into digits so that one grammar can read them all."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from text_to_num import Token, alpha2digit, find_numbers

_SPELT_LANGUAGES = ("en", "fr", "de", "es", "it", "nl", "pt", "da")
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\S")
_HAN_DIGITS = dict(zip("零〇一二两兩三四五六七八九", "0012223456789", strict=True))
_DIGIT = f"[{''.join(_HAN_DIGITS)}]"
_HAN_NUMERAL = rf"""(?x)
    (?<![0-9]) (?!(?<=[周期拜]){_DIGIT}|(?<=[万萬])一|零下)  # not a weekday's numeral, "in case" or "below zero"
    (?:{_DIGIT}|十) (?:{_DIGIT}|[十百千万萬亿億])* (?:点{_DIGIT}+(?![十分刻]|{_DIGIT}))?
"""


class Numeral(NamedTuple):
    start: int
    end: int
    digits: str
    """With `.` for the point. It may be a range, as 三四万 is."""
    is_ordinal: bool = False


class _Word(Token):  # type: ignore[misc]
    def __init__(self, word: str) -> None:
        self._word = word

    def text(self) -> str:
        return self._word


def reads_words(language: str) -> bool:
    return language in _SPELT_LANGUAGES or language == "zh"


def may_hold_numerals(text: str, language: str) -> bool:
    """A quick look, which spares most sentences the rest."""
    if language == "zh":
        return re.search(f"{_DIGIT}|十", text) is not None
    return language in _SPELT_LANGUAGES and alpha2digit(text, language, 1.5) != text


def find_numerals(text: str, language: str) -> list[Numeral]:
    if language == "zh":
        return [
            Numeral(*found.span(), digits)
            for found in re.finditer(_HAN_NUMERAL, text)
            if (digits := _han_digits(found[0]))
        ]
    return (
        list(_spelt(text, language)) if language in _SPELT_LANGUAGES and alpha2digit(text, language, 0) != text else []
    )


def _spelt(text: str, language: str) -> Iterator[Numeral]:
    tokens = list(_TOKEN.finditer(text))
    words = ["", "", *(token[0].lower() for token in tokens)]  # so that two can always be looked back at
    for found in find_numbers([_Word(word) for word in words[2:]], language, 0):
        first, before = found.start, words[found.start : found.start + 2]
        if before[1][-1:].isdigit() or (found.text.startswith("0") and found.value >= 1):
            continue  # the scale of a figure, or one of a string of digits
        if words[first + 2] == "cent" and before[1] == "pour":
            continue
        if _is_bare_scale(words[first + 2], language):
            if before[1] != "a" or before[0] in ("half", "of"):
                continue
            first -= 1
        digits = f"{Decimal(str(found.value)).normalize():f}"
        yield Numeral(tokens[first].start(), tokens[found.end - 1].end(), digits, found.is_ordinal)


def _is_bare_scale(word: str, language: str) -> bool:
    """Such as the one of "several million". French cent and mille need nothing before them."""
    found = find_numbers([_Word(word)], language, 0)
    return bool(found) and found[0].value >= (100 if language == "en" else 10**6)


def _han_digits(numeral: str) -> str | None:
    """None for what is no number, such as 一五一十."""
    if numeral == "十":
        return "10"
    if all(character in _HAN_DIGITS for character in numeral):
        return "".join(map(_HAN_DIGITS.__getitem__, numeral)) if len(numeral) in (1, 4) else None
    pair = [int(_HAN_DIGITS.get(character, -2)) for character in numeral[:2]]
    if pair[0] + 1 == pair[1] and pair[0]:  # 三四万: from 三万 to 四万
        low, high = _han_digits(numeral[0] + numeral[2:]), _han_digits(numeral[1:])
        return f"{low}-{high}" if low and high else None
    import cn2an

    try:
        return (
            f"{Decimal(str(cn2an.cn2an(numeral.translate(str.maketrans('兩萬億', '两万亿')), 'normal'))).normalize():f}"
        )
    except (ValueError, KeyError):
        return None
