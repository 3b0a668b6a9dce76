"""A poem in traditional characters that keeps the rules which it kept in simplified ones."""

from functools import cache

from nmtkit.text import chinese
from nmtkit.verse.checking import check
from nmtkit.verse.rhymes import all_groups, groups_of


@cache
def _traditional_forms() -> dict[str, list[str]]:
    listed = sorted({character for group in all_groups() for character in group.characters})
    forms: dict[str, list[str]] = {}
    for character, simple in zip(listed, chinese.simplified(" ".join(listed)).split(), strict=True):
        if character != simple:
            forms.setdefault(simple, []).append(character)
    return forms


def in_traditional(lines: list[str]) -> list[str]:
    """干 is 乾 or 幹, in different tones. Where OpenCC's choice breaks a rule, another is taken."""
    lines = list(lines)
    for number, line in enumerate(tuple(lines)):
        for place, (old, new) in enumerate(zip(line, chinese.traditional(line), strict=True)):
            for form in (new, *_traditional_forms().get(old, ()), old):
                trial = [*lines[:number], lines[number][:place] + form + line[place + 1 :], *lines[number + 1 :]]
                if groups_of(form) == groups_of(old) or len(check(trial).faults) <= len(check(lines).faults):
                    lines = trial
                    break
    return lines
