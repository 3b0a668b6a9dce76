"""The openly licensed models that we know for each pair of languages: Mozilla's first, and then the hub's.

A line of catalogue_firefox.tsv has a pair, its megabytes, and the spBLEU and COMET on FLORES+ that Mozilla publishes.
A line of catalogue.tsv has a model on the hub, its licence, its sources and its targets.
"""

from collections.abc import Container, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from nmtkit import files
from nmtkit.convert.firefox.layout import languages_of
from nmtkit.errors import UsageError
from nmtkit.host.cache import cache_folder
from nmtkit.runtime.prompts import known_translator
from nmtkit.text.languages import is_traditional, language_code

PIVOT = "en"
TRADITIONAL = "zh-Hant"
FIREFOX_TABLE = Path(__file__).with_name("catalogue_firefox.tsv")
_FIREFOX = "firefox-"
_ALIASES = {"nb": "no"}

Pair = tuple[str, str]


class Entry(NamedTuple):
    source: str
    target: str
    model: str
    licence: str
    megabytes: int | None = None
    spbleu: float | None = None
    comet: float | None = None

    @property
    def pair(self) -> Pair:
        return self.source, self.target


@cache
def all_entries() -> list[Entry]:
    """A pair's better model comes later."""
    return [*_on_the_hub(), *_from_mozilla()]


@cache
def entries() -> dict[Pair, Entry]:
    """Each pair's first choice."""
    return {entry.pair: entry for entry in all_entries()}


def _on_the_hub() -> Iterator[Entry]:
    for line in files.read_lines(Path(__file__).with_suffix(".tsv")):
        model, licence, sources, targets = line.split("\t")
        yield from (Entry(*pair, model, licence) for pair in product(sources.split(), targets.split()))


def _from_mozilla() -> Iterator[Entry]:
    for line in files.read_lines(FIREFOX_TABLE):
        name, megabytes, *scores = line.split("\t")
        spbleu, comet = (float(score) if score else None for score in scores)
        for source, target in product(*map(languages_of, name.split("-"))):
            if source not in _ALIASES and target not in _ALIASES:
                yield Entry(source, target, _FIREFOX + name, "MPL-2.0", int(megabytes), spbleu, comet)


def licence_of(model: str) -> str:
    if known := known_translator(model):
        return known.licence
    return next((entry.licence for entry in all_entries() if entry.model == model), "")


def firefox_folder(model: str) -> Path | None:
    """Where one of Mozilla's models is, or would be once fetched; None for any other name. It is named for its pair."""
    is_mozillas = model.startswith(_FIREFOX) and licence_of(model)
    return cache_folder() / "firefox" / model.removeprefix(_FIREFOX) if is_mozillas else None


def code_of(language: str) -> str:
    code = language_code(language) or language
    return _ALIASES.get(code, code)


def direct(source: str, target: str, known: Container[Pair]) -> Pair | None:
    """Traditional Chinese may have a model of its own, and otherwise takes that of Chinese."""
    codes = ([TRADITIONAL, "zh"] if is_traditional(own) else [code_of(own)] for own in (source, target))
    return next(((start, end) for start, end in product(*codes) if (start, end) in known), None)


def legs(source: str, target: str, known: Container[Pair]) -> list[Pair]:
    """One of `known`, or two that meet in English, or none."""
    if code_of(source) == code_of(target):
        raise UsageError(f"{source} and {target} are one language; name the text's own with -s, and another with -t")
    if pair := direct(source, target, known):
        return [pair]
    first, second = direct(source, PIVOT, known), direct(PIVOT, target, known)
    return [first, second] if first and second else []


def route(source: str, target: str) -> list[Entry]:
    if not (pairs := legs(source, target, entries())):
        raise UsageError(
            f"no model is known for {source} to {target}; `nmtkit list` shows the languages, "
            "and --model takes any Marian, M2M100, NLLB or mBART model from Hugging Face"
        )
    return [entries()[pair] for pair in pairs]
