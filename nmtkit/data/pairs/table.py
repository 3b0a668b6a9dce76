"""Pairs in a table, perhaps among columns of ids, language codes or credit."""

import logging
import re
from collections import Counter
from collections.abc import Iterator

from nmtkit import files
from nmtkit.data.pairs import headings
from nmtkit.data.pairs.base import Pair, PairFile, Pairs
from nmtkit.data.tables import Layout, Table
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.text.languages import Evidence, is_identifiable, same_language

log = logging.getLogger(__name__)

_IDENTIFIER = re.compile(r"[\d\s.,:+/eE-]*\d|\S*[_#/-]\S*\d\S*|[A-Za-z]{1,3}\d+|[0-9a-f-]{16,}|https?://\S+")
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][A-Za-z]{2,4})?")
_CREDIT = re.compile(r"CC[- ]?(BY|0)|Attribution", re.IGNORECASE)
_ADVICE = "name the two with --source-column and --target-column, or add a header of language codes"

Rows = list[list[str]]


def read(file: PairFile, table: Table) -> Pairs:
    if any(file.columns):
        layout, is_labelled = _as_chosen(file, table), True
    elif header := _header(table, lambda names: headings.by_language(names, file.languages)):
        layout, is_labelled = header, True
    elif header := _header(table, lambda names: headings.by_role(names, file.languages)):
        layout, is_labelled = header, False
    else:
        layout, is_labelled = _by_content(file, table), False
    sample = table.sample(layout.delimiter, layout.header_line)
    if (tags := _language_columns(sample, file, layout.columns)) and not any(file.columns):
        return Pairs(_of_our_languages(file, table, layout, tags), True)
    return Pairs(_pairs(file, table, layout), is_labelled)


def _header(table: Table, columns_of: headings.Matcher) -> Layout | None:
    header = table.find_header(columns_of)
    if (
        header
        and header.width > 3
        and (below := table.sample(header.delimiter, header.header_line)[:1])
        and all(below[0][i:] and _LANGUAGE_TAG.fullmatch(below[0][i]) for i in header.columns)
    ):
        return None  # these are columns of language codes
    return None if header and _is_below_a_pair(table, header) else header


def _is_below_a_pair(table: Table, header: Layout) -> bool:
    """There, "English TAB French" is just another pair. A title's commas are quoted, or have a space after them."""
    *above, own = table.opening[: header.header_line]
    mark = re.escape(header.delimiter)
    between_cells = mark if header.delimiter == "\t" or f"{header.delimiter} " in own else f"{mark}(?! )"
    lines = (re.sub(r'^"[^"]*"', "title", line).strip(f" {header.delimiter}") for line in above)
    return any(re.search(between_cells, line) for line in lines)


def _as_chosen(file: PairFile, table: Table) -> Layout:
    chosen = [column for column in file.columns if column]
    if len(set(chosen)) < 2:
        raise UsageError("--source-column and --target-column go together, and name two different columns")
    if all(map(str.isdecimal, chosen)) and min(map(int, chosen)) > 0:
        delimiter = _delimiter(file, table)
        header = _header(table, lambda names: headings.by_language(names, file.languages))
        header = header or _header(table, lambda names: headings.by_role(names, file.languages))
        header_line = header.header_line if header else _unknown_header_line(table, delimiter)
        width = max(map(len, table.sample(delimiter, 0)), default=0)
        return Layout(header_line, header.delimiter if header else delimiter, [int(c) - 1 for c in chosen], width)
    if header := table.find_header(lambda names: headings.by_choice(names, chosen)):
        return header
    raise NmtkitError(f"{file.name}: no header names the columns {' and '.join(chosen)}")


def _delimiter(file: PairFile, table: Table) -> str:
    if files.content_suffix(file.path) != ".csv":
        return "\t"
    widths = {mark: Counter(map(len, table.sample(mark, 0))) for mark in "\t;,"}
    most = max(counts.total() for counts in widths.values())  # the wrong mark breaks the quoting early
    even = [mark for mark, counts in widths.items() if list(counts.values()) == [most] and 1 not in counts]
    if "\t" in even or len(even) == 1:
        return even[0]
    if not even:
        return table.commonest_delimiter(",;\t")
    # In prose a space follows the mark, and between cells none does.
    text = "\n".join(table.opening)
    if len(bare := [mark for mark in even if re.search(rf"{mark}[^\s\d]", text)]) == 1:
        return bare[0]
    raise NmtkitError(f"{file.name}: both commas and semicolons divide every line; add a header of language codes")


def _unknown_header_line(table: Table, delimiter: str) -> int:
    """The first row is a header if it has no number above a column of numbers, as pandas writes it."""
    first, *rest = table.sample(delimiter, 0) or [[]]
    numeric = [i for i in range(len(first)) if rest and all(row[i : i + 1] and row[i].isdecimal() for row in rest)]
    if len(first) > 2 and any(not first[i].strip().isdecimal() for i in numeric):
        return next(number for number, line in enumerate(table.opening, 1) if line.strip(f" {delimiter}"))
    return 0


def _by_content(file: PairFile, table: Table) -> Layout:
    delimiter = _delimiter(file, table)
    opening = table.sample(delimiter, 0)
    names = [cell.strip() for row in opening[:1] for cell in row if cell.strip()]
    if not _language_columns(opening, file, []) and (others := headings.other_languages(names, file.languages)):
        raise NmtkitError(f"{file.name}: its header names {', '.join(others)}, not {' and '.join(file.languages)}")
    header_line = _unknown_header_line(table, delimiter)
    rows = table.sample(delimiter, header_line)
    width = max((len(row) for row in rows), default=0)
    columns = [[row[i].strip() for row in rows if row[i:] and row[i].strip()] for i in range(width)]
    if sum(2 * len(cells) > len(rows) for cells in columns) <= 2 and all(columns[:2]):
        if any(map(_counts_rows, columns[:2])):
            log.warning(f"{file.name}: one of its two columns only numbers the rows; is a language missing?")
        return Layout(header_line, delimiter, [0, 1], 3 if delimiter == "\t" else 2)  # a stray third cell is reported
    tags = _language_columns(rows, file, [])
    texts = [i for i, cells in enumerate(columns) if i not in tags and not _is_metadata(cells)]
    if texts == [0, 1] or (len(texts) == 2 and (width > 3 or header_line)):
        return Layout(header_line, delimiter, texts, width)
    if chosen := _in_our_languages(file, {i: columns[i] for i in texts}):
        log.warning(f"{file.name}: reading columns {chosen[0] + 1} and {chosen[1] + 1}, as their languages match")
        return Layout(header_line, delimiter, chosen, width)
    if texts == [0, 1, 2] and width == 3 and _could_be_ours(file, columns[:2]):
        log.warning(f"{file.name}: the third column is taken for a credit, and left out")
        return Layout(header_line, delimiter, [0, 1], 3)
    cause = "the first column holds numbers" if texts == [1, 2] else f"{len(texts)} columns hold text"
    raise NmtkitError(f"{file.name}: {cause}, as in {excerpt(' | '.join(rows[0]), 60)}; {_ADVICE}")


def _counts_rows(cells: list[str]) -> bool:
    return len(cells) > 2 and any(cells[1:] == [str(n + first) for n in range(len(cells) - 1)] for first in (0, 1, 2))


def _is_metadata(cells: list[str]) -> bool:
    return all(_IDENTIFIER.fullmatch(cell) for cell in cells) or all(_CREDIT.search(cell) for cell in cells)


def _language_columns(rows: Rows, file: PairFile, texts: list[int]) -> list[int]:
    """Two columns that hold nothing but language codes, among them ours."""
    width = min(map(len, rows), default=0)
    values = {i: {row[i].strip() for row in rows} for i in range(width) if i not in texts and width > 3}
    tags = [i for i, own in values.items() if all(map(_LANGUAGE_TAG.fullmatch, own))]
    is_ours = any(same_language(tag, own) for i in tags for tag in values[i] for own in file.languages)
    return tags if len(tags) == 2 and is_ours else []


def _in_our_languages(file: PairFile, columns: dict[int, list[str]]) -> list[int] | None:
    """The one column that is in each language, if there is just one."""
    if not all(map(is_identifiable, file.languages)):
        return None
    evidence = {index: Evidence(" ".join(cells)) for index, cells in columns.items()}
    found = [[i for i, own in evidence.items() if own.shortfall(language) == 0] for language in file.languages]
    return [found[0][0], found[1][0]] if list(map(len, found)) == [1, 1] and found[0] != found[1] else None


def _could_be_ours(file: PairFile, columns: Rows) -> bool:
    return all(min(map(Evidence(" ".join(cells)).shortfall, file.languages)) < 2 for cells in columns)


def _pairs(file: PairFile, table: Table, layout: Layout) -> Iterator[Pair]:
    source, target = layout.columns
    first = next(iter(table.sample(layout.delimiter, 0)), [])
    expects_more = layout.header_line > 0 or layout.columns != [0, 1] or bool("".join(first[2:]).strip())
    for number, cells in table.rows(layout, file.skipped):
        if not expects_more and len(cells) > 2 and cells[2].strip():
            expects_more = True
            log.warning(f"{file.name}, line {number}: a third column is taken for a credit, and left out")
        yield cells[source], cells[target]


def _of_our_languages(file: PairFile, table: Table, layout: Layout, tags: list[int]) -> Iterator[Pair]:
    for _, cells in table.rows(layout._replace(columns=[*layout.columns, *tags]), file.skipped):
        sides = [(cells[tag].strip(), cells[text]) for tag, text in zip(tags, sorted(layout.columns), strict=True)]
        for ordered in (sides, sides[::-1]):
            if all(same_language(tag, own) for (tag, _), own in zip(ordered, file.languages, strict=True)):
                yield ordered[0][1], ordered[1][1]
                break
        else:
            file.skipped["another pair of languages"] += 1
