"""One model in one direction. A line's way through it: split, protect, search, restore, result."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from nmtkit.errors import UsageError
from nmtkit.inputs import settings
from nmtkit.runtime.options import SearchOptions
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import MARK, Passage
from nmtkit.translation.confidence import DOUBT, Calibration, confidence, is_doubted
from nmtkit.translation.guard.alphabet import Alphabet
from nmtkit.translation.guard.attempts import Attempt
from nmtkit.translation.guard.guard import Guard
from nmtkit.translation.guard.pieces import in_pieces
from nmtkit.translation.guard.raw import RawGuard
from nmtkit.translation.lines import Line, Outcome
from nmtkit.translation.model import TranslationModel
from nmtkit.translation.prompting import PromptReader
from nmtkit.translation.results import Translation
from nmtkit.translation.searching import Query, Searcher
from nmtkit.translation.segments import SourceReader
from nmtkit.translation.targets import TargetWriter

_ATTEMPTS = 3
_BYTES_PER_TOKEN = 4

Begin = Callable[[Sequence[Passage], Sequence[int]], Iterator[Translation]]
"""Starts work on some lines, given their numbers, and returns their results as they come."""


class Leg:
    def __init__(self, model: TranslationModel, source: str | None, target: str | None, prefix: str | None) -> None:
        self.model, self.reader = model, _reader(model, source, target, prefix)
        self.writer = TargetWriter(self.reader, model.loaded)

    def prepare(self, given: dict[str, Any]) -> Begin:
        """`given` are fields of `SearchOptions`."""
        config = self.model.folder.config
        options = settings.create(SearchOptions, _with_defaults(given, config.search_defaults))
        searcher = Searcher(self.model, self.reader, self.writer, options)
        if options.is_raw:
            return partial(self._begin, RawGuard(searcher))
        return partial(
            self._begin, Guard(searcher, self._alphabet, Glossary(options.glossary, config.source_normalizer))
        )

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self.model.folder)

    @cached_property
    def _calibration(self) -> tuple[float, ...] | None:
        return Calibration.load(self.model.folder).weights.get(f"{self.reader.source_lang}-{self.reader.target_lang}")

    def _begin(
        self, guard: Guard | RawGuard, sources: Sequence[Passage], numbers: Sequence[int]
    ) -> Iterator[Translation]:
        lines, searcher = list(map(guard.split, sources)), guard.searcher
        attempts = [
            each
            for line, number in zip(lines, numbers, strict=True)
            for each in _first_attempts(guard, line, (number,))
        ]
        keys = [_sameness(attempt, searcher) for attempt in attempts]
        distinct = list(dict(zip(keys, attempts, strict=True)).values())
        found = self.model.scheduler.run(
            lambda batch: _translate(guard, [distinct[index] for index in batch]),
            [1 + len(attempt.text.encode()) // _BYTES_PER_TOKEN for attempt in distinct],
            searcher.width,
            searcher.options.batch_size,
            searcher.only_waits,
        )
        outcomes = map(cache(lambda _: next(found)), keys)  # they come in the order of each key's first use
        return (
            self._result(source, line, _joined(line, outcomes), searcher.options.is_raw)
            for source, line in zip(sources, lines, strict=True)
        )

    def _result(self, source: Passage, line: Line, outcome: Outcome, is_raw: bool) -> Translation:
        passages = [line.marked.with_text(text).expanded_from(len(source.marks)) for text in outcome.texts]
        nbest = [
            self.writer.alternative(
                passage.render(), [found[min(rank, len(found) - 1)] for _, found in outcome.searches]
            )
            for rank, passage in enumerate(passages)
        ]
        best = [(segment, found[0]) for segment, found in outcome.searches]
        languages = self.reader.source_lang, self.reader.written_lang
        weights, warnings = self._calibration, list(dict.fromkeys(outcome.warnings))
        rated = [(found, confidence(segment, found, weights)) for segment, found in best]
        trust = min((own for _, own in rated), default=1.0)
        if weights and not (warnings or is_raw) and any(is_doubted(*each) for each in rated):
            warnings.append(DOUBT)
        return Translation(source.render(), nbest, *languages, self.model.name, passages[0], best, warnings, trust)


def _reader(model: TranslationModel, source: str | None, target: str | None, prefix: str | None) -> SourceReader:
    if not model.folder.config.chat:
        return SourceReader(model.folder, source, target, prefix)
    if prefix is not None:
        raise UsageError("a language model takes --prompt, not --source-prefix")
    return PromptReader(model.folder, source, target, model.prompt)


def _first_attempts(guard: Guard | RawGuard, line: Line, identity: tuple[int, ...]) -> list[Attempt]:
    return [guard.find(sentence.text, line.marked, (*identity, place)) for place, sentence in enumerate(line.sentences)]


def _sameness(attempt: Attempt, searcher: Searcher) -> Hashable:
    """Sentences with one key are decoded once. A search that samples gives each its own."""
    if not searcher.is_deterministic or (attempt.passage.marks and MARK.search(attempt.text)):
        return attempt.identity
    return attempt.text, bool(searcher.options.target_prefix) and not any(attempt.identity[1:])


def _joined(line: Line, outcomes: Iterator[Outcome]) -> Outcome:
    return line.joined(list(islice(outcomes, len(line.sentences))))


def _translate(guard: Guard | RawGuard, attempts: Sequence[Attempt]) -> list[Outcome]:
    """Each sentence whole if that can be done, and otherwise in pieces."""
    outcomes = _search(guard, attempts, is_urgent=False)
    failed = {index: in_pieces(attempt) for index, attempt in enumerate(attempts) if index not in outcomes}
    pieces = [each for index, line in failed.items() for each in _first_attempts(guard, line, attempts[index].identity)]
    found = _search(guard, pieces, is_urgent=True)
    done = (found.get(index) or Outcome([piece.text], [], []) for index, piece in enumerate(pieces))
    return [outcomes.get(index) or _joined(failed[index], done) for index in range(len(attempts))]


def _search(guard: Guard | RawGuard, attempts: Sequence[Attempt], is_urgent: bool) -> dict[int, Outcome]:
    """By index, for those that come out sound within a few tries."""
    outcomes, pending = {}, dict(enumerate(attempts))
    for count in range(_ATTEMPTS):
        shown = {index: own for index, attempt in pending.items() if (own := guard.protect(attempt))}
        queries = [
            Query(own.text, pending[index].identity, pending[index].is_strict, pending[index].is_led)
            for index, own in shown.items()
        ]
        tried, pending = pending, {}
        for index, found in zip(shown, guard.searcher.search(queries, is_urgent or count > 0), strict=True):
            verdict = guard.restore(tried[index], shown[index], found, is_last=count == _ATTEMPTS - 1)
            if isinstance(verdict, Outcome):
                outcomes[index] = verdict
            else:
                pending[index] = verdict
    return outcomes


def _with_defaults(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The model's own options, where they do not clash with the user's."""
    kept = {name: value for name, value in defaults.items() if not (given.get("search") and name in ("beam", "lenpen"))}
    if "min_len" in kept and given.get("max_len"):
        kept["min_len"] = min(kept["min_len"], given["max_len"])
    if "max_len" in kept:
        kept["max_len"] = max(kept["max_len"], given.get("min_len") or 0)
    return kept | given
