"""Giving each line of one call to the legs that lead from its language to the target."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from nmtkit.errors import NmtkitError
from nmtkit.inputs import settings
from nmtkit.runtime.options import SearchOptions
from nmtkit.search.base import DeadEnd
from nmtkit.text import chinese
from nmtkit.text.detection import Detector, is_detectable
from nmtkit.text.languages import is_traditional, language_code, language_name, same_language
from nmtkit.text.passage import Passage
from nmtkit.translation.fleet import Fleet
from nmtkit.translation.leg import Begin
from nmtkit.translation.pivoting import through_english
from nmtkit.translation.results import Alternative, Translation


class GlossaryFile(NamedTuple):
    """As the option `glossary`. Which of its sides holds the terms is known only once the text's language is."""

    path: str
    encoding: str


def search_options(options: dict[str, Any]) -> SearchOptions:
    is_file = isinstance(options.get("glossary"), GlossaryFile)
    return settings.create(SearchOptions, options | {"glossary": {}} if is_file else options)


class Router:
    """Without a source, each line's is detected. Without a target, the first lines settle it for the whole call."""

    def __init__(self, fleet: Fleet, source: str | None, target: str | None, options: dict[str, Any]) -> None:
        self._fleet, self._source, self._asked_target, self._options = fleet, source, target, options
        self.target = target
        self._routes: dict[str | None, Begin] = {}
        chosen = search_options(options)
        chosen.strategy(default="beam")  # a wrong call should not wait for the first line
        self._detector = None if source else self._new_detector(chosen.is_raw)
        if not self._detector:
            legs = fleet.legs(source, target)
            legs[-1].reader.warn_if_untold()
            self.target = legs[-1].reader.written_lang
            self._read_glossary(legs[0].reader.source_lang)
            self._route(source)

    def begin(self, lines: Sequence[str | Passage], first: int) -> Iterator[Translation]:
        """Starts work on some lines, given the number of the first, and returns their results as they come."""
        passages = [Passage.plain(line) if isinstance(line, str) else line for line in lines]
        languages = self._languages_of(passages)
        begun = {}
        for language in dict.fromkeys(languages):
            rows = [row for row, own in enumerate(languages) if own == language]
            begun[language] = self._route(language)([passages[row] for row in rows], [first + row for row in rows])
        return _in_order(begun, languages, first)

    def target_for(self, passages: Sequence[Passage]) -> str | None:
        """For a document, whose whole text is at hand, and whose markup may depend on the target."""
        if self._detector:
            self._languages_of(passages)
            self._detector = self._detector.restarted()
        return self.target

    def _languages_of(self, passages: Sequence[Passage]) -> Sequence[str | None]:
        if not self._detector:
            return [self._source] * len(passages)
        languages = self._detector.detect([passage.text for passage in passages])
        sizes = Counter[str]()
        for language, passage in zip(languages, passages, strict=True):
            sizes[language] += len(passage.text.strip().encode())
        if not self.target and sizes.total():
            self.target = self._fleet.default_target(sizes.most_common()[0][0])
        if self.target and (foreign := [own for own, _ in sizes.most_common() if not same_language(own, self.target)]):
            self._read_glossary(foreign[0])
        return languages

    def _read_glossary(self, source: str | None) -> None:
        if isinstance(file := self._options.get("glossary"), GlossaryFile):
            from nmtkit.data.parallel import read_glossary

            terms = read_glossary(file.path, (source or "", self.target or ""), file.encoding)
            self._options = self._options | {"glossary": terms}

    def _new_detector(self, is_raw: bool) -> Detector | None:
        """None where a named model's languages cannot be told, or with `--raw` leave no choice."""
        fleet = self._fleet
        if not fleet.named:
            return Detector(["en", *(source for source, _ in fleet.pairs())])
        if fleet.named.folder.config.chat:
            return Detector()
        reader = fleet.legs(None, self.target)[0].reader
        own = [reader.source_lang or "", *(source for source, _ in fleet.pairs())]
        has_choice = len({*own}) > 1 or bool(fleet.named.folder.config.framing.languages)
        if fleet.prefix is not None or not all(map(is_detectable, own)) or (is_raw and not has_choice):
            return None
        return Detector([language_code(name) or name for name in own])

    def _route(self, language: str | None) -> Begin:
        if language in self._routes:
            return self._routes[language]
        if self._detector and language:
            if not self.target or same_language(language, self.target):
                return partial(_unchanged, language, self.target)
            if not self._fleet.reads(language, self.target):
                return partial(self._refuse, language)
        legs = self._fleet.legs(language, self.target if self._detector else self._asked_target)
        route = through_english(*legs, options=self._options) if legs[1:] else legs[0].prepare(self._options)
        return self._routes.setdefault(language, route)

    def _refuse(self, language: str, _: Sequence[Passage], numbers: Sequence[int]) -> Iterator[Translation]:
        """A generator, so that the lines before it are still answered."""
        if self._fleet.named:
            remedy = f"which {self._fleet.named.name} does not translate to {self.target}; if it is not, give -s"
        else:
            remedy = f"which no model on this machine reads; -s {language} fetches one, or -s names its real language"
        raise NmtkitError(f"line {numbers[0] + 1} is in {language_name(language)}, {remedy}")
        yield


def _unchanged(
    language: str, target: str | None, passages: Sequence[Passage], _: Sequence[int]
) -> Iterator[Translation]:
    """Chinese still gets the script that was asked for."""
    for source in passages:
        own = (
            source.with_text(chinese.traditional(source.text, taiwan=True)) if is_traditional(target or "") else source
        )
        yield Translation(source.render(), [Alternative(own.render(), 0.0, [], [])], language, target, None, own)


def _in_order(
    begun: dict[str | None, Iterator[Translation]], languages: Sequence[str | None], first: int
) -> Iterator[Translation]:
    for number, language in enumerate(languages, first + 1):
        try:
            yield next(begun[language])
        except DeadEnd as error:
            error.args = (f"line {number}: {error}",)
            raise
