"""The benefit of the doubt: a character's rarer tone is taken where it mends a poem, and the poet is told."""

from collections.abc import Callable, Sequence

from nmtkit.text.chinese import simplified
from nmtkit.verse.forms import OPPOSITE
from nmtkit.verse.rhymes import RhymeBook
from nmtkit.verse.spelling import standard

_MOST_TRIED = 24  # each trial judges the whole poem again


def kindest_reading(
    lines: Sequence[str], numbers: Sequence[int], book: RhymeBook, cost: Callable[[list[str]], int]
) -> tuple[list[str], list[str]]:
    """Each line's tones, and a remark for each that is not the usual one. `cost` counts a reading's faults."""
    tones, remarks = list(map(book.tones, lines)), list[str]()
    if not (lowest := cost(tones)):
        return tones, remarks
    doubtful = [(index, place) for index, line in enumerate(lines) for place in book.doubtful(line)]
    for index, place in doubtful[:_MOST_TRIED] * 2:  # one may help only once its neighbour has changed
        own = tones[index]
        trial = [*tones[:index], own[:place] + OPPOSITE[own[place]] + own[place + 1 :], *tones[index + 1 :]]
        if (found := cost(trial)) < lowest:
            tones, lowest = trial, found
            if simplified(line := lines[index])[place] == standard(line)[place]:  # else it is only an old spelling
                remarks.append(f"line {numbers[index]} needs {line[place]} as {trial[index][place]}, a rarer reading")
    return tones, remarks
