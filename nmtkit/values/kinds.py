"""The values that a sentence can hold."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

PERCENT, DECADE = "%", "decade"


@dataclass(frozen=True)
class Amount:
    number: Decimal
    unit: str = ""
    """`PERCENT`, `DECADE` or a currency's ISO code."""
    form: Literal["digits", "grouped", "scaled", "words"] = "digits"
    """As in 2000; 2,000; 2 thousand; two thousand."""
    high: Decimal | None = None
    """The other end of a range."""
    is_more: bool = False
    """As in 十多万."""
    is_named: bool = False
    """Whether its currency is a word, and not a sign."""


@dataclass(frozen=True)
class Date:
    year: int | None
    month: int
    day: int | None
    last_day: int | None = None


@dataclass(frozen=True)
class Time:
    hour: int
    """Of 24, if `is_certain`."""
    minute: int | None = None
    is_certain: bool = True
    """Whether the text says which half of the day it is in."""
    digital: str = ""
    """Its own text, if that is bare digits such as 16:10, which may as well be a ratio."""


@dataclass(frozen=True)
class Code:
    """A version, a time code, a telephone number or an ambiguous date: it can only be copied."""

    text: str


Value = Amount | Date | Time | Code


class Mention(NamedTuple):
    start: int
    end: int
    value: Value
    core: tuple[int, int]
    """Where it stands without its unit."""

    @classmethod
    def of(cls, span: tuple[int, int], value: Value) -> "Mention":
        return cls(*span, value, span)
