"""`nmtkit train`."""

from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from nmtkit.cli import common
from nmtkit.hardware import Precision


def command(
    context: Context,
    work: Annotated[str, Argument(help="A folder made by preprocess.")],
    save_dir: Annotated[str, Option(metavar="DIR", help="The model folder. The same command resumes a run in it.")],
    config: Annotated[
        str | None, Option(metavar="FILE", help="A TOML file of these options; flags overrule it.")
    ] = None,
    arch: Annotated[
        str | None, Option("--arch", "-a", metavar="NAME", help="An architecture from `nmtkit list`.")
    ] = None,
    set: common.Assignments = None,
    dropout: Annotated[float | None, Option(help="Short for --set dropout=RATE.")] = None,
    max_minutes: Annotated[
        float | None, Option(help="The whole command's budget; the model and schedule are fitted to it.")
    ] = None,
    max_epoch: Annotated[int | None, Option(help="Stop after this many passes over the data.")] = None,
    max_update: Annotated[int | None, Option(help="Stop after this many updates.")] = None,
    patience: Annotated[int | None, Option(help="Stop after this many validations without a better score.")] = None,
    finetune_from_model: Annotated[str | None, Option(metavar="MODEL", help="Start from this model.")] = None,
    embeddings: Annotated[str | None, Option(metavar="FILE", help="Start from GloVe or word2vec text vectors.")] = None,
    freeze_embeddings: Annotated[
        bool | None, Option("--freeze-embeddings", help="Do not train the embeddings.")
    ] = None,
    optimizer: Annotated[
        Literal["muon", "adam"] | None, Option(help="Default: muon, or adam when fine-tuning.")
    ] = None,
    lr: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    lr_scheduler: Annotated[
        Literal["linear", "inverse_sqrt", "fixed"] | None, Option(help="linear decays to 0 at the limit.")
    ] = None,
    warmup_updates: Annotated[int | None, Option(help="Updates over which the rate rises.")] = None,
    weight_decay: Annotated[float | None, Option(help="Decoupled weight decay.")] = None,
    clip_norm: Annotated[float | None, Option(help="The largest gradient norm; 0 for no clipping.")] = None,
    label_smoothing: Annotated[float | None, Option(help="Probability spread over the wrong tokens.")] = None,
    average_decay: Annotated[
        float | None, Option(help="Decay of the running average of weights that is saved; 0 for none.")
    ] = None,
    max_tokens: Annotated[int | None, Option(help="Tokens in a batch, for each process.")] = None,
    batch_size: Annotated[
        int | None, Option("--batch-size", "--max-sentences", help="The most examples in a batch.")
    ] = None,
    max_positions: Annotated[
        int | None, Option(help="Cut training sequences to this many tokens, keeping EOS.")
    ] = None,
    update_freq: Annotated[int | None, Option(help="Batches whose gradients add up to one update.")] = None,
    best_checkpoint_metric: Annotated[
        Literal["loss", "bleu", "accuracy"] | None, Option(help="Chooses the weights to keep.")
    ] = None,
    validate_interval_updates: Annotated[int | None, Option(help="Default: at the ends of epochs.")] = None,
    save_interval_updates: Annotated[int | None, Option(help="Default: at validations, and every two minutes.")] = None,
    log_interval: Annotated[int | None, Option(help="Updates between lines of log.jsonl. Default: 50.")] = None,
    tensorboard_logdir: Annotated[str | None, Option(metavar="DIR", help="Also log for TensorBoard.")] = None,
    precision: Annotated[Precision | None, Option(help="auto takes the fastest that the hardware has.")] = None,
    device: common.Device = None,
    threads: common.Threads = None,
    seed: common.Seed = None,
) -> None:
    """Train a model, or resume training it. Options left out are fitted to the data and the budget.

    Example: nmtkit train work --save-dir model --max-minutes 10
    """
    from nmtkit.api.training import train
    from nmtkit.training.options import TrainOptions
    from nmtkit.training.trainer import Interrupted

    if dropout is not None:
        set = [*(set or ()), f"dropout={dropout}"]
    try:
        train(work, save_dir, config, started=context.obj, **common.given(locals(), TrainOptions))
    except Interrupted as stop:
        raise Exit(128 + stop.signal_number) from None
