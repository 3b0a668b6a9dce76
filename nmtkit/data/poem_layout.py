"""Poems in plain text, as they are typed or pasted: which rows are verse, and which are titles and authors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

_BREAK = re.compile(r"[，。？！；,.?!;]")
_CLAUSE = re.compile(r"[^\s，。？！；,.?!;]{3,}")
_DECORATION = re.compile(r"^(?:#+|>|\d+[.、．]|[上下][联聯阕闋片][:：])\s*|\*\*")
_DYNASTY = "(?:先秦|五代|南北朝|民[国國]|近?[近现現当當]代|[南北东東西]?[秦汉漢魏晋晉隋唐宋辽遼金元明清][代朝]?)"
_AUTHOR = re.compile(
    rf"(?:[—–-]+|作者\s*[:：])[^，。]+|{_DYNASTY}(?:[\s·・•.:：]+\w{{2,4}})?|\w{{2,4}}[\s·・•]+{_DYNASTY}"
    rf"|\w{{0,4}}\s*[〔【\[［（(]{_DYNASTY}[〕】\]］）)]\s*\w{{0,4}}"
)
_TITLE = re.compile(r"《.+》[^，。]*|[^，。]+[·・•][^，。]+|其[一二三四五六七八九十]+|[横橫]批[:：].+")
_LONGEST_BARE_TITLE = 15


class Passage(NamedTuple):
    """A poem, or one stanza of it."""

    text: str
    title: str = ""
    author: str = ""


def passages(lines: Iterable[str]) -> Iterator[Passage]:
    """A row with four verse lines on it is a passage; shorter rows gather into one until a blank line."""
    waiting: list[str] = []
    for is_blank, block in groupby(map(_plain, lines), key=lambda row: not row):
        rows = [] if is_blank else list(block)
        if waiting and not _is_heading(waiting) and rows and not all(map(_is_signature, rows)):
            yield from _split(waiting)
            waiting = []
        waiting += rows
    yield from _split(waiting)


def one_passage(lines: Iterable[str]) -> Passage:
    """Whatever lies between its stanzas."""
    return _headed([row for row in map(_plain, lines) if row])


def _plain(line: str) -> str:
    return _DECORATION.sub("", line.strip())


def _is_marked(row: str) -> bool:
    """Whether its own form shows that it is no verse."""
    return len(row) < 100 and bool(_AUTHOR.fullmatch(row) or _TITLE.fullmatch(row))


def _is_signature(row: str) -> bool:
    return row.startswith(("—", "–", "-", "横批", "橫批")) and _is_marked(row)


def _is_whole(row: str) -> bool:
    return len(_CLAUSE.findall(row)) >= 4 and not _is_marked(row)


def _is_heading(rows: list[str]) -> bool:
    """Whether rows before a blank line only announce what follows it."""
    bare = [row for row in rows if not _is_marked(row)]
    lengths = [len(word) for row in bare for word in row.split()]
    is_couplet = len(lengths) == 2 and lengths[0] == lengths[1] >= 4
    is_short = len(bare) <= 2 and sum(lengths) <= _LONGEST_BARE_TITLE
    return is_short and not is_couplet and not any(map(_BREAK.search, bare))


def _split(rows: list[str]) -> Iterator[Passage]:
    run: list[str] = []
    for number, row in enumerate(rows):
        if run and _starts_anew(row, run, is_last=number == len(rows) - 1):
            yield _headed(run)
            run = []
        run.append(row)
    if run:
        yield _headed(run)


def _starts_anew(row: str, run: list[str], is_last: bool) -> bool:
    if _is_signature(row) or (is_last and _is_marked(row)) or (len(run) < 5 and _is_heading(run)):
        return False
    if _is_whole(row) or _is_whole(run[-1]) or _is_marked(row):
        return True
    # A bare row among rows that are whole sentences is the next poem's title.
    return not is_last and not _BREAK.search(row) and len(run) > 1 and all(own[-1] in "。？！" for own in run[-2:])


def _headed(rows: list[str]) -> Passage:
    marked, bare = [row for row in rows if _is_marked(row)], [row for row in rows if not _is_marked(row)]
    if not bare:
        return Passage("\n".join(rows))
    count = _heading_rows(bare)
    authors = [row for row in marked if _AUTHOR.fullmatch(row)]
    titles = [row for row in rows if row in bare[:count] or (row in marked and row not in authors)]
    if not titles and len(bare) == 1:
        return _with_inline_heading(bare[0], " ".join(authors))
    return Passage("\n".join(bare[count:]), "".join(titles[:1]), " ".join([*titles[1:], *authors]))


def _heading_rows(rows: list[str]) -> int:
    """A title and an author are told from verse by lacking its punctuation, or else its length."""
    first = next((number for number, row in enumerate(rows) if _BREAK.search(row) or _is_whole(row)), None)
    if first is not None:
        return min(first, 2)
    merits = {}
    for count in range(min(3, len(rows) - 1)):
        ((length, alike),) = Counter(map(len, rows[count:])).most_common(1)
        left, could_be_verse = len(rows) - count, any(len(row) == length for row in rows[:count])
        if left % 2 == 0 and alike >= 0.75 * left and (left > 2 or not could_be_verse):
            merits[count] = (left != 6, alike / left)  # six lines are likelier to be what is left of an octave
    return max(merits, key=merits.__getitem__, default=0)


def _with_inline_heading(row: str, author: str) -> Passage:
    """Such as `title:author:verse`, or `《title》verse`."""
    *heading, text = re.split("[:：\t]+|(?<=》)", row, maxsplit=2)
    if not _is_whole(text) or any(map(_BREAK.search, heading)):
        return Passage(row, "", author)
    title, named = [*filter(None, heading), "", ""][:2]
    return Passage(text, title, named or author)
