"""The brief that a corpus poem could have been written to, from which a model learns to follow one."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from nmtkit.data.poems import Commission
from nmtkit.tasks.poetry.prompts import TODAY, Brief, Mood
from nmtkit.verse.diction import NAME, diction, words_of

# About a third of the Tang and Song poems are sad, a third warm, and a third plain.
_SAD_BELOW, _WARM_ABOVE = -0.13, 0.05
_PLAIN_ABOVE = 0.56
_RAREST_KEYWORD, _COMMONEST_CHARACTER = 12, 6000  # uses in the corpus
_UNBRIEFED = 0.08


def mood_of(lines: Sequence[str]) -> Mood:
    mood = diction().mood(lines)
    return "sad" if mood < _SAD_BELOW else "warm" if mood > _WARM_ABOVE else "calm"


def is_plain(lines: Sequence[str]) -> bool:
    return diction().plainness(lines) > _PLAIN_ABOVE


def drawn_brief(lines: Sequence[str], title: str, dynasty: str, tune: str, generator: random.Random) -> Brief:
    """Each part is given only sometimes, as users give them."""

    def sometimes(chance: float) -> bool:
        return generator.random() < chance

    if sometimes(_UNBRIEFED):
        return Brief(dynasty, tune=tune)
    spacing, step = generator.choice((("line", 1), ("couplet", 2)))
    heads = "".join(line[0] for line in lines[::step])[: generator.choice((2, 3, 4, 4, 4, 8))]
    return Brief(
        dynasty,
        mood_of(lines) if sometimes(0.7) else None,
        sometimes(0.7) and is_plain(lines),
        title if sometimes(0.6 if len(title) < 6 else 0.15) else "",
        _keywords(lines, title, generator) if sometimes(0.45) else (),
        heads if sometimes(0.25) else "",
        spacing,
        "".join(line[-1] for line in lines[: generator.choice((4, 4, 8))]) if sometimes(0.04) else "",
        tune,
    )


def commissioned_brief(lines: Sequence[str], commission: Commission, tune: str, generator: random.Random) -> Brief:
    """A poem's own request and heads, and now and then what else a user might add."""
    drawn, chance = drawn_brief(lines, "", TODAY, tune, generator), generator.random()
    words = drawn.words if chance < 0.15 else [commission.subject] if commission.subject and chance < 0.6 else ()
    mood = drawn.mood if generator.random() < 0.25 else None
    brief = replace(drawn, mood=mood, is_plain=False, title=commission.about, words=words)
    if not commission.heads:
        return brief
    is_by_line = "".join(line[0] for line in lines).startswith(commission.heads)
    return replace(brief, heads=commission.heads, head_spacing="line" if is_by_line else "couplet")


def _keywords(lines: Sequence[str], title: str, generator: random.Random) -> list[str]:
    """Words whose characters keep company, and telling single characters, above all those of the title."""
    if generator.random() < 0.06:  # as when a user keeps a line
        return [generator.choice(lines)]
    table, text = diction(), "".join(lines)
    words = list(dict.fromkeys([*words_of(lines), *text]))
    rows = table.rows_of(words)
    counts = dict(zip(words, table.counts[rows].tolist(), strict=True))

    def weight(word: str) -> float:
        if len(word) == 1:
            return (0.3 + 12 * (word in title)) * (_RAREST_KEYWORD <= counts[word] < _COMMONEST_CHARACTER)
        company = counts[word] / math.sqrt(max(1, counts[word[0]] * counts[word[1]]))
        return min(5, 300 * company) * (1 + 2 * (word in title)) * (counts[word] >= _RAREST_KEYWORD)

    weights = [
        weight(word) * (not flags & NAME) + 1e-6 for word, flags in zip(words, table.flags[rows].tolist(), strict=True)
    ]
    chosen: list[str] = []
    for word in generator.choices(words, weights, k=generator.choice((1, 2, 2, 3, 3, 4))):
        if set(word).isdisjoint("".join(chosen)):
            chosen.append(word)
    return chosen
