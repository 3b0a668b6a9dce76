"""How a language writes its values, from Unicode's CLDR through Babel."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_name, get_decimal_symbol, get_group_symbol

from nmtkit.text.languages import language_code

SPACE = "[ \u00a0\u202f]"
SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "KRW": "₩", "HKD": "HK$", "AUD": "A$", "CAD": "CA$"}
# What people write, where CLDR has only the formal name. English "pounds" may be a weight.
_SHORT_NAMES = {
    "en": {"USD": ("dollar", "dollars"), "CNY": ("yuan", "yuan"), "JPY": ("yen", "yen")},
    "fr": {"USD": ("dollar", "dollars"), "CNY": ("yuan", "yuans"), "JPY": ("yen", "yens")},
    "zh": {"CNY": ("元", "元")},
}
_OTHER_NAMES = {"zh": {"元人民币": "CNY", "块钱": "CNY", "美金": "USD", "¥": "CNY", "￥": "CNY"}, "ja": {"¥": "JPY"}}
_OTHER_PERIODS = {"zh": {"早晨": "morning", "傍晚": "evening", "夜里": "night", "半夜": "night", "深夜": "night"}}


class Conventions:
    def __init__(self, locale: Locale) -> None:
        self.locale, self.language = locale, locale.language
        self.decimal, self.group = get_decimal_symbol(locale), get_group_symbol(locale)
        self.counts_myriads = self.language in ("zh", "ja", "ko")
        """Whether its scales go by 10,000. Those languages also write dates from the year down."""

    @cached_property
    def scales(self) -> dict[str, int]:
        """Such as million, and 万."""
        return {key_of(word): size for word, size in self._scales("long").items()}

    @cached_property
    def abbreviated_scales(self) -> dict[str, int]:
        """Such as M, which beside no currency may mean anything."""
        return {"m": 10**6, "mn": 10**6, "bn": 10**9, "tn": 10**12, "k": 1000, "K": 1000} | self._scales("short")

    @cached_property
    def currencies(self) -> dict[str, str]:
        """By sign, code and name."""
        names = {"US$": "USD", "$US": "USD", "C$": "CAD", "RMB": "CNY"} | {sign: code for code, sign in SIGNS.items()}
        for code in (*SIGNS, "CNY", "JPY"):
            spellings = [get_currency_name(code, count, self.locale) for count in (1, 2)]
            names |= dict.fromkeys([code, *spellings, *_SHORT_NAMES.get(self.language, {}).get(code, ())], code)
        return {name.casefold(): code for name, code in (names | _OTHER_NAMES.get(self.language, {})).items()}

    def currency_name(self, code: str, is_plural: bool) -> str:
        short = _SHORT_NAMES.get(self.language, {}).get(code)
        return short[is_plural] if short else get_currency_name(code, 1 + is_plural, self.locale)

    @cached_property
    def months(self) -> dict[str, int]:
        tables = [
            self.locale.months[use][width] for use in ("format", "stand-alone") for width in ("wide", "abbreviated")
        ]
        names = {name.casefold().rstrip("."): month for table in tables for month, name in table.items()}
        return names | {"sept": 9} if self.language == "en" else names

    @cached_property
    def periods(self) -> dict[str, str]:
        """Each part of the day, as `am`, `pm`, `morning`, `noon`, `afternoon`, `evening`, `night` or `midnight`."""
        widths = ("abbreviated", "wide") if self.counts_myriads else ("wide",)
        tables = [self.locale.day_periods["format"][width] for width in widths]
        named = {name.casefold(): key.rstrip("12") for table in tables for key, name in table.items()}
        return named | _OTHER_PERIODS.get(self.language, {})

    def _scales(self, width: str) -> dict[str, int]:
        scales = {}
        for patterns in self.locale.compact_decimal_formats[width].values():
            for magnitude, number in patterns.items():
                if (word := re.sub("[0']", "", number.pattern).strip()) and "0" in number.pattern:
                    scales[word.replace("\u00a0", " ")] = int(magnitude) // 10 ** (number.pattern.count("0") - 1)
        return scales


def conventions(language: str | None) -> Conventions | None:
    """None for a language that CLDR lacks. Chinese is always simplified here."""
    return _conventions(language_code(language)) if language else None


@cache
def _conventions(code: str | None) -> Conventions | None:
    try:
        return Conventions(Locale(code)) if code else None
    except UnknownLocaleError:
        return None


def any_of(words: Iterable[str]) -> str:
    """A pattern that takes the longest, with any apostrophe or space."""
    escaped = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.sub(r"\\ |[\u00a0\u202f]", SPACE, escaped).replace("’", "['’]")


def key_of(text: str) -> str:
    """A match of `any_of`, as the tables have it."""
    return " ".join(text.split()).replace("'", "’").casefold()
