"""`nmtkit build-vocab`."""

import logging
from typing import Annotated, Literal

from typer import Argument, Option

from nmtkit.cli import common

log = logging.getLogger(__name__)


def command(
    work: Annotated[str, Argument(help="A folder made by preprocess.")],
    type: Annotated[
        Literal["bpe", "unigram", "word", "char"] | None, Option(help="Default: bpe for translation.")
    ] = None,
    size: Annotated[int | None, Option(help="The most tokens. Default: fitted to the corpus.")] = None,
    min_freq: Annotated[int | None, Option(help="Leave out rarer words or characters.")] = None,
    joined: Annotated[
        bool | None, Option("--joined-dictionary/--separate-dictionaries", help="Default: joined.")
    ] = None,
    vocab_from: Annotated[str | None, Option(metavar="MODEL", help="Take this model's vocabulary.")] = None,
    seed: common.Seed = None,
) -> None:
    """Learn a work folder's vocabulary.

    Example: nmtkit build-vocab work --type bpe --size 8000
    """
    from nmtkit.api.preparation import build_vocab
    from nmtkit.text.vocabulary_learning import VocabularyOptions

    built = build_vocab(work, vocab_from, **common.given(locals(), VocabularyOptions))
    if built.joined:
        log.info(f"vocabulary: {len(built.source):,} tokens")
    else:
        log.info(f"vocabularies: {len(built.source):,} source and {len(built.target):,} target tokens")
