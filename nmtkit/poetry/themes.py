"""What a poem is to be about, and in what mood, whether or not its user has said.

Left alone, a model writes what the classical corpus mostly holds: notes to officials, and laments.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmtkit.errors import UsageError, excerpt
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import BLANK, Outline, han_lines
from nmtkit.poetry.subjects import main_subject, unasked
from nmtkit.tasks.poetry.prompts import TODAY, Brief, Mood, plain_request
from nmtkit.verse.diction import diction
from nmtkit.verse.spelling import standard

_SCENES = ("春日", "早春", "春游", "新晴", "夏日", "山行", "江村", "湖上", "泛舟", "望月", "登楼", "梅花", "咏竹")
_MOST_WORDS = 4
_BLESSING = -0.2  # the cheer of a couplet's first line, above which its match must not be gloomy


@dataclass(frozen=True)
class Theme:
    request: str
    title: str
    wanted: Sequence[str]
    """The poem must use one of these words, the first for choice."""
    unasked: Sequence[str]
    """It must use none of these."""
    mood: Mood | None
    """None where the user's own lines set it."""
    is_mood_stated: bool
    is_for_today: bool
    """If not, it goes on in the voice of the user's own lines."""
    lent: Sequence[str]
    """Words from the user's own lines, which the model should know of in advance."""

    def brief(self, outline: Outline, known: Container[str], generator: np.random.Generator) -> Brief:
        """One of many, so that drafts differ in more than their wording. `known` holds the model's tokens."""
        odds = 0.6 ** np.arange(len(self.wanted))
        words = [str(generator.choice(self.wanted, p=odds / odds.sum()))] if self.wanted else []
        ends = "".join(line[-1] for line in outline.given[:8]).split(BLANK)[0]
        brief = Brief(
            "song" if outline.tune else "tang", self.mood, True, standard(self.title), [*self.lent, *words],
            standard(outline.heads[:8]), outline.head_spacing, standard(ends) if len(ends) > 2 else "",
            outline.tune.names[0] if outline.tune else "",
        )  # fmt: skip
        if not (self.is_for_today and f"<{TODAY}>" in known):
            return brief
        # Such a model reads the request itself, and often finds a better word for it.
        told = brief.words if generator.random() < 0.5 else self.lent
        mood = self.mood if self.is_mood_stated else None
        return replace(brief, dynasty=TODAY, mood=mood, is_plain=False, title=self.request, words=told)


def theme_of(options: PoemOptions, outline: Outline, prefix: list[str], generator: np.random.Generator) -> Theme:
    request, given = plain_request(options.about), standard(" ".join(outline.given))
    if options.about and not request:
        raise UsageError(f"--about {excerpt(options.about)} names no subject that the poet knows; it reads Chinese")
    is_template = bool(options.fill or options.revise)
    has_lines = bool(prefix or options.start or is_template or options.couplet)
    is_titled = len(prefix) == 1 and len(prefix[0]) < 5
    if not (request or has_lines or outline.heads):
        request = str(generator.choice(_SCENES))
    is_blessing = bool(options.couplet) and diction().mood(han_lines(options.couplet or "", "--couplet")) > _BLESSING
    is_gift = is_blessing or (bool(outline.heads) and not prefix)
    subject = main_subject(request) if request else None
    mood = options.mood or (subject.mood if subject else "warm" if is_gift else None)
    is_for_today = bool(request) or is_gift
    banned = unasked(" ".join([request, standard(outline.heads), given, *prefix])) if is_for_today else []
    wanted = [word for word in subject.words if not any(own in word for own in banned)] if subject else []
    if prefix and not is_titled:  # a line's first two characters are nearly always a word, and its subject
        lent = [line[:2] for line in prefix[:3] if len(line) > 1] + ([] if prefix[1:] else [prefix[0][2:4]])
    else:
        lent = _own_words(outline) if is_template else []
    return Theme(
        request or (standard(prefix[0]) if is_titled else ""),
        prefix[0] if is_titled else subject.term if subject else "",
        [] if any(word in given for word in wanted) else wanted,
        banned, mood, bool(options.mood), is_for_today, list(map(standard, lent)),
    )  # fmt: skip


def _own_words(outline: Outline) -> list[str]:
    """The first few runs of given characters that come after a blank."""
    rest = " ".join(outline.given).partition(BLANK)[2]
    runs = re.findall(f"[^ {BLANK}]+", rest)
    return runs[:1] if runs and len(runs[0]) > 4 else [run for run in runs if len(run) < 5][:_MOST_WORDS]
