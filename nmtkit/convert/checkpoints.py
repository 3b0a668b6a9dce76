"""Reading a Hugging Face folder's settings and tensors, without running any code from it."""

import pickle
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.store.config import ModelConfig
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Floats
from nmtkit.text.vocabulary import Vocabularies

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
_ACTIVATIONS |= {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}


@dataclass(frozen=True)
class Converted:
    config: ModelConfig
    vocabularies: Vocabularies
    weights: dict[str, Floats]
    stream: Callable[[ModelFolder], None] | None = None
    """In place of `weights`, for a model that is too large to hold: what checks and writes them."""


class Checkpoint:
    """Tensors are read one at a time, by their names less the base model's prefix."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.config: dict[str, Any] = files.read_json(folder / "config.json")
        if not isinstance(self.config, dict):
            raise NmtkitError(f"{folder / 'config.json'}: not a Hugging Face config")

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise NmtkitError(f"{self.name}: the weights lack {name}")
        return self._readers[name]()

    @cached_property
    def _readers(self) -> dict[str, Callable[[], Floats]]:
        readers = {name: read for path in self.weight_files() for name, read in _open_tensors(path).items()}
        return {_plain_name(name): read for name, read in readers.items()}

    def stacked(self, *names: str) -> Floats:
        return np.concatenate([self[name] for name in names]) if names[1:] else self[names[0]]

    def has(self, file: str) -> bool:
        return (self.folder / file).exists()

    def extra(self, file: str) -> dict[str, Any]:
        """An optional JSON file."""
        return dict(files.read_json(self.folder / file)) if self.has(file) else {}

    def numbered_tokens(self, file: str = "vocab.json") -> list[str]:
        ids = files.read_json(self.folder / file)
        if sorted(ids.values()) != list(range(len(ids))):
            raise NmtkitError(f"{self.folder / file}: its ids do not count up from 0")
        return sorted(ids, key=ids.get)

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
            raise NmtkitError(f"{self.name}: {setting}={value} is not supported (only {allowed})")

    def weight_files(self) -> list[Path]:
        for name in WEIGHT_FILES:
            if (self.folder / name).exists():
                return [self.folder / name]
            if (index := self.folder / f"{name}.index.json").exists():
                return [
                    self.folder / Path(shard).name
                    for shard in sorted(set(files.read_json(index)["weight_map"].values()))
                ]
        raise NmtkitError(f"{self.name} has neither {' nor '.join(WEIGHT_FILES)}")


def _plain_name(name: str) -> str:
    name = re.sub(r"^(model|bert|roberta|distilbert)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _open_tensors(path: Path) -> dict[str, Callable[[], Floats]]:
    import safetensors
    import torch

    def read(name: str) -> Floats:
        with _reading(path), safetensors.safe_open(path, "pt") as file:  # a lasting map would hold the whole file
            return file.get_tensor(name).to(torch.float32, copy=True).numpy()

    with _reading(path):
        if path.suffix == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                return {name: partial(read, name) for name in file.keys()}  # noqa: SIM118
        tensors = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        return {name: partial(lambda t: t.detach().float().numpy(), tensor) for name, tensor in tensors.items()}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import safetensors

    try:
        yield
    except pickle.UnpicklingError as error:
        raise NmtkitError(f"{path}: holds more than tensors, so it is not loaded") from error
    except (safetensors.SafetensorError, RuntimeError, EOFError, AttributeError, OSError) as error:
        raise NmtkitError(f"{path}: damaged weights ({str(error).splitlines()[:1]})") from error
