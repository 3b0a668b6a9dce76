"""`nmtkit bleu`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.errors import NmtkitError, UsageError

if TYPE_CHECKING:
    from nmtkit.metrics.translation import Score


def command(
    references: Annotated[list[str], Argument(metavar="REF...", help="One file for each reference translation.")],
    system: Annotated[str, Option("--sys", metavar="FILE", help="The hypotheses. Default: stdin.")] = "-",
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="Compare with this system by paired bootstrap.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric",
            "-m",
            metavar="NAME",
            help="bleu (default), chrf, chrf++, ter, or d2l: the textbook's sentence BLEU, from 0 to 1. Repeatable.",
        ),
    ] = None,
    tokenize: Annotated[
        str | None, Option(metavar="NAME", help="sacreBLEU's tokeniser: 13a (default), zh, none, ...")
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", "--ignore-case", help="Ignore letter case.")] = False,
    order: Annotated[
        int | None, Option(min=1, max=20, help="The longest n-gram. Default: 4 for bleu, 6 for chrf, 2 for d2l.")
    ] = None,
    sentence: Annotated[bool, Option("--sentence", "--sentence-bleu", help="Score each line.")] = False,
    output_format: common.ReportFormat = "text",
    encoding: common.Encoding = "utf-8",
) -> None:
    """Score translations against references.

    Example: nmtkit translate test.en | nmtkit bleu test.fr
    """
    from nmtkit import files
    from nmtkit.inputs import settings
    from nmtkit.metrics.translation import Metric

    if baseline and sentence:
        raise UsageError("--baseline compares whole files, so it cannot go with --sentence")
    given = {"tokenize": tokenize, "lowercase": lowercase, "order": order}
    scorers = [settings.create(Metric, given | {"name": name}) for name in dict.fromkeys(metrics or ["bleu"])]
    rows = list(files.read_aligned([system, *references, *filter(None, [baseline])], encoding))
    while rows and not "".join(rows[-1]).strip():
        rows.pop()
    if not rows:
        raise NmtkitError("there are no lines to score")
    if any(re.match(r"(?i)\s*<seg\b.*</seg>", line) for row in rows[:50] for line in row):
        advice = r"sed -n 's/.*<seg[^>]*>\(.*\)<\/seg>.*/\1/p' FILE"
        raise NmtkitError(
            f"these are WMT's <seg> tags, which would be scored as words; take the text out with: {advice}"
        )
    hypotheses, *wanted = zip(*rows, strict=True)
    other = wanted.pop() if baseline else ()
    if sentence:
        for scores in zip(*(scorer.sentences(hypotheses, wanted) for scorer in scorers), strict=True):
            records = [output.to_json(_record(score)) for score in scores]
            output.emit(records if output_format == "json" else ["\t".join(f"{s.score:.3f}" for s in scores)])
        return
    for scorer in scorers:
        score = scorer.corpus(hypotheses, wanted)
        record, lines = _record(score), [score.summary, score.signature]
        if baseline:
            before, p_value = scorer.corpus(other, wanted), scorer.p_value(other, hypotheses, wanted)
            record |= {"baseline": before.score, "p_value": p_value}
            lines += [f"baseline: {before.summary}", f"p = {p_value:.4f} by paired bootstrap"]
        output.emit([output.to_json(record)] if output_format == "json" else lines)


def _record(score: "Score") -> dict[str, Any]:
    return {
        "metric": score.summary.partition(" =")[0],
        "score": score.score,
        "signature": score.signature,
        **score.details,
    }
