"""Languages as people name them, and telling which one a text is in."""

import math
import re
from collections.abc import Collection
from functools import cache, lru_cache

_SINITIC = ("zh", "yue", "wuu")  # the identifier confuses these in short texts
_PRIVATE_CODES = {"pob": "pt-BR", "por": "pt-PT", "pt": "pt-PT"}  # as OPUS uses them
_NEAR = 5  # by CLDR: another region, or Bokmål for Norwegian


@lru_cache(maxsize=4096)
def language_code(name: str) -> str | None:
    """`zh` for zh, zh-TW, zho, cmn, Chinese and 中文; None for what names no language."""
    if is_traditional(name):
        return "zh"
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


def single_language(name: str) -> str | None:
    """The code of a language, if it has two letters. A family or a list of languages never has."""
    code = language_code(name) if re.fullmatch("[a-z]{2,3}", name) else None
    return code if code and len(code) == 2 else None


def is_traditional(name: str) -> bool:
    return re.fullmatch(r"(?i)zt|(zh|zho|cmn)[-_](tw|hk|mo|hant)\b.*|traditional chinese|繁[体體].*", name) is not None


def best_match(asked: str, codes: Collection[str]) -> str | None:
    """Which of a model's codes suits: `cmn_Hans` for zh, `cmn_Hant` for zh-TW, `pob` for pt-BR."""
    if found := [code for code in codes if code.lower() == asked.lower()]:
        return found[0]
    import langcodes

    def tag(name: str) -> str | None:
        name = _PRIVATE_CODES.get(name.lower(), name).replace("_", "-")
        base, qualifiers = language_code(name), name.partition("-")[2]
        whole = f"{base}-{qualifiers}"
        return base and (whole if qualifiers.upper() != "XX" and langcodes.tag_is_valid(whole) else base)

    wanted = "zh-Hant" if is_traditional(asked) else tag(asked)
    distances = {code: langcodes.tag_distance(wanted, own) for code in codes if wanted and (own := tag(code))}
    near = [code for code, far in distances.items() if far <= _NEAR or tag(code.split("_")[0]) == language_code(asked)]
    # A model that has a tag for each script was mostly trained with those.
    return min(near, key=lambda code: (distances[code], "_" not in code), default=None)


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
