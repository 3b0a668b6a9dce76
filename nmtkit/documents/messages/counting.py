"""Giving each of the target's plural forms a source, and a number from which a model can tell the form."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from nmtkit.documents.base import Prose
from nmtkit.documents.languages import locale_of
from nmtkit.text.plurals import Form, cldr_forms

_NAME = r"(?:count|counter|n|num|number|smart_count)"
COUNT = re.compile(rf"\{{\{{\s*{_NAME}\s*\}}\}}|%?\{{{_NAME}\}}|%\({_NAME}\)[ds]|%(?:\d\$)?l{{0,2}}[diu]")
_UNNUMBERED = re.compile(r"%[^%\d({]|\{\}")


@cache
def forms_of(language: str | None, is_ordinal: bool = False) -> list[Form]:
    locale = locale_of(language or "en")
    return cldr_forms(locale.ordinal_form if is_ordinal else locale.plural_form)


def source_for(form: Form, texts: Mapping[str, str], count: re.Pattern[str] = COUNT) -> str:
    """The name of the source's form to translate. "One file" will not do for a form that also serves 21."""
    one, other = texts.get("one"), texts["other"]
    if one is not None and form.is_singular:
        return "one" if form.is_only_singular or count.search(one) or not count.search(other) else "other"
    return form.name if form.name in texts and form.name != "one" else "other"


def counted(text: str, form: Form, prose_of: Callable[[str], Prose], count: re.Pattern[str] = COUNT) -> Prose:
    """The text is also translated with a number in its field's place, and that wins if the number is still there."""
    fields = list(count.finditer(text))
    numbers = [number for number in form.numbers if number] or form.numbers
    if len(fields) != 1 or not numbers or not (form.is_singular or form.is_one_of_many):
        return prose_of(text)
    (field,), number = fields, str(numbers[0])
    before, after = text[: field.start()], text[field.end() :]
    if number in before + after or _UNNUMBERED.search(before + after):  # there the fields' order is their meaning
        return prose_of(text)

    def chosen(texts: list[str]) -> str:
        written, found = re.subn(rf"(?<![\d.,]){number}(?![.,]?\d)", lambda _: field[0], texts[0])
        return written if found == 1 else texts[1]

    return Prose.joined([prose_of(before + number + after), prose_of(text)], chosen)
