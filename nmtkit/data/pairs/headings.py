"""Finding the source and the target by the names of a table's columns, or of a JSON record's fields."""

import re
from collections.abc import Callable, Sequence

from nmtkit.data.pairs.base import Languages
from nmtkit.text.languages import language_code, same_language

Matcher = Callable[[list[str]], list[int] | None]

_ROLES = (
    {"source", "src", "original", "原文", "源文"},
    {"target", "tgt", "trg", "translation", "translated", "译文", "譯文"},
)
_FILLERS = {"text", "texts", "sentence", "sentences", "sent", "segment", "string", "phrase"}
_METADATA = {"id", "lang", "language", "code", "len", "url"}
_SCRIPTS = {"simplified", "traditional"}


def _words(heading: str) -> list[str]:
    """None for what reads as a sentence."""
    if len(heading) > 40 or re.search(r"[,!?。，！？]|\.(\s|$)", heading):
        return []
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", heading)
    return [word for word in re.findall(r"[^\W_]+", spaced.lower()) if word not in _FILLERS]


def language_in(heading: str) -> str | None:
    """What names the language in `en`, `fr-FR`, `en_text`, `Sentence (English)` or `source_zh`."""
    words = [word for word in _words(heading) if word not in _SCRIPTS.union(*_ROLES)]
    is_tag = 0 < len(words) <= 3 and all(len(word) <= 4 and word not in _METADATA for word in words[1:])
    return words[0] if is_tag else None


def by_language(headings: Sequence[str], languages: Languages) -> list[int] | None:
    columns = []
    for language in languages:
        exact = [i for i, heading in enumerate(headings) if heading.lower().replace("_", "-") == language.lower()]
        named = (i for i, heading in enumerate(headings) if same_language(language_in(heading) or "", language))
        columns += (exact or [i for i in named if i not in columns])[:1]
    return columns if len(set(columns)) == 2 else None


def by_role(headings: Sequence[str], languages: Languages) -> list[int] | None:
    """`source` and `target`, one of which may be its language's name."""
    columns = []
    for names, language in zip(_ROLES, languages, strict=True):
        roles = [i for i, heading in enumerate(headings) if len(words := _words(heading)) == 1 and words[0] in names]
        columns += (roles or [i for i, h in enumerate(headings) if same_language(language_in(h) or "", language)])[:1]
    return columns if len(set(columns)) == 2 else None


def by_choice(headings: Sequence[str], chosen: Sequence[str]) -> list[int] | None:
    """Columns that the user gave by name, or by number from 1."""
    names = [heading.casefold() for heading in headings]
    columns = [
        names.index(c.casefold()) if c.casefold() in names else int(c) - 1 if c.isdecimal() else -1 for c in chosen
    ]
    return columns if min(columns) >= 0 else None


def other_languages(headings: Sequence[str], languages: Languages) -> list[str]:
    """The languages of a row that is a header, though not for both of ours."""
    named = [name for heading in headings if (name := language_in(heading)) and name not in _METADATA]
    codes = [code for name in named if len(code := language_code(name) or "") == 2]
    has_one_of_ours = any(same_language(code, language) for code in codes for language in languages)
    are_tags = all(re.fullmatch(r"[a-z]{2}([-_]\w+)?", heading) for heading in headings)
    if len(set(codes)) < 2 or not (has_one_of_ours or are_tags):
        return []
    import langcodes

    return codes if all(map(langcodes.tag_is_valid, codes)) else []
