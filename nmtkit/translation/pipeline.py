"""One model in one direction: from a window of lines, through search, to their results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nmtkit.errors import UsageError
from nmtkit.inputs import settings
from nmtkit.runtime.options import SearchOptions
from nmtkit.runtime.requests import RequestMaker
from nmtkit.runtime.scheduling import Scheduler
from nmtkit.search.base import DeadEnd
from nmtkit.search.beam import Beam, BeamSettings
from nmtkit.tensors.protocols import Decoder
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import Passage
from nmtkit.translation.copying import Alphabet
from nmtkit.translation.guard import Guard
from nmtkit.translation.lines import Line
from nmtkit.translation.results import Translation
from nmtkit.translation.routes import Begin
from nmtkit.translation.searching import Searcher
from nmtkit.translation.segments import SourceReader
from nmtkit.translation.targets import TargetWriter

_BYTES_PER_TOKEN = 4
ENGINE_PRUNE = 2.0
"""The engine's default for a beam's `prune`; docs/benchmarks.md shows what it costs and saves."""


@dataclass(frozen=True)
class Pipeline:
    reader: SourceReader
    writer: TargetWriter
    alphabet: Alphabet
    decoder: Decoder
    scheduler: Scheduler
    helper: Decoder | None
    helper_is_backwards: bool

    def prepare(self, given: dict[str, Any]) -> Begin:
        """`given` are fields of `SearchOptions`."""
        folder = self.reader.folder
        self.reader.warn_if_untold()
        options = settings.create(SearchOptions, _with_defaults(given, folder.config.search_defaults))
        strategy = options.strategy(default="beam")
        if isinstance(strategy, BeamSettings) and options.lenpen is None and "lenpen" not in options.set:
            strategy = replace(strategy, lenpen=self.reader.lenpen)
        if type(strategy) is Beam and strategy.prune is None and self.scheduler.on_engine:
            strategy = replace(strategy, prune=ENGINE_PRUNE + math.log(max(1, strategy.beam / 5)))
        if self.helper and self.helper_is_backwards != (options.search == "bidirectional"):
            raise UsageError("--search bidirectional, and no other, takes a right-to-left --helper-model")
        maker = RequestMaker(options if options.is_raw else replace(options, glossary={}), folder)
        searcher = Searcher(self.reader, self.decoder, self.helper, strategy, options, maker)
        if options.is_raw:
            return partial(self._begin_raw, searcher)
        glossary = Glossary(options.glossary, folder.config.source_normalizer)
        languages = self.reader.source_lang, self.reader.target_lang
        return partial(self._begin, Guard(searcher, self.alphabet, glossary, languages))

    def _begin(self, guard: Guard, sources: Sequence[str | Passage], first: int) -> Iterator[Translation]:
        options = guard.searcher.options
        passages = (Passage.plain(source) if isinstance(source, str) else source for source in sources)
        lines = [
            Line.of(own, n, self.reader, self.alphabet, options.keeps_lines_whole)
            for n, own in enumerate(passages, first)
        ]
        sentences = [sentence for line in lines for sentence in line.sentences]

        def translate(batch: list[int]) -> list[int]:
            guard.translate([sentences[index] for index in batch])
            return batch

        lengths = [1 + len(sentence.text.encode()) // _BYTES_PER_TOKEN for sentence in sentences]
        done = self.scheduler.run(
            translate, lengths, guard.searcher.width, options.batch_size, guard.searcher.only_waits
        )

        def results() -> Iterator[Translation]:
            for line in lines:
                for _ in line.sentences:
                    next(done)
                yield line.result(self.writer)

        return _naming_the_line(results(), first)

    def _begin_raw(self, searcher: Searcher, sources: Sequence[str | Passage], first: int) -> Iterator[Translation]:
        options, lines = searcher.options, [each if isinstance(each, str) else each.render() for each in sources]
        segmented = [self.reader.segments(line, options.keeps_lines_whole) for line in lines]
        requests = [
            searcher.maker.request(segment.text, segment.tokens, segment.max_length, (number, index), index == 0)
            for number, segments in enumerate(segmented, first)
            for index, segment in enumerate(segments)
        ]
        lengths = [len(request.source) for request in requests]
        found = self.scheduler.run(
            lambda batch: searcher.run([requests[i] for i in batch]),
            lengths,
            searcher.width,
            options.batch_size,
            searcher.only_waits,
        )
        results = (
            self.writer.translation(line, [(segment, next(found)) for segment in segments], options)
            for line, segments in zip(lines, segmented, strict=True)
        )
        return _naming_the_line(results, first)


def _with_defaults(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The model's own options, where they do not clash with the user's."""
    kept = {name: value for name, value in defaults.items() if not (given.get("search") and name in ("beam", "lenpen"))}
    if "min_len" in kept and given.get("max_len"):
        kept["min_len"] = min(kept["min_len"], given["max_len"])
    if "max_len" in kept:
        kept["max_len"] = max(kept["max_len"], given.get("min_len") or 0)
    return kept | given


def _naming_the_line(results: Iterator[Translation], number: int) -> Iterator[Translation]:
    try:
        for result in results:
            yield result
            number += 1
    except DeadEnd as error:
        error.args = (f"line {number + 1}: {error}",)
        raise
