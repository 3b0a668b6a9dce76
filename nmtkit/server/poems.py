"""The routes that write and check poems. Both answer with verse that is ready to be set."""

import re
import threading
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from itertools import accumulate
from typing import Any

from nmtkit.data.poems import RawPoem, one_poem
from nmtkit.inputs import limits
from nmtkit.poetry.outline import han_lines, tune_named
from nmtkit.poetry.poet import Poet
from nmtkit.server.fields import Fields
from nmtkit.text.chinese import HAN
from nmtkit.verse.mending import with_suggestions
from nmtkit.verse.punctuation import without_notes
from nmtkit.verse.stanzas import whole_poems
from nmtkit.verse.tunes import find_tune

_AT_ONCE = 2  # drafts take memory, and Python's time from translations
_LONGEST = {"acrostic": 32, "about": 200, "tune": 50, "form": 50, "revise": limits.REQUEST_POEM_CHARACTERS}


class Poems:
    def __init__(self, load: Callable[[], Poet]) -> None:
        self._poet, self._desks = cache(load), threading.Semaphore(_AT_ONCE)

    def write(self, fields: Fields) -> dict[str, Any]:
        """Of `PoemOptions`, only those that cannot make the search much longer."""
        texts = {name: fields.text(name, "", longest) for name, longest in _LONGEST.items()}
        most = {"count": limits.REQUEST_POEMS, "line": limits.POEM_LINES, "seed": 999_999_999}
        numbers = {name: fields.number(name, most[name]) for name in most if fields.given.get(name) is not None}
        with self._desks:
            poems = self._poet().write(**{name: text for name, text in texts.items() if text}, **numbers)
        return {"poems": [_described(RawPoem(poem.text, poem.title), texts["tune"]) for poem in poems]}

    def check(self, fields: Fields) -> dict[str, Any]:
        typed = one_poem(fields.text("poem", longest=limits.REQUEST_POEM_CHARACTERS))
        return _described(typed, fields.text("tune", ""))


def _described(typed: RawPoem, tune: str) -> dict[str, Any]:
    ((poem, verdict),) = whole_poems([typed], tune_named(tune) if tune else None)
    text, verdict = without_notes(poem.text), with_suggestions(verdict)
    han_lines(text or " ", "a poem")
    gaps = re.split(f"[{HAN}]", text)
    marks = [gaps[end].strip()[:1] for end in accumulate(map(len, verdict.lines))]
    lines = [
        {"text": line, "tones": tones, "mark": mark, "rhymes": number in verdict.rhyming}
        for number, (line, tones, mark) in enumerate(zip(verdict.lines, verdict.tones, marks, strict=True), 1)
    ]
    return {
        "title": poem.title,
        "text": text,
        "form": verdict.form,
        "tune": verdict.form if find_tune(verdict.form or "") else None,
        "rhyme": verdict.rhyme and verdict.rhyme.name,
        "lines": lines,
        "faults": list(map(asdict, verdict.faults)),
        "remarks": verdict.remarks,
    }
