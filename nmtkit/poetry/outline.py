"""From what a user asks for to the outline of a poem: its lines, and the characters already fixed."""

import re
import unicodedata
from dataclasses import dataclass

from nmtkit import limits
from nmtkit.errors import UsageError, excerpt
from nmtkit.poetry.options import FormName, HeadSpacing
from nmtkit.text.chinese import is_han
from nmtkit.verse import forms
from nmtkit.verse.forms import FORMS

_FREE_LINES = 16  # the most that the model may choose to write


@dataclass(frozen=True)
class Outline:
    form: str
    length: int
    """Characters in an ordinary line."""
    lengths: list[int]
    """For each line. The user's opening may have lines of another length."""
    openings: list[str]
    """For each line, the characters that it must start with."""
    fewest_lines: int
    """Below `len(lengths)` only in free verse, which may end after any couplet from here on."""
    heads: str
    head_spacing: HeadSpacing


def han_lines(text: str, what: str) -> list[str]:
    """The verse lines of a user's text, which must be Chinese."""
    visible = "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) not in ("Cf", "Mn"))
    lines = forms.split_lines(visible)
    if foreign := "".join(c for line in lines for c in line if not is_han(c)):
        raise UsageError(f"{what} must be Chinese characters, and {excerpt(text)} has {excerpt(foreign)}")
    if text and not lines:
        raise UsageError(f"{what} must be Chinese characters, and {excerpt(text)} has none")
    return lines


def outline_of(
    form: FormName | None, acrostic: str, spacing: HeadSpacing | None, start: str, mood: list[str]
) -> Outline:
    heads, opening = "".join(han_lines(acrostic, "--acrostic")), han_lines(start, "--start")
    fixed_count, length = FORMS.get(form or "", (0, 0))
    length = length or _implied_length(opening, mood)
    spacing = spacing or ("couplet" if 2 * len(heads) <= (fixed_count or 8) else "line")
    step = 2 if spacing == "couplet" else 1
    given, lengths = _flow(opening, length)
    needed = max(len(heads) * step, len(given) + (not given or len(given[-1]) == lengths[-1]) * (not fixed_count))
    if fixed_count and len(heads) * step > fixed_count:
        raise UsageError(
            f"{excerpt(heads)} has {len(heads)} heads, but {form} has only {fixed_count // step} {spacing}s"
        )
    if fixed_count and needed > fixed_count:
        raise UsageError(f"--start {excerpt(start)} takes {len(given)} lines, but {form} has only {fixed_count}")
    if needed > limits.POEM_LINES:
        raise UsageError(f"{excerpt(heads or start)} takes {needed} lines, past the limit of {limits.POEM_LINES}")
    fewest = max(4, needed + needed % 2)
    count = max(fewest, _FREE_LINES) if form == "free" else fixed_count or (8 if fewest == 6 else fewest)
    openings = given + [""] * (count - len(given))
    for index, head in enumerate(heads):
        if openings[index * step][:1] not in ("", head):
            raise UsageError(
                f"--start begins line {index * step + 1} with {openings[index * step][0]}, not the head {head}"
            )
        openings[index * step] = openings[index * step] or head
    name = "free" if form == "free" else forms.form_name(count, length) or ""
    lengths += [length] * (count - len(lengths))
    return Outline(name, length, lengths, openings, fewest if form == "free" else count, heads, spacing)


def _implied_length(opening: list[str], mood: list[str]) -> int:
    if opening and (len(opening) > 1 or len(opening[0]) in (7, 14)):
        return 7 if len(opening[0]) % 7 == 0 or len(opening[0]) == 6 else 5
    if mood and len(mood[0]) % 7 == 0:
        return 7
    return 7 if opening and len(opening[0]) == 6 and not mood else 5


def _flow(opening: list[str], length: int) -> tuple[list[str], list[int]]:
    """The opening as lines. One that the user ended at another length is kept as it is."""
    lines: list[str] = []
    lengths: list[int] = []
    for number, piece in enumerate(opening, 1):
        flows = number == len(opening) or len(piece) % length == 0
        parts = re.findall(f".{{1,{length}}}", piece) if flows else [piece]
        lines += parts
        lengths += [length if flows else len(piece)] * len(parts)
    return lines, lengths
