"""Sentences that teach the guard's stand-ins, so that a model carries them over at its first try.

Each is a real pair, in which the values and names that both sides hold gave way to stand-ins of their kinds.
"""

import random
import re
from dataclasses import replace
from itertools import pairwise

from nmtkit.translation.guard.figures import is_easy, shown_as, stand_in_for
from nmtkit.translation.guard.masking import NUMBERS, WORDS
from nmtkit.values.conventions import conventions
from nmtkit.values.kinds import Amount, Time
from nmtkit.values.reading import find_values

LATIN_NAME = re.compile(
    r"(?<![A-Za-z0-9_./'’-])(?:[A-Z][a-z]*[A-Z]\w*|[A-Z][a-z]{2,})(?![A-Za-z0-9_'’-]|[./]\w)", re.ASCII
)
SPELT_NAMES = {"Tom": "汤姆", "Mary": "玛丽", "John": "约翰", "Boston": "波士顿", "Beijing": "北京", "Shanghai": "上海"}
SECOND_STYLE = 0.2  # the share that teaches the stand-ins of a second try
EASY = 0.15  # of the plain numbers, which get a stand-in only on a second try


def bare(value):
    """What two languages have in common."""
    if isinstance(value, Amount):
        return replace(value, form="digits", is_named=False)
    return replace(value, digital="") if isinstance(value, Time) else value


def value_swaps(pair, language, generator, numbers):
    languages = ("en", language)
    found = [find_values(text, conventions(own)) for text, own in zip(pair, languages, strict=True)]
    others, taken = [bare(mention.value) for mention in found[1]], " ".join(pair)
    for mention in found[0]:
        value = mention.value
        if others.count(bare(value)) != 1 or [bare(own.value) for own in found[0]].count(bare(value)) != 1:
            continue
        if is_easy(value, languages) and generator.random() > EASY:
            continue
        stand_in, shown = stand_in_for(value, taken, numbers, languages) or (None, next(numbers, None))
        if shown:
            taken += f" {shown}"
            written = shown_as(stand_in, conventions(language)) if stand_in else shown
            yield (mention[:2], shown), (found[1][others.index(bare(value))][:2], written)


def name_swaps(pair, words):
    for name in LATIN_NAME.findall(pair[0]):
        spellings = name, name if name in pair[1] else SPELT_NAMES.get(name, name)
        starts = [text.find(own) for text, own in zip(pair, spellings, strict=True) if text.count(own) == 1]
        if len(starts) == 2 and (word := next(words, None)):
            yield tuple(((start, start + len(own)), word) for start, own in zip(starts, spellings, strict=True))


def swapped(text, swaps):
    """With the spaces that the guard puts around a name."""
    for (start, end), new in sorted(swaps, reverse=True):
        left, right = (
            " " if new.isalpha() and own.isalnum() else "" for own in (text[start - 1 : start], text[end : end + 1])
        )
        text = text[:start] + left + new + right + text[end:]
    return text


def stand_in_sentences(pairs, language, name_share):
    """`name_share` of the pairs that have a name are taken, and all that have a value."""
    generator = random.Random(0)
    for pair in pairs:
        style = int(generator.random() < SECOND_STYLE)
        words, numbers = (iter(pool[style][generator.choice([0, 0, 0, 0, 2, 4, 7]) :]) for pool in (WORDS, NUMBERS))
        swaps = list(value_swaps(pair, language, generator, numbers)) if re.search(r"\d", "".join(pair)) else []
        if generator.random() < name_share:
            swaps += name_swaps(pair, words)
        sides = [sorted(swap[side] for swap in swaps) for side in (0, 1)]
        if swaps and all(one[0][1] <= other[0][0] for own in sides for one, other in pairwise(own)):
            yield tuple(map(swapped, pair, sides))
