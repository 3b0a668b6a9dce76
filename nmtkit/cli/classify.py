"""`nmtkit classify`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from nmtkit.cli import common, output


def command(
    *,
    model: common.Judge,
    file: Annotated[str, Argument(help="A text on each line, or a premise TAB a hypothesis. Default: stdin.")] = "-",
    prompt: common.Prompt = None,
    label_words: common.LabelWords = None,
    output_format: common.LineFormat = "text",
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Label texts or pairs, one line out for each line in.

    Example: printf 'A dog runs.\\tAn animal moves.\\n' | nmtkit classify --model judge
    """
    from nmtkit import files, progress
    from nmtkit.data.labelled import texts_of_line

    classifier = common.open_classifier(model, prompt, label_words, runtime)
    paired, name = classifier.paired, files.display_name(file)
    examples = (
        texts_of_line(line, paired, f"{name}, line {number}") if line.strip() else ()
        for number, line in enumerate(files.read_lines(file, encoding), 1)
    )
    predictions = progress.counted(classifier.stream(examples), " lines")
    output.emit(output.to_json(asdict(found)) if output_format == "jsonl" else found.label for found in predictions)
