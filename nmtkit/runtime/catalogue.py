"""The best openly licensed model for each pair of languages that we know one for.

A line of catalogue.tsv has a model, its licence, its sources and its targets.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from nmtkit import files
from nmtkit.errors import UsageError
from nmtkit.text.languages import language_code

PIVOT = "en"
_ALIASES = {"nb": "no"}


class Entry(NamedTuple):
    source: str
    target: str
    model: str
    licence: str


@cache
def entries() -> dict[tuple[str, str], Entry]:
    rows = (line.split("\t") for line in files.read_lines(Path(__file__).with_suffix(".tsv")))
    listed = (
        Entry(s, t, model, licence)
        for model, licence, sources, targets in rows
        for s in sources.split()
        for t in targets.split()
    )
    return {(entry.source, entry.target): entry for entry in listed}


def licence_of(model: str) -> str:
    return next((entry.licence for entry in entries().values() if entry.model == model), "")


def code_of(language: str) -> str:
    code = language_code(language) or language
    return _ALIASES.get(code, code)


def route(source: str, target: str) -> list[Entry]:
    """One model, or two that meet in English."""
    start, end = code_of(source), code_of(target)
    if start == end:
        raise UsageError(f"{source} and {target} are one language; name the text's own with -s, and another with -t")
    legs = [(start, end)] if (start, end) in entries() or PIVOT in (start, end) else [(start, PIVOT), (PIVOT, end)]
    if any(leg not in entries() for leg in legs):
        raise UsageError(
            f"no model is known for {source} to {target}; `nmtkit list` shows the languages, "
            "and --model takes any Marian, M2M100, NLLB or mBART model from Hugging Face"
        )
    return [entries()[leg] for leg in legs]
