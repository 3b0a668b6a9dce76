"""Labelled texts and pairs: JSON lines, CSV or TSV, as SNLI, MultiNLI, SICK and OCNLI have them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from nmtkit import files
from nmtkit.data.options import TableOptions
from nmtkit.data.records import has_header, json_fields, read_records
from nmtkit.errors import NmtkitError, excerpt

NLI_LABELS = ("entailment", "neutral", "contradiction")
NLI_SPELLINGS = {"contradictory": "contradiction", "entails": "entailment"}  # XNLI's and SciTail's
NO_LABEL = "-"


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
    for number, (*texts, label) in read_records(path, roles, (*NLI_LABELS, *NLI_SPELLINGS, NO_LABEL), encoding):
        where = f"{files.display_name(path)}, line {number}"
        label = re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(label.split()))  # as pandas writes a column with gaps
        label = renamed.get(label.casefold(), label) or NO_LABEL
        label = NLI_SPELLINGS.get(label.casefold(), label) if paired else label
        if paired and label.casefold() not in (*NLI_LABELS, NO_LABEL, *map(str.casefold, renamed.values())):
            example = "0=entailment,1=neutral,2=contradiction" if label.lstrip("-").isdigit() else f"{label}=LABEL"
            raise NmtkitError(
                f"{where}: the label {excerpt(label)} is not one of {', '.join(NLI_LABELS)} or -; "
                f"state what it means with --label-map, as in {example}"
            )
        yield Labelled(where, tuple(texts), label.casefold() if paired else label)


def in_usual_order(labels: Collection[str]) -> tuple[str, ...]:
    return (*(label for label in NLI_LABELS if label in labels), *sorted(set(labels) - set(NLI_LABELS)))


def read_unlabelled(
    path: files.PathLike, paired: bool, table: TableOptions, encoding: str
) -> Iterator[tuple[str, ...]]:
    """One example for each line; or for each row, of a file whose header names its columns."""
    roles = {"premise": table.text_column, "hypothesis": table.pair_column} if paired else {"text": table.text_column}
    if any(roles.values()) or (Path(path).is_file() and has_header(path, roles, encoding)):
        return (tuple(cells) for _, cells in read_records(path, roles, (), encoding))
    name, lines = files.display_name(path), enumerate(files.read_lines(path, encoding), 1)
    return (texts_of_line(line, paired, f"{name}, line {number}") if line.strip() else () for number, line in lines)


def texts_of_line(line: str, paired: bool, where: str) -> tuple[str, ...]:
    """An unlabelled line: a text, two with a tab between, or a JSON object with the usual names."""
    if re.match(r'\s*\{\s*"', line):
        roles = dict.fromkeys(("premise", "hypothesis") if paired else ("text",))
        return tuple(json_fields(files.parse_json(line, where), roles, where))
    cells = line.rstrip("\t").split("\t") if paired else [line]
    if len(cells) != 1 + paired:
        raise NmtkitError(f"{where}: expected a premise, a tab and a hypothesis, not {excerpt(line)}")
    return tuple(cells)
