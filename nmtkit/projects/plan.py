"""What every way of updating gives: the passages that still need translating, and then the new file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit.documents.draft import Done, Draft
from nmtkit.projects.locating import Held
from nmtkit.projects.record import Record, State
from nmtkit.text.passage import Passage

IsApproved = Callable[[Passage], bool]


class Earlier(NamedTuple):
    """An output that exists. Without a record of its own, it has an empty one."""

    content: bytes
    record: Record


@dataclass
class Outcome:
    content: bytes
    record: Record
    translated: int = 0
    kept: int = 0
    stale: list[str] = field(default_factory=list)
    """The places in the output of corrections whose source has changed."""
    unplaced: int = 0
    """Corrections that this run could keep only in the record."""


class Plan(NamedTuple):
    draft: Draft
    """With only what is to be translated."""
    finish: Callable[[Iterable[Done]], Outcome]


def state_of(held: Held, source: int) -> State:
    """A correction is stale from when its source changes until it is edited again."""
    if not held.is_by_hand:
        return State.MACHINE
    is_stale = held.entry.source != source or (held.entry.state == State.STALE and not held.is_changed)
    return State.STALE if is_stale else State.EDITED


def is_reusable(held: Held, source: int, is_approved: bool) -> bool:
    """A person's words outrank the memory's, and those the model's. Deleting a stale correction asks for new ones."""
    if held.is_by_hand:
        return bool(held.text.strip()) or (held.entry.source == source and held.entry.state != State.STALE)
    return held.entry.source == source and not is_approved
