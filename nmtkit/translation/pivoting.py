"""Two legs that meet in English, working as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from nmtkit.errors import UsageError
from nmtkit.inputs import settings
from nmtkit.runtime.options import SearchOptions
from nmtkit.text.glossary import Glossary
from nmtkit.text.passage import Passage
from nmtkit.translation.leg import Begin, Leg
from nmtkit.translation.results import Translation

_FOR_BOTH_LEGS = ("beam", "raw", "split_sentences", "batch_size")


def through_english(into: Leg, out_of: Leg, *, options: dict[str, Any]) -> Begin:
    chosen = settings.create(SearchOptions, options)
    if chosen.glossary and chosen.is_raw:
        raise UsageError("with --raw a glossary needs one model, and these languages go through English")
    glossary = Glossary(chosen.glossary, into.model.folder.config.source_normalizer)
    first = into.prepare({name: options[name] for name in _FOR_BOTH_LEGS if name in options})
    second = out_of.prepare(options | {"glossary": {}})

    def begin(sources: Sequence[Passage], numbers: Sequence[int]) -> Iterator[Translation]:
        return finish(sources, numbers, first([_with_terms_marked(each, glossary) for each in sources], numbers))

    def finish(
        sources: Sequence[Passage], numbers: Sequence[int], begun: Iterator[Translation]
    ) -> Iterator[Translation]:
        middle = list(begun)
        for source, earlier, last in zip(
            sources, middle, second([own.passage for own in middle], numbers), strict=True
        ):
            yield replace(
                last,
                source=source.render(),
                source_lang=earlier.source_lang,
                model=f"{earlier.model},{last.model}",
                passage=last.passage.expanded_from(len(source.marks)),
                confidence=min(earlier.confidence, last.confidence),
                warnings=list(dict.fromkeys(earlier.warnings + last.warnings)),
            )

    return begin


def _with_terms_marked(source: Passage, glossary: Glossary) -> Passage:
    """A term has no English form, so it crosses both legs as a mark that holds its translation."""
    marked, parts, position = Passage("", list(source.marks)), [], 0
    for term in glossary.find(source.text):
        parts += [source.text[position : term.start], marked.add("word", term.translation)]
        position = term.end
    return marked.with_text("".join(parts) + source.text[position:])
