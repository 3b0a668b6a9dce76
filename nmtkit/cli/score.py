"""`nmtkit score`."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import common, output

log = logging.getLogger(__name__)


def command(
    *,
    source: Annotated[str, Argument(help="Source lines.")],
    target: Annotated[str, Argument(help="Their translations.")],
    model: Annotated[list[str] | None, Option("--model", "-m", help="As for translate.")] = None,
    languages: common.Languages,
    source_prefix: common.SourcePrefix = None,
    prompt: common.TranslationPrompt = None,
    lenpen: Annotated[
        float | None, Option(min=-10, max=10, help="For the `score` field of jsonl, as in translate.")
    ] = None,
    output_format: common.LineFormat = "text",
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Print each pair's log-probability in nats, and the perplexity on stderr.

    Example: nmtkit score --model model test.en test.fr
    """
    from nmtkit import files
    from nmtkit.host import progress
    from nmtkit.translation.translator import Translator

    prompt = common.with_line_breaks(prompt)
    translator = Translator(model, source_prefix=source_prefix, prompt=prompt, **languages, **runtime)

    def lines() -> Iterator[str]:
        total, tokens = 0.0, 0
        for pair in progress.counted(
            translator.score(files.read_aligned([source, target], encoding), lenpen=lenpen), " pairs"
        ):
            total, tokens = total + pair.log_prob, tokens + len(pair.log_probs)
            yield output.to_json(asdict(pair)) if output_format == "jsonl" else f"{pair.log_prob:.4f}"
        if tokens:
            log.info(f"perplexity {math.exp(min(700, -total / tokens)):.3f} over {tokens:,} tokens")

    output.emit(lines())
