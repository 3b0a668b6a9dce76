"""Poems as they come: chinese-poetry's JSON, plain text, or pytorch-book's `tang.npz`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from nmtkit import files, limits
from nmtkit.data.tang_npz import read_tang_npz
from nmtkit.errors import NmtkitError

_SUFFIXES = (".json", ".jsonl", ".txt", ".npz")
_BREAK = re.compile(r"[，。？！；,.?!;]")


@dataclass(frozen=True)
class RawPoem:
    text: str
    title: str = ""
    author: str = ""
    dynasty: str = ""


def read_poems(path: str, encoding: str = "utf-8") -> Iterator[RawPoem]:
    """From a file, or from every such file in a folder."""
    for file in _files_at(path):
        for number, poem in enumerate(_read_file(file, encoding), 1):
            if len(poem.text) > limits.POEM_CHARACTERS:
                raise NmtkitError(
                    f"{files.display_name(file)}, poem {number}: longer than {limits.POEM_CHARACTERS:,} characters; "
                    "give each poem a line of its own, or put blank lines between them"
                )
            yield poem


def _files_at(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    found = sorted(p for p in Path(path).rglob("[!.]*") if p.is_file() and files.content_suffix(p) in _SUFFIXES)
    # chinese-poetry keeps its poets' biographies and other lists beside the poems.
    poems = [p for p in found if p.name.startswith("poet.")] or [p for p in found if not p.name.startswith("author")]
    if not poems:
        raise NmtkitError(f"{path} has no {', '.join(_SUFFIXES)} files")
    return list(map(str, poems))


def _read_file(path: str, encoding: str) -> Iterator[RawPoem]:
    suffix, name = files.content_suffix(path), Path(path).name.lower()
    dynasty = "song" if "song" in name else "tang" if "tang" in name or "唐" in name else ""
    if suffix == ".npz":
        return (RawPoem(text, dynasty=dynasty) for text in read_tang_npz(path))
    lines = files.read_lines(path, encoding, limits.DOCUMENT_BYTES)
    first = next((line for line in lines if line.strip()), "")
    if suffix == ".jsonl" or re.fullmatch(r'\s*\{\s*".*\}\s*', first):
        records = (files.parse_json(line, path, n) for n, line in enumerate(chain([first], lines), 1) if line.strip())
    elif suffix == ".json" or re.match(r'\s*(\[\s*(\{|$)|\{\s*("|$))', first):
        whole = files.parse_json(files.join_document(chain([first], lines), path), path)
        records = (record for record in (whole if isinstance(whole, list) else [whole]))
    else:
        return _read_plain(chain([first], lines), dynasty)
    return (
        _from_record(record, dynasty, f"{files.display_name(path)}, poem {n}") for n, record in enumerate(records, 1)
    )


def _from_record(record: Any, dynasty: str, where: str) -> RawPoem:
    fields = {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    body = next((fields[key] for key in ("paragraphs", "lines", "content", "text") if key in fields), None)
    parts = [body] if isinstance(body, str) else body
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        raise NmtkitError(f'{where}: expected an object with a list of "paragraphs"')
    stated = str(fields.get("dynasty", "")).lower()
    dynasty = {"唐": "tang", "宋": "song", "t": "tang", "s": "song"}.get(stated[:1], dynasty)
    return RawPoem("\n".join(parts), str(fields.get("title") or ""), str(fields.get("author") or ""), dynasty)


def _read_plain(lines: Iterable[str], dynasty: str) -> Iterator[RawPoem]:
    """A line with four verse lines on it is a poem; shorter lines gather into one until a blank line."""
    for is_blank, block in groupby(lines, key=lambda line: not line.strip()):
        for is_whole, run in groupby(() if is_blank else block, key=_is_whole_poem):
            if is_whole:
                yield from (_titled(line, dynasty) for line in run)
            else:
                yield from _from_stanza([line.strip() for line in run], dynasty)


def _is_whole_poem(line: str) -> bool:
    return len(re.findall(r"[^\s，。？！；,.?!;]{3,}", line)) >= 4


def _titled(line: str, dynasty: str) -> RawPoem:
    *heading, text = re.split("[:：\t]+", line.strip(), maxsplit=2)
    if any(map(_BREAK.search, heading)):
        return RawPoem(line, dynasty=dynasty)
    title, author = [*heading, "", ""][:2]
    return RawPoem(text, title, author, dynasty)


def _from_stanza(lines: list[str], dynasty: str) -> Iterator[RawPoem]:
    """A title and an author are told from verse by lacking its punctuation, or its length."""
    punctuated = any(map(_BREAK.search, lines))
    heading: list[str] = []
    while lines and len(heading) < 2 and not _BREAK.search(lines[0]):
        if not punctuated and len(lines[0]) == len(lines[-1]) and len(lines) % 2 == 0:
            break
        heading.append(lines.pop(0))
    if lines:
        title, author = [*heading, "", ""][:2]
        yield RawPoem("\n".join(lines), title, author, dynasty)
    elif heading:
        yield RawPoem("\n".join(heading), dynasty=dynasty)
