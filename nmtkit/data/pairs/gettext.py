"""Pairs in a gettext PO catalogue."""

from collections.abc import Iterator
from typing import Any

import polib

from nmtkit import files
from nmtkit.data.pairs.base import Pair, PairFile, Pairs
from nmtkit.errors import NmtkitError


def parse_catalogue(text: str, name: str) -> Any:
    try:
        return polib.pofile(text + "\n")  # polib would take a single line for the name of a file
    except (OSError, ValueError, KeyError) as error:
        raise NmtkitError(f"{name}: not a valid PO file ({error})") from error


def read(file: PairFile, lines: Iterator[str]) -> Pairs:
    catalogue = parse_catalogue(files.join_document(lines, file.path), file.name)
    language = catalogue.metadata.get("Language", "").partition("@")[0].strip()
    step = -1 if file.is_reversed(None, language) else 1
    return Pairs((pair[::step] for pair in _pairs(file, catalogue)), bool(language))


def _pairs(file: PairFile, catalogue: Any) -> Iterator[Pair]:
    for entry in catalogue:
        if entry.obsolete or not entry.translated():
            file.skipped["obsolete" if entry.obsolete else "fuzzy" if entry.fuzzy else "not translated"] += 1
        elif entry.msgid_plural:
            forms = [form for _, form in sorted(entry.msgstr_plural.items())]
            if len(forms) > 1:
                yield entry.msgid, forms[0]
            yield entry.msgid_plural, forms[-1]
        else:
            yield entry.msgid, entry.msgstr
