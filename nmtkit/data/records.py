"""Finding the texts and the label among the fields of JSON records, or the columns of a table."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from nmtkit import files
from nmtkit.data.tables import Layout, Row, Table, split_rows
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits

log = logging.getLogger(__name__)

_USUAL_NAMES = {
    "premise": ("premise", "sentence1", "sentencea", "text1", "texta"),
    "hypothesis": ("hypothesis", "sentence2", "sentenceb", "text2", "textb"),
    "text": ("text", "sentence", "review", "content", "document", "comment", "message", "tweet"),
    "label": (
        "goldlabel", "label", "entailmentjudgment", "entailmentlabel", "class", "category", "sentiment", "target",
    ),
}  # fmt: skip

Roles = dict[str, str | None]
"""The columns to read, each with the user's choice for it."""


def read_records(path: files.PathLike, roles: Roles, labels: Collection[str], encoding: str) -> Iterator[Row]:
    """Each record's cells, in the order of `roles`. Known `labels` show their column in a table with no header."""
    table = Table(files.read_lines(path, encoding, limits.DOCUMENT_BYTES), path)
    if (records := json_records(table)) is not None:
        return ((number, json_fields(record, roles, where)) for number, where, record in records)
    if not "".join(table.opening).strip():
        return iter(())
    layout = table.find_header(partial(_headed_columns, roles)) or _without_header(table, roles, labels)
    if titles := sum(
        bool(line.strip(f" {layout.delimiter}")) for line in table.opening[: max(0, layout.header_line - 1)]
    ):
        log.warning(f"{table.name}: skipped {titles} line(s) above the header")
    return ((number, [cells[column] for column in layout.columns]) for number, cells in table.rows(layout, Counter()))


def has_header(path: files.PathLike, roles: Roles, encoding: str) -> bool:
    """Whether it is a table or a JSON list. In plain text, a line that says `text` is only a line."""
    table, suffix = Table(files.read_lines(path, encoding, limits.DOCUMENT_BYTES), path), files.content_suffix(path)
    if "".join(table.opening[:1]).lstrip().startswith(("{", "[")):
        return suffix == ".json" and table.opening[0].lstrip().startswith("[")
    layout = table.find_header(partial(_headed_columns, roles))
    return layout is not None and (suffix in (".csv", ".tsv") or (layout.header_line == 1 and layout.width > 1))


def json_records(table: Table) -> Iterator[tuple[int, str, Any]] | None:
    """Each record of a JSON list or of JSON lines, with its number and where it stands. None for other text."""
    first, path = "".join(line[:50] for line in table.opening).lstrip(), table.path
    if re.match(r"\[\s*[{\[\]]", first):
        items = enumerate(files.parse_json(files.join_document(table.lines, path), path), 1)
        return ((number, f"{table.name}, item {number}", item) for number, item in items)
    if re.match(r'\{\s*"', first) or files.content_suffix(path) == ".jsonl":
        lines = ((number, line) for number, line in enumerate(table.lines, 1) if line.strip())
        return ((n, f"{table.name}, line {n}", files.parse_json(line, path, n)) for n, line in lines)
    return None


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


def _headed_columns(roles: Roles, names: list[str]) -> list[int] | None:
    numbered = {role: int(chosen) - 1 for role, chosen in roles.items() if chosen and chosen.isdecimal()}
    found = (numbered[role] if role in numbered else _find(names, role, chosen) for role, chosen in roles.items())
    columns = [column for column in found if column is not None]
    return columns if len(numbered) < len(roles) == len(set(columns)) else None


def _without_header(table: Table, roles: Roles, labels: Collection[str]) -> Layout:
    """Columns by number, or a bare table whose label column is plain to see."""
    filled, path = [line for line in table.opening if line.strip()], table.path
    delimiter = table.commonest_delimiter("\t,;")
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
