"""`nmtkit generate`."""

from typing import Annotated

from typer import Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.runtime.options import SearchOptions

_SEARCH_FLAGS = "max_len search beam temperature top_k top_p set no_repeat_ngram_size repetition_penalty ban seed"


def command(
    *,
    model: Annotated[str, Option("--model", "-m", help="A Hugging Face language model, or one of --task lm.")],
    prompt: Annotated[str, Option(help="The text to continue.")] = "",
    count: Annotated[int, Option("--count", "-n", min=1, help="How many texts to write.")] = 1,
    options: Annotated[Given, Flags(SearchOptions, _SEARCH_FLAGS)],
    output_format: common.LineFormat = "text",
    runtime: common.RuntimeFlags,
) -> None:
    """Continue text with a language model.

    Example: nmtkit generate --model shakespeare --prompt "ROMEO:"
    """
    from nmtkit.generation.writer import Writer

    writer = Writer(model, **runtime)
    texts = writer.generate(prompt, count, **options)
    output.emit(
        [output.to_json({"text": text}) for text in texts] if output_format == "jsonl" else ["\n\n".join(texts)]
    )
