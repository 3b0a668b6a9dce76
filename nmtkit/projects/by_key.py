"""Updating a catalogue of messages. The existing file is edited, so whatever else it holds stays."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from zlib import crc32

from nmtkit.documents.base import Document, Member, Unit
from nmtkit.documents.draft import Done, Draft, Part, normalised
from nmtkit.documents.formats import Format
from nmtkit.documents.languages import is_tag
from nmtkit.documents.request import Request
from nmtkit.documents.translating import DocumentTranslator
from nmtkit.projects.fingerprints import Fingerprints
from nmtkit.projects.locating import Held
from nmtkit.projects.merging import Key, Merger, leaves
from nmtkit.projects.plan import IsApproved, Outcome, Plan, is_reusable, state_of
from nmtkit.projects.record import Entry, Record, State

_PO_HEADER = ("\4",)  # no context, and an empty msgid


class Catalogue:
    def __init__(self, text: str, kind: Format, name: str) -> None:
        self.kind, self.name, self.original = kind, name, text
        self.document = Document(normalised(text), Request(name))
        self.root: Member = kind.function("members")(self.document) if self.document.text.strip() else Member("", 0, 0)
        if len(own := self.root.members) == 1 and own[0].members and is_tag(own[0].key):  # as Rails has it
            self.root = self.root._replace(members=[own[0]._replace(key="")])
        self.leaves = dict(leaves(self.root))
        self._fingerprints = Fingerprints(self.document.text)

    def text_of(self, key: Key) -> str:
        return self.document.text[self.leaves[key].start : self.leaves[key].end]

    def fingerprint_of(self, key: Key) -> int:
        return self._fingerprints.of(self.leaves[key].start, self.leaves[key].end)

    def source_of(self, key: Key) -> int:
        source = self.leaves[key].source
        return self.fingerprint_of(key) if source is None else crc32(source.encode())


def plan(draft: Draft, existing: Catalogue, record: Record, is_approved: IsApproved) -> Plan:
    """Keys are those of the source with the target's plural forms, as an identity would write it."""
    (part,) = draft.parts
    (plain,) = draft.written(map(Done, draft.passages), is_labelled=True)
    changes = [(unit.start, unit.end, text) for unit, text in zip(part.units, plain, strict=True) if text is not None]
    template = Catalogue(part.rewritten(changes), existing.kind, draft.name)
    owners = _owners(part.units, plain, template)
    approved = {key for unit, key in zip(part.units, owners, strict=True) if any(map(is_approved, unit.passages))}
    update = _Update(template, existing, record, approved)
    units = [
        _as_it_is(unit, text) if key in update.states else unit
        for unit, text, key in zip(part.units, plain, owners, strict=True)
    ]
    todo = replace(draft, parts=[replace(part, units=units)])

    def finish(translations: Iterable[Done]) -> Outcome:
        (text,) = todo.texts(translations, is_labelled=bool(existing.leaves))
        prose = {key for unit, key in zip(part.units, owners, strict=True) if unit.passages}
        kept = sum(state != State.STALE for key, state in update.states.items() if key in prose)
        return update.outcome(
            update.merged(Catalogue(text, existing.kind, draft.name)), len(prose - update.states.keys()), kept
        )

    return Plan(todo, finish)


def plan_beside(source: Catalogue, existing: Catalogue, record: Record, translator: DocumentTranslator) -> Plan:
    """As with msgmerge, new entries join the existing file, and then whatever is blank in it is filled."""
    update = _Update(source, existing, record, set())
    merged = Catalogue(update.merged(source), existing.kind, existing.name if existing.leaves else source.name)
    draft = translator.read(merged.original, merged.kind, Request(merged.name))

    def finish(translations: Iterable[Done]) -> Outcome:
        (part,), (text,) = draft.parts, draft.texts(translations)
        filled = {key for unit, key in zip(part.units, _owners(part.units, None, merged), strict=True) if unit.passages}
        update.states = {key: state for key, state in update.states.items() if key not in filled}
        kept = sum(state != State.STALE and key != _PO_HEADER for key, state in update.states.items())
        return update.outcome(text, len(filled), kept)

    return Plan(draft, finish)


class _Update:
    def __init__(self, source: Catalogue, existing: Catalogue, record: Record, approved: set[Key | None]) -> None:
        self._source, self._existing = source, existing
        known = {entry.note: entry for entry in record.passages}
        self.states: dict[Key | None, State] = {}
        """Of the entries that are kept."""
        self._dropped: set[Key] = set()
        for key, member in existing.leaves.items():
            now, own = source.source_of(key) if key in source.leaves else 0, existing.fingerprint_of(key)
            then = now if member.source is None else existing.source_of(key)
            entry = known.get(_note(key)) or Entry(then, 0, own, state=State.EDITED)
            held = Held(entry, existing.text_of(key), entry.fingerprint != own)
            if key not in source.leaves and not held.is_by_hand:
                self._dropped.add(key)
            elif key in source.leaves and not member.is_blank and is_reusable(held, now, key in approved):
                self.states[key] = state_of(held, now)

    def merged(self, new: Catalogue) -> str:
        """With the existing file's line ends."""
        old = self._existing
        if not old.leaves:
            return new.original
        merger = Merger(old.document.text, new.document.text, new.leaves.keys() - self.states.keys(), self._dropped)
        text = merger.merged(old.root, new.root)
        changes = [] if text == old.document.text else [(0, len(old.document.text), text)]
        return Part(old.original, old.document, []).rewritten(changes)

    def outcome(self, text: str, translated: int, kept: int) -> Outcome:
        result = Catalogue(text, self._existing.kind, self._existing.name)
        keys = [key for key in result.leaves if key in self._source.leaves]
        states = {key: self.states.get(key, State.MACHINE) for key in keys}
        entries = [Entry(self._source.source_of(k), 0, result.fingerprint_of(k), _note(k), states[k]) for k in keys]
        stale = (key for key in keys if states[key] == State.STALE)
        places = [f"line {result.document.line_at(result.leaves[key].start)}" for key in stale]
        return Outcome(text.encode(), Record(parts={"": entries}), translated, kept, places)


def _note(key: Key) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:10]


def _as_it_is(unit: Unit, text: str | None) -> Unit:
    return Unit(unit.start, unit.end, [], lambda _: text, is_label=True)


def _owners(units: list[Unit], written: list[str | None] | None, result: Catalogue) -> list[Key | None]:
    """The entry that each unit lies in, once the units have been written so."""
    texts = written or [None for _ in units]
    growth = (
        0 if text is None else len(text) - (unit.end - unit.start) for unit, text in zip(units, texts, strict=True)
    )
    keys = sorted(result.leaves, key=lambda key: result.leaves[key].start)
    starts = [result.leaves[key].start for key in keys]
    places = (unit.start + shift for unit, shift in zip(units, accumulate(growth, initial=0), strict=False))
    found = ((at, bisect_right(starts, at) - 1) for at in places)
    return [keys[index] if index >= 0 and at <= result.leaves[keys[index]].end else None for at, index in found]
