"""`nmtkit import`."""

import logging
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli.flags import Flags, Given
from nmtkit.data.options import DictionaryOptions

log = logging.getLogger(__name__)


def command(
    *,
    name: Annotated[
        str, Argument(metavar="MODEL", help="A folder, a fairseq checkpoint, or a Hugging Face NAME or NAME@REVISION.")
    ],
    save_dir: Annotated[str, Option(metavar="DIR", help="The model folder to write.")],
    data: Annotated[
        str | None, Option(metavar="DIR", help="A checkpoint's dictionaries. Default: beside it, or where it says.")
    ] = None,
    options: Annotated[Given, Flags(DictionaryOptions)],
) -> None:
    """Convert a pretrained translator, language model or classifier into a model folder.

    Example: nmtkit import google-t5/t5-small --save-dir t5
    """
    from nmtkit.convert.pretrained import import_model

    import_model(name, save_dir, data, **options)
    log.info(f"wrote {save_dir}")
