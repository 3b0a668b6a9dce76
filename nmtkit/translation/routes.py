"""Which models serve a pair of languages when the user names none, and how several work as one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from nmtkit import files
from nmtkit.errors import UsageError
from nmtkit.runtime import catalogue
from nmtkit.runtime.loading import BUNDLED
from nmtkit.store.config import CONFIG
from nmtkit.text.chinese import han_share
from nmtkit.text.languages import same_language
from nmtkit.text.passage import Passage
from nmtkit.translation.results import Translation

BUNDLED_TRANSLATORS = ("general-en-fr", "general-en-zh")
"""Those that serve their directions by default."""
BEST = "best"

Begin = Callable[[Sequence[str | Passage], int], Iterator[Translation]]
"""Starts work on some lines, given the number of the first, and returns their results."""


class Leg(NamedTuple):
    model: str
    source: str
    target: str


class Route(NamedTuple):
    last: Leg
    before: Leg | None = None
    """Into English, where no model has the pair."""
    for_chinese: Leg | None = None
    """For the lines in Chinese, where no source language was named."""


def choose(source: str | None, target: str | None, best: bool) -> Route:
    bundled = [leg for leg in bundled_legs() if _fits(source, leg.source) and _fits(target, leg.target)]
    if bundled and not best:
        first, *others = (leg._replace(target=target or leg.target) for leg in bundled)
        return Route(first, for_chinese=next((leg for leg in others if target and leg.source == "zh"), None))
    target = target or ("fr" if _fits(source, "en") else "en")
    if not source and same_language(target, "en"):
        raise UsageError("name the text's own language with -s")
    *before, last = catalogue.route(source or "en", target)
    return Route(Leg(last.model, last.source, target), *(Leg(leg.model, leg.source, leg.target) for leg in before))


def bundled_legs() -> Iterator[Leg]:
    for name in BUNDLED_TRANSLATORS:
        config = files.read_json(BUNDLED / name / CONFIG)
        yield from (
            Leg(name, *pair) for pair in config.get("directions") or [(config["source_lang"], config["target_lang"])]
        )


def _fits(asked: str | None, own: str) -> bool:
    return not asked or same_language(asked, own)


def in_turn(first: Begin, second: Begin) -> Begin:
    def begin(lines: Sequence[str | Passage], number: int) -> Iterator[Translation]:
        return finish(first(lines, number), number)

    def finish(begun: Iterator[Translation], number: int) -> Iterator[Translation]:
        middle = list(begun)
        for earlier, result in zip(middle, second([each.passage or each.text for each in middle], number), strict=True):
            yield replace(
                result, source=earlier.source, warnings=list(dict.fromkeys(earlier.warnings + result.warnings))
            )

    return begin


def by_script(chinese: Begin, other: Begin) -> Begin:
    def begin(lines: Sequence[str | Passage], number: int) -> Iterator[Translation]:
        is_chinese = [han_share(line if isinstance(line, str) else line.text) > 0.1 for line in lines]
        begun = [
            start(list(compress(lines, (each == wanted for each in is_chinese))), number)
            for wanted, start in ((False, other), (True, chinese))
        ]
        return (next(begun[each]) for each in is_chinese)

    return begin
