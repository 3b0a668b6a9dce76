"""Which of a tune's forms a poem's lines have the shape of, or come near to."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from nmtkit.verse.forms import Form
from nmtkit.verse.tunes import Tune, all_tunes

_SHARED_BREAKS = 0.8  # editors punctuate one tune in several ways
_FEWEST_LINES_TO_GUESS = 6


def fitting_forms(lines: Sequence[str], tune: Tune) -> list[Form]:
    """Those of its size. Little is known of a rare form's tones, so the lines must also break as its own do."""
    breaks = _breaks(list(map(len, lines)))
    return [
        form
        for form, is_rare in tune.of_size(sum(map(len, lines)))
        if not is_rare or len(lines) == 1 or _breaks(form.lengths) <= breaks <= _breaks(list(map(len, form.lines)))
    ]


def alike_forms(lines: Sequence[str]) -> Iterator[Form]:
    """Those of any tune that fit, and whose lines break much as these do."""
    breaks = _breaks(list(map(len, lines)))
    for form in (form for tune in all_tunes() for form in fitting_forms(lines, tune)):
        possible, needed = _breaks(list(map(len, form.lines))), _breaks(form.lengths)
        if len(breaks & possible) >= _SHARED_BREAKS * len(breaks | needed):
            yield form


def nearest_form(lines: Sequence[str], tune: Tune) -> Form:
    """For a poem that fits none: the common form with the fewest lines of another length, or else the nearest size."""
    size = sum(map(len, lines))
    return min(tune.common_forms, key=lambda form: (min(_unlike_lines(lines, form), 4), abs(form.size - size)))


def missed_tune(lines: Sequence[str]) -> Tune | None:
    """The commonest tune that the poem would fit, but for a character too few or too many in one line."""
    size = sum(map(len, lines))
    for tune in all_tunes() if len(lines) >= _FEWEST_LINES_TO_GUESS else ():
        near = [*tune.of_size(size - 1), *tune.of_size(size + 1)]
        if any(not is_rare and _unlike_lines(lines, form) == 1 for form, is_rare in near):
            return tune
    return None


def _breaks(lengths: Sequence[int]) -> set[int]:
    return set(accumulate(lengths))


def _unlike_lines(lines: Sequence[str], form: Form) -> int:
    if len(lines) != len(form.lengths):
        return form.size
    return sum(len(line) != length for line, length in zip(lines, form.lengths, strict=True))
