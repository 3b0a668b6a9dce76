"""Training options. Names follow fairseq's flags, and None means that the recipe decides."""

import tomllib
from dataclasses import dataclass, field
from typing import Any, Literal

from nmtkit import files, limits, settings
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.hardware import Device, Precision
from nmtkit.settings import require_range


@dataclass(frozen=True)
class TrainOptions:
    arch: str | None = None
    set: dict[str, Any] = field(default_factory=dict)
    finetune_from_model: str | None = None
    embeddings: str | None = None
    freeze_embeddings: bool = False
    # Limits
    max_minutes: float | None = None
    max_epoch: int | None = None
    max_update: int | None = None
    patience: int | None = None
    # Optimisation
    optimizer: Literal["muon", "adam"] | None = None
    lr: float | None = None
    lr_scheduler: Literal["linear", "inverse_sqrt", "fixed"] | None = None
    warmup_updates: int | None = None
    weight_decay: float | None = None
    clip_norm: float | None = None
    label_smoothing: float | None = None
    average_decay: float | None = None
    max_tokens: int | None = None
    batch_size: int | None = None
    max_positions: int | None = None
    update_freq: int | None = None
    seed: int | None = None
    # Validating, saving and logging
    best_checkpoint_metric: Literal["loss", "bleu", "accuracy"] | None = None
    validate_interval_updates: int | None = None
    save_interval_updates: int | None = None
    log_interval: int = 50
    tensorboard_logdir: str | None = None
    # Hardware
    device: Device = "auto"
    precision: Precision = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        counts = "max_epoch max_update patience max_tokens batch_size update_freq log_interval"
        require_range(self, f"{counts} validate_interval_updates save_interval_updates", 1)
        require_range(self, "lr warmup_updates weight_decay clip_norm seed", 0)
        require_range(self, "label_smoothing average_decay", 0, 0.99999)
        require_range(self, "max_positions", 2, limits.SEQUENCE_TOKENS)
        require_range(self, "threads", 1, limits.THREADS)
        if self.max_minutes is not None and self.max_minutes <= 0:
            raise UsageError(f"max_minutes must be above 0, not {self.max_minutes}")
        if self.freeze_embeddings and not (self.embeddings or self.finetune_from_model):
            raise UsageError("--freeze-embeddings needs --embeddings or --finetune-from-model")

    @property
    def has_limit(self) -> bool:
        return any((self.max_minutes, self.max_epoch, self.max_update))


@dataclass(frozen=True)
class Recipe:
    """The options that shape the weights, all decided. It is stored, so that resuming repeats it."""

    optimizer: Literal["muon", "adam"]
    lr: float
    lr_scheduler: Literal["linear", "inverse_sqrt", "fixed"]
    warmup_updates: int
    weight_decay: float
    clip_norm: float
    label_smoothing: float
    average_decay: float
    max_tokens: int
    best_checkpoint_metric: Literal["loss", "bleu", "accuracy"]
    batch_size: int | None = None
    max_positions: int | None = None
    update_freq: int = 1
    seed: int = 1
    freeze_embeddings: bool = False
    decay_embeddings: bool = True
    """False for word vectors: those of words that training never meets would only fade."""
    embedding_pace: float = 1.0
    """The share of the learning rate for the embeddings, and any other matrix that AdamW trains."""


def read_options(path: files.PathLike) -> dict[str, Any]:
    """The `TrainOptions` that a TOML file sets."""
    try:
        values = tomllib.loads(files.read_text(path))
        return settings.checked(TrainOptions, values)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise NmtkitError(f"{path}: not valid TOML ({error})") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
