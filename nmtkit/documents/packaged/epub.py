"""EPUB 2 and 3: the pages, the table of contents, the title and the language."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from nmtkit.documents import xml
from nmtkit.documents.base import Document, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.documents.draft import Draft, Reader
from nmtkit.documents.html import blocks
from nmtkit.documents.languages import tag_of
from nmtkit.documents.packaged.archive import Archive
from nmtkit.documents.request import Request
from nmtkit.text.passage import Passage

_ENCRYPTION = "META-INF/encryption.xml"


def read(content: bytes, request: Request) -> Draft:
    archive, readers = Archive(content, request), dict[str, Reader]()
    by_type: dict[str, Reader] = {"application/xhtml+xml": _page, "application/x-dtbncx+xml": _labels}
    for rootfile in archive.root_of("META-INF/container.xml").outermost("rootfile"):
        readers[package := rootfile.attributes.get("full-path", "")] = _labels
        for item in archive.root_of(package).outermost("item"):
            name = posixpath.normpath(
                posixpath.join(posixpath.dirname(package), unquote(item.attributes.get("href", "")))
            )
            if (reader := by_type.get(item.attributes.get("media-type", ""))) and name in archive.names:
                readers[name] = reader
    locked = archive.root_of(_ENCRYPTION).outermost("CipherReference") if _ENCRYPTION in archive.names else ()
    if any(unquote(each.attributes.get("URI", "")) in readers for each in locked):
        raise archive.error("its pages are encrypted (DRM)")
    if not readers:
        raise archive.error("damaged: it names no package")
    return archive.draft(readers, counts_lines=True)


def _page(document: Document) -> Iterator[Unit]:
    return blocks.units(document, is_xml=True)


def _labels(document: Document) -> Iterator[Unit]:
    """In the package, and in EPUB 2's table of contents."""
    root = xml.parse(document)
    yield from declarations(document)
    if document.target_lang and "xml:lang" in root.attributes:
        tag = xml.with_attribute(document.text[root.start : root.inner_start], "xml:lang", tag_of(document.target_lang))
        yield Unit.label(root.start, root.inner_start, tag)
    for parent in root.outermost("metadata", "docTitle", "navLabel"):
        for node in parent.outermost("title", "description", "text"):
            passage = Passage.plain(node.content)
            yield Unit.of(node.inner_start, node.inner_end, passage, lambda own: own.render(xml.escaped))
        if document.target_lang and (language := next(parent.outermost("language"), None)) and language.children:
            yield Unit.label(language.inner_start, language.inner_end, tag_of(document.target_lang))
