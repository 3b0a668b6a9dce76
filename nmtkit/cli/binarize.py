"""`nmtkit binarize`."""

import logging
from typing import Annotated

from typer import Argument

log = logging.getLogger(__name__)


def command(work: Annotated[str, Argument(help="A folder made by preprocess.")]) -> None:
    """Encode a work folder's text as shards for training.

    Example: nmtkit binarize work
    """
    from nmtkit.preparation.steps import binarize

    for name, split in binarize(work).splits.items():
        log.info(f"{name}: {split.examples:,} examples, {sum(split.tokens.values()):,} tokens, {split.shards} shards")
