"""What passes between a guard's steps."""

from collections.abc import Sequence
from typing import NamedTuple

from nmtkit.text.passage import Passage
from nmtkit.translation.guard.casing import Casing
from nmtkit.translation.guard.checks import Check
from nmtkit.translation.guard.masking import Masked


class Attempt(NamedTuple):
    """One try at a sentence, with what the earlier ones have taught."""

    text: str
    passage: Passage
    identity: tuple[int, ...]
    """Its line, and its place in that."""
    checks: Sequence[Check] = ()
    failures: Sequence[Check] = ()
    """Each check as often as it has failed."""
    style: int = 0
    """Of its stand-ins."""
    is_strict: bool = False
    """Whether to forbid repeats, bytes and an empty result, after a try that had one."""
    was_echoed: bool = False
    """Whether it is a Chinese word that came back untranslated, and so is now tried as a sentence."""
    is_led: bool = False
    """Whether a language model strayed from its task, and so now has its reply begun for it."""


class Shown(NamedTuple):
    """A sentence as the model reads it, and the way back."""

    text: str
    masked: Masked
    casing: Casing
