"""The way back: checking what a model wrote, and putting the true text in place of each stand-in."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from nmtkit.text import chinese
from nmtkit.text.passage import MARK
from nmtkit.translation.guard.checks import Check, Edit, Languages
from nmtkit.translation.guard.masking import Masked, pattern_of


class Inspection(NamedTuple):
    edits: Sequence[Edit] = ()
    failed: Sequence[Check] = ()
    has_its_stand_ins: bool = True

    @property
    def is_sound(self) -> bool:
        return self.has_its_stand_ins and not self.failed


def inspect(masked: Masked, written: str, languages: Languages) -> Inspection:
    """`written` has no marks."""
    if not (masked.stand_ins or masked.checks or masked.figures):
        return Inspection()
    edits, failed = list[Edit](), _failed_patterns(masked, written)
    if masked.figures:
        from nmtkit.translation.guard.figures import locate

        located, changed = locate(masked.figures, written, languages)
        edits, failed = [_fitted(written, *edit) for edit in located], failed + changed
    places = {name: [found.span() for found in pattern_of(name).finditer(written)] for name in masked.stand_ins}
    order = [places[name] for name, own in masked.stand_ins.items() if own.is_positional]
    if any(len(own) != 1 for own in places.values()) or order != sorted(order):
        return Inspection((), failed, has_its_stand_ins=False)
    for name, (literal, _, (left, right)) in masked.stand_ins.items():
        ((start, end),) = places[name]
        if MARK.match(literal) or left or right:
            start, end = (
                start - (left and written[start - 1 : start] == " "),
                end + (right and written[end : end + 1] == " "),
            )
            edits.append(Edit(start, end, literal))
        else:
            edits.append(_fitted(written, start, end, literal))
    return Inspection(sorted(edits), failed)


def unmask(masked: Masked, marked: str, edits: Sequence[Edit]) -> str:
    """The edits are of the text without its marks. A mark within one moves out to its edge."""
    if not edits:
        return marked
    marks = {found.start() for found in MARK.finditer(marked)}
    places = [index for index in range(len(marked)) if index not in marks] if marks else range(len(marked))
    parts, position = [], 0
    for start, end, text in edits:
        first, last = max(position, places[start]), places[end - 1] + 1
        inside = MARK.findall(marked, first, last)
        opening = list(takewhile(lambda mark: any(span.opening == mark for span in masked.spans), inside))
        parts += [marked[position:first], *opening, text, *inside[len(opening) :]]
        position = last
    return "".join(parts) + marked[position:]


def _failed_patterns(masked: Masked, written: str) -> list[Check]:
    """A figure must not be repeated. A word can come again in its own right."""
    wanted = Counter(check.pattern for check in masked.checks)
    found = {pattern: len(re.findall(pattern, written)) for pattern in wanted}
    return [
        check
        for check in masked.checks
        if found[check.pattern] < wanted[check.pattern]
        or (check.kind == "number" and found[check.pattern] > wanted[check.pattern])
    ]


def _fitted(written: str, start: int, end: int, text: str) -> Edit:
    """With no space beside Chinese, one full stop at the end of a sentence, and a capital at its start."""
    if start > 1 and written[start - 1] == " " and chinese.is_unspaced(written[start - 2]):
        start -= 1
    if written[end : end + 1] == " " and chinese.is_unspaced(written[end + 1 : end + 2]):
        end += 1
    if text.endswith(".") and written[end : end + 1] == ".":
        end += 1
    elif end == len(written) and written.endswith(".") and not text.endswith("."):
        text += "."
    return Edit(start, end, text[:1].upper() + text[1:] if not start and text.startswith("over ") else text)
