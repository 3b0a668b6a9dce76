"""Putting the entries of one catalogue into another, whose order, comments and indents stay."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from nmtkit.documents.base import Member

Key = tuple[str, ...]


def leaves(parent: Member, path: Key = ()) -> Iterator[tuple[Key, Member]]:
    for member in parent.members:
        yield from leaves(member, (*path, member.key)) if member.members else [((*path, member.key), member)]


@dataclass(frozen=True)
class Merger:
    old: str
    new: str
    taken: Container[Key]
    """Entries that the old file has, and that get the new one's text. Those that it lacks always do."""
    dropped: Container[Key]

    def merged(self, old: Member, new: Member) -> str:
        """Given the root of each."""
        if not old.members:
            return self.new
        return self.old[: old.start] + self._group(old, new, ()) + self.old[old.end :]

    def _group(self, old: Member, new: Member | None, path: Key) -> str:
        theirs = {member.key: member for member in new.members} if new else {}
        ours = {member.key for member in old.members}
        old_leads, new_leads = _leads(self.old, old), _leads(self.new, new) if new else []
        indented = partial(_indented, old=_margin(new_leads), new=_margin(old_leads), may_scale=bool(old.joint))
        following: dict[str | None, list[tuple[str, str]]] = {}
        previous = None
        for lead, member in zip(new_leads, new.members if new else (), strict=True):
            if member.key in ours:
                previous = member.key
            else:
                own = indented(lead), indented(self.new[member.start : member.end])
                following.setdefault(previous, []).append(own)
        entries = following.pop(None, [])
        for lead, member in zip(old_leads, old.members, strict=True):
            if (text := self._entry(member, theirs.get(member.key), (*path, member.key), indented)) is not None:
                entries.append((lead, text))
            entries += following.pop(member.key, [])
        head = self.old[old.start : old.members[0].start - len(old_leads[0])]
        return (
            head + _joined(entries, old.joint, [*old_leads[::-1], *new_leads]) + self.old[old.members[-1].end : old.end]
        )

    def _entry(self, old: Member, new: Member | None, path: Key, indented: Callable[[str], str]) -> str | None:
        if old.members:
            is_gone = not new and all(key in self.dropped for key, _ in leaves(old, path))
            return None if is_gone else self._group(old, new if new and new.members else None, path)
        if new and (path in self.taken or (new.members and (old.is_blank or path in self.dropped))):
            return indented(self.new[new.start : new.end])
        return None if path in self.dropped else self.old[old.start : old.end]


def _joined(entries: list[tuple[str, str]], joint: str, leads: list[str]) -> str:
    """An entry that began its file has no line break before it, and needs one in any other place."""
    usual = next((lead[len(lead.rstrip()) :] for lead in leads if "\n" in lead), "" if joint else "\n")
    return joint.join((usual if index and not lead else lead) + text for index, (lead, text) in enumerate(entries))


def _leads(text: str, parent: Member) -> list[str]:
    """The space and the comments before each member."""
    if not parent.members:
        return []
    head = text[parent.start : parent.members[0].start]
    between = (text[one.end : other.start] for one, other in pairwise(parent.members))
    return [head[len(head.rstrip()) :], *(own.replace(parent.joint, "", 1) for own in between)]


def _margin(leads: list[str]) -> str:
    return next((lead.rpartition("\n")[2] for lead in leads if "\n" in lead), "")


def _indented(text: str, old: str, new: str, may_scale: bool) -> str:
    """From one margin to another. Deeper ones grow in proportion only where indents mean nothing."""
    if may_scale and old and new:
        return re.sub(r"(?<=\n)[ \t]+", lambda found: new[0] * (len(found[0]) * len(new) // len(old)), text)
    return re.sub(f"\n{re.escape(old)}(?!\n)", lambda _: f"\n{new}", text)
