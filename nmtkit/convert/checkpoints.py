"""Reading a Hugging Face folder's settings and tensors, without running any code from it."""

import pickle
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.protocols import Floats
from nmtkit.store import ModelConfig
from nmtkit.text.vocabulary import Vocabularies

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
_ACTIVATIONS |= {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}


@dataclass(frozen=True)
class Converted:
    config: ModelConfig
    vocabularies: Vocabularies
    weights: dict[str, Floats]


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config: dict[str, Any] = files.read_json(folder / "config.json")
        if not isinstance(self.config, dict):
            raise NmtkitError(f"{folder / 'config.json'}: not a Hugging Face config")
        self._tensors: dict[str, Floats] | None = None

    def __getitem__(self, name: str) -> Floats:
        if name not in self.tensors:
            raise NmtkitError(f"{self.folder}: the weights lack {name}")
        return self.tensors[name]

    @property
    def tensors(self) -> dict[str, Floats]:
        if self._tensors is None:
            self._tensors = {name: t for path in self._weight_files() for name, t in _read_tensors(path).items()}
        return self._tensors

    def stacked(self, *names: str) -> Floats:
        return np.concatenate([self[name] for name in names])

    def read(self, name: str) -> bytes:
        with files.open_binary(self.folder / name) as file:
            return file.read()

    def activation(self, setting: str, name: str) -> str:
        self.refuse_unless(setting, name, _ACTIVATIONS)
        return _ACTIVATIONS[name]

    def require(self, supported: Mapping[str, Any]) -> None:
        """Refuse, by name, any of these settings that the config gives another value."""
        for setting, value in supported.items():
            self.refuse_unless(setting, self.config.get(setting, value), [value])

    def refuse_unless(self, setting: str, value: Any, supported: Collection[Any]) -> None:
        if value not in list(supported):
            allowed = ", ".join(map(str, supported))
            raise NmtkitError(f"{self.folder}: {setting}={value} is not supported (only {allowed})")

    def _weight_files(self) -> list[Path]:
        for name in WEIGHT_FILES:
            if (self.folder / name).exists():
                return [self.folder / name]
            if (index := self.folder / f"{name}.index.json").exists():
                return [
                    self.folder / Path(shard).name
                    for shard in sorted(set(files.read_json(index)["weight_map"].values()))
                ]
        raise NmtkitError(f"{self.folder} has neither {' nor '.join(WEIGHT_FILES)}")


def _read_tensors(path: Path) -> dict[str, Floats]:
    import safetensors.torch
    import torch

    try:
        if path.suffix == ".safetensors":
            tensors = safetensors.torch.load_file(path)
        else:
            tensors = torch.load(path, map_location="cpu", weights_only=True)
        return {name: tensor.detach().float().numpy() for name, tensor in tensors.items()}
    except pickle.UnpicklingError as error:
        raise NmtkitError(f"{path}: holds more than tensors, so it is not loaded") from error
    except (safetensors.SafetensorError, RuntimeError, EOFError, AttributeError, OSError) as error:
        raise NmtkitError(f"{path}: damaged weights ({str(error).splitlines()[:1]})") from error
