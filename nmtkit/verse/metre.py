"""The tone faults of regulated verse, by the names that poets give them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from nmtkit.verse import forms
from nmtkit.verse.faults import Fault, RuleName
from nmtkit.verse.rhymes import LEVEL


@lru_cache(maxsize=1 << 16)
def _distance(tones: str, kind: str) -> int:
    return forms.distance(tones, forms.patterns(kind, len(tones)))


def _is_repaired(tones: Sequence[str], index: int) -> bool:
    return index + 1 < len(tones) and not _distance(tones[index], "a") and not _distance(tones[index + 1], "b")


def _cost(tones: Sequence[str], index: int, kind: str) -> float:
    """Of reading a line as this type. Its second character decides, whatever else is wrong."""
    own = tones[index]
    if not _distance(own, kind) or (kind == "A" and _is_repaired(tones, index)):
        return 0
    return 1 + 0.01 * _distance(own, kind) + 100 * (1 in forms.misfits(own, forms.patterns(kind, len(own))[0]))


def _is_linked(previous: str, kind: str, index: int) -> bool:
    """对 within a couplet, and 粘 across two."""
    return ((previous in "BC") == (kind in "BC")) == (index % 2 == 0)


def line_types(tones: Sequence[str], first: str) -> str:
    """The reading with the fewest faults, given the types that the first line may have."""
    paths = [(_cost(tones, 0, kind), kind) for kind in first]
    for index in range(1, len(tones)):
        paths = [
            min(
                (cost + _cost(tones, index, kind) + (not _is_linked(path[-1], kind, index)), path + kind)
                for cost, path in paths
            )
            for kind in ("AC", "BD")[index % 2]
        ]
    return min(paths)[1]


def tone_faults(lines: Sequence[str], tones: Sequence[str], kinds: str) -> Iterator[Fault]:
    for index, (line, own, kind) in enumerate(zip(lines, tones, kinds, strict=True)):
        if index and len(line) == len(lines[index - 1]) and not _is_linked(kinds[index - 1], kind, index):
            pair = f"the second characters, {lines[index - 1][1]} and {line[1]},"
            if index % 2:
                yield Fault("tone", index + 1, f"{pair} should differ in tone", "失对", (2,))
            else:
                yield Fault("tone", index + 1, f"{pair} should agree in tone", "失粘", (2,))
        if _cost(tones, index, kind):
            yield off_pattern(line, own, forms.patterns(kind, len(line)), index + 1, _name(own, kind))


def _name(tones: str, kind: str) -> RuleName:
    if tones.endswith(3 * LEVEL):
        return "三平尾"
    return "孤平" if kind == "B" and not forms.misfits(tones[-5:], "仄平仄仄平") else "出律"


def off_pattern(
    line: str, tones: str, patterns: Sequence[str], number: int, name: RuleName = "出律", before: int = 0
) -> Fault:
    """`before` counts the characters that are shown in the same line, ahead of a pause."""
    pattern = forms.closest_patterns(tones, patterns)[0]
    places = forms.misfits(tones, pattern)
    wrong = ", ".join(f"{line[place]} should be {pattern[place]}" for place in places)
    return Fault("tone", number, f"the tones break {pattern}: {wrong}", name, tuple(before + n + 1 for n in places))
