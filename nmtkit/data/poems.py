"""Poems as they come: chinese-poetry's JSON, tables, plain text, or pytorch-book's `tang.npz`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from nmtkit import files
from nmtkit.data.poem_layout import one_passage, passages
from nmtkit.data.tables import Layout, Table
from nmtkit.data.tang_npz import read_tang_npz
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.text.chinese import simplified

_SUFFIXES = (".json", ".jsonl", ".txt", ".csv", ".tsv", ".npz")
_HEADINGS = {
    "text": "paragraphs para lines content text poem body 内容 正文 诗句 诗文 原文 词文",
    "title": "title 题目 标题 诗题 诗名 题名",
    "chapter": "chapter",
    "subchapter": "subchapter",
    "author": "author poet 作者 诗人 词人",
    "dynasty": "dynasty 朝代 年代",
    "tune": "rhythmic tune 词牌 词牌名",
    "first": "first 上联",
    "second": "second 下联",
    "about": "request 请求",
    "heads": "acrostic 藏头",
    "subject": "keyword 关键词",
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings.split()}


class Commission(NamedTuple):
    """What a poem was written to."""

    about: str
    heads: str
    subject: str
    """The word of the poem that names what it is about."""


@dataclass(frozen=True)
class RawPoem:
    text: str
    title: str = ""
    author: str = ""
    dynasty: str = ""
    tune: str = ""
    """The tune of a 词, where the file states it."""
    is_couplet: bool = False
    is_plain: bool = False
    """Whether it was cut from plain text by its layout alone, and so may be a single stanza."""
    commission: Commission | None = None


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


def one_poem(text: str) -> RawPoem:
    """As it is pasted, with any title and author above it, and whatever lies between its stanzas."""
    return RawPoem(*one_passage(text.splitlines()), is_plain=True)


def _files_at(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    found = sorted(p for p in Path(path).rglob("[!.]*") if p.is_file() and files.content_suffix(p) in _SUFFIXES)
    # chinese-poetry keeps its poets' biographies and other lists beside the poems.
    poems = [p for p in found if p.name.startswith(("poet.", "ci."))] or [
        p for p in found if not p.name.startswith("author")
    ]
    if not poems:
        raise NmtkitError(f"{path} has no {', '.join(_SUFFIXES)} files")
    return list(map(str, poems))


def _read_file(path: str, encoding: str) -> Iterator[RawPoem]:
    suffix, name = files.content_suffix(path), Path(path).name.lower()
    dynasty = "song" if "song" in name else "tang" if "tang" in name or "唐" in name else ""
    if suffix == ".npz":
        return (RawPoem(text, dynasty=dynasty) for text in read_tang_npz(path))
    lines = files.read_lines(path, encoding, limits.DOCUMENT_BYTES)
    blanks, first = next(((n, line) for n, line in enumerate(lines) if line.strip()), (0, ""))
    if suffix == ".jsonl" or re.fullmatch(r'\s*\{\s*".*\}\s*', first):
        records = (
            files.parse_json(line, path, n) for n, line in enumerate(chain([first], lines), blanks + 1) if line.strip()
        )
    elif suffix == ".json" or re.match(r'\s*(\[\s*(\{|$)|\{\s*("|$))', first):
        whole = files.parse_json(files.join_document(chain([first], lines), path), path)
        records = (record for record in (whole if isinstance(whole, list) else [whole]))
    else:
        table = Table(chain([""] * blanks, [first], lines), path)
        rows = _read_table(table, suffix in (".csv", ".tsv"))
        if rows is None:
            return (RawPoem(*passage, dynasty, is_plain=True) for passage in passages(table.lines))
        records = (record for record in rows)
    return chain.from_iterable(
        _from_record(record, RawPoem("", dynasty=dynasty), f"{files.display_name(path)}, poem {n}")
        for n, record in enumerate(records, 1)
    )


@lru_cache(maxsize=256)
def _field_of(heading: str) -> str | None:
    return _FIELDS.get(simplified(heading).strip().lower())


def _read_table(table: Table, is_expected: bool) -> Iterator[dict[str, str]] | None:
    """Its rows by their headings, or None for plain text. Without headings, two like columns are couplets."""
    headings: list[str] = []

    def columns_of(names: list[str]) -> list[int] | None:
        headings[:] = names
        known = set(map(_field_of, names))
        return list(range(len(names))) if "text" in known or {"first", "second"} <= known else None

    layout = table.find_header(columns_of)
    if layout is None and is_expected:
        delimiter = table.commonest_delimiter("\t,;")
        sample = table.sample(delimiter, 0)
        if sample and all(len(row) == 2 and len(row[0]) == len(row[1]) for row in sample):
            layout, headings = Layout(0, delimiter, [0, 1], 2), ["first", "second"]
        elif sample and all(len(row) > 2 for row in sample):
            raise NmtkitError(f"{table.name}: cannot tell which column has the poems; head it 内容 or content")
    if layout is None:
        return None
    layout = layout._replace(columns=[n for n, name in enumerate(headings) if _field_of(name) in ("text", "second")])
    return (dict(zip(headings, cells, strict=False)) for _, cells in table.rows(layout, Counter()))


def _from_record(record: Any, around: RawPoem, where: str) -> Iterator[RawPoem]:
    """An anthology's record holds others, which take from `around` what they do not state."""
    pairs = record.items() if isinstance(record, dict) else ()
    fields = {_field_of(key): value for key, value in reversed(list(pairs))}
    is_couplet = "text" not in fields and {"first", "second"} <= fields.keys()
    body = [fields["first"], fields["second"]] if is_couplet else fields.get("text")
    parts = [body] if isinstance(body, str) else body
    if not isinstance(parts, list) or not any(all(isinstance(part, kind) for part in parts) for kind in (str, dict)):
        raise NmtkitError(f'{where}: expected an object with a list of "paragraphs"')
    title, chapter, subchapter, author, stated, tune = (
        str(fields.get(name) or "").strip() for name in ("title", "chapter", "subchapter", "author", "dynasty", "tune")
    )
    dynasty = around.dynasty
    if stated:
        dynasty = "tang" if re.search("唐|^t", stated.lower()) else "song" if re.search("宋|^s", stated.lower()) else ""
    title = title or f"{chapter or around.title} {subchapter}".strip()
    poem = RawPoem("", title, author or around.author, dynasty, tune, is_couplet)
    if parts and isinstance(parts[0], dict):
        yield from (inner for part in parts for inner in _from_record(part, poem, where))
    else:
        asked = Commission(*(str(fields.get(name) or "").strip() for name in Commission._fields))
        yield replace(poem, text="\n".join(parts), commission=asked if any(asked[:2]) else None)
