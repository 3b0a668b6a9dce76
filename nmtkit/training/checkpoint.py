"""Resume state: one safetensors file, replaced atomically, that can be deleted after training."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import safetensors
import safetensors.torch
from torch import Tensor

from nmtkit import files
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.inputs import settings
from nmtkit.store.config import ModelConfig
from nmtkit.training.options import Recipe

FORMAT = 2


@dataclass
class Progress:
    updates: int = 0
    epochs: int = 0
    """Whole epochs finished."""
    batches: int = 0
    """Batches of the current epoch that are done."""
    examples: int = 0
    """Examples of the current epoch that are done."""
    tokens: int = 0
    seconds: float = 0.0
    best: float | None = None
    """The best validation score so far, signed so that lower is better."""
    validations_since_best: int = 0
    validated_at: int = 0
    """The update of the last scheduled validation."""


@dataclass(frozen=True)
class Run:
    """Everything about a run but its tensors."""

    config: ModelConfig
    recipe: Recipe
    identity: dict[str, str]
    """What a resuming command must have in common with the run: data, vocabulary, starting point."""
    progress: Progress


def state_path(save_dir: Path) -> Path:
    return save_dir / "resume" / "state.safetensors"


def save_state(save_dir: Path, run: Run, tensors: dict[str, Tensor]) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"run": json.dumps({"format": FORMAT, **asdict(run)})}
    files.write_bytes(state_path(save_dir), safetensors.torch.save(stored, metadata))


@contextmanager
def _opened(save_dir: Path) -> Iterator[Any]:
    try:
        with safetensors.safe_open(state_path(save_dir), "pt") as file:
            yield file
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, UsageError) as error:
        raise NmtkitError(f"{state_path(save_dir)}: damaged resume state ({error})") from error


def load_run(save_dir: Path) -> Run | None:
    path = state_path(save_dir)
    if not path.exists():
        return None
    with _opened(save_dir) as file:
        record = files.parse_json(file.metadata()["run"], path)
        return settings.create(Run, files.strip_version(record, FORMAT, path))


def load_tensors(save_dir: Path) -> dict[str, Tensor]:
    with _opened(save_dir) as file:
        return {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118


@contextmanager
def sole_trainer(save_dir: Path) -> Iterator[None]:
    """The system releases this lock however its holder dies."""
    state_path(save_dir).parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(state_path(save_dir).with_name("lock"), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise NmtkitError(f"another trainer is running in {save_dir}") from None
    try:
        yield
    finally:
        lock.release()
