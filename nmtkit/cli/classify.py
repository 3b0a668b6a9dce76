"""`nmtkit classify`."""

import re
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.data.options import TableOptions


def command(
    *,
    model: common.Judge,
    file: Annotated[
        str, Argument(help="A text on each line, or a premise TAB a hypothesis; or a table. Default: stdin.")
    ] = "-",
    prompt: common.Prompt = None,
    label_words: common.LabelWords = None,
    labels: Annotated[
        str | None, Option(metavar="A,B,...", help="Choose among these, with a model of entailment and no training.")
    ] = None,
    hypothesis: Annotated[str, Option(help="With --labels: what a text should entail.")] = "This example is {}.",
    table: Annotated[Given, Flags(TableOptions, "text_column pair_column")],
    output_format: common.LineFormat = "text",
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Label texts or pairs, one line out for each line in.

    Example: printf 'A dog runs.\\tAn animal moves.\\n' | nmtkit classify --model judge
    """
    from nmtkit.data.labelled import read_unlabelled
    from nmtkit.host import progress
    from nmtkit.inputs import settings

    chosen = {"labels": None if labels is None else re.split("[,，、]", labels), "hypothesis": hypothesis}
    classifier = common.open_classifier(model, prompt, label_words, runtime | chosen)
    examples = read_unlabelled(file, classifier.paired, settings.create(TableOptions, table), encoding)
    predictions = progress.counted(classifier.stream(examples), " lines")
    output.emit(output.to_json(asdict(found)) if output_format == "jsonl" else found.label for found in predictions)
