"""SRT and WebVTT. A sentence that runs over several cues is translated whole, and shared among them again.

The cues are found here, because the parsers on PyPI rewrite numbers, times and settings.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.wrapping import share
from nmtkit.errors import excerpt
from nmtkit.text import chinese
from nmtkit.text.passage import Passage
from nmtkit.text.tags import TAG, PassageBuilder

_TIME = r"((?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_NEARLY_A_TIMING = re.compile(r"\s*\d+:\S+\s*[-–—]+>")
_STYLE = r"<[^<>\s][^<>\n]{0,200}>|\{\\[^{}]{0,200}\}"
_EDGES = re.compile(r"((?:<[^<>/\s][^<>]*>|\{\\[^{}]*\})*)([^<>{}]*)((?:</[^<>]*>)*)")
_NEW_SPEAKER = re.compile(r"(?:<[^<>]*>)*(?:[-–—♪♫]|[A-Z][A-Z ]+:)|<v[ .]")
_ENDED = re.compile(r"""(?<!\.\.)[.!?。！？♪♫\])]["'”’»]?$""")
_MOST_CUES, _LONGEST_PAUSE = 4, 2.0  # in one sentence; seconds


class _Cue(NamedTuple):
    start: int
    end: int
    begins: float
    ends: float
    is_whole: bool = True
    """False where a cue has several speakers, each of whom gets one of these."""


def units(document: Document) -> Iterator[Unit]:
    group: list[_Cue] = []
    for cue in _cues(document):
        if group and not (len(group) < _MOST_CUES and _goes_on(document.text, group[-1], cue)):
            yield _unit(document, group)
            group = []
        group.append(cue)
    if group:
        yield _unit(document, group)


def _is_vtt(document: Document) -> bool:
    return document.lines[0].startswith("WEBVTT")


def _cues(document: Document) -> Iterator[_Cue]:
    lines, timings = document.lines, {}
    for index, line in enumerate(lines):
        if found := _TIMING.fullmatch(line):
            timings[index] = _seconds(found[1]), _seconds(found[2])
        elif _NEARLY_A_TIMING.match(line):
            raise document.error(index, f"{excerpt(line)} is not two times with --> between them")
    if not timings and document.text.strip() and not _is_vtt(document):
        raise document.error(0, "no subtitles: no line has two times with --> between them")
    for (index, times), following in zip(timings.items(), [*timings, len(lines)][1:], strict=True):
        own = range(index + 1, following)
        if _is_vtt(document):  # a blank line ends a cue, and notes and names may follow
            own = range(own.start, next((i for i in own if not lines[i].strip()), own.stop))
        elif own and following < len(lines) and lines[own[-1]].strip().lstrip("\ufeff").isdigit():
            own = own[:-1]
        filled = [i for i in own if lines[i].strip()]
        firsts = [i for i in filled if i == filled[0] or not lines[i - 1].strip() or _NEW_SPEAKER.match(lines[i])]
        for first, stop in pairwise([*firsts, own.stop]):
            start = document.line_starts[first]
            text = "\n".join(lines[first:stop]).rstrip()
            yield _Cue(start, start + len(text), *times, len(firsts) == 1)


def _seconds(time: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(time.replace(",", ".").split(":"))))


def _goes_on(text: str, cue: _Cue, following: _Cue) -> bool:
    one, other = (_EDGES.fullmatch(text, each.start, each.end) for each in (cue, following))
    if not (one and other and one[2] and other[2] and cue.is_whole and following.is_whole):
        return False
    is_apart = following.begins - cue.ends > _LONGEST_PAUSE or _NEW_SPEAKER.match(other[0])
    is_continued = other[2][0].islower() or one[2][-1] in ",;，、" or one[2][-1].islower() or one[2].isupper()
    return bool(is_continued) and not (is_apart or _ENDED.search(one[2]))


def _unit(document: Document, cues: Sequence[_Cue]) -> Unit:
    text, builder = document.text, PassageBuilder()
    spans = [(cue.start, cue.end) for cue in cues]
    if len(cues) > 1:  # the tags around each cue stay with it
        spans = [found.span(2) for span in spans if (found := _EDGES.fullmatch(text, *span))]
    whole = chinese.join([line.strip() for start, end in spans for line in text[start:end].split("\n")])
    for index, part in enumerate(re.split(f"({_STYLE})", whole)):
        if index % 2 == 0:
            builder.prose(html.unescape(part) if _is_vtt(document) else part)
        elif tag := TAG.fullmatch(part):
            (builder.close if tag[1] else builder.open)(tag[2].partition(".")[0].lower(), part)
        else:
            builder.add("aside", part)
    escape = partial(html.escape, quote=False) if _is_vtt(document) else _as_srt_text
    return Unit.of(spans[0][0], spans[-1][1], builder.passage(), partial(_written, text, spans, escape))


def _written(text: str, spans: list[tuple[int, int]], escape: Callable[[str], str], passage: Passage) -> str:
    pieces = share(passage.text, [end - start for start, end in spans])
    pieces += pieces[-1:] * (len(spans) - len(pieces))  # too few words to go round: the last stay on the screen
    parts = []
    for (start, end), (following, _), piece in zip(spans, [*spans[1:], (0, 0)], pieces, strict=True):
        lines = share(piece, [1] * (1 + text.count("\n", start, end)))
        parts += [passage.with_text("\n".join(lines)).render(escape) or text[start:end], text[end:following]]
    return "".join(parts)


def _as_srt_text(text: str) -> str:
    """SRT has no escapes, so what would be read as markup is written in look-alikes."""
    return TAG.sub(lambda found: f"‹{found[0][1:-1]}›", text).replace("-->", "→").replace("{\\", "{＼")
