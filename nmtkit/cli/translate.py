"""`nmtkit translate`."""

import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions

if TYPE_CHECKING:
    from nmtkit.translation.results import Attention, Translation
    from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)


def command(
    *,
    file: Annotated[str, Argument(help="Text to translate. Default: stdin.")] = "-",
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A folder, or a bundled or Hugging Face name. Repeat it for an ensemble."),
    ] = None,
    languages: common.Languages,
    source_prefix: common.SourcePrefix = None,
    options: Annotated[Given, Flags(SearchOptions)],
    helper_model: Annotated[
        str | None, Option(metavar="MODEL", help="The second model of bidirectional or hierarchical search.")
    ] = None,
    glossary_file: Annotated[
        str | None, Option("--glossary", metavar="FILE", help="Lines of: source term TAB required translation.")
    ] = None,
    output_format: Annotated[
        Literal["text", "jsonl", "tsv", "fairseq"],
        Option("--format", help="tsv puts the source first; fairseq gives S-, H-, D- and P- lines."),
    ] = "text",
    print_alignment: Annotated[
        bool, Option("--print-alignment", help="Add word alignments, as SOURCE-TARGET pairs.")
    ] = False,
    attention: Annotated[bool, Option("--attention", help="Add attention weights to --format jsonl.")] = False,
    attention_plot: Annotated[
        Path | None, Option(metavar="IMAGE", help="Draw each sentence's attention: IMAGE, then IMAGE-2, ...")
    ] = None,
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Translate text, one line out for each line in.

    Example: echo "I am home." | nmtkit translate --beam 5
    """
    from nmtkit import files, progress, settings
    from nmtkit.translation.translator import DEFAULT_MODEL, Translator

    settings.create(SearchOptions, options).strategy(default="beam")  # a wrong call should not wait for the model
    if attention and output_format != "jsonl":
        raise UsageError("--attention needs --format jsonl")
    translator = Translator(
        model or DEFAULT_MODEL, source_prefix=source_prefix, helper_model=helper_model, **languages, **runtime
    )
    if glossary_file:
        from nmtkit.data.parallel import read_glossary

        config = translator.folder.config
        source, target = (languages.get(side) or getattr(config, side) or "" for side in ("source_lang", "target_lang"))
        options["glossary"] = read_glossary(glossary_file, (source, target), encoding)
    results = progress.counted(translator.stream(files.read_lines(file, encoding), **options), " lines")
    printer = _Printer(translator, "nbest" in options, print_alignment, attention, attention_plot)
    output.emit(printer.lines(results, output_format))


class _Printer:
    def __init__(
        self, translator: "Translator", nbest: bool, alignment: bool, weights: bool, plot: Path | None
    ) -> None:
        self._translator = translator
        self._nbest, self._alignment, self._weights, self._plot = nbest, alignment, weights, plot
        self._plotted = 0
        self._warned_of_script = False

    def lines(self, results: Iterable["Translation"], output_format: str) -> Iterator[str]:
        for number, result in enumerate(results):
            self._warn(number + 1, result.warnings)
            looks_inside = self._alignment or self._weights or self._plot
            sentences = self._translator.attention(result) if looks_inside else []
            if self._plot:
                self._draw(sentences, self._plot)
            links = _links(sentences) if self._alignment else None
            if output_format == "jsonl":
                yield output.to_json(self._record(result, sentences, links))
            elif output_format == "fairseq":
                yield "\n".join(_fairseq_lines(number, result, links))
            else:  # alternatives share their line, so that lines out still match lines in
                cells = [*(option.text for option in result.nbest), *([] if links is None else [links])]
                yield (
                    "\t".join(" ".join(cell.split()) for cell in (result.source, *cells))
                    if output_format == "tsv"
                    else "\t".join(cells)
                )

    def _warn(self, line: int, warnings: list[str]) -> None:
        for warning in warnings:
            is_of_script = " script" in warning  # a whole file is usually in one, so once is enough
            if not (is_of_script and self._warned_of_script):
                log.warning(f"line {line}: {warning}")
            self._warned_of_script |= is_of_script

    def _record(self, result: "Translation", sentences: list["Attention"], links: str | None) -> dict[str, Any]:
        record: dict[str, Any] = {"source": result.source, "text": result.text, "score": result.score}
        if self._nbest:
            record["nbest"] = [{"text": option.text, "score": option.score} for option in result.nbest]
        if links is not None:
            record["alignment"] = links
        if self._weights:
            record["attention"] = [
                {"source": s.source, "target": s.target, "weights": s.weights.astype(float).round(5).tolist()}
                for s in sentences
            ]
        return record

    def _draw(self, sentences: list["Attention"], first: Path) -> None:
        from nmtkit import plots

        for sentence in sentences:
            self._plotted += 1
            path = first if self._plotted == 1 else first.with_stem(f"{first.stem}-{self._plotted}")
            plots.heat_map(sentence.weights, sentence.target, sentence.source, ("target", "source"), path)


def _links(sentences: list["Attention"]) -> str:
    links, sources, targets = [], 0, 0
    for sentence in sentences:
        links += [f"{sources + source}-{targets + target}" for source, target in sentence.alignment()]
        source_words, target_words = sentence.word_counts()
        sources, targets = sources + source_words, targets + target_words
    return " ".join(links)


def _fairseq_lines(number: int, result: "Translation", links: str | None) -> Iterator[str]:
    yield f"S-{number}\t{' '.join(result.source.split())}"
    for rank, option in enumerate(result.nbest):
        bits = option.score / math.log(2)
        yield f"H-{number}\t{bits}\t{' '.join(option.tokens)}"
        yield f"D-{number}\t{bits}\t{option.text}"
        yield f"P-{number}\t{' '.join(f'{value / math.log(2):.4f}' for value in option.log_probs)}"
        if links is not None and rank == 0:
            yield f"A-{number}\t{links}"
