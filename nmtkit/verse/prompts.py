"""What a poem model is told before it writes: style, theme, heads, form, scheme and rhyme.

Training and generation both build prompts here, so that they cannot drift apart.
"""

from collections.abc import Sequence

from nmtkit.verse.forms import FORMS, LONG_FORMS, SCHEMES
from nmtkit.verse.rhymes import all_groups

_WORDS = ("tang", "song", "title", "words", "line", "couplet", "free5", "free7", "irregular", "any")


def symbols() -> list[str]:
    names = [*_WORDS, *FORMS, *LONG_FORMS.values(), *SCHEMES, *(group.name for group in all_groups())]
    return [f"<{name}>" for name in dict.fromkeys(names)]


def prompt(
    plan: Sequence[str],
    dynasty: str = "",
    title: str = "",
    words: str = "",
    heads: str = "",
    head_spacing: str = "line",
) -> list[str]:
    """Tokens. `plan` is a form, a scheme and a rhyme group's name, the last two perhaps `any`."""
    tokens = [f"<{dynasty or 'any'}>"]
    for marker, text in (("title", title), ("words", words), (head_spacing, heads)):
        tokens += [f"<{marker}>", *text] if text else []
    return tokens + [f"<{name}>" for name in plan]
