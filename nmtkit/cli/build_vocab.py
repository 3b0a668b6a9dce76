"""`nmtkit build-vocab`."""

import logging
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli.flags import Flags, Given
from nmtkit.text.options import VocabularyOptions

log = logging.getLogger(__name__)


def command(
    *,
    work: Annotated[str, Argument(help="A folder made by preprocess.")],
    options: Annotated[Given, Flags(VocabularyOptions)],
    vocab_from: Annotated[
        str | None, Option(metavar="MODEL", help="Take this model's vocabulary, or this SentencePiece model.")
    ] = None,
) -> None:
    """Learn a work folder's vocabulary.

    Example: nmtkit build-vocab work --type bpe --size 8000
    """
    from nmtkit.preparation.steps import build_vocab

    built = build_vocab(work, vocab_from, **options)
    if built.joined:
        log.info(f"vocabulary: {len(built.source):,} tokens")
    else:
        log.info(f"vocabularies: {len(built.source):,} source and {len(built.target):,} target tokens")
