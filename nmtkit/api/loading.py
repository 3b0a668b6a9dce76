"""Finding a model by path or name, and putting it on a back end."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from nmtkit import engine, files, limits, store
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.hardware import Device, usable_cores
from nmtkit.protocols import Decoder
from nmtkit.settings import checked, require_range
from nmtkit.store import ModelFolder

if TYPE_CHECKING:
    from torch import nn

log = logging.getLogger(__name__)

BUNDLED = Path(__file__).parent.parent / "bundled"

Backend = Literal["auto", "engine", "torch"]


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{store.CONFIG}"))


def find_model(name: files.PathLike, *tasks: str) -> ModelFolder:
    """Our own folder, a bundled model, or a Hugging Face name or folder; of one of `tasks`, if given."""
    folder = ModelFolder.open(_locate(str(name)))
    if tasks and folder.config.task not in tasks:
        raise NmtkitError(f"{name} is a model for the {folder.config.task} task, not for {' or '.join(tasks)}")
    return folder


def _locate(name: str) -> Path:
    path = Path(name)
    if (path / store.CONFIG).is_file():
        config = files.read_json(path / store.CONFIG)
        if not isinstance(config, dict) or "model_type" not in config:
            return path
    elif name in bundled_models():
        return BUNDLED / name
    elif path.exists():
        return path.parent if path.name == store.WEIGHTS else path
    elif not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) or path.parent.exists():
        raise NmtkitError(
            f"no model at {name}: give a model folder, a Hugging Face name such as google-t5/t5-small, "
            f"or a bundled model ({', '.join(bundled_models())})"
        )
    from nmtkit.convert.pretrained import cached_import

    return cached_import(name)


@dataclass(frozen=True)
class Runtime:
    """Where and how a model runs."""

    backend: Backend = "auto"
    device: Device = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        checked(Runtime, vars(self))
        require_range(self, "threads", 1, limits.THREADS)
        if self.backend == "engine" and self.device in ("cuda", "mps"):
            raise UsageError(f"the engine runs on the CPU; --device {self.device} needs --backend torch")

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()

    def decoder(self, folder: ModelFolder) -> Decoder:
        if self.backend != "torch" and self.device in ("auto", "cpu"):
            if not (obstacle := _engine_obstacle(folder)):
                from nmtkit.engine.decoder import EngineDecoder

                return EngineDecoder(folder, self.cores)
            if self.backend == "engine":
                raise NmtkitError(f"--backend engine: {obstacle}")
            log.warning(f"{obstacle}; using torch")
        from nmtkit.models.torch_decoder import TorchDecoder

        network = self.network(folder)
        return TorchDecoder.for_inference(network, folder.vocabularies.target.specials)

    def network(self, folder: ModelFolder) -> "nn.Module":
        import torch

        from nmtkit.models.building import load_network
        from nmtkit.models.devices import pick_device

        if self.threads:
            torch.set_num_threads(self.threads)
        return load_network(folder).to(pick_device(self.device))


class LanguageModel:
    """A model without an encoder, loaded once."""

    task: ClassVar[str]

    def __init__(
        self, model: files.PathLike, *, backend: Backend = "auto", device: Device = "auto", threads: int | None = None
    ) -> None:
        self.folder = find_model(model, self.task)
        self._decoder = Runtime(backend, device, threads).decoder(self.folder)

    @classmethod
    def around(cls, folder: ModelFolder, decoder: Decoder) -> Self:
        """For a network that is already in memory, such as one in training."""
        model = cls.__new__(cls)
        model.folder, model._decoder = folder, decoder
        return model


def _engine_obstacle(folder: ModelFolder) -> str | None:
    if not engine.is_built():
        return "the native engine was not built, as the install found no working C++ compiler"
    from nmtkit.engine.loading import is_supported

    if not is_supported(folder.config):
        return f"the engine runs only plain Transformers, which this {folder.config.arch} model is not"
    return None
