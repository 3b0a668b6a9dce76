"""`nmtkit train`."""

from typing import Annotated

from typer import Argument, Context, Exit, Option

from nmtkit.cli.flags import Flags, Given
from nmtkit.training.options import TrainOptions


def command(
    *,
    context: Context,
    work: Annotated[str, Argument(help="A folder made by preprocess.")],
    save_dir: Annotated[str, Option(metavar="DIR", help="The model folder. The same command resumes a run in it.")],
    config: Annotated[
        str | None, Option(metavar="FILE", help="A TOML file of these options; flags overrule it.")
    ] = None,
    options: Annotated[Given, Flags(TrainOptions)],
) -> None:
    """Train a model, or resume training it. Options left out are fitted to the data and the budget.

    Example: nmtkit train work --save-dir model --max-minutes 10
    """
    from nmtkit.training.run import train
    from nmtkit.training.trainer import Interrupted

    try:
        train(work, save_dir, config, started=context.obj, **options)
    except Interrupted as stop:
        raise Exit(128 + stop.signal_number) from None
