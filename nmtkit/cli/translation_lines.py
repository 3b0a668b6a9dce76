"""The lines that `nmtkit translate` prints, in each of its formats."""

import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nmtkit.cli import output

if TYPE_CHECKING:
    from nmtkit.translation.results import Alternative, Attention, Translation
    from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)


def warn(warnings: Iterable[tuple[int, str]], said: set[str]) -> None:
    """`said` collects those of a foreign script: a whole file is usually in one, so once is enough."""
    for line, warning in warnings:
        if warning not in said:
            log.warning(f"line {line}: {warning}")
        if " script" in warning:
            said.add(warning)


class Printer:
    def __init__(
        self, translator: "Translator", options: dict[str, Any], alignment: bool, weights: bool, plot: Path | None
    ) -> None:
        self._translator = translator
        self._nbest, self._alignment, self._weights, self._plot = "nbest" in options, alignment, weights, plot
        self._plotted, self._lenpen = 0, options.get("lenpen")
        self._said: set[str] = set()

    def lines(self, results: Iterable["Translation"], output_format: str) -> Iterator[str]:
        for number, result in enumerate(results):
            warn(((number + 1, warning) for warning in result.warnings), self._said)
            looks_inside = self._alignment or self._weights or self._plot
            sentences = self._translator.attention(result) if looks_inside else []
            if self._plot:
                self._draw(sentences, self._plot)
            links = _links(sentences) if self._alignment else None
            if output_format == "jsonl":
                yield output.to_json(self._record(result, sentences, links))
            elif output_format == "fairseq":
                yield "\n".join(self._fairseq_lines(number, result))
            else:  # alternatives share their line, so that lines out still match lines in
                cells = [*(option.text for option in result.nbest), *([] if links is None else [links])]
                cells = [result.source, *cells] if output_format == "tsv" else cells
                yield "\t".join(" ".join(cell.split()) for cell in cells) if len(cells) > 1 else cells[0]

    def _fairseq_lines(self, number: int, result: "Translation") -> Iterator[str]:
        yield f"S-{number}\t{' '.join(result.source.split())}"
        for rank, option in enumerate(result.nbest):
            log_probs = _merged(option)
            score = (
                sum(log_probs) / len(log_probs) ** self._lenpen_of(result) if option.hypotheses[1:] else option.score
            )
            yield f"H-{number}\t{score / math.log(2)}\t{' '.join(option.tokens)}"
            yield f"D-{number}\t{score / math.log(2)}\t{' '.join(option.text.split())}"
            yield f"P-{number}\t{' '.join(f'{value / math.log(2):.4f}' for value in log_probs)}"
            if self._alignment:
                yield f"A-{number}\t{_links(self._translator.attention(result, rank))}"

    def _lenpen_of(self, result: "Translation") -> float:
        if self._lenpen is not None:
            return self._lenpen
        return 1.0 if "," in (result.model or "") else self._translator.leg(result).reader.lenpen

    def _record(self, result: "Translation", sentences: list["Attention"], links: str | None) -> dict[str, Any]:
        record: dict[str, Any] = {"source": result.source, "text": result.text, "score": result.score}
        record |= {"source_lang": result.source_lang, "model": result.model, "confidence": round(result.confidence, 3)}
        if result.warnings:
            record["warnings"] = result.warnings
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
        from nmtkit.files import plots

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


def _merged(option: "Alternative") -> list[float]:
    """One log-probability for each token and one for the last EOS. An inner EOS goes with the token after it."""
    merged = [0.0]
    for hypothesis in option.hypotheses:
        merged[-1:] = [merged[-1] + hypothesis.log_probs[0], *hypothesis.log_probs[1:]]
    return merged if option.hypotheses else []
