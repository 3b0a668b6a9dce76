"""Advanced SubStation Alpha, and SSA before it."""

import re
from collections.abc import Iterator
from itertools import accumulate

from nmtkit.documents.base import Document, Unit
from nmtkit.documents.subtitles import cues

_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_TIME = re.compile(r"\s*\d{1,4}:\d\d?:\d\d?(?:[.,]\d{1,3})?\s*")
_DRAWING = re.compile(r"\\p[1-9]")
_LOOK_ALIKES = str.maketrans("{}\\", "｛｝＼")  # players disagree about escapes
_DIALECT = cues.Dialect(
    lambda text: text.translate(_LOOK_ALIKES), lambda text: re.sub(r"\\[nh]", " ", text), r"\N", r"\{[^{}]*\}"
)


def units(document: Document) -> Iterator[Unit]:
    if document.text.strip() and not re.search(r"(?im)^\s*\[events\]", document.text):
        raise document.error(0, "no subtitles: there is no [Events] section")
    return cues.units(document.text, _cues(document), _DIALECT)


def _cues(document: Document) -> Iterator[cues.Cue]:
    section, names = "", _USUAL_FIELDS.split(",")
    for index, line in enumerate(document.lines):
        kind, _, rest = line.partition(":")
        kind = kind.strip().lower()
        section = kind if kind.startswith("[") else section
        if section == "[events]" and kind == "format":
            names = [name.strip() for name in rest.lower().split(",")]
        elif section == "[events]" and kind == "dialogue":
            fields = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            times = [fields.get(name, "") for name in ("start", "end")]
            if names[-1] != "text" or "text" not in fields or not all(map(_TIME.fullmatch, times)):
                raise document.error(index, "this dialogue does not have the fields that its Format line names")
            if not _DRAWING.search(text := fields["text"]):
                sizes = [len(own) for own in text.split(r"\N")]
                first = document.line_starts[index] + len(line) - len(text)
                starts = accumulate((size + 2 for size in sizes), initial=first)
                spans = [(start, start + size) for start, size in zip(starts, sizes, strict=False)]
                yield cues.Cue(spans, *map(cues.seconds, times))
