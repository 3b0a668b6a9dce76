"""What a request in modern Chinese is mainly about, and which particulars it lets a poem state.

examples/build_subjects.py learns both tables from poems that were written to requests.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import cast

from nmtkit import files
from nmtkit.tasks.poetry.prompts import Mood
from nmtkit.text import chinese
from nmtkit.verse.diction import NAME, diction

TABLES = Path(__file__).parent / "tables"
SUBJECTS, PARTICULARS, CLASSICAL = TABLES / "subjects.tsv", TABLES / "particulars.tsv", TABLES / "classical.tsv"

_FEWEST_USES = 8  # in the classical corpus, for a model to know a word
_LEAST_SALIENCE = 0.02  # below it are the words that only frame a request
_NEARLY = 0.6
_PLACE = "ns"


@dataclass(frozen=True)
class Subject:
    term: str
    """A word of requests, or a part of speech that stands for the words that are too rare to be listed."""
    salience: float
    """The odds that it, and not another word of the request, is the main subject."""
    mood: Mood
    words: tuple[str, ...]
    """A poem on it uses one of these. The usual one is first."""


def main_subject(request: str) -> Subject | None:
    """Where another term is nearly as salient, its words will do too."""
    learnt = _subjects()
    found = [
        learnt.get(term) or replace(learnt.get(tag, learnt["x"]), term=term, words=in_verse(term) or (term,))
        for term, tag in terms_of(request, learnt)
    ]
    named = sorted(
        (own for own in found if own.words and own.salience > _LEAST_SALIENCE), key=lambda own: -own.salience
    )
    words = (word for own in named if own.salience > _NEARLY * named[0].salience for word in own.words)
    return replace(named[0], words=tuple(dict.fromkeys(words))) if named else None


def unasked(request: str) -> list[str]:
    """The words that would state what the request does not, such as an age, a festival or a relation."""
    return [word for word, cues in _particulars().items() if not any(cue in request for cue in (word, *cues))]


def terms_of(request: str, listed: Container[str]) -> Iterator[tuple[str, str]]:
    """Words with their parts of speech. An unknown compound gives way to its longest known part, as 小花猫 to 猫."""
    for word, tag in chinese.tagged_words(request):
        if tag == _PLACE and len(word) == 2:
            yield word, tag
            continue
        # The head of a Chinese compound comes last.
        parts = (word[end - size : end] for size in range(len(word), 0, -1) for end in range(len(word), size - 1, -1))
        if term := next((part for part in parts if part in listed or in_verse(part)), None):
            yield term, tag


def in_verse(word: str) -> tuple[str, ...]:
    """The word itself if the old poets used it, or else what they said for it."""
    table = diction()
    if len(word) < 3 and table.counts[table.rows_of([word])[0]] >= _FEWEST_USES:
        return (word,)
    return tuple(own for own in _classical().get(word, ()) if not table.flags[table.rows_of([own])[0]] & NAME)


def _rows(path: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in files.read_lines(path))


@cache
def _subjects() -> dict[str, Subject]:
    return {
        term: Subject(term, float(salience), cast(Mood, mood), tuple(words.split()))
        for term, salience, mood, words in _rows(SUBJECTS)
    }


@cache
def _particulars() -> dict[str, list[str]]:
    return {word: cues.split() for word, cues in _rows(PARTICULARS)}


@cache
def _classical() -> dict[str, list[str]]:
    return {word: others.split() for word, others in _rows(CLASSICAL)}
