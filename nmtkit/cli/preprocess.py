"""`nmtkit preprocess`."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from nmtkit.cli import common

if TYPE_CHECKING:
    from nmtkit.tasks.preprocessing import Summary

_BINS = 10
_BAR = 40


def command(
    train: Annotated[
        str,
        Option(
            "--train", "--trainpref", metavar="PATH", help="A file, a folder of poems, or the prefix of parallel files."
        ),
    ],
    destdir: Annotated[str, Option(metavar="DIR", help="The work folder to write.")],
    valid: Annotated[
        str | None, Option("--valid", "--validpref", metavar="PATH", help="Default: split off from --train.")
    ] = None,
    test: Annotated[
        str | None, Option("--test", "--testpref", metavar="PATH", help="Cleaned, but not filtered by length.")
    ] = None,
    task: Annotated[
        Literal["translation", "lm", "poem", "nli", "classify"], Option(help="What the data is for.")
    ] = "translation",
    source_lang: common.SourceLang = None,
    target_lang: common.TargetLang = None,
    lowercase: Annotated[
        bool | None, Option("--lowercase/--keep-case", help="Default: only for nli and classify.")
    ] = None,
    split_punctuation: Annotated[bool, Option("--split-punctuation", help="Put spaces around , . ! and ?")] = False,
    simplify: Annotated[bool, Option("--simplify", help="Turn traditional Chinese into simplified.")] = False,
    min_length: Annotated[int, Option(help="Drop texts of fewer words; a Chinese character counts as one.")] = 1,
    max_length: Annotated[int, Option(help="Drop texts of more words.")] = 250,
    max_ratio: Annotated[float | None, Option(help="Drop pairs whose lengths differ by more than this factor.")] = None,
    max_examples: Annotated[int | None, Option(help="Keep only the first N training examples.")] = None,
    valid_size: Annotated[
        int | None, Option(help="Examples to hold out; 0 for none. Default: 5%, at most 1,000.")
    ] = None,
    authors: Annotated[list[str] | None, Option("--author", help="Keep this poet's poems. Repeatable.")] = None,
    dynasty: Annotated[Literal["tang", "song"] | None, Option(help="Keep this dynasty's poems.")] = None,
    line_length: Annotated[int | None, Option(help="Keep poems with lines of this many characters.")] = None,
    text_column: common.TextColumn = None,
    pair_column: common.PairColumn = None,
    label_column: common.LabelColumn = None,
    label_map: common.LabelMap = None,
    encoding: common.Encoding = "utf-8",
    seed: common.Seed = None,
) -> None:
    """Clean a corpus into a work folder.

    Example: nmtkit preprocess --train fra.txt -s en -t fr --destdir work
    """
    from nmtkit.api.preparation import preprocess
    from nmtkit.data.labelled import TableOptions
    from nmtkit.tasks.base import PreprocessOptions

    options = common.given(locals(), PreprocessOptions) | {"table": common.given(locals(), TableOptions)}
    _report(preprocess(train, destdir, valid, test, **options))


def _report(summary: "Summary") -> None:
    lines = []
    for split, count in summary.kept.items():
        lines.append(f"{split}: {count:,} examples")
        lines += [f"  dropped {n:,}: {reason}" for reason, n in summary.dropped.get(split, Counter()).most_common()]
    lines += [*summary.findings, "lengths, in words or Chinese characters:", *_histogram(summary.lengths), "samples:"]
    lines += ["  " + "  |  ".join(text[:120] for text in example if text) for example in summary.samples]
    print("\n".join(lines), file=sys.stderr)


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
