"""`nmtkit nli-eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.data.options import TableOptions

if TYPE_CHECKING:
    from nmtkit.classification.classifier import Evaluation, Prediction

_SHOWN_LABELS = 20


def command(
    *,
    file: Annotated[str, Argument(help="Labelled pairs or texts: JSON lines, CSV or TSV.")],
    model: common.Judge,
    output_format: common.ReportFormat = "text",
    mistakes: Annotated[int, Option(min=0, help="How many of the most confident mistakes to show.")] = 5,
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Write each prediction as a JSON line.")] = None,
    confusion_plot: Annotated[Path | None, Option(metavar="IMAGE", help="Draw the confusion matrix.")] = None,
    prompt: common.Prompt = None,
    label_words: common.LabelWords = None,
    table: Annotated[Given, Flags(TableOptions)],
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Evaluate a model on labelled data.

    Example: nmtkit nli-eval snli_1.0_dev.jsonl --model google/flan-t5-base
    """
    import numpy as np

    from nmtkit import files
    from nmtkit.files import plots, safety

    safety.name_outputs(predictions)
    plots.name_picture(confusion_plot)
    evaluation = common.open_classifier(model, prompt, label_words, runtime).evaluate(file, encoding, **table)
    output.emit(
        [output.to_json(_record(evaluation, mistakes)) if output_format == "json" else _report(evaluation, mistakes)]
    )
    if predictions:
        files.write_lines(predictions, (output.to_json(_result(*result)) for result in evaluation.results))
    if confusion_plot:
        scores = evaluation.scores
        plots.heat_map(np.array(scores.confusion), scores.labels, scores.labels, ("gold", "predicted"), confusion_plot)


def _result(gold: str, prediction: "Prediction") -> dict[str, Any]:
    return {"gold": gold, **asdict(prediction)}


def _record(evaluation: "Evaluation", mistakes: int) -> dict[str, Any]:
    counts = {name: getattr(evaluation, name) for name in ("skipped", "duplicates", "conflicts", "overlap")}
    return (
        asdict(evaluation.scores) | counts | {"mistakes": [_result(*wrong) for wrong in evaluation.mistakes(mistakes)]}
    )


def _report(evaluation: "Evaluation", mistakes: int) -> str:
    scores, (low, high) = evaluation.scores, evaluation.scores.interval
    overlap = "" if evaluation.overlap is None else f", {evaluation.overlap:,} also in the training data"
    commonest = sorted(scores.per_class, key=lambda name: -scores.per_class[name].support)[:_SHOWN_LABELS]
    shown = {name: s for name, s in scores.per_class.items() if name in commonest}
    per_class = [
        [name, f"{s.precision:.3f}", f"{s.recall:.3f}", f"{s.f1:.3f}", str(s.support)] for name, s in shown.items()
    ]
    confusion = ([name, *map(str, row)] for name, row in zip(scores.labels, scores.confusion, strict=True))
    lines = [
        f"accuracy {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}); "
        f"majority baseline {scores.majority:.1%}",
        f"{scores.count:,} scored, {evaluation.skipped:,} skipped for want of a label or text",
        f"{evaluation.duplicates:,} duplicates, {evaluation.conflicts:,} with conflicting labels{overlap}",
        output.table(["label", "precision", "recall", "F1", "count"], per_class),
        output.table(["gold \\ predicted", *scores.labels], confusion)
        if len(scores.labels) <= _SHOWN_LABELS
        else f"those are the commonest of {len(scores.labels):,} labels; --format json has all, and their confusions",
    ]
    for number, (gold, found) in enumerate(evaluation.mistakes(mistakes)):
        if not number:
            lines.append("most confident mistakes:")
        lines.append(
            f"  {found.label} ({found.confidence:.0%}), but {gold}: "
            + "  |  ".join(" ".join(t.split()) for t in found.texts)
        )
    return "\n".join(lines)
