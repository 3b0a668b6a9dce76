"""Characters that would mend a fault: of the right tone and rhyme, and making words that poets use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from nmtkit.inputs import limits
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.text.chinese import traditional
from nmtkit.verse import couplets
from nmtkit.verse.checking import check, check_couplet
from nmtkit.verse.diction import code_points, diction, feet
from nmtkit.verse.faults import Fault, Suggestion, Verdict
from nmtkit.verse.parallelism import word_classes
from nmtkit.verse.rhymes import LEVEL, OBLIQUE, BookName, rhyme_book
from nmtkit.verse.spelling import is_everyday, standard
from nmtkit.verse.traditional import is_traditional
from nmtkit.verse.tunes import find_tune

_OFFERED, _TRIED, _COMMON = 5, 400, 3000
_UNSEEN = 0.5  # uses, for a word that the corpus lacks
_LIKENESS, _ANSWERING, _FREQUENCY = 1.0, 0.7, 0.5  # weights, beside 1 for each word's log count


def with_suggestions(verdict: Verdict, book: BookName | None = None) -> Verdict:
    """`book` is the one that the verdict was asked in."""
    if not verdict.faults or len(verdict.lines) > limits.POEM_LINES:
        return verdict
    mender = _Mender(verdict, book)
    return replace(verdict, faults=[replace(own, suggestions=mender.suggestions(own)) for own in verdict.faults])


@dataclass(frozen=True)
class _Stock:
    """The characters that may be offered."""

    characters: str
    points: Ints
    classes: Ints
    log_counts: Floats


@cache
def _stock() -> _Stock:
    characters = "".join(filter(is_everyday, islice(word_classes().index, _COMMON)))
    points = code_points(characters)
    counts = diction().counts[diction().rows(points)] + np.float32(1)
    return _Stock(characters, points, word_classes().rows(characters), np.log(counts))


class _Mender:
    def __init__(self, verdict: Verdict, book: BookName | None) -> None:
        self._verdict, self._book_name, self._tune = verdict, book, find_tune(verdict.form or "")
        self._book = rhyme_book(book or ("cilin" if self._tune else "pingshui"))
        self._lines = list(map(standard, verdict.lines))
        self._used, self._is_traditional = set("".join(self._lines)), is_traditional("".join(verdict.lines))
        self._mended: set[tuple[int, int]] = set()

    def suggestions(self, fault: Fault) -> tuple[Suggestion, ...]:
        """A place that breaks two rules has them under the first."""
        if not fault.line or fault.rule == "shape":
            return ()
        fresh = [place for place in fault.places if (fault.line, place) not in self._mended]
        self._mended.update((fault.line, place) for place in fresh)
        return tuple(Suggestion(place, found) for place in fresh if (found := self._best(fault.line - 1, place - 1)))

    def _best(self, index: int, place: int) -> tuple[str, ...]:
        """In the tone that leaves the fewest faults. A line of the wrong type may be past mending at one place."""
        ranked = [_stock().characters[n] for n in np.argsort(-self._merits(index, place))]
        best, fewest = tuple[str, ...](), len(_faulty_places(self._verdict))
        for tone in (LEVEL, OBLIQUE):
            if characters := tuple(islice(self._fitting(ranked, index, place, tone), _OFFERED)):
                # They are alike in tone and rhyme, so one speaks for all.
                left = _faulty_places(self._rechecked(index, place, characters[0]))
                if len(left) < fewest and (index + 1, place + 1) not in left:
                    best, fewest = characters, len(left)
        return best

    def _fitting(self, ranked: list[str], index: int, place: int, tone: str) -> Iterator[str]:
        """Those that rhyme if they must, have this tone beyond doubt, and leave their neighbours theirs."""
        line, rhymes = self._verdict.lines[index], self._rhymes(index, place, tone)
        tones = _with(self._book.tones(line), place, tone)
        fresh = (c for c in ranked if c not in self._used and (not rhymes or c in rhymes))
        for character in islice(fresh, _TRIED):
            if self._is_traditional:
                character = traditional(_with(self._lines[index], place, character))[place]
            if self._book.tones(_with(line, place, character)) == tones:
                yield character

    def _rhymes(self, index: int, place: int, tone: str) -> str:
        """The characters that rhyme here, if any must. A 词 may rhyme a 部's level half with its oblique one."""
        group = self._verdict.rhyming.get(index + 1)
        if not group or place < len(self._lines[index]) - 1:
            return ""
        halves = (own for own in (group, *self._book.groups) if own.name == group.name)
        return next((own.characters for own in halves if own.is_level == (tone == LEVEL)), "")

    def _merits(self, index: int, place: int) -> Floats:
        line, stock, classes = self._lines[index], _stock(), word_classes()
        points = code_points(line)
        merits = _LIKENESS * classes.odds(stock.classes, classes.rows(line[place]))
        if len(opposite := self._opposite(index)) == len(line):
            merits += _ANSWERING * classes.odds(stock.classes, classes.rows(opposite[place]))
        words = [diction().rows(points[place - 1 : place], stock.points)] if place - 1 in feet(len(line)) else []
        if place in feet(len(line)):
            words.append(diction().rows(stock.points, points[place + 1 : place + 2]))
        for rows in words:
            merits += np.log(diction().counts[rows] + np.float32(_UNSEEN)) - _FREQUENCY * stock.log_counts
        return merits + _FREQUENCY * stock.log_counts

    def _opposite(self, index: int) -> str:
        """The line that this one should be parallel to, if any."""
        count = len(self._lines)
        if self._verdict.form == couplets.NAME:
            return self._lines[(index + count // 2) % count]
        return self._lines[index ^ 1] if self._verdict.scheme and count >= 8 and 2 <= index < count - 2 else ""

    def _rechecked(self, index: int, place: int, character: str) -> Verdict:
        lines = list(self._verdict.lines)
        lines[index] = _with(lines[index], place, character)
        if self._verdict.form == couplets.NAME:
            return check_couplet(lines, self._book)
        return check(lines, self._tune, self._book_name)


def _with(text: str, place: int, character: str) -> str:
    return text[:place] + character + text[place + 1 :]


def _faulty_places(verdict: Verdict) -> list[tuple[int | None, int]]:
    return [(fault.line, place) for fault in verdict.faults if fault.rule != "shape" for place in fault.places]
