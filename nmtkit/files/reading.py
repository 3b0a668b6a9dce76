"""Reading users' files and ours."""

import codecs
import gzip
import hashlib
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files.atomic import PathLike
from nmtkit.files.safety import require_not_output
from nmtkit.inputs import limits, settings

T = TypeVar("T")

NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # NUL, or a byte that did not decode
DAMAGED_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)
_CHUNK = 1 << 20


def display_name(path: PathLike) -> str:
    return "stdin" if str(path) == "-" else str(path)


def content_suffix(path: PathLike) -> str:
    """The lower-case extension that is left once `.gz` is gone."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def is_gzip(path: PathLike) -> bool:
    return str(path).lower().endswith(".gz")


def open_binary(path: PathLike) -> IO[bytes]:
    if str(path) == "-":
        if sys.stdin is None:
            raise NmtkitError("cannot read stdin: it is closed")
        require_not_output(sys.stdin.fileno())
        return open(sys.stdin.fileno(), "rb", closefd=False)
    require_not_output(path)
    try:
        return cast(IO[bytes], (gzip.open if is_gzip(path) else open)(path, "rb"))
    except OSError as error:
        raise NmtkitError(f"cannot read {path}: {error.strerror}") from error


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise UsageError(f"unknown encoding {encoding!r}") from None


def read_lines(path: PathLike, encoding: str = "utf-8", longest: int = limits.LINE_CHARACTERS) -> Iterator[str]:
    """Lines without their ends, each as soon as it arrives. Only LF ends a line."""
    name, codec, number = display_name(path), codec_name(encoding), 0
    with io.TextIOWrapper(open_binary(path), codec, "surrogateescape", newline="\n") as file:
        try:
            if longest > limits.LINE_CHARACTERS and str(path) != "-" and os.path.isfile(path):
                _refuse_huge_opening(file, longest, name)
            while line := file.readline(longest + 3):
                number += 1
                if number == 1 and line.rstrip("\r\n").count("\r") > (line[-1] == "\n" and line[-2:] != "\r\n"):
                    raise NmtkitError(f"{name}: its lines end in CR alone; save it with LF or CRLF")
                # A BOM can start any line of files that were joined with `cat`.
                line = line.removesuffix("\n").rstrip("\r").removeprefix("\ufeff")
                if NOT_TEXT.search(line):
                    raise _not_text(path, number, encoding)
                if len(line) > longest:
                    raise NmtkitError(f"{name}, line {number}: longer than {longest:,} characters")
                yield line
        except UnicodeError as error:
            raise _not_text(path, number + 1, encoding) from error
        except DAMAGED_GZIP as error:
            raise NmtkitError(f"{name}: damaged gzip file ({error})") from error


def _refuse_huge_opening(file: IO[str], longest: int, name: str) -> None:
    """A file without line breaks is refused before any of it is held."""
    length = 0
    while (piece := file.readline(1 << 20)) and not piece.endswith("\n"):
        if (length := length + len(piece)) > longest:
            raise NmtkitError(f"{name}, line 1: longer than {longest:,} characters")
    file.seek(0)


def read_aligned(paths: Iterable[PathLike], encoding: str = "utf-8") -> Iterator[tuple[str, ...]]:
    """The lines of several files side by side. Blank lines at a file's end need no partner."""
    paths = list(paths)
    counts, unequal = [0] * len(paths), False
    for number, row in enumerate(zip_longest(*(read_lines(p, encoding) for p in paths)), 1):
        if None not in row:
            counts = [number] * len(paths)
            yield row
        else:
            counts = [old if line is None else number for old, line in zip(counts, row, strict=True)]
            unequal = unequal or any(line and line.strip() for line in row)
    if unequal:
        sizes = (f"{display_name(p)} has {n}" for p, n in zip(paths, counts, strict=True))
        raise NmtkitError(f"the files differ in their number of lines: {', '.join(sizes)}")


def read_entries(path: PathLike) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list of tokens, less empty ones. Past the first, a BOM or any space may be a token."""
    if len(content := read_bytes(path)) > limits.FILE_BYTES:
        raise NmtkitError(f"{display_name(path)}: larger than {limits.FILE_BYTES >> 20} MB")
    try:
        lines = re.split("\r\n?|\n", content.decode("utf-8-sig"))
    except UnicodeError as error:
        raise NmtkitError(f"{display_name(path)}: not UTF-8 text") from error
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip(" \t"))


def read_text(path: PathLike, encoding: str = "utf-8") -> str:
    return join_document(read_lines(path, encoding, limits.DOCUMENT_BYTES), path)


def read_bytes(path: PathLike, most: int = limits.FILE_BYTES, is_output: bool = False) -> bytes:
    """A file that passes `most` is cut just after it. `is_output` is for one that is read in order to be updated."""
    try:
        with (gzip.open if is_gzip(path) else open)(path, "rb") if is_output else open_binary(path) as file:
            chunks = takewhile(bool, (file.read(min(_CHUNK, most + 1 - at)) for at in range(0, most + 1, _CHUNK)))
            return b"".join(chunks)
    except DAMAGED_GZIP as error:
        raise NmtkitError(f"{display_name(path)}: damaged gzip file ({error})") from error


def opening_of(path: PathLike, size: int) -> bytes:
    """Nothing for a pipe, which can be read only once."""
    return read_bytes(path, size, is_output=True) if str(path) != "-" and os.path.isfile(path) else b""


def _not_text(path: PathLike, line: int, encoding: str) -> NmtkitError:
    advice = "name the file's encoding with --encoding"
    return NmtkitError(f"{display_name(path)}, line {line}: not valid {encoding} text; {advice}")


def join_document(lines: Iterable[str], path: PathLike) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > limits.DOCUMENT_BYTES:
            raise NmtkitError(f"{display_name(path)}: larger than {limits.DOCUMENT_BYTES >> 20} MB")
    return "\n".join(kept)


def parse_json(text: str, path: PathLike, first_line: int = 1) -> Any:
    where = display_name(path)
    too_deep = NmtkitError(f"{where}: JSON nested deeper than {limits.JSON_DEPTH} levels")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise NmtkitError(f"{where}, line {line}: not valid JSON ({error.msg})") from error
    except ValueError as error:
        raise NmtkitError(f"{where}: not valid JSON ({error})") from error
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        nested = [item for item in level if isinstance(item, (dict, list))]
        if not nested:
            return value
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    raise too_deep


def read_json(path: PathLike, encoding: str = "utf-8") -> Any:
    return parse_json(read_text(path, encoding), path)


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """One of our own JSON files, less its `format` field."""
    return strip_version(read_json(path), version, path)


def read_record(kind: type[T], path: Path, version: int) -> T:
    """Such a file, as the dataclass that it was written from."""
    try:
        return settings.create(kind, read_versioned(path, version))
    except UsageError as error:
        raise NmtkitError(f"{path}: {error}") from error


def strip_version(record: Any, version: int, path: Path) -> dict[str, Any]:
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise NmtkitError(f"{path}: not written by nmtkit (it has no format version)")
    if (found := record.pop("format")) > version:
        raise NmtkitError(f"{path}: format {found} is newer than this nmtkit reads; upgrade nmtkit")
    return record


def read_array(path: Path, dtype: str) -> NDArray[Any]:
    """A flat, non-empty `.npy` array."""
    require_not_output(path)
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype != dtype or array.ndim != 1 or not len(array):
            raise ValueError(f"not a list of {dtype}")
    except (OSError, ValueError, EOFError, AttributeError) as error:
        raise NmtkitError(f"{path}: missing or damaged ({error})") from error
    return np.array(array)


def file_hash(path: Path) -> bytes:
    with open_binary(path) as file:
        return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").digest()


def digest(paths: Iterable[Path], hash_of: Callable[[Path], bytes] = file_hash) -> str:
    """A hash of the files' contents, by which a stale step is noticed."""
    return hashlib.sha256(b"".join(map(hash_of, paths))).hexdigest()[:32]
