"""`nmtkit import`."""

import logging
from typing import Annotated

from typer import Argument, Option

log = logging.getLogger(__name__)


def command(
    name: Annotated[str, Argument(metavar="NAME_OR_FOLDER", help="A model from Hugging Face; NAME@REVISION pins one.")],
    save_dir: Annotated[str, Option(metavar="DIR", help="The model folder to write.")],
) -> None:
    """Convert a pretrained translator or classifier into a model folder.

    Example: nmtkit import google-t5/t5-small --save-dir t5
    """
    from nmtkit.convert.pretrained import import_model

    import_model(name, save_dir)
    log.info(f"wrote {save_dir}")
