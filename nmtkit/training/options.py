"""Training options. Names follow fairseq's flags, and None means that the recipe decides."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from nmtkit.data.options import DictionaryOptions
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.host.hardware import Device, Precision
from nmtkit.inputs import limits, settings
from nmtkit.inputs.settings import option, option_like, require_range
from nmtkit.runtime.options import Runtime

Optimizer = Literal["muon", "adam"]
Schedule = Literal["linear", "inverse_sqrt", "fixed"]
CheckpointMetric = Literal["loss", "bleu", "accuracy"]


@dataclass(frozen=True)
class BleuSearch:
    """How validation translates, with fairseq's names and defaults."""

    beam: int = 5
    lenpen: float = 1.0
    max_len_a: float = 0.0
    max_len_b: int = 200
    """A translation has at most a × its source's tokens + b."""

    def __post_init__(self) -> None:
        require_range(self, "beam", 1, limits.BEAM)
        require_range(self, "lenpen", -10, 10)
        require_range(self, "max_len_a max_len_b", 0)


@dataclass(frozen=True)
class TrainOptions:
    arch: str | None = option(None, "An architecture from `nmtkit list`.", "--arch", "-a", metavar="NAME")
    set: dict[str, Any] = option({}, "Change a setting that `nmtkit list` shows.", metavar="KEY=VALUE")
    dropout: float | None = option(None, "Short for --set dropout=RATE.")
    share_all_embeddings: bool = option(False, "One table embeds both languages, even in fairseq's architectures.")
    finetune_from_model: str | None = option(None, "Start from this model.", metavar="MODEL")
    anchor: float | None = option(
        None, "The share of the way back to that model that each update goes. Default: 0, or 0.01 on a small domain."
    )
    embeddings: str | None = option(None, "Start from GloVe or word2vec text vectors.", metavar="FILE")
    freeze_embeddings: bool | None = option(
        None, "Default: frozen only in a pretrained classifier.", "--freeze-embeddings/--train-embeddings"
    )
    augment: bool | None = option(
        None, "Add changed copies of some pairs: capitals, typos, single words, new names.", "--augment"
    )
    # Limits
    max_minutes: float | None = option(None, "The whole command's budget; the model and schedule are fitted to it.")
    max_epoch: int | None = option(None, "Stop after this many passes over the data.")
    max_update: int | None = option(None, "Stop after this many updates.")
    patience: int | None = option(None, "Stop after this many validations without a better score.")
    # Optimisation
    optimizer: Optimizer | None = option(None, "Default: muon, or adam when fine-tuning.")
    lr: float | None = option(None, "The peak learning rate.")
    lr_scheduler: Schedule | None = option(None, "linear decays to 0 at the limit.")
    warmup_updates: int | None = option(None, "Updates over which the rate rises.")
    warmup_init_lr: float | None = option(None, "The rate that it rises from. Default: 0.")
    weight_decay: float | None = option(None, "Decoupled weight decay.")
    adam_betas: str | None = option(None, "AdamW's two decay rates. Default: '(0.9, 0.98)'.", metavar="PAIR")
    adam_eps: float | None = option(None, "AdamW's epsilon. A large one keeps rare tokens from taking huge steps.")
    clip_norm: float | None = option(None, "The largest gradient norm; 0 for no clipping.")
    label_smoothing: float | None = option(None, "Probability spread over the wrong tokens.")
    average_decay: float | None = option(None, "Decay of the running average of weights that is saved; 0 for none.")
    softmax_samples: int | None = option(
        None, "Train a CPU's softmax on each batch's tokens and about this many others; 0 for all."
    )
    corpus_share: float | None = option(
        None, "Read this share of a parallel corpus in each epoch, preferring pairs with rare tokens."
    )
    max_tokens: int | None = option(None, "Tokens in a batch, for each process.")
    batch_size: int | None = option(None, "The most examples in a batch.", "--batch-size", "--max-sentences")
    max_positions: int | None = option(None, "Cut training sequences to this many tokens, keeping EOS.")
    update_freq: int | None = option(None, "Batches whose gradients add up to one update.")
    seed: int | None = option(None, "Seeds the weights, the order of the data and dropout. Default: 1.")
    # Validating, saving and logging
    best_checkpoint_metric: CheckpointMetric | None = option(None, "Chooses the weights to keep.")
    eval_bleu: bool = option(False, "Validation also scores BLEU, at beam 5.")
    eval_bleu_args: str | None = option(None, "That search's beam, lenpen, max_len_a and max_len_b.", metavar="JSON")
    validate_interval_updates: int | None = option(None, "Default: at the ends of epochs.")
    save_interval_updates: int | None = option(None, "Default: at validations, and every two minutes.")
    log_interval: int = option(50, "Updates between lines of log.jsonl.")
    tensorboard_logdir: str | None = option(None, "Also log for TensorBoard.", metavar="DIR")
    # Hardware
    device: Device = option_like(Runtime, "device", "auto")
    precision: Precision = option("auto", "auto takes the fastest that the hardware has.")
    threads: int | None = option_like(Runtime, "threads", None)
    # A data-bin folder
    dictionaries: DictionaryOptions = field(default_factory=DictionaryOptions, metadata={"group": True})

    def __post_init__(self) -> None:
        counts = "max_epoch max_update patience max_tokens batch_size update_freq log_interval"
        require_range(self, f"{counts} validate_interval_updates save_interval_updates", 1)
        require_range(self, "lr warmup_updates warmup_init_lr weight_decay adam_eps clip_norm softmax_samples seed", 0)
        require_range(self, "label_smoothing average_decay", 0, 0.99999)
        require_range(self, "corpus_share", 0.01, 1)
        require_range(self, "anchor", 0, 1)
        require_range(self, "max_positions", 2, limits.SEQUENCE_TOKENS)
        require_range(self, "threads", 1, limits.THREADS)
        if self.max_minutes is not None and self.max_minutes <= 0:
            raise UsageError(f"max_minutes must be above 0, not {self.max_minutes}")
        if self.anchor and not self.finetune_from_model:
            raise UsageError("--anchor needs --finetune-from-model")
        if self.freeze_embeddings and not (self.embeddings or self.finetune_from_model):
            raise UsageError("--freeze-embeddings needs --embeddings or --finetune-from-model")
        if self.eval_bleu_args and not self.eval_bleu:
            raise UsageError("--eval-bleu-args needs --eval-bleu")
        _ = self.bleu_search, self.adam_betas and parse_betas(self.adam_betas)

    @property
    def bleu_search(self) -> BleuSearch | None:
        try:
            values = dict(json.loads(self.eval_bleu_args or "{}"))
        except (ValueError, TypeError, RecursionError) as error:
            raise UsageError("""--eval-bleu-args must be a JSON object, such as '{"beam": 5}'""") from error
        return settings.create(BleuSearch, values) if self.eval_bleu else None

    @property
    def has_limit(self) -> bool:
        return any((self.max_minutes, self.max_epoch, self.max_update))


@dataclass(frozen=True)
class Recipe:
    """The options that shape the weights, all decided. It is stored, so that resuming repeats it."""

    optimizer: Optimizer
    lr: float
    lr_scheduler: Schedule
    warmup_updates: int
    weight_decay: float
    clip_norm: float
    label_smoothing: float
    average_decay: float
    max_tokens: int
    best_checkpoint_metric: CheckpointMetric
    batch_size: int | None = None
    max_positions: int | None = None
    update_freq: int = 1
    seed: int = 1
    freeze_embeddings: bool = False
    augment: bool = False
    decay_embeddings: bool = True
    """False for word vectors: those of words that training never meets would only fade."""
    embedding_pace: float = 1.0
    """Scales the learning rate of the embeddings, and any other matrix that AdamW trains. Runs store this name."""
    packed: bool = False
    """Whether batches mix lengths and are shared among threads, for a network that skips padding."""
    softmax_samples: int = 0
    anchor: float = 0.0
    """At the peak learning rate, with which it rises and falls."""
    adam_eps: float = 1e-8
    corpus_share: float = 1.0
    adam_betas: str = "(0.9, 0.98)"
    warmup_init_lr: float = 0.0


def parse_betas(text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(r"[(\[]?(0?\.\d+|0),(0?\.\d+|0)[)\]]?", text.replace(" ", ""))):
        raise UsageError(f"adam_betas must be two numbers below 1, such as '(0.9, 0.98)', not {text!r}")
    return float(found[1]), float(found[2])


def read_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The `TrainOptions` that a TOML file sets."""
    import tomllib

    from nmtkit import files

    try:
        values = tomllib.loads(files.read_text(path))
        return settings.checked(TrainOptions, values)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise NmtkitError(f"{path}: not valid TOML ({error})") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
