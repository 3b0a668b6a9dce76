"""The target language, as files spell it."""

import re
from functools import cache
from typing import Any

from nmtkit.text.languages import is_traditional, language_code, same_language

_TAG = re.compile(r"[a-z]{2,3}(?:[-_](?:[A-Z][a-z]{3}|[A-Za-z]{2}|\d{3}))*")


def tag_of(language: str, separator: str = "-") -> str:
    """`fr` for French, and `zh-TW` for zh_tw."""
    code = language_code(language) or "und"
    qualifiers = re.split("[-_]", language)[1:] if _TAG.fullmatch(language.lower()) or _TAG.fullmatch(language) else []
    if not qualifiers and is_traditional(language):
        qualifiers = ["Hant"]
    return separator.join([code, *(own.title() if len(own) == 4 else own.upper() for own in qualifiers)])


def chosen_target(own: str, asked: str | None) -> str | None:
    """For a file that names its target: that, with its script and region. None if another was asked for."""
    return own if not asked or same_language(own, asked) else None


@cache
def is_tag(text: str) -> bool:
    """Whether a key or a folder is named after a language that has two letters."""
    from babel import localedata

    return bool(_TAG.fullmatch(text)) and not text[2:3].isalpha() and localedata.exists(text[:2])


@cache
def locale_of(language: str) -> Any:
    """Babel's, or that of English for a language that it lacks."""
    from babel import Locale, localedata

    names = (tag_of(language, "_"), language_code(language) or "", "en")
    return Locale.parse(next(name for name in names if name and localedata.exists(name)))
