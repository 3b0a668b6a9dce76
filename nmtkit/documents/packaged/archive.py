"""A ZIP file, some of whose members are translated. It is never unpacked onto a disk."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from nmtkit.documents import xml
from nmtkit.documents.base import Document
from nmtkit.documents.decoding import decode
from nmtkit.documents.draft import Draft, Part, Reader, normalised
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Archive:
    def __init__(self, content: bytes, request: Request) -> None:
        self._content, self._request, self._characters = content, request, 0
        if content.startswith(_OLD_OFFICE):
            raise self.error("it has a password, or is in the format of Office 2003; save it anew")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGED as error:
            raise self.error(f"damaged, or not what its name says ({error})") from error
        members = self._zip.infolist()
        self.names = {member.filename for member in members}
        if len(members) > limits.ARCHIVE_MEMBERS:
            raise self.error(f"more than {limits.ARCHIVE_MEMBERS:,} members")
        if sum(member.file_size for member in members) > limits.FILE_BYTES:
            raise self.error(f"it unpacks to more than {limits.FILE_BYTES >> 20} MB")
        if len(self.names) < len(members):
            raise self.error("two of its members have the same name")
        if any(
            each.flag_bits & 1 or each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for each in members
        ):
            raise self.error("it is encrypted, or packed in a way that its format does not allow")

    def error(self, cause: str) -> NmtkitError:
        return NmtkitError(f"{self._request.name}: {cause}")

    def root_of(self, name: str) -> xml.Node:
        return xml.parse(Document(normalised(self._text(name)), self._request_for(name)))

    def draft(self, readers: Mapping[str, Reader], counts_lines: bool) -> Draft:
        parts = [
            replace(
                Part.read(self._text(name), self._request_for(name), reader), member=name, counts_lines=counts_lines
            )
            for name, reader in readers.items()
        ]
        return Draft(self._request.name, parts, lambda texts: self._packed(parts, texts))

    def _request_for(self, name: str) -> Request:
        return replace(self._request, name=f"{self._request.name}, {name}", encoding="utf-8")

    def _text(self, name: str) -> str:
        if name not in self.names:
            raise self.error(f"damaged, or not what its name says (it has no {name})")
        self._characters += self._zip.getinfo(name).file_size
        if self._characters > limits.TRANSLATED_CHARACTERS:
            raise self.error(f"its text is longer than {limits.TRANSLATED_CHARACTERS:,} characters")
        return decode(self._bytes(name), self._request_for(name), may_declare=True)

    def _bytes(self, name: str) -> bytes:
        """No more than the size that it declares, whatever it would unpack to."""
        try:
            with self._zip.open(name) as member:
                return member.read(self._zip.getinfo(name).file_size)
        except _DAMAGED as error:
            raise self.error(f"{name} is damaged ({error})") from error

    def _packed(self, parts: Sequence[Part], texts: Sequence[str]) -> bytes:
        changed = {part.member: text for part, text in zip(parts, texts, strict=True) if text != part.original}
        if not changed:
            return self._content
        with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
            archive.comment = self._zip.comment
            for member in self._zip.infolist():
                name = member.filename
                archive.writestr(copy(member), changed[name].encode() if name in changed else self._bytes(name))
        return output.getvalue()
