"""Pairs in JSON records: Hugging Face's `{"translation": {"en": …, "fr": …}}`, or fields side by side."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

from nmtkit.data.pairs import headings
from nmtkit.data.pairs.base import Pair, PairFile, Pairs
from nmtkit.errors import NmtkitError, excerpt


def read(file: PairFile, records: Iterator[tuple[str, Any]]) -> Pairs:
    """Each record comes with where it stands, for messages."""

    @cache
    def locate(names: tuple[str, ...]) -> tuple[list[int] | None, bool]:
        if any(file.columns):
            return headings.by_choice(names, [column or "" for column in file.columns]), True
        labelled = headings.by_language(names, file.languages)
        return labelled or headings.by_role(names, file.languages), bool(labelled)

    def pair(where: str, record: Any) -> Pair:
        fields = _fields(record, where)
        if not (columns := locate(tuple(fields))[0]) or max(columns) >= len(fields):
            raise NmtkitError(
                f"{where}: no {' and '.join(file.languages)} among {excerpt(', '.join(fields), 80)}; "
                "name the fields with --source-column and --target-column"
            )
        values = [list(fields.values())[column] for column in columns]
        if any(isinstance(value, (dict, list)) for value in values):
            raise NmtkitError(f"{where}: a side of the pair is not text")
        return tuple("" if value is None else str(value).encode(errors="replace").decode() for value in values)

    first = list(islice(records, 1))
    is_labelled = all(locate(tuple(_fields(record, where)))[1] for where, record in first)
    return Pairs((pair(*each) for each in chain(first, records)), is_labelled)


def _fields(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise NmtkitError(f"{where}: expected a JSON object")
    return record["translation"] if isinstance(record.get("translation"), dict) else record
