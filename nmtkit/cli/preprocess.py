"""`nmtkit preprocess`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nmtkit.cli import output
from nmtkit.cli.flags import Flags, Given
from nmtkit.tasks.options import PreprocessOptions

if TYPE_CHECKING:
    from nmtkit.preparation.preprocessing import Summary

_BINS = 10
_BAR = 40
_TRAIN_HELP = (
    "A file, a folder, or the prefix of parallel files. Repeatable. "
    "A corpus can have its own options, as in cmn.txt:weight=3:t=zh."
)


def command(
    *,
    train: Annotated[list[str], Option("--train", "--trainpref", metavar="PATH", help=_TRAIN_HELP)],
    destdir: Annotated[str, Option(metavar="DIR", help="The work folder to write.")],
    valid: Annotated[
        list[str] | None, Option("--valid", "--validpref", metavar="PATH", help="Default: split off from --train.")
    ] = None,
    test: Annotated[
        list[str] | None, Option("--test", "--testpref", metavar="PATH", help="Normalised, but never filtered.")
    ] = None,
    length_plot: Annotated[Path | None, Option(metavar="IMAGE", help="Draw the lengths of the training texts.")] = None,
    joined_dictionary: Annotated[
        bool, Option("--joined-dictionary", help="As in fairseq. It is the default: see build-vocab.")
    ] = False,
    options: Annotated[Given, Flags(PreprocessOptions)],
) -> None:
    """Clean a corpus into a work folder.

    Example: nmtkit preprocess --train fra.txt -s en -t fr --destdir work
    """
    from nmtkit.files import plots
    from nmtkit.preparation.steps import preprocess

    plots.name_picture(length_plot)
    summary = preprocess(train, destdir, valid, test, **options)
    _report(summary)
    if length_plot:
        names = options.get("source_lang", "texts"), options.get("target_lang", "targets")
        plots.length_histogram(dict(zip(names, (summary.lengths, summary.target_lengths), strict=True)), length_plot)


def _report(summary: "Summary") -> None:
    lines = []
    for split, count in summary.kept.items():
        lines.append(f"{split}: {count:,} examples")
        lines += [f"  dropped {n:,}: {reason}" for reason, n in summary.dropped.get(split, Counter()).most_common()]
    lines += [*summary.findings, "lengths, in words or Chinese characters:", *_histogram(summary.lengths), "samples:"]
    lines += ["  " + "  |  ".join(text[:120] for text in example if text) for example in summary.samples]
    output.notice("\n".join(lines))


def _histogram(lengths: Counter[int]) -> list[str]:
    step = -(-max(1, *lengths) // _BINS)
    bins: Counter[int] = Counter()
    for length, count in lengths.items():
        bins[max(0, length - 1) // step] += count
    tallest = max(bins.values())
    return [
        f"  {index * step + 1:>4}–{(index + 1) * step:<4} {bins[index]:>10,} {'█' * -(-_BAR * bins[index] // tallest)}"
        for index in range(min(bins), max(bins) + 1)
    ]
