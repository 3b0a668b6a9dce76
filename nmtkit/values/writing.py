"""Writing a value as a native writer would."""

import datetime
import re
from decimal import Decimal

from babel.dates import format_date, format_time
from babel.numbers import format_compact_decimal, format_decimal

from nmtkit.values.conventions import SIGNS, Conventions
from nmtkit.values.kinds import DECADE, PERCENT, Amount, Code, Date, Time, Value

_MORE = {"en": "over {}", "fr": "plus de {}"}
_DECADES = {"en": "{}s", "fr": "années {}", "zh": "{}年代", "ja": "{}年代"}
_ROUND_DIGITS = 4  # significant ones, past which a number is not written with a scale


def write(value: Value, conventions: Conventions) -> str:
    match value:
        case Amount():
            return _amount(value, conventions)
        case Date():
            return _date(value, conventions)
        case Time():
            return value.digital or _time(value, conventions)
        case Code():
            return value.text


def has_scale(amount: Amount, conventions: Conventions) -> bool:
    """Whether it is written as 5 million or 3万."""
    number = abs(amount.high or amount.number)
    is_large = number >= (10**4 if conventions.counts_myriads else 10**6)
    is_round = len(number.normalize().as_tuple().digits) <= _ROUND_DIGITS
    return is_large and is_round and amount.form in ("scaled", "words") and number < 10**15


def _amount(amount: Amount, conventions: Conventions) -> str:
    text = _number(abs(amount.number), amount, conventions)
    if amount.high is not None:
        high = _number(amount.high, amount, conventions)
        scale = re.sub(r"[\d.,]+", "", high)
        is_shared = has_scale(amount, conventions) and not conventions.counts_myriads and text.endswith(scale)
        text = f"{text.removesuffix(scale) if is_shared else text}-{high}"
    text = _with_unit(text, amount, conventions)
    text = f"-{text}" if amount.number < 0 else text
    return _MORE.get(conventions.language, "{}+").format(text) if amount.is_more else text


def _number(number: Decimal, amount: Amount, conventions: Conventions) -> str:
    if has_scale(Amount(number, form=amount.form), conventions):
        return format_compact_decimal(
            number, format_type="long", locale=conventions.locale, fraction_digits=_ROUND_DIGITS
        )
    number = Decimal(f"{number.normalize():f}") if amount.form in ("scaled", "words") else number
    is_grouped = amount.form != "digits" and not conventions.counts_myriads
    is_year = amount.form == "words" and number < 10**4 and number % 100
    whole, _, fraction = f"{number:f}".partition(".")
    whole = format_decimal(int(whole), locale=conventions.locale) if is_grouped and not is_year else whole
    return whole + conventions.decimal + fraction if fraction else whole


def _with_unit(number: str, amount: Amount, conventions: Conventions) -> str:
    locale, unit = conventions.locale, amount.unit
    if unit in ("", DECADE):
        return _DECADES.get(conventions.language, "{}").format(number) if unit else number
    if unit == PERCENT:
        return re.sub("[#0,.]+", number, locale.percent_formats[None].pattern)
    name = conventions.currency_name(unit, is_plural=abs(amount.high or amount.number) != 1)
    if conventions.counts_myriads:
        return number + name
    if conventions.language == "fr" and has_scale(amount, conventions):
        return f"{number} d'{name}" if name[0] in "aeiou" else f"{number} de {name}"
    if unit not in SIGNS or (amount.is_named and conventions.language != "en"):
        return f"{number} {name}"
    return re.sub("[#0,.]+", number, locale.currency_formats["standard"].pattern.split(";")[0]).replace(
        "¤", SIGNS[unit]
    )


def _date(date: Date, conventions: Conventions) -> str:
    locale = conventions.locale
    if date.day:
        pattern = (locale.date_formats["long"] if date.year else locale.datetime_skeletons["MMMMd"]).pattern
        day = "1er" if date.day == 1 and conventions.language == "fr" else str(date.day)
        days = f"{day}-{date.last_day}" if date.last_day else day
        pattern = re.sub("'[^']*'|(d+)", lambda found: f"'{days}'" if found[1] else found[0], pattern)
    elif conventions.counts_myriads:
        pattern = locale.datetime_skeletons["yMMMM"].pattern if date.year else locale.datetime_skeletons["M"].pattern
    else:
        pattern = locale.datetime_skeletons["yMMMM"].pattern if date.year else "LLLL"
    pattern = re.sub(r"(?<=y)\s'[^']*'\.?$", "", pattern)  # the sentence has its own word for the year
    return format_date(datetime.date(date.year or 2000, date.month, 1), pattern, locale)


def _time(time: Time, conventions: Conventions) -> str:
    hour, minute, clock = time.hour, time.minute, datetime.time(time.hour % 24, time.minute or 0)
    if conventions.language == "fr":
        return f"{hour} h {minute:02}" if minute else f"{hour} h"
    if conventions.language == "zh":
        period, hour = (
            (format_time(clock.replace(minute=1), "B", locale="zh"), hour % 12 or 12) if time.is_certain else ("", hour)
        )
        return f"{period}{hour}:{minute:02}" if minute else f"{period}{hour}点"
    if conventions.language == "en" and time.is_certain:
        digits = f"{hour % 12 or 12}:{minute:02}" if minute else str(hour % 12 or 12)
        return f"{digits} {'a' if clock.hour < 12 else 'p'}.m."
    return format_time(clock, "short" if time.is_certain else "H:mm", locale=conventions.locale)
