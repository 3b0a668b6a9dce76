"""Pairs in a gettext PO catalogue."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

import polib

from nmtkit import files
from nmtkit.data.pairs.base import Pair, PairFile, Pairs
from nmtkit.errors import NmtkitError
from nmtkit.text.languages import language_code
from nmtkit.text.plurals import Form, gettext_forms

_MANY = 5  # a number whose form is the plain plural, also where there are forms for none, two or hundreds
_ESCAPES = re.compile(r"""(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|[abfnrtv\\"']))+""")


def unescaped(text: str) -> str:
    """A string of C's, whose numbers stand for bytes."""
    return _ESCAPES.sub(
        lambda run: codecs.decode(run[0], "unicode_escape").encode("latin-1").decode(errors="replace"), text
    )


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
    known = gettext_forms(catalogue.metadata.get("Plural-Forms", "")) or _usual_forms(catalogue.metadata)
    one, many = ([index for index, form in enumerate(known) if number in form.numbers] for number in (1, _MANY))
    for entry in catalogue:
        if entry.obsolete or not entry.translated():
            file.skipped["obsolete" if entry.obsolete else "fuzzy" if entry.fuzzy else "not translated"] += 1
        elif entry.msgid_plural:
            forms = [form for _, form in sorted(entry.msgstr_plural.items())]
            if len(forms) > 1:
                yield entry.msgid, forms[one[0] if one and len(forms) == len(known) else 0]
            yield entry.msgid_plural, forms[many[0] if many and len(forms) == len(known) else -1]
        else:
            yield entry.msgid, entry.msgstr


def _usual_forms(metadata: dict[str, str]) -> list[Form]:
    from babel.messages.plurals import PLURALS

    count, rule = PLURALS.get(language_code(metadata.get("Language") or "en") or "", (0, "0"))
    return gettext_forms(f"nplurals={count}; plural={rule};")
