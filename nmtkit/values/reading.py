"""Finding every value in a sentence."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from nmtkit.text import chinese
from nmtkit.values.amounts import find_amounts, find_decades
from nmtkit.values.conventions import Conventions
from nmtkit.values.dates import find_dates
from nmtkit.values.kinds import Amount, Code, Mention, Time
from nmtkit.values.numerals import Numeral, find_numerals
from nmtkit.values.times import find_times

_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_TAKEN = "\0"
_PLAINLY_CODE = re.compile(
    r"""(?ax)(?<![\w.,:/])(?:
        \d+(?:-\d+){2,}(?:T[\d:.]+Z?)? | \d+-0\d+  # 2025-03-04
      | \d{3}-\d{4} | 0\d(?:[ .]\d\d){3,} | \+\d+(?:[ -]\d+){2,}  # telephone numbers
      | [A-Z]+-\d+ | (?<![$€£–-])\d+[A-Z](?![$€£])  # COVID-19 and 5G
    )(?!\w|[.,:/]\d)"""
)
_NAMED_VERSION = re.compile(r"(?:\b[A-Z][A-Za-z+#]+|[Vv]ersion|版本) ?$")
_ANY_FIGURE = re.compile(r"[A-Za-z]*[0-9](?:[A-Za-z0-9]|[.,:/](?=[0-9]))*")
# Chinese counts with a measure word, which tells 三个 from 三明治.
_MEASURE = re.compile(
    "[多余]?(?:[个個位名人只隻本张張片粒件条條次天年岁歲块塊元杯瓶碗盒包辆輛家台份种種双雙斤米间間层層页頁篇度倍门]|小时|分钟|公[里斤]|星期)"
)
_INEXACT_BEFORE, _NOT_A_COUNT = re.compile("[几幾数數上]$|分之$"), re.compile("[几幾折成]|分之")

Words = Literal["meant", "all", "none"]
"""Which numbers in words to read. `all` takes those that may be idioms or articles too, to confirm a value."""


def find_values(text: str, conventions: Conventions | None, words: Words = "meant") -> list[Mention]:
    """From left to right."""
    narrow = text.translate(_NARROW_DIGITS)
    if not conventions:
        return [Mention.of(found.span(), Code(found[0])) for found in _ANY_FIGURE.finditer(narrow)]
    numerals = [] if words == "none" else find_numerals(narrow, conventions.language)
    digits, origins = _in_digits(narrow, numerals, conventions)
    mentions = []
    for found in _parse(digits, conventions):
        start, end = origins[found.start], origins[found.end]
        spelt = [numeral for numeral in numerals if start <= numeral.start < end]
        value = found.value
        if spelt and isinstance(value, Amount):
            value = replace(value, form="words")
        mention = Mention(start, end, value, (origins[found.core[0]], origins[found.core[1]]))
        if isinstance(value, Code):
            mentions += [] if spelt else [mention]
        elif words != "meant" or _is_meant(mention, spelt, numerals, narrow, conventions.language):
            mentions.append(mention)
    return mentions


def _in_digits(text: str, numerals: Sequence[Numeral], conventions: Conventions) -> tuple[str, list[int]]:
    """The text with digits for its numerals, and where each of its characters came from."""
    parts, origins, position = [], list[int](), 0
    for numeral in numerals:
        digits = numeral.digits.replace(".", conventions.decimal)
        parts += [text[position : numeral.start], digits]
        origins += [*range(position, numeral.start), *[numeral.start] * len(digits)]
        position = numeral.end
    return "".join(parts) + text[position:], [*origins, *range(position, len(text) + 1)]


def _parse(text: str, conventions: Conventions) -> list[Mention]:
    """Each reader sees only what those before it have left."""
    readers: list[Callable[[str, Conventions], Iterable[Mention]]] = [
        _plain_codes, find_decades, find_dates, find_times, _amounts_and_versions, _other_figures,
    ]  # fmt: skip
    mentions: list[Mention] = []
    for read in readers:
        if not re.search("[0-9]|alf a ", text):
            break
        if found := list(read(text, conventions)):
            characters = list(text)
            for mention in found:
                characters[mention.start : mention.end] = _TAKEN * (mention.end - mention.start)
            mentions, text = mentions + found, "".join(characters)
    return sorted(mentions, key=lambda mention: mention.start)


def _plain_codes(text: str, _: Conventions) -> Iterator[Mention]:
    return (Mention.of(found.span(), Code(found[0])) for found in _PLAINLY_CODE.finditer(text))


def _other_figures(text: str, _: Conventions) -> Iterator[Mention]:
    return (Mention.of(found.span(), Code(found[0])) for found in _ANY_FIGURE.finditer(text))


def _amounts_and_versions(text: str, conventions: Conventions) -> Iterator[Mention]:
    """The 3.11 of Python 3.11 is no decimal, nor is 007 seven."""
    for mention in find_amounts(text, conventions):
        figure = text[mention.start : mention.end]
        is_named = _NAMED_VERSION.search(text, max(0, mention.start - 30), mention.start)
        if not (re.fullmatch(r"0\d+", figure) or (is_named and re.fullmatch(r"\d+\.(?!\d{3}$)\d+", figure))):
            yield mention


def _is_meant(
    mention: Mention, spelt: Sequence[Numeral], numerals: Sequence[Numeral], text: str, language: str
) -> bool:
    """Whether what looks like a value is one, and not an article, an idiom or a name."""
    value, before = mention.value, text[max(0, mention.start - 2) : mention.start]
    if language == "zh" and isinstance(value, Amount) and _NOT_A_COUNT.match(text, mention.end):
        return False
    if not spelt:
        return True
    if isinstance(value, Time):  # 有一点十分重要
        return text[mention.start : mention.start + 3] != "一点十"
    if not isinstance(value, Amount):
        return True
    if language == "zh":
        return not _INEXACT_BEFORE.search(before) and _is_chinese_amount(mention, value, text)
    if value.unit or value.number >= 1000:
        return not spelt[0].is_ordinal
    words = text[mention.start : mention.end]
    is_name = words.istitle() and mention.start > 0
    is_in_a_row = any(1 in (own.start - mention.end, mention.start - own.end) for own in numerals)  # nineteen eighty
    return value.number > 1 and not (spelt[0].is_ordinal or is_name or is_in_a_row or words.lower() == "neuf")


def _is_chinese_amount(mention: Mention, amount: Amount, text: str) -> bool:
    is_counted = bool(amount.unit or _MEASURE.match(text, mention.end))
    if mention.end - mention.start == 1 or (amount.number == 1 and not text.startswith("百分之", mention.start)):
        return is_counted and amount.number > 1 and text[mention.start - 1 : mention.start] != "第"
    return is_counted or not chinese.is_in_idiom(text, mention.start, mention.end)
