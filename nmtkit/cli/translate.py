"""`nmtkit translate`."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.errors import UsageError

if TYPE_CHECKING:
    from nmtkit.api.results import Attention, Translation
    from nmtkit.api.translator import Translator


def command(
    file: Annotated[str, Argument(help="Text to translate. Default: stdin.")] = "-",
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A folder, or a bundled or Hugging Face name. Repeat it for an ensemble."),
    ] = None,
    source_lang: common.SourceLang = None,
    target_lang: common.TargetLang = None,
    source_prefix: common.SourcePrefix = None,
    search: common.Search = None,
    beam: Annotated[int | None, Option(help="Beam width. Default: 5.")] = None,
    lenpen: Annotated[float | None, Option(help="Rank by log-probability / length^LENPEN. Default: 1.")] = None,
    nbest: Annotated[int | None, Option(help="Give the N best translations of each line, unsplit.")] = None,
    temperature: common.Temperature = None,
    top_k: common.TopK = None,
    top_p: common.TopP = None,
    set: common.Assignments = None,
    helper_model: Annotated[
        str | None, Option(metavar="MODEL", help="The second model of bidirectional or hierarchical search.")
    ] = None,
    min_len: common.MinLen = None,
    max_len: common.MaxLen = None,
    no_repeat_ngram_size: common.NoRepeatNgram = None,
    repetition_penalty: common.RepetitionPenalty = None,
    target_prefix: Annotated[str | None, Option(help="Start each line's translation with this.")] = None,
    require: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Each translation must hold this. Repeatable.")
    ] = None,
    ban: common.Ban = None,
    glossary_file: Annotated[
        str | None, Option("--glossary", metavar="FILE", help="Lines of: source term TAB required translation.")
    ] = None,
    replace_unk: Annotated[
        bool, Option("--replace-unk", help="Copy the most attended source word for each <unk>.")
    ] = False,
    split_sentences: Annotated[bool, Option(help="Translate a line's sentences one by one.")] = True,
    output_format: Annotated[
        Literal["text", "jsonl", "fairseq"], Option("--format", help="fairseq gives S-, H-, D- and P- lines.")
    ] = "text",
    print_alignment: Annotated[
        bool, Option("--print-alignment", help="Add word alignments, as SOURCE-TARGET pairs.")
    ] = False,
    attention: Annotated[bool, Option("--attention", help="Add attention weights to --format jsonl.")] = False,
    attention_plot: Annotated[
        Path | None, Option(metavar="IMAGE", help="Draw each sentence's attention: IMAGE, then IMAGE-2, ...")
    ] = None,
    batch_size: Annotated[int | None, Option(help="Sentences decoded together.")] = None,
    backend: common.Backend = "auto",
    device: common.Device = None,
    threads: common.Threads = None,
    encoding: common.Encoding = "utf-8",
    seed: common.Seed = None,
) -> None:
    """Translate text, one line out for each line in.

    Example: echo "I am home." | nmtkit translate --beam 5
    """
    from nmtkit import files, progress
    from nmtkit.api.search_options import SearchOptions
    from nmtkit.api.translator import DEFAULT_MODEL, Translator

    options = common.given(locals(), SearchOptions)
    SearchOptions(**options).strategy(default="beam")  # a wrong call should not wait for the model
    if attention and output_format != "jsonl":
        raise UsageError("--attention needs --format jsonl")
    translator = Translator(
        model or DEFAULT_MODEL, backend=backend, device=device or "auto", threads=threads, helper_model=helper_model,
        source_lang=source_lang, target_lang=target_lang, source_prefix=source_prefix,
    )  # fmt: skip
    if glossary_file:
        from nmtkit.data.parallel import read_glossary

        config = translator.folder.config
        languages = (source_lang or config.source_lang or "", target_lang or config.target_lang or "")
        options["glossary"] = read_glossary(glossary_file, languages, encoding)
    results = progress.counted(translator.stream(files.read_lines(file, encoding), **options), " lines")
    printer = _Printer(translator, nbest is not None, print_alignment, attention, attention_plot)
    output.emit(printer.lines(results, output_format))


class _Printer:
    def __init__(
        self, translator: "Translator", nbest: bool, alignment: bool, weights: bool, plot: Path | None
    ) -> None:
        self._translator = translator
        self._nbest, self._alignment, self._weights, self._plot = nbest, alignment, weights, plot
        self._plotted = 0

    def lines(self, results: Iterable["Translation"], output_format: str) -> Iterator[str]:
        for number, result in enumerate(results):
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
                yield "\t".join([*(option.text for option in result.nbest), *([] if links is None else [links])])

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
