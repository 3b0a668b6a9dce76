"""Labelled texts and pairs: JSON lines, CSV or TSV, as SNLI, MultiNLI, SICK and OCNLI have them."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from nmtkit import files, limits
from nmtkit.data.tables import Row, split_rows
from nmtkit.errors import NmtkitError, excerpt

log = logging.getLogger(__name__)

NLI_LABELS = ("entailment", "neutral", "contradiction")
NO_LABEL = "-"

_USUAL_NAMES = {
    "premise": ("premise", "sentence1", "sentencea", "text1", "texta"),
    "hypothesis": ("hypothesis", "sentence2", "sentenceb", "text2", "textb"),
    "text": ("text", "sentence", "review", "content", "document", "comment", "message", "tweet"),
    "label": (
        "goldlabel",
        "label",
        "entailmentjudgment",
        "entailmentlabel",
        "class",
        "category",
        "sentiment",
        "target",
    ),
}
_OPENING_ROWS = 200


@dataclass(frozen=True)
class TableOptions:
    """For tables whose columns or labels are not the usual ones. A column is a name, or a number from 1."""

    text_column: str | None = None
    pair_column: str | None = None
    label_column: str | None = None
    label_map: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Labelled:
    where: str
    texts: tuple[str, ...]
    label: str


def read_labelled(
    path: files.PathLike, paired: bool, table: TableOptions, encoding: str = "utf-8"
) -> Iterator[Labelled]:
    """Labels are mapped, and for pairs checked; a missing one is `NO_LABEL`."""
    roles = {"premise": table.text_column, "hypothesis": table.pair_column} if paired else {"text": table.text_column}
    roles["label"] = table.label_column
    renamed = {old.casefold(): new for old, new in table.label_map.items()}
    for number, (*texts, label) in _records(path, roles, encoding):
        where = f"{files.display_name(path)}, line {number}"
        label = " ".join(label.split())
        label = renamed.get(label.casefold(), label) or NO_LABEL
        if paired and label.casefold() not in (*NLI_LABELS, NO_LABEL, *map(str.casefold, renamed.values())):
            example = "0=entailment,1=neutral,2=contradiction" if label.lstrip("-").isdigit() else f"{label}=neutral"
            raise NmtkitError(
                f"{where}: the label {excerpt(label)} is not one of {', '.join(NLI_LABELS)} or -; "
                f"state what it means with --label-map, as in {example}"
            )
        yield Labelled(where, tuple(texts), label.casefold() if paired else label)


def in_usual_order(labels: Collection[str]) -> tuple[str, ...]:
    return (*(label for label in NLI_LABELS if label in labels), *sorted(set(labels) - set(NLI_LABELS)))


def texts_of_line(line: str, paired: bool, where: str) -> tuple[str, ...]:
    """An unlabelled line: a text, two with a tab between, or a JSON object with the usual names."""
    if re.match(r'\s*\{\s*"', line):
        roles = dict.fromkeys(("premise", "hypothesis") if paired else ("text",))
        return tuple(_json_fields(files.parse_json(line, where), roles, where))
    cells = line.rstrip("\t").split("\t") if paired else [line]
    if len(cells) != 1 + paired:
        raise NmtkitError(f"{where}: expected a premise, a tab and a hypothesis, not {excerpt(line)}")
    return tuple(cells)


Roles = dict[str, str | None]
"""The columns to read, each with the user's choice for it."""


def _records(path: files.PathLike, roles: Roles, encoding: str) -> Iterator[Row]:
    name = files.display_name(path)
    lines = files.read_lines(path, encoding, limits.DOCUMENT_BYTES)
    opening = list(islice(lines, _OPENING_ROWS))
    lines, first = chain(opening, lines), "".join(line[:50] for line in opening).lstrip()
    if re.match(r"\[\s*[{\[\]]", first):
        items = enumerate(files.parse_json(files.join_document(lines, path), path), 1)
        return ((number, _json_fields(item, roles, f"{name}, item {number}")) for number, item in items)
    if re.match(r'\{\s*"', first) or files.content_suffix(path) == ".jsonl":
        records = ((n, files.parse_json(line, path, n)) for n, line in enumerate(lines, 1) if line.strip())
        return ((number, _json_fields(record, roles, f"{name}, line {number}")) for number, record in records)
    return _table_records(lines, opening, roles, path) if first else iter(())


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _find(names: Sequence[str], role: str, chosen: str | None) -> int | None:
    plain = list(map(_plain, names))
    return next(
        (plain.index(name) for name in ([_plain(chosen)] if chosen else _USUAL_NAMES[role]) if name in plain), None
    )


def _json_fields(record: Any, roles: Roles, where: str) -> list[str]:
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


def _table_records(lines: Iterator[str], opening: list[str], roles: Roles, path: files.PathLike) -> Iterator[Row]:
    name = files.display_name(path)
    header_line, delimiter, columns, width = _find_header(opening, roles) or _without_header(opening, roles, path)
    if titles := sum(bool(line.strip(f" {delimiter}")) for line in opening[: max(0, header_line - 1)]):
        log.warning(f"{name}: skipped {titles} line(s) above the header")
    body = ("" if number <= header_line else line for number, line in enumerate(lines, 1))
    for number, cells in split_rows(body, delimiter, path):
        if not "".join(cells).strip():
            continue
        if len(cells) <= max(columns) or "".join(cells[width:]).strip():
            raise NmtkitError(f"{name}, line {number}: {len(cells)} columns, where the table has {width}")
        yield number, [cells[column] for column in columns]


def _find_header(opening: list[str], roles: Roles) -> tuple[int, str, list[int], int] | None:
    """The header's line number and delimiter, the columns of the roles, and the table's width."""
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
                return (number, delimiter, [column for column in columns if column is not None], len(names))
    return None


def _without_header(opening: list[str], roles: Roles, path: files.PathLike) -> tuple[int, str, list[int], int]:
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
        return 0, delimiter, chosen, max(map(len, rows), default=0)
    if rows and not any(roles.values()) and all(len(cells) == len(roles) for cells in rows):
        counts = [Counter(cells[column].strip().casefold() for cells in rows) for column in range(len(roles))]
        is_label = list(map(_looks_like_labels, counts))
        if sum(is_label) == 1:
            label = is_label.index(True)
            first = rows[0][label].strip().casefold()
            if counts[label][first] > 1 or first in NLI_LABELS:  # a label seen only there may be a heading
                return (0, delimiter, [*(c for c in range(len(roles)) if c != label), label], len(roles))
    wanted = ", ".join(column or role for role, column in roles.items())
    flags = ", ".join(f"--{role}-column" for role in roles)
    raise NmtkitError(
        f"{files.display_name(path)}: no header names the columns {wanted}, in {excerpt(filled[0], 60)}; use {flags}"
    )


def _looks_like_labels(values: Counter[str]) -> bool:
    few_and_short = 2 * len(values) <= values.total() and all(len(value.split()) <= 2 for value in values)
    return few_and_short or set(values) <= {*NLI_LABELS, NO_LABEL}
