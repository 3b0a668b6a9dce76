"""Pairs in TMX and XLIFF, read one unit at a time."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from typing import Any

from lxml import etree

from nmtkit import files
from nmtkit.data.pairs.base import Pair, PairFile, Pairs
from nmtkit.errors import NmtkitError
from nmtkit.text.languages import is_traditional, same_language

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "ph", "it", "ut"}  # these hold the original's markup, not its words
_UNFINISHED = {"new", "needs-translation", "initial"}
_LINE_BREAKS = {"lb", "xlf:lb"}


def read(file: PairFile) -> Pairs:
    return Pairs(_pairs(file), True)


def _pairs(file: PairFile) -> Iterator[Pair]:
    units, foreign, refusal = 0, 0, None
    with files.open_binary(file.path) as stream:
        # Only entities that the file itself defines are expanded, and libxml2 bounds their growth and the depth.
        parser = etree.iterparse(
            stream, tag=("{*}tu", "{*}trans-unit", "{*}unit"), resolve_entities="internal", no_network=True
        )
        try:
            for _, unit in parser:
                units += 1
                try:
                    yield from _from_tmx(file, unit) if _name(unit) == "tu" else _from_xliff(file, unit)
                except NmtkitError as error:
                    foreign, refusal = foreign + 1, refusal or error
                    file.skipped["another pair of languages"] += 1
                unit.clear()
                for done in (unit, *unit.iterancestors()):
                    while done.getparent() is not None and done.getprevious() is not None:
                        del done.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise NmtkitError(f"{file.name}: not valid XML ({error.msg})") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise NmtkitError(f"{file.name}: damaged gzip file ({error})") from error
    if refusal and foreign == units:
        raise refusal
    if not units:
        raise NmtkitError(f"{file.name}: this XML has no TMX or XLIFF translation units")


def _from_tmx(file: PairFile, unit: Any) -> Iterator[Pair]:
    variants = {
        (variant.get(_XML_LANG) or variant.get("lang") or "").lower(): _text(variant.find("{*}seg"))
        for variant in unit.iterfind("{*}tuv")
    }
    tags = [_variant_for(own, variants) for own in file.languages]
    if tags[0] is None or tags[1] is None or tags[0] == tags[1]:
        file.skipped[f"a unit without both {' and '.join(file.languages)}"] += 1
    else:
        yield variants[tags[0]], variants[tags[1]]


def _variant_for(language: str, tags: Collection[str]) -> str | None:
    """In the script that was asked for, if the unit has that."""
    own = [tag for tag in tags if same_language(tag, language)]
    return min(
        own, key=lambda tag: (tag != language.lower(), is_traditional(tag) != is_traditional(language)), default=None
    )


def _from_xliff(file: PairFile, unit: Any) -> Iterator[Pair]:
    """Raises NmtkitError for a unit in other languages."""
    declared = {name: value for outer in (*reversed(list(unit.iterancestors())), unit) for name, value in outer.items()}
    is_reversed = file.is_reversed(
        declared.get("source-language") or declared.get("srcLang"),
        declared.get("target-language") or declared.get("trgLang"),
    )
    for segment in unit.findall("{*}segment") or [unit]:
        target = segment.find("{*}target")
        if (
            target is None
            or declared.get("translate") == "no"
            or {target.get("state"), segment.get("state")} & _UNFINISHED
        ):
            file.skipped["not translated"] += 1
        else:
            yield (_text(segment.find("{*}source")), _text(target))[:: -1 if is_reversed else 1]


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Any) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        is_prose = isinstance(child.tag, str) and _name(child) not in _NATIVE_CODE
        is_break = isinstance(child.tag, str) and _LINE_BREAKS & {
            child.get(name) for name in ("ctype", "type", "subType")
        }
        parts += [" " if is_break else _text(child) if is_prose else "", child.tail or ""]
    return "".join(parts)
