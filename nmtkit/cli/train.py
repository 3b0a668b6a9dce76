"""`nmtkit train`."""

from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from nmtkit.cli.flags import Flags, Given, StrictCommand
from nmtkit.training.fairseq_flags import FairseqFlags
from nmtkit.training.fairseq_refusals import refuse
from nmtkit.training.options import TrainOptions


class Command(StrictCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would stop at the first of fairseq's flags that it lacks, and know nothing to offer for it."""
        words = [part for arg in args for part in (arg.split("=", 1) if arg.startswith("--") else [arg])]
        refuse({flag[2:]: value for flag, value in zip(words, [*words[1:], None], strict=False) if flag[:2] == "--"})
        return super().parse_args(ctx, args)


def command(
    *,
    context: Context,
    work: Annotated[str, Argument(help="A folder made by preprocess, or by fairseq-preprocess.")],
    save_dir: Annotated[
        str, Option(metavar="DIR", help="The model folder. The same command resumes a run in it.")
    ] = "checkpoints",
    config: Annotated[
        str | None, Option(metavar="FILE", help="A TOML file of these options; flags overrule it.")
    ] = None,
    options: Annotated[Given, Flags(TrainOptions)],
    fairseqs: Annotated[Given, Flags(FairseqFlags)],
) -> None:
    """Train a model, or resume training it. Options left out are fitted to the data and the budget.

    It also takes fairseq-train's usual flags, such as --encoder-layers.

    Example: nmtkit train work --save-dir model --max-minutes 10
    """
    from nmtkit.training.run import train
    from nmtkit.training.trainer import Interrupted

    try:
        train(work, save_dir, config, started=context.obj, **options, **fairseqs)
    except Interrupted as stop:
        raise Exit(128 + stop.signal_number) from None
