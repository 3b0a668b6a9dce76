"""What a poem model is told: a brief before the poem, and in 词 and couplets a cue before each line.

Training and generation both build them here, so that they cannot drift apart.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

from nmtkit.tasks.poetry.occasions import OCCASIONS
from nmtkit.verse.forms import FORMS, LONG_FORMS, SCHEMES
from nmtkit.verse.rhymes import RhymeGroup, all_groups, rhyme_book

Mood = Literal["warm", "calm", "sad"]
CUED_FORMS = ("ci", "pair")
"""Those whose names do not tell the model how long each line is."""

_LONGEST_CUE = 12
_WORDS = ("tang", "song", "title", "words", "line", "couplet", "free5", "free7", "irregular", "any")
_LATER_WORDS = ("warm", "calm", "sad", "plain", "ends", "tune", *CUED_FORMS, *OCCASIONS)


def symbols() -> list[str]:
    names = [*_WORDS, *FORMS, *LONG_FORMS.values(), *SCHEMES, *(group.name for group in all_groups())]
    names += [*_LATER_WORDS, *map(str, range(1, _LONGEST_CUE + 1))]
    names += [group.name + group.tone for group in rhyme_book("cilin").groups]
    return [f"<{name}>" for name in dict.fromkeys(names)]


@dataclass(frozen=True)
class Brief:
    """Whatever is empty goes unsaid."""

    dynasty: str = "any"
    occasion: str = ""
    mood: Mood | None = None
    is_plain: bool = False
    """In words that today's readers know, without names or pomp."""
    title: str = ""
    words: Sequence[str] = ()
    """Some that the poem will use."""
    heads: str = ""
    head_spacing: str = "line"
    ends: str = ""
    """The last characters of the first few lines."""
    tune: str = ""


def prompt(brief: Brief, plan: Sequence[str], known: Container[str]) -> list[str]:
    """Tokens. `plan` is a form and, unless that is cued, a scheme and a rhyme group's name, or `any` for each.

    A model is told only what it has the symbols for, which `known` holds.
    """
    tags = (brief.dynasty, brief.occasion, brief.mood, "plain" if brief.is_plain else "")
    texts = {"title": brief.title, "words": "".join(brief.words), brief.head_spacing: brief.heads}
    texts |= {"ends": brief.ends, "tune": brief.tune}
    if f"<{plan[0]}>" not in known:
        plan = ("irregular", "any", "any")
    parts = [*((tag, "") for tag in tags if tag), *((name, text) for name, text in texts.items() if text)]
    parts += [(name, "") for name in plan]
    return [token for name, text in parts if f"<{name}>" in known for token in (f"<{name}>", *text)]


def cue(length: int, rhyme: RhymeGroup | None, known: Container[str]) -> list[str]:
    """A line's length, and the 词林正韵 group that it will end in."""
    names = [min(length, _LONGEST_CUE), *([rhyme.name + rhyme.tone] if rhyme else [])]
    return [token for name in names if (token := f"<{name}>") in known]
