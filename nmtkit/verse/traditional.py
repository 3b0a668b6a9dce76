"""A poem in traditional characters that keeps the rules which it kept in simplified ones."""

from collections.abc import Callable, Mapping
from functools import cache

from nmtkit.text import chinese
from nmtkit.verse.rhymes import rhyme_book

# Surnames that OpenCC takes for the simplified forms of other characters.
_SURNAMES = "余范于谷郁朴涂姜沈岳朱游卜向曲"


def is_traditional(text: str) -> bool:
    """Whether more of its characters are only traditional than only simplified. 里 is both, so 萬里 is."""
    if chinese.simplified(text) == text:  # the other converter is slow to load
        return False
    simplified_only = sum(chinese.traditional(c) != c and not c.encode("big5", "ignore") for c in text)
    return sum(chinese.simplified(c) != c for c in text) > simplified_only


def traditional_heads(heads: str) -> str:
    """Converted as the phrase that they are. Two or three may be a name."""
    is_name = len(heads) in (2, 3) and heads[0] in _SURNAMES
    return heads[0] + chinese.traditional(heads[1:]) if is_name else chinese.traditional(heads)


@cache
def _traditional_forms() -> dict[str, list[str]]:
    listed = sorted({c for group in rhyme_book().groups for c in group.characters if c.encode("big5", "ignore")})
    forms: dict[str, list[str]] = {}
    for character, simple in zip(listed, chinese.simplified(" ".join(listed)).split(), strict=True):
        if character != simple:
            forms.setdefault(simple, []).append(character)
    return forms


def in_traditional(
    lines: list[str], fixed: Mapping[tuple[int, int], str], faults: Callable[[list[str]], int]
) -> list[str]:
    """干 is 乾 or 幹, in different tones. Where OpenCC's choice adds to the `faults`, another is taken.

    `fixed` has, by line and place, the characters that are settled already.
    """
    lines, book = list(lines), rhyme_book()
    for number, line in enumerate(tuple(lines)):
        for place, (old, usual) in enumerate(zip(line, chinese.traditional(line), strict=True)):
            settled = fixed.get((number, place))
            for form in settled or (usual, *_traditional_forms().get(old, ()), old):
                trial = [*lines[:number], lines[number][:place] + form + line[place + 1 :], *lines[number + 1 :]]
                if settled or book.groups_of(form) == book.groups_of(old) or faults(trial) <= faults(lines):
                    lines = trial
                    break
    return lines
