"""A document's bytes as text. What is written is always UTF-8, so a declaration of anything else is put right."""

import re
from collections.abc import Iterator

from nmtkit import files
from nmtkit.documents.base import Document, Unit
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError, UsageError

_OPENING = 2048  # characters, within which a declaration counts
_DECLARATION = re.compile(
    r"""(?im)(?:\A<\?xml\b[^<>]*?\bencoding\s*=\s*|<meta\b[^<>]{0,200}?\bcharset\s*=\s*|^"Content-Type:.*?charset=)"""
    r"""["']?(?!utf-?8|charset)([\w.:-]+)"""
)


def decode(content: bytes, request: Request, may_declare: bool) -> str:
    codec = files.codec_name(request.encoding)
    if may_declare and codec == "utf-8":
        codec = _declared(content, request.name) or codec
    try:
        text = content.decode(codec, "surrogateescape")
    except UnicodeError:
        text = "\0"
    if found := files.NOT_TEXT.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise NmtkitError(f"{request.name}, line {line}: not valid {codec} text; name its encoding with --encoding")
    return text


def _declared(content: bytes, name: str) -> str | None:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # by the rules of XML and HTML, a BOM comes first
        return "utf-16"
    if content.startswith(b"\xef\xbb\xbf") or not (found := _DECLARATION.search(content[:_OPENING].decode("latin-1"))):
        return None
    try:
        codec = files.codec_name(found[1])
    except UsageError:
        raise NmtkitError(f"{name}: it declares the unknown encoding {found[1]}") from None
    # The first cannot be true of what was just read as ASCII. Browsers and Windows mean the wider sets by the others.
    return {"utf-16": "utf-8", "iso8859-1": "cp1252", "ascii": "utf-8", "gb2312": "gb18030"}.get(codec, codec)


def declarations(document: Document) -> Iterator[Unit]:
    for found in _DECLARATION.finditer(document.text, 0, _OPENING):
        yield Unit.fixed(*found.span(1), "utf-8")
