"""Reading times of day. A bare "6 h" or 三点 may be a duration or a count, and is left to be an amount."""

import re
from collections.abc import Iterator
from functools import cache

from nmtkit.values.conventions import SPACE, Conventions, any_of, key_of
from nmtkit.values.kinds import Mention, Time

_HOUR = r"(?<![\w.,:/$€£])(?P<hour>[01]?\d|2[0-4])"
_PARTS_OF_AN_HOUR = {"半": 30, "1刻": 15, "3刻": 45, "et demie": 30, "et quart": 15}
_EARLIER_HOUR = re.compile(r"(?<![\w.,:/$€£])(1[0-2]|[1-9])(?:[:.]([0-5]\d))?(?= ?(?:[-–]|to|and|or|until) ?$)")
_AT_IN_FRENCH = re.compile(r"(?i)\b(?:à|vers|dès) $")


def find_times(text: str, conventions: Conventions) -> Iterator[Mention]:
    end, previous = 0, None
    for found in _grammar(conventions).finditer(text):
        hour, period = int(found["hour"]), found["period"]
        minute = int(found["minute"]) if found["minute"] else _PARTS_OF_AN_HOUR.get(found["part"])
        is_digital = found["separator"] in (":", "：")
        is_announced = bool(found["unit"] and _AT_IN_FRENCH.search(text, max(0, found.start() - 6), found.start()))
        if period:
            kind = conventions.periods.get(key_of(period)) or ("am" if period[0] in "aA" else "pm")
            time = Time(_of_24(hour, kind), minute)
            if earlier := _EARLIER_HOUR.search(text, max(end, found.start() - 14), found.start()):
                yield Mention.of(earlier.span(), _before(time, int(earlier[1]), earlier[2]))
        elif previous and previous.is_certain and text[end : found.start()] in ("到", "至", "-"):
            time = Time((previous.hour + (hour - previous.hour) % 12) % 24, minute)  # 晚上8点到10点
        elif is_digital or found["clock"] or is_announced or (minute is not None and found["separator"] != "."):
            time = Time(hour, minute, not 0 < hour <= 12, found[0] if is_digital and not found["unit"] else "")
        else:
            continue
        end, previous = found.end(), time
        yield Mention.of(found.span(), time)


@cache
def _grammar(conventions: Conventions) -> re.Pattern[str]:
    periods, part = any_of(conventions.periods), any_of(_PARTS_OF_AN_HOUR)
    if conventions.counts_myriads:
        return re.compile(
            rf"(?:(?P<period>{periods}) ?)?(?<![\d.,:/A-Za-z])(?P<hour>[01]?\d|2[0-4]) ?"
            rf"(?P<separator>[:：](?=\d\d)|[点點时時])(?:(?P<part>{part})|(?P<clock>[钟鐘整])"
            r"| ?(?P<minute>[0-5]\d|\d(?= ?分))(?: ?分(?!钟))?)?(?![.,:/]?\d)(?P<unit>)"
        )
    # Elsewhere "am" is a word.
    half = r"[ap]\.m\b\.?|[ap]m\b" if conventions.language == "en" else r"[ap]\.m\b\.?|pm\b"
    return re.compile(
        rf"{_HOUR}(?:(?P<separator>[:.]|{SPACE}?h(?:eures?)?{SPACE}?)(?P<minute>[0-5]\d))?(?![.,:/]?\d)"
        rf"(?:{SPACE}?(?:(?P<clock>o['’]clock|Uhr)|(?P<unit>heures?|h))\b)?(?: (?P<part>{part}))?"
        rf"(?:{SPACE}?(?P<period>{half}|(?:{periods})\b))?",
        re.IGNORECASE,
    )


def _of_24(hour: int, period: str) -> int:
    if hour > 12:
        return hour % 24
    if period in ("evening", "night", "midnight"):  # which run on past twelve
        return hour % 12 + (12 if 5 <= hour < 12 else 0)
    if period in ("noon", "afternoon") and hour == 11:  # 中午 begins before noon
        return hour
    if period == "morning" and hour == 12:
        return hour
    return hour % 12 + (0 if period in ("am", "morning") else 12)


def _before(later: Time, hour: int, minute: str | None) -> Time:
    """The first end of "6 to 8 p.m."."""
    return Time((later.hour - (later.hour - hour) % 12) % 24, int(minute) if minute else None)
