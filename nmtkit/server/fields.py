"""A request's fields, from JSON, a form or the query. Text that is not UTF-8 is refused, and never guessed at."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.exceptions import HTTPException

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

_MOST_FIELDS = limits.REQUEST_TEXTS + 100
_JSON_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


class Upload(NamedTuple):
    name: str
    """Without any folder."""
    content: bytes


Pair = tuple[str, str | Upload]


@dataclass(frozen=True)
class Fields:
    given: dict[str, Any]

    @classmethod
    def parse(cls, body: bytes, content_type: str, query: bytes) -> "Fields":
        """The body's fields, and any others in the query."""
        kind = content_type.partition(";")[0].strip().lower()
        if kind == "multipart/form-data":
            own = _gathered(_multipart(body, content_type))
        elif body and (kind.endswith("json") or _JSON_OBJECT.match(body)):  # curl calls any body a form
            own = files.parse_json(_decoded(body).removeprefix("\ufeff"), "the request")
        else:
            own = _gathered(_urlencoded(body))
        if not isinstance(own, dict):
            raise NmtkitError("the request must be a JSON object")
        return cls(_gathered(_urlencoded(query)) | own if query else own)

    def text(self, name: str, default: str | None = None, longest: int = 50) -> str:
        value = self.given.get(name)
        if value is None or value == "":
            if default is None:
                raise NmtkitError(f"the request has no {name}")
            return default
        if not isinstance(value, str) or len(value) > longest:
            raise NmtkitError(f"{name} must be a string of at most {longest:,} characters")
        return _plain(name, value)

    def texts(self, name: str) -> list[str]:
        texts = [given] if isinstance(given := self.given.get(name), str) else given
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise NmtkitError(f"{name} must be a string or a list of strings")
        if len(texts) > limits.REQUEST_TEXTS:
            raise _too_many()
        return [_plain(name, text) for text in texts]

    def number(self, name: str, most: int) -> int:
        """0 if it is left out."""
        value = str(self.given.get(name) or 0)
        if not re.fullmatch("[0-9]{1,9}", value) or int(value) > most:
            raise NmtkitError(f"{name} must be a whole number up to {most}")
        return int(value)

    def upload(self, name: str) -> Upload:
        if not isinstance(value := self.given.get(name), Upload) or not value.name:
            raise NmtkitError(f"the request has no {name}; send one, with its name, as multipart/form-data")
        return value


def _plain(name: str, text: str) -> str:
    if files.NOT_TEXT.search(text):
        raise NmtkitError(f"{name} holds NUL or half of a surrogate pair")
    return text


def _decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise NmtkitError("the request is not valid UTF-8") from None


def _too_many() -> HTTPException:
    return HTTPException(413, f"more than {limits.REQUEST_TEXTS:,} texts")


def _gathered(pairs: Iterable[Pair]) -> dict[str, Any]:
    """Several of `q` are a list. Of any other name, the first counts."""
    lists: dict[str, list[str | Upload]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if name == "q" and values[1:] else values[0] for name, values in lists.items()}


def _urlencoded(content: bytes) -> list[Pair]:
    if content.count(b"&") > _MOST_FIELDS:
        raise _too_many()
    # Latin-1 keeps the bytes, whether they came bare or escaped.
    pairs = parse_qsl(content.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return [(name, _decoded(value.encode("latin-1"))) for name, value in pairs]


def _multipart(body: bytes, content_type: str) -> list[Pair]:
    pairs: list[Pair] = []

    def add(name: bytes | None, value: str | Upload) -> None:
        if len(pairs) > _MOST_FIELDS:
            raise _too_many()
        pairs.append((_decoded(name or b""), value))

    def add_field(field: Field) -> None:
        add(field.field_name, _decoded(field.value or b""))

    def add_file(file: File) -> None:
        name = re.split(r"[/\\]", _decoded(file.file_name or b""))[-1]
        file.file_object.seek(0)
        add(file.field_name, Upload("".join(filter(str.isprintable, name[-200:])), file.file_object.read()))

    boundary = parse_options_header(content_type)[1].get(b"boundary")
    in_memory: Any = {"MAX_MEMORY_FILE_SIZE": math.inf}  # an upload never touches the disk
    try:
        parser = FormParser("multipart/form-data", add_field, add_file, boundary=boundary, config=in_memory)
        parser.write(body)
        parser.finalize()
    except FormParserError:
        raise NmtkitError("the request is not valid multipart/form-data") from None
    return pairs
