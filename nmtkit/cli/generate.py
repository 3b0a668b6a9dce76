"""`nmtkit generate`."""

from typing import Annotated

from typer import Option

from nmtkit.cli import common, output


def command(
    model: Annotated[str, Option("--model", "-m", help="A model trained with --task lm.")],
    prompt: Annotated[str, Option(help="The text to continue.")] = "",
    count: Annotated[int, Option("--count", "-n", min=1, help="How many texts to write.")] = 1,
    max_len: Annotated[int | None, Option("--max-len", "--length", help="Tokens to write. Default: 200.")] = None,
    search: common.Search = None,
    beam: Annotated[int | None, Option(help="Use a beam of this width in place of sampling.")] = None,
    temperature: common.Temperature = None,
    top_k: common.TopK = None,
    top_p: common.TopP = None,
    set: common.Assignments = None,
    no_repeat_ngram_size: common.NoRepeatNgram = None,
    repetition_penalty: common.RepetitionPenalty = None,
    ban: common.Ban = None,
    output_format: common.LineFormat = "text",
    backend: common.Backend = "auto",
    device: common.Device = None,
    threads: common.Threads = None,
    seed: common.Seed = None,
) -> None:
    """Continue text with a language model.

    Example: nmtkit generate --model shakespeare --prompt "ROMEO:"
    """
    from nmtkit.api.search_options import SearchOptions
    from nmtkit.api.writer import Writer

    writer = Writer(model, backend=backend, device=device or "auto", threads=threads)
    texts = writer.generate(prompt, count, **common.given(locals(), SearchOptions))
    output.emit(
        [output.to_json({"text": text}) for text in texts] if output_format == "jsonl" else ["\n\n".join(texts)]
    )
