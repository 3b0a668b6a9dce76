"""Finding the texts and the label among the fields of JSON records, or the columns of a table."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from nmtkit import files, limits
from nmtkit.data.tables import Layout, Row, split_rows
from nmtkit.errors import NmtkitError, excerpt

log = logging.getLogger(__name__)

_USUAL_NAMES = {
    "premise": ("premise", "sentence1", "sentencea", "text1", "texta"),
    "hypothesis": ("hypothesis", "sentence2", "sentenceb", "text2", "textb"),
    "text": ("text", "sentence", "review", "content", "document", "comment", "message", "tweet"),
    "label": (
        "goldlabel", "label", "entailmentjudgment", "entailmentlabel", "class", "category", "sentiment", "target",
    ),
}  # fmt: skip
_OPENING_ROWS = 200

Roles = dict[str, str | None]
"""The columns to read, each with the user's choice for it."""


def read_records(path: files.PathLike, roles: Roles, labels: Collection[str], encoding: str) -> Iterator[Row]:
    """Each record's cells, in the order of `roles`. Known `labels` show their column in a table with no header."""
    name = files.display_name(path)
    lines = files.read_lines(path, encoding, limits.DOCUMENT_BYTES)
    opening = list(islice(lines, _OPENING_ROWS))
    lines, first = chain(opening, lines), "".join(line[:50] for line in opening).lstrip()
    if re.match(r"\[\s*[{\[\]]", first):
        items = enumerate(files.parse_json(files.join_document(lines, path), path), 1)
        return ((number, json_fields(item, roles, f"{name}, item {number}")) for number, item in items)
    if re.match(r'\{\s*"', first) or files.content_suffix(path) == ".jsonl":
        records = ((n, files.parse_json(line, path, n)) for n, line in enumerate(lines, 1) if line.strip())
        return ((number, json_fields(record, roles, f"{name}, line {number}")) for number, record in records)
    if not first:
        return iter(())
    layout = _find_header(opening, roles) or _without_header(opening, roles, labels, path)
    return _table_records(lines, opening, layout, path)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _find(names: Sequence[str], role: str, chosen: str | None) -> int | None:
    plain = list(map(_plain, names))
    return next(
        (plain.index(name) for name in ([_plain(chosen)] if chosen else _USUAL_NAMES[role]) if name in plain), None
    )


def json_fields(record: Any, roles: Roles, where: str) -> list[str]:
    if not isinstance(record, dict):
        raise NmtkitError(f"{where}: expected a JSON object")
    values, found = list(record.values()), []
    for role, chosen in roles.items():
        if (index := _find(list(record), role, chosen)) is None:
            raise NmtkitError(
                f"{where}: no {chosen or role} among {excerpt(', '.join(record), 80)}; name it with --{role}-column"
            )
        if isinstance(values[index], (dict, list)):
            raise NmtkitError(f"{where}: the {role} is not text")
        found.append("" if values[index] is None else str(values[index]).encode(errors="replace").decode())
    return found


def _table_records(lines: Iterator[str], opening: list[str], layout: Layout, path: files.PathLike) -> Iterator[Row]:
    name = files.display_name(path)
    header_line, delimiter, columns, width = layout
    if titles := sum(bool(line.strip(f" {delimiter}")) for line in opening[: max(0, header_line - 1)]):
        log.warning(f"{name}: skipped {titles} line(s) above the header")
    body = ("" if number <= header_line else line for number, line in enumerate(lines, 1))
    for number, cells in split_rows(body, delimiter, path):
        if not "".join(cells).strip():
            continue
        if len(cells) <= max(columns) or "".join(cells[width:]).strip():
            raise NmtkitError(f"{name}, line {number}: {len(cells)} columns, where the table has {width}")
        yield number, [cells[column] for column in columns]


def _find_header(opening: list[str], roles: Roles) -> Layout | None:
    for number, line in enumerate(opening[:20], 1):
        for delimiter in "\t,;|":
            names = line.split(delimiter)
            numbered = [int(chosen) - 1 if chosen and chosen.isdecimal() else None for chosen in roles.values()]
            named = [
                _find(names, role, None if n is not None else roles[role])
                for role, n in zip(roles, numbered, strict=True)
            ]
            columns = [own if own is not None else found for own, found in zip(numbered, named, strict=True)]
            if any(found is not None for found in named) and None not in columns and len(set(columns)) == len(roles):
                while not names[-1].strip():
                    names.pop()
                return Layout(number, delimiter, [column for column in columns if column is not None], len(names))
    return None


def _without_header(opening: list[str], roles: Roles, labels: Collection[str], path: files.PathLike) -> Layout:
    """Columns by number, or a bare table whose label column is plain to see."""
    filled = [line for line in opening if line.strip()]
    delimiter = max("\t,;", key=lambda mark: sum(mark in line for line in filled))
    rows = [
        cells
        for line in filled
        if delimiter == "\t" or line.count('"') % 2 == 0
        for _, cells in split_rows([line], delimiter, path)
    ]
    chosen = [int(column) - 1 for column in roles.values() if column and column.isdecimal() and int(column)]
    if len(chosen) == len(roles):
        return Layout(0, delimiter, chosen, max(map(len, rows), default=0))
    if rows and not any(roles.values()) and all(len(cells) == len(roles) for cells in rows):
        counts = [Counter(cells[column].strip().casefold() for cells in rows) for column in range(len(roles))]
        is_label = [_are_few_and_short(values) or values.keys() <= set(labels) for values in counts]
        if sum(is_label) == 1:
            label = is_label.index(True)
            first = rows[0][label].strip().casefold()
            if counts[label][first] > 1 or first in labels:  # a label seen only there may be a heading
                return Layout(0, delimiter, [*(c for c in range(len(roles)) if c != label), label], len(roles))
    wanted = ", ".join(column or role for role, column in roles.items())
    flags = ", ".join(f"--{role}-column" for role in roles)
    raise NmtkitError(
        f"{files.display_name(path)}: no header names the columns {wanted}, in {excerpt(filled[0], 60)}; use {flags}"
    )


def _are_few_and_short(values: Counter[str]) -> bool:
    return 2 * len(values) <= values.total() and all(len(value.split()) <= 2 for value in values)
