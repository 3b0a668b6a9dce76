"""Writing systems, to notice input of a kind that a model never saw."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def _script(character: str) -> str:
    # A letter's Unicode name starts with its script: LATIN SMALL LETTER A, CJK UNIFIED IDEOGRAPH.
    return unicodedata.name(character, "UNKNOWN").split()[0].split("-")[0]


def scripts_in(texts: Iterable[str], least_share: float) -> list[str]:
    """The scripts that make up at least `least_share` of the letters."""
    counts: Counter[str] = Counter()
    for character, count in Counter("".join(texts)).items():
        if character.isalpha():
            counts[_script(character)] += count
    return sorted(name for name, count in counts.items() if count >= least_share * counts.total())
