"""Where one pasted poem ends and the next begins. Only the rules can tell a second stanza from a second poem."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from nmtkit.data.poems import RawPoem
from nmtkit.text.chinese import is_han
from nmtkit.verse import couplets, matching
from nmtkit.verse.checking import check_text
from nmtkit.verse.faults import Verdict
from nmtkit.verse.punctuation import verse_lines
from nmtkit.verse.rhymes import BookName
from nmtkit.verse.tunes import Tune, find_tune

_LONGEST = 400  # with marks and a preface; the longest tune has 240 characters
_LONGEST_NAME = 4
_NEAR = 0.15  # of a size

_Judge = Callable[[str, str], Verdict]
"""Of a text under a title."""


def whole_poems(
    parts: Iterable[RawPoem], tune: Tune | None = None, book: BookName | None = None
) -> Iterator[tuple[RawPoem, Verdict]]:
    """Each poem with its stanzas joined, and its verdict."""

    @lru_cache(maxsize=256)
    def judge(text: str, title: str) -> Verdict:
        return check_text(text, title, tune, book)

    def take(waiting: list[RawPoem]) -> tuple[RawPoem, Verdict]:
        poem, verdict, count = _first_poem(waiting, judge)
        del waiting[:count]
        return poem, verdict

    waiting: list[RawPoem] = []
    for part in parts:
        may_continue = part.is_plain and not part.title
        while waiting and (not may_continue or sum(len(own.text) for own in waiting) > _LONGEST):
            yield take(waiting)
        if part.is_plain:
            waiting.append(part)
        else:
            yield part, judge(part.text, part.tune or part.title)
    while waiting:
        yield take(waiting)


def _first_poem(parts: Sequence[RawPoem], judge: _Judge) -> tuple[RawPoem, Verdict, int]:
    """The poem that these parts open with, its verdict, and how many of them it takes."""
    as_read = _joined(parts, judge)
    if not _count(as_read[1], "shape"):
        return as_read
    for first, remarks in _other_headings(parts[0]):
        poem, verdict, count = _joined([first, *parts[1:]], judge)
        cut, size = (len("".join(verse_lines(text))) for text in (parts[0].text.partition("\n")[0], poem.text))
        is_a_stanza = remarks and abs(cut - size) <= _NEAR * size  # many tunes have a form of one stanza
        if not _count(verdict, "shape") and verdict.form != couplets.NAME and not is_a_stanza:
            return poem, replace(verdict, remarks=remarks + verdict.remarks), count
    return as_read


def _other_headings(part: RawPoem) -> Iterator[tuple[RawPoem, list[str]]]:
    """A row without punctuation may be a heading or verse, and a tune's title may have a preface under it."""
    rows = part.text.split("\n")
    if is_han(part.author):
        yield replace(part, text=f"{part.author}\n{part.text}", author=""), []
    if is_han(part.title + part.author):
        yield replace(part, text="\n".join(filter(None, [part.title, part.author, *rows])), title="", author=""), []
    if not part.title and len(rows) > 1 and is_han(rows[0]):
        part = replace(part, title=rows.pop(0), text="\n".join(rows))
        yield part, []
    if not part.author and len(rows[0]) <= _LONGEST_NAME and is_han(rows[0]):
        yield replace(part, author=rows[0], text="\n".join(rows[1:])), []
    elif find_tune(part.title):
        yield replace(part, text="\n".join(rows[1:])), [f"the row that starts {rows[0][:4]} is taken for a preface"]


def _joined(parts: Sequence[RawPoem], judge: _Judge) -> tuple[RawPoem, Verdict, int]:
    title, texts = parts[0].title, [part.text for part in parts]
    best = (0, 1)
    for count in range(2, len(parts) + 1):
        pieces = [judge(text, title) for text in texts[:count]]
        if not _are_separate(pieces):
            merit = _unity(judge("\n".join(texts[:count]), title), pieces, bool(title))
            if merit > best[0] or merit == best[0] > 1:  # the longest that is sure, or the shortest that is not
                best = (merit, count)
    text, author = "\n".join(texts[: best[1]]).strip(), parts[0].author or parts[best[1] - 1].author
    return replace(parts[0], text=text, author=author), judge(text, title), best[1]


def _are_separate(pieces: Sequence[Verdict]) -> bool:
    """A short cut through a collection: three whole poems are never one."""
    return sum(_is_whole(own) and len(own.lines) >= 4 for own in pieces) > 2


def _unity(whole: Verdict, pieces: Sequence[Verdict], is_titled: bool) -> int:
    """2 if the pieces are surely one poem, 1 if they are a faulty one for want of anything better, and else 0."""
    is_broken = not all(map(_is_whole, pieces))
    if not whole.form:
        return 0
    if whole.form == couplets.NAME:
        are_halves = len(pieces) == 2 and not any(own.form for own in pieces)
        return 2 * (are_halves and len(whole.faults) <= 1 + len(whole.lines) // 4)
    if tune := find_tune(whole.form):
        if _count(whole, "shape"):
            size = len("".join(whole.lines))
            return int(is_broken and abs(matching.nearest_form(whole.lines, tune).size - size) <= _NEAR * size)
        return 2 * (is_broken or _count(whole, "rhyme") <= 1 + sum(_count(own, "rhyme") for own in pieces))
    if any(len(own.lines) >= 4 and own.form for own in pieces):  # an octave, or two quatrains
        is_octave = whole.form in ("wulv", "qilv") and not any("parallel" in remark for remark in whole.remarks)
        return 2 * (is_octave and len(whole.faults) <= sum(len(own.faults) for own in pieces))
    if not any(own.faults or own.remarks for own in pieces):  # sound couplets may be just that
        return 2 * (not whole.faults)
    return 2 if _count(whole, "rhyme") <= len(whole.lines) // 8 else int(is_broken or is_titled)


def _is_whole(verdict: Verdict) -> bool:
    return not _count(verdict, "shape")


def _count(verdict: Verdict, rule: str) -> int:
    return sum(fault.rule == rule for fault in verdict.faults)
