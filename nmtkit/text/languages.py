"""Languages as people name them, and telling which one a text is in."""

import math
import re
from functools import cache, lru_cache

_SINITIC = ("zh", "yue", "wuu")  # the identifier confuses these in short texts


@lru_cache(maxsize=4096)
def language_code(name: str) -> str | None:
    """`zh` for zh, zh-TW, zho, cmn, Chinese and 中文; None for what names no language."""
    first = re.split(r"[-_]", name.strip().lower())[0]
    if re.fullmatch("[a-z]{2}", first):  # the usual case needs no tables
        return first
    import langcodes

    try:
        is_code = re.fullmatch("[a-z]{3}", first) and langcodes.tag_is_valid(first)
        language = langcodes.get(first) if is_code else langcodes.find(name)
    except LookupError:
        return None
    return language.prefer_macrolanguage().language


def same_language(one: str, other: str) -> bool:
    """Regions and scripts aside."""
    if one.lower() == other.lower():
        return True
    return language_code(one) is not None and language_code(one) == language_code(other)


def language_name(code: str) -> str:
    import langcodes

    return langcodes.get(code).display_name()


def is_identifiable(language: str) -> bool:
    return language_code(language) in _known()


class Evidence:
    """How well each language explains a text. A shortfall of 2 is telling, for a text of any length."""

    def __init__(self, text: str) -> None:
        import py3langid

        ranked = py3langid.rank(text)
        self._scores: dict[str, float] = dict(ranked)
        self._scores["zh"] = max(self._scores[code] for code in _SINITIC if code in self._scores)
        self._scale = math.sqrt(len(text.encode()) + 1)
        self.best: str = "zh" if ranked[0][0] in _SINITIC else ranked[0][0]

    def shortfall(self, language: str) -> float:
        """By how much `language` trails the likeliest one; 0 if the identifier does not know it."""
        best = self._scores[self.best]
        return (best - self._scores.get(language_code(language) or "", best)) / self._scale


@cache
def _known() -> frozenset[str]:
    import py3langid

    return frozenset(code for code, _ in py3langid.rank("a"))
