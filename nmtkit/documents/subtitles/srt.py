"""SRT, and WebVTT, which grew from it."""

import html
import re
from collections.abc import Iterator
from functools import partial

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.subtitles import cues
from nmtkit.errors import excerpt
from nmtkit.text.tags import TAG

_TIME = r"((?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_NEARLY_A_TIMING = re.compile(r"\s*\d+:\S+\s*[-–—]+>")


def units(document: Document) -> Iterator[Unit]:
    is_vtt = document.lines[0].startswith("WEBVTT")
    dialect = cues.Dialect(partial(html.escape, quote=False), html.unescape) if is_vtt else cues.Dialect(_as_srt_text)
    return cues.units(document.text, _cues(document, is_vtt), dialect)


def _cues(document: Document, is_vtt: bool) -> Iterator[cues.Cue]:
    lines, starts, timings = document.lines, document.line_starts, {}
    for index, line in enumerate(lines):
        if found := _TIMING.fullmatch(line):
            timings[index] = cues.seconds(found[1]), cues.seconds(found[2])
        elif _NEARLY_A_TIMING.match(line):
            raise document.error(index, f"{excerpt(line)} is not two times with --> between them")
    if not timings and document.text.strip() and not is_vtt:
        raise document.error(0, "no subtitles: no line has two times with --> between them")
    for (index, times), following in zip(timings.items(), [*timings, len(lines)][1:], strict=True):
        own = range(index + 1, following)
        if is_vtt:  # a blank line after its text ends a cue, and notes and names may follow
            ends = (i for i in own if not lines[i] or (lines[i].isspace() and i > index + 1))
            own = range(own.start, next(ends, own.stop))
        elif own and following < len(lines) and lines[own[-1]].strip().lstrip("\ufeff").isdigit():
            own = own[:-1]
        yield cues.Cue([(starts[i], starts[i + 1] - 1) for i in own], *times)


def _as_srt_text(text: str) -> str:
    """SRT has no escapes, so what would be read as markup is written in look-alikes."""
    return TAG.sub(lambda found: f"‹{found[0][1:-1]}›", text).replace("-->", "→").replace("{\\", "{＼")
