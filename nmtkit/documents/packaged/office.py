"""Word's and PowerPoint's files: every part that holds paragraphs."""

import re
from collections.abc import Iterator

from nmtkit.documents import xml
from nmtkit.documents.base import Document, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.documents.draft import Draft
from nmtkit.documents.packaged import runs
from nmtkit.documents.packaged.archive import Archive
from nmtkit.documents.request import Request

_WITH_PROSE = re.compile(
    r"(?:(?:document|template)(?:\.macroEnabled\w*)?\.main|header|footer|footnotes|endnotes|comments"
    r"|\.slide|notesSlide|drawingml\.chart|diagramData|diagramDrawing)\+xml$"
)


def read(content: bytes, request: Request) -> Draft:
    archive = Archive(content, request)
    types = [each.attributes for each in archive.root_of("[Content_Types].xml").elements]
    main = (own.get("ContentType", "") for own in types)
    if not any(re.search(r"(?i)(?:word|presentation|powerpoint).*\.main\+xml", kind) for kind in main):
        raise archive.error("not a document of Word's or PowerPoint's")
    names = {own.get("PartName", "").lstrip("/") for own in types if _WITH_PROSE.search(own.get("ContentType", ""))}
    if main_part := [own for own in types if "Extension" in own and _WITH_PROSE.search(own.get("ContentType", ""))]:
        names |= {f"word/document.{own['Extension']}" for own in main_part}  # as the Open XML SDK declares it
    present = sorted(names & archive.names, key=lambda name: (re.sub(r"\d", "", name), len(name), name))
    return archive.draft(dict.fromkeys(present or ["[Content_Types].xml"], _units), counts_lines=False)


def _units(document: Document) -> Iterator[Unit]:
    yield from declarations(document)
    yield from runs.paragraphs(document, xml.parse(document))
