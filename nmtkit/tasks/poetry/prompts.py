"""What a poem model is told: a brief before the poem, and in 词 and couplets a cue before each line.

Training and generation both build them here, so that they cannot drift apart.
"""

import re
import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

from nmtkit.text.chinese import HAN
from nmtkit.verse.forms import FORMS, LONG_FORMS, SCHEMES
from nmtkit.verse.rhymes import RhymeGroup, all_groups, rhyme_book
from nmtkit.verse.spelling import standard

Mood = Literal["warm", "calm", "sad"]
CUED_FORMS = ("ci", "pair")
"""Those whose names do not tell the model how long each line is."""
TODAY = "today"
"""The dynasty of a poem that was written to a request, which is its title. Few models have the symbol."""

_LONGEST_CUE, _LONGEST_TITLE = 12, 40
_WORDS = ("tang", "song", "title", "words", "line", "couplet", "free5", "free7", "irregular", "any")
_LATER_WORDS = ("warm", "calm", "sad", "plain", "ends", "tune", *CUED_FORMS)


def symbols() -> list[str]:
    names = [*_WORDS, *FORMS, *LONG_FORMS.values(), *SCHEMES, *(group.name for group in all_groups())]
    names += [*_LATER_WORDS, *map(str, range(1, _LONGEST_CUE + 1))]
    names += [group.name + group.tone for group in rhyme_book("cilin").groups]
    return [f"<{name}>" for name in dict.fromkeys(names)]


@dataclass(frozen=True)
class Brief:
    """Whatever is empty goes unsaid."""

    dynasty: str = "any"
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


def plain_request(text: str) -> str:
    """In Chinese characters and commas alone, with numbers as they are said."""
    text = unicodedata.normalize("NFKC", text)
    if not re.search(f"[{HAN}]", text):
        return ""
    if re.search("[0-9]", text):
        import cn2an

        text = re.sub("(?<![0-9])[0-9]{1,3}(?![0-9])", lambda digits: cn2an.an2cn(int(digits[0])), text)
    return "，".join(re.findall(f"[{HAN}]+", standard(re.sub(r"\s", "", text))))


def prompt(brief: Brief, plan: Sequence[str], known: Container[str]) -> list[str]:
    """Tokens. `plan` is a form and, unless that is cued, a scheme and a rhyme group's name, or `any` for each.

    A model is told only what it has the symbols for, which `known` holds.
    """
    tags = (brief.dynasty, brief.mood, "plain" if brief.is_plain else "")
    texts = {"title": brief.title[:_LONGEST_TITLE], "words": "".join(brief.words), brief.head_spacing: brief.heads}
    texts |= {"ends": brief.ends, "tune": brief.tune}
    if f"<{plan[0]}>" not in known:
        plan = ("irregular", "any", "any")
    parts = [*((tag, "") for tag in tags if tag), *((name, text) for name, text in texts.items() if text)]
    parts += [(name, "") for name in plan]
    return [token for name, text in parts if f"<{name}>" in known for token in (f"<{name}>", *text)]


def sample_prompt(known: Container[str]) -> list[str]:
    """For a quatrain on anything."""
    return prompt(Brief("tang"), ["wujue", "ABCD", "阳"], known)


def cue(length: int, rhyme: RhymeGroup | None, known: Container[str]) -> list[str]:
    """A line's length, and the 词林正韵 group that it will end in."""
    names = [min(length, _LONGEST_CUE), *([rhyme.name + rhyme.tone] if rhyme else [])]
    return [token for name in names if (token := f"<{name}>") in known]
