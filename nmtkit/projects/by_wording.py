"""Updating an Office document. Word rewrites all of its XML on saving, so only the wording can be known again."""

from collections.abc import Container, Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import count

from nmtkit.documents.base import Unit
from nmtkit.documents.draft import Done, Draft
from nmtkit.projects.fingerprints import Fingerprints, fingerprint
from nmtkit.projects.locating import Held, locate
from nmtkit.projects.matching import Source, match
from nmtkit.projects.plan import IsApproved, Outcome, Plan, is_reusable, state_of
from nmtkit.projects.record import Entry, Record, State
from nmtkit.text.passage import MARK, Passage, has_prose

_JOINT = Entry(fingerprint("\n"), 1, fingerprint("\n"))


def plan(draft: Draft, existing: Draft | None, record: Record, is_approved: IsApproved) -> Plan:
    rows = [index for index, passage in enumerate(draft.passages) if has_prose(passage.text)]
    sources = [_source(draft.passages[row]) for row in rows]
    written = {_wording(each): each for each in existing.passages} if existing else {}
    text = "".join(f"\n{_wording(each)}" for each in (existing.passages if existing else ()) if has_prose(each.text))
    held = locate(record.parts.get("", []), text)[1::2]
    kept: dict[int, tuple[Passage, State]] = {}
    used = set()
    for new, old in match(held, sources).items():
        source, own = draft.passages[rows[new]], held[old]
        if own.text and own.entry.source and is_reusable(own, sources[new].fingerprint, is_approved(source)):
            passage = written.get(own.text) or Passage(" ".join(own.text.split()))
            kept[rows[new]] = _with_marks_of(source, passage), state_of(own, sources[new].fingerprint)
            used.add(old)
    lost = [(own.entry.source, own.text.strip()) for old, own in enumerate(held) if _is_lost(own, old in used)]
    todo = _without(draft, kept.keys())

    def finish(translations: Iterable[Done]) -> Outcome:
        remaining = iter(translations)
        done = [Done(kept[row][0]) if row in kept else next(remaining) for row in range(len(draft.passages))]
        states = [kept[row][1] if row in kept else State.MACHINE for row in rows]
        entries = []
        for row, source, state in zip(rows, sources, states, strict=True):
            own = _wording(done[row].passage)
            entries += [_JOINT, Entry(source.fingerprint, len(own), fingerprint(own), source.sketch, state)]
        stale = [draft.place(row).removeprefix(f"{draft.name}, ") for row in kept if kept[row][1] == State.STALE]
        content, new = draft.pack(draft.texts(done)), Record(parts={"": entries}, unplaced=record.unplaced + lost)
        return Outcome(content, new, len(rows) - len(kept), len(kept) - len(stale), stale, len(lost))

    return Plan(todo, finish)


def _is_lost(held: Held, is_used: bool) -> bool:
    return held.is_by_hand and bool(held.text.strip()) and not is_used


def _wording(passage: Passage) -> str:
    return " ".join(MARK.sub("", passage.text).split())


def _source(passage: Passage) -> Source:
    text = Fingerprints(MARK.sub("\0", passage.text))
    return Source(text.of(0, len(text.text)), text.sketches([(0, len(text.text))])[0])


def _without(draft: Draft, rows: Container[int]) -> Draft:
    """For translating, and not for writing."""
    numbers = count()

    def rest(unit: Unit) -> Unit:
        return unit._replace(passages=[each for each in unit.passages if next(numbers) not in rows])

    return replace(draft, parts=[replace(part, units=list(map(rest, part.units))) for part in draft.parts])


def _with_marks_of(source: Passage, other: Passage) -> Passage:
    """The other's words, with each of its marks replaced by the likest of the source's."""
    unused, chosen = MARK.findall(source.text), dict[str, str]()
    for character in MARK.findall(other.text):
        mark = other[character]
        if mark.kind != "close" and (alike := [own for own in unused if source[own].kind == mark.kind]):
            own = max(alike, key=lambda own: SequenceMatcher(None, source[own].literal, mark.literal).quick_ratio())
            chosen |= {character: own, mark.partner: source[own].partner}
            unused = [each for each in unused if each not in (own, source[own].partner)]
    result = source.with_text(MARK.sub(lambda found: chosen.get(found[0], ""), other.text) + "".join(unused))
    return (
        result
        if result.has_the_marks_of(source)
        else source.with_text(_wording(other) + "".join(MARK.findall(source.text)))
    )
