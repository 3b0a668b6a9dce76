"""The form of a couplet (对联), which its first line sets."""

from collections.abc import Sequence

from nmtkit.verse.forms import OPPOSITE, Form, Line, patterns
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, RhymeBook

NAME = "couplet"


def answering(clauses: Sequence[str], book: RhymeBook, reading: Sequence[str] = ()) -> Form:
    """The given line, in its clauses, and a match with opposite tones wherever a foot ends.

    `reading` has the clauses' tones, if they are not the usual ones.
    """
    tones = list(reading or map(book.tones, clauses))
    tones[-1] = tones[-1][:-1] + (LEVEL if tones[-1][-1] == LEVEL else OBLIQUE)
    wanted = [
        "".join(OPPOSITE[tone] if place % 2 or place == len(own) - 1 else EITHER for place, tone in enumerate(own))
        for own in tones
    ]
    marks = ["，"] * (len(clauses) - 1)
    given = [Line((EITHER * len(clause),), None, mark) for clause, mark in zip(clauses, [*marks, "；"], strict=True)]
    match = [Line((pattern,), None, mark) for pattern, mark in zip(wanted, [*marks, "。"], strict=True)]
    text = "".join(clauses)
    echoes = {len(text) + n: len(text) + text.index(c) for n, c in enumerate(text) if text.index(c) < n}
    return Form(NAME, (*given, *match), None, {len(given) + n: n for n in range(len(given))}, echoes, (len(given),))


def whole(length: int) -> list[Form]:
    """The two kinds of regulated couplet, less the patterns whose fourth tones agree."""
    return [
        Form(
            NAME,
            (Line(patterns(first, length)[:1], None, "；"), Line(patterns(second, length), None, "。")),
            None,
            {1: 0},
            {},
            (1,),
        )
        for first, second in ("AB", "CD")
    ]
