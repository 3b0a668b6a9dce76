"""`nmtkit vectors`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.errors import UsageError

_SIGNS = {True: r"\s+([+-])\s+", False: r"([+-])"}  # between spaces, a hyphen may be part of a word


def command(
    source: Annotated[str, Argument(metavar="FILE_OR_MODEL", help="GloVe or word2vec vectors, or a model.")],
    words: Annotated[list[str], Argument(metavar="WORD...", help="Words, or a sum such as: king - man + woman")],
    analogy: Annotated[bool, Option("--analogy", help="Read three words as: A is to B as C is to what?")] = False,
    count: Annotated[int, Option("--count", "-n", "-k", min=1, help="Neighbours to list.")] = 10,
    plot: Annotated[Path | None, Option(metavar="IMAGE", help="Draw the words and their neighbours in 2-D.")] = None,
    output_format: common.LineFormat = "text",
    encoding: common.Encoding = "utf-8",
) -> None:
    """List words' nearest neighbours, or solve an analogy.

    Example: nmtkit vectors glove.6B.50d.txt king - man + woman
    """
    from nmtkit.files import plots
    from nmtkit.runtime.vectors import load_vectors

    if analogy and len(words) != 3:
        raise UsageError("--analogy takes three words: A is to B as C is to what?")
    plots.name_picture(plot)
    vectors, shown = load_vectors(source, encoding), list[str]()
    if analogy:
        words = [words[1], "-", words[0], "+", words[2]]
    is_sum = len(words) > 2 and all(sign in "+-" for sign in words[1::2])

    def lines() -> Iterator[str]:
        for query in [" ".join(words)] if is_sum else words:
            terms = ["+", query] if query in vectors.index else ["+", *re.split(_SIGNS[" " in query], query)]
            plus, minus = (
                [word for own, word in zip(terms[::2], terms[1::2], strict=True) if own == sign] for sign in "+-"
            )
            nearest = vectors.nearest(plus, minus, count)
            shown.extend([*plus, *minus, *(word for word, _ in nearest)])
            if output_format == "jsonl":
                yield output.to_json({"query": query, "neighbours": [{"word": w, "cosine": c} for w, c in nearest]})
            else:
                yield from (f"{query}\t{' '.join(word.split())}\t{cosine:.3f}" for word, cosine in nearest)

    output.emit(lines())
    if plot:
        plots.word_map(*vectors.flattened(shown), plot)
