"""A PDF's text, put back into paragraphs and headings, and written as Markdown or as plain text."""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nmtkit.documents import paragraphs
from nmtkit.documents.draft import Draft, Part
from nmtkit.documents.markdown import blocks
from nmtkit.documents.markdown.inline import Inline, outside_blocks
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.inputs import limits
from nmtkit.text import chinese
from nmtkit.text.passage import Passage

_BULLET = re.compile(r"[•◦▪‣●■–*-] +")
_NUMBERED = re.compile(r"\d{1,2}[.)] ")
_ENDED = re.compile(r"""[.!?:。！？：]["'”’)]?$""")
_HEADING, _TITLE = 1.15, 1.6  # of the body's size
_APART = 1.2  # of the usual distance between lines
_FEWEST_LETTERS = 20  # on an average page; a scan may have a stamp
_RUNNING = 3  # pages, at whose edge a line must stand to be a header or footer


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float


def read(content: bytes, request: Request) -> Draft:
    suffix = Path(request.output_name.lower().removesuffix(".gz")).suffix
    if suffix == ".pdf":
        raise UsageError("a PDF's translation is Markdown or plain text; name the output .md or .txt")
    pages = _pages(content, request.name)
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    letters = sum(character.isalpha() for page in pages for line in page for character in line.text)
    if not letters or (letters < _FEWEST_LETTERS * len(pages) and blank):
        raise NmtkitError(f"{request.name} has no text, as in a scan; give it to an OCR program first")
    found = list(_blocks(_without_running_lines(list(filter(None, pages)))))
    if suffix == ".txt":
        part = Part.read(
            "\n\n".join(mark.lstrip("# ") + text for mark, text in found) + "\n", request, paragraphs.lines
        )
    else:
        spelt = (mark + outside_blocks(*Inline(False).spelling(Passage.plain(text))) for mark, text in found)
        part = Part.read("\n\n".join(spelt) + "\n", request, blocks.units)
    part.counts_lines = False
    if blank:
        part.document.warnings.append((0, f"these pages have no text, and may be scans: {', '.join(blank)}"))
    return Draft(request.name, [part])


def _pages(content: bytes, name: str) -> list[list[_Line]]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_lines.py")), str(limits.PDF_MEMORY_BYTES)]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=limits.PDF_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        raise NmtkitError(f"{name}: its text could not be read within {limits.PDF_SECONDS} seconds") from None
    except subprocess.CalledProcessError:
        raise NmtkitError(
            f"{name}: damaged, or it needs more than {limits.PDF_MEMORY_BYTES >> 30} GB to read"
        ) from None
    if isinstance(pages := json.loads(done.stdout), str):
        raise NmtkitError(f"{name}: not a PDF that can be read ({pages.rstrip('.')})")
    return [[_Line(**line) for line in page] for page in pages]


def _without_running_lines(pages: list[list[_Line]]) -> list[_Line]:
    """Page numbers go, and a header or footer is kept once, as they would cut sentences in two."""

    def key(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.bottom)

    edges = [{*page[:2], *page[-2:]} for page in pages]
    counts, seen, kept = Counter(own for page in edges for own in set(map(key, page))), set(), []
    for page, own in zip(pages, edges, strict=True):
        for line in page:
            is_running = line in own and counts[key(line)] >= min(_RUNNING, max(2, len(pages)))
            is_outermost = line.bottom in (min(each.bottom for each in own), max(each.bottom for each in own))
            if not (is_running and is_outermost) or (key(line) not in seen and not line.text.isdigit()):
                kept.append(line)
            seen.add(key(line))
    return kept


def _blocks(lines: list[_Line]) -> Iterator[tuple[str, str]]:
    """Each one's mark in Markdown, and its text."""
    sizes, leadings = Counter[int](), Counter[int]()
    for line, following in zip(lines, [*lines[1:], lines[-1]], strict=True):
        sizes[round(line.size)] += len(line.text)
        if 0 < line.bottom - following.bottom < 3 * line.size and not _ENDED.search(line.text):
            leadings[round(20 * (line.bottom - following.bottom) / line.size)] += len(line.text)
    body, leading = max(1, sizes.most_common(1)[0][0]), max(leadings, key=leadings.__getitem__, default=24) / 20
    groups: list[list[_Line]] = []
    for line in lines:
        if not (groups and _goes_on(groups[-1], line, leading)):
            groups.append([])
        groups[-1].append(line)
    for group in groups:
        text, scale = re.sub("\xad ?", "", chinese.join([line.text for line in group])), group[0].size / body
        if scale > _HEADING and len(group) <= 3:
            yield "# " if scale > _TITLE else "## ", text
        elif mark := _BULLET.match(text) or _NUMBERED.match(text):
            yield mark[0] if mark[0][0].isdigit() else "- ", text[mark.end() :]
        else:
            yield "", text


def _goes_on(group: list[_Line], line: _Line, leading: float) -> bool:
    last = group[-1]
    if last.text.endswith("\xad"):
        return True
    if abs(line.size - last.size) > (_HEADING - 1) * min(line.size, last.size) or _BULLET.match(line.text):
        return False
    is_ended = bool(_ENDED.search(last.text))
    if line.bottom >= last.bottom:  # in the next column, or on the next page
        return not is_ended and (line.text[0].islower() or chinese.is_han(line.text[0]))
    word = (
        (line.right - line.left)
        * (1 if chinese.is_han(line.text[0]) else len(line.text.split()[0]) + 1)
        / len(line.text)
    )
    had_room = last.right + 1.5 * word < max(each.right for each in (*group[-3:], line))
    is_indented = line.left > last.left + last.size / 2 and len(group) > 1
    is_new = had_room or (is_ended and (is_indented or _NUMBERED.match(line.text)))
    return last.bottom - line.bottom <= _APART * leading * last.size and (
        not is_new or (line.text[0].islower() and not is_ended)
    )
