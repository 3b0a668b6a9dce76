"""Updating a text whose passages have no keys. It is laid out as its source now is, with what can be kept."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from nmtkit.documents.base import Unit
from nmtkit.documents.draft import Done, Draft, Part
from nmtkit.projects.fingerprints import Fingerprints
from nmtkit.projects.locating import Held, locate
from nmtkit.projects.matching import Source, match
from nmtkit.projects.plan import IsApproved, Outcome, Plan, is_reusable, state_of
from nmtkit.projects.record import Entry, Record, State

_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
_NONE = Source(0, "")


@dataclass
class _Piece:
    """Of the new output, in place of the source's text[start:end]."""

    start: int
    end: int
    source: Source
    unit: Unit | None = None
    text: str | None = None
    state: State = State.MACHINE


def plan(draft: Draft, texts: dict[str, str], record: Record, is_approved: IsApproved) -> Plan:
    """`texts` has each part of the existing output."""
    unplaced = list(record.unplaced)
    layouts = [
        _Layout(part, locate(record.parts.get(part.member, []), texts.get(part.member, "")), unplaced, is_approved)
        for part in draft.parts
    ]
    lost = [each for layout in layouts for each in layout.lost]
    todo = replace(draft, parts=[replace(own.part, units=own.wanted) for own in layouts])

    def finish(translations: Iterable[Done]) -> Outcome:
        outcome = Outcome(b"", Record(unplaced=unplaced + lost), unplaced=len(lost))
        written = todo.written(translations, is_labelled=any(layout.keeps_a_translation for layout in layouts))
        outcome.content = draft.pack([own.finish(new, outcome) for own, new in zip(layouts, written, strict=True)])
        return outcome

    return Plan(todo, finish)


class _Layout:
    def __init__(self, part: Part, held: list[Held], unplaced: list[tuple[int, str]], is_approved: IsApproved) -> None:
        """It takes from `unplaced` the corrections whose sources have come back."""
        self.part, self._pieces = part, _pieces_of(part)
        self.lost: list[tuple[int, str]] = []
        self._additions: dict[int, list[str]] = defaultdict(list)
        if held:
            self._take_over(*_sorted_out(held), is_approved)
        for piece in self._pieces[1::2] if unplaced else ():
            found = next((each for each in unplaced if each[0] == piece.source.fingerprint), None)
            if found and piece.text is None:
                piece.text, piece.state = found[1], State.EDITED
                unplaced.remove(found)

    def _take_over(
        self, joints: list[Held], solids: list[Held], added: dict[int, list[str]], is_approved: IsApproved
    ) -> None:
        pairs = match(solids, [piece.source for piece in self._pieces[1::2]])
        kept = {new: old for new, old in pairs.items() if self._keep(2 * new + 1, solids[old], is_approved)}
        adjacent = [(new, old) for new, old in kept.items() if new == old == 0 or kept.get(new - 1) == old - 1]
        placed = {old for new, old in adjacent if self._keep_joint(2 * new, joints[old])}
        self.lost += [(each.entry.source, each.text) for each in _by_hand(solids, set(kept.values()))]
        self.lost += [(0, each.text) for each in _by_hand(joints, placed)]
        places, place = {old: 2 * new + 1 for new, old in pairs.items()}, -1
        for old in range(-1, len(solids)):  # after the same passage as before, or the last that is still there
            place = places.get(old, place)
            self._additions[place] += added.get(old, [])

    @property
    def wanted(self) -> list[Unit]:
        return [piece.unit for piece in self._pieces if piece.unit and piece.text is None]

    @property
    def keeps_a_translation(self) -> bool:
        return any(each.text not in (None, self._source_of(each)) for each in self._pieces if each.source.sketch)

    def finish(self, written: Sequence[str | None], outcome: Outcome) -> str:
        """`written` is for the units that were wanted."""
        remaining, pieces = iter(written), self._added_at(-1, 0)
        for index, piece in enumerate(self._pieces):
            if piece.source.sketch and piece.text is None:
                outcome.translated += 1
            elif piece.source.sketch and piece.state != State.STALE:
                outcome.kept += 1
            text = next(remaining) if piece.unit and piece.text is None else piece.text
            piece.text = self._source_of(piece) if text is None else text
            pieces += [piece, *self._added_at(index, piece.end)]
        self._record(pieces, outcome)
        changed = (piece for piece in pieces if piece.text != self._source_of(piece))
        return self.part.rewritten((piece.start, piece.end, piece.text or "") for piece in changed)

    def _record(self, pieces: list[_Piece], outcome: Outcome) -> None:
        output, start = Fingerprints("".join(piece.text or "" for piece in pieces)), 0
        entries = outcome.record.parts[self.part.member] = []
        for piece in pieces:
            end, (source, sketch) = start + len(piece.text or ""), piece.source
            entries.append(Entry(source, end - start, output.of(start, end), sketch, piece.state))
            if piece.state == State.STALE:
                line = output.text.count("\n", 0, start) + 1
                outcome.stale.append(", ".join(filter(None, (self.part.member, f"line {line}"))))
            start = end

    def _keep(self, index: int, held: Held, is_approved: IsApproved) -> bool:
        piece = self._pieces[index]
        passages = piece.unit.passages if piece.unit else []
        if not is_reusable(held, piece.source.fingerprint, any(map(is_approved, passages))):
            return False
        if passages or held.is_by_hand:  # a label is written afresh
            piece.text, piece.state = held.text, state_of(held, piece.source.fingerprint)
        return True

    def _keep_joint(self, index: int, held: Held) -> bool:
        """Between the same two passages as before."""
        piece = self._pieces[index]
        if held.is_by_hand and held.entry.source == piece.source.fingerprint:
            piece.text, piece.state = held.text, State.EDITED
        return piece.text is not None

    def _added_at(self, index: int, at: int) -> list[_Piece]:
        pieces = []
        for text in self._additions.get(index, ()):
            pieces += [_Piece(at, at, _NONE, text=""), _Piece(at, at, _NONE, text=text, state=State.EDITED)]
        return pieces

    def _source_of(self, piece: _Piece) -> str:
        return self.part.document.text[piece.start : piece.end]


def _sorted_out(held: list[Held]) -> tuple[list[Held], list[Held], dict[int, list[str]]]:
    """Joints; the passage or block after each; and what people added, by the index of what it follows."""
    joints, solids, added = list[Held](), list[Held](), defaultdict[int, list[str]](list)
    for joint, solid in zip(held[::2], held[1::2], strict=False):
        if solid.entry.source == 0 and solid.entry.state == State.EDITED:
            added[len(solids) - 1].append(joint.text + solid.text)
        else:
            joints.append(joint)
            solids.append(solid)
    return joints, solids, added


def _by_hand(held: list[Held], placed: set[int]) -> Iterator[Held]:
    return (each for index, each in enumerate(held) if each.is_by_hand and each.text.strip() and index not in placed)


def _pieces_of(part: Part) -> list[_Piece]:
    """Joints in turn with units and with blocks that are copied. The last is empty, and stands for the end."""
    text, end = part.document.text, 0
    solids: list[tuple[int, int, Unit | None]] = []
    for unit in [*part.units, None]:
        gaps = [found.span() for found in _BLANK_LINES.finditer(text, end, unit.start if unit else len(text))]
        gaps = [(0, 0), *gaps] if end == 0 else gaps
        gaps = gaps if unit else [*gaps, (len(text.rstrip("\n")), len(text))]
        solids += [(start, stop, None) for (_, start), (stop, _) in pairwise(gaps) if start < stop]
        solids.append((unit.start, end := unit.end, unit) if unit else (len(text), len(text), None))
    source, pieces, end = Fingerprints(text), [], 0
    sketches = iter(source.sketches([(unit.start, unit.end) for unit in part.units if unit.passages]))
    for start, stop, unit in solids:
        setting = zlib.crc32(f"{unit.setting if unit else 'copied'}.".encode())
        own = Source(source.of(start, stop) ^ setting, next(sketches) if unit and unit.passages else "")
        pieces += [_Piece(end, start, Source(source.of(end, start), "")), _Piece(start, stop, own, unit)]
        end = stop
    return pieces
