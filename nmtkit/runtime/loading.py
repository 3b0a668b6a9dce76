"""Finding a model by path or name, and putting it on a back end."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from nmtkit import engine, files
from nmtkit.convert.firefox import layout
from nmtkit.errors import NmtkitError
from nmtkit.runtime import catalogue
from nmtkit.runtime.options import Runtime
from nmtkit.store.config import CONFIG, HEADLESS
from nmtkit.store.folder import WEIGHTS, ModelFolder
from nmtkit.tensors.protocols import Decoder

if TYPE_CHECKING:
    from torch import nn

    from nmtkit.engine.classifier import EngineClassifier

log = logging.getLogger(__name__)

BUNDLED = Path(__file__).parent.parent / "bundled"


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{CONFIG}"))


def find_model(name: files.PathLike, *tasks: str, mirror: str | None = None) -> ModelFolder:
    """Our own folder, a bundled model, or a name or folder of Mozilla's or the hub's; of one of `tasks`, if given."""
    folder = ModelFolder.open(_locate(str(name), mirror))
    if tasks and folder.config.task == HEADLESS and HEADLESS not in tasks:
        raise NmtkitError(f"{name} has no labels yet; teach it some with `nmtkit train --finetune-from-model {name}`")
    if tasks and folder.config.task not in tasks:
        raise NmtkitError(f"{name} is a model for the {folder.config.task} task, not for {' or '.join(tasks)}")
    return folder


def _locate(name: str, mirror: str | None) -> Path:
    path = Path(name)
    if (path / CONFIG).is_file():
        config = files.read_json(path / CONFIG)
        if not isinstance(config, dict) or "model_type" not in config:
            return path
    elif path.suffix == ".pt" and not path.is_dir():
        raise NmtkitError(f"first make a model of the checkpoint: nmtkit import {name} --save-dir DIR")
    elif name in bundled_models():
        return BUNDLED / name
    elif path.exists() and not layout.holds_model(path):
        return path.parent if path.name == WEIGHTS else path
    elif not path.exists() and (folder := catalogue.firefox_folder(name)):
        if not folder.exists():
            from nmtkit.convert.firefox.registry import download

            download(folder.name, folder, mirror)
        return folder
    elif not path.exists() and not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w.-]+)?", name):
        raise NmtkitError(
            f"no model at {name}: give a model folder, a Hugging Face name such as google-t5/t5-small, "
            f"or a bundled model ({', '.join(bundled_models())})"
        )
    from nmtkit.convert.cache import cached_import

    return cached_import(name, catalogue.licence_of(name))


@dataclass(frozen=True)
class LoadedModel:
    """A model folder on a back end. Translators, poets and classifiers are built from one."""

    folder: ModelFolder
    runtime: Runtime = field(default_factory=Runtime)
    in_memory: "nn.Module | None" = None
    """A network to use in place of the stored weights, such as one in training."""

    def network(self) -> "nn.Module":
        import torch

        from nmtkit.models.building import load_network
        from nmtkit.models.devices import pick_device

        if self.in_memory is not None:
            return self.in_memory
        if self.runtime.threads:
            torch.set_num_threads(self.runtime.threads)
        return load_network(self.folder).to(pick_device(self.runtime.device))

    def engine_classifier(self) -> "EngineClassifier | None":
        """None where torch is to run it."""
        if not self._uses_engine(says_why_not=self.folder.config.arch == "bert"):
            return None
        from nmtkit.engine.classifier import EngineClassifier

        return EngineClassifier(self.folder, self.runtime.cores)

    def _uses_engine(self, says_why_not: bool = True) -> bool:
        runtime = self.runtime
        if self.in_memory is not None or runtime.backend == "torch" or runtime.device not in ("auto", "cpu"):
            return False
        if (obstacle := _engine_obstacle(self.folder)) and runtime.backend == "engine":
            raise NmtkitError(f"--backend engine: {obstacle}")
        if obstacle and says_why_not:
            log.warning(f"{obstacle}; using torch")
        return not obstacle

    def decoder(self) -> Decoder:
        specials = self.folder.vocabularies.target.specials
        if self._uses_engine():
            from nmtkit.engine.decoder import EngineDecoder

            return EngineDecoder(self.folder, self.runtime.cores)
        from nmtkit.models.torch_decoder import TorchDecoder

        if self.in_memory is not None:
            return TorchDecoder(self.in_memory, specials)
        return TorchDecoder.for_inference(self.network(), specials, self.folder.shortlist())


Model = files.PathLike | LoadedModel


def load(model: Model, runtime: Runtime, *tasks: str) -> LoadedModel:
    return model if isinstance(model, LoadedModel) else LoadedModel(find_model(model, *tasks), runtime)


def _engine_obstacle(folder: ModelFolder) -> str | None:
    if not engine.is_built():
        return "the native engine was not built, as the install found no working C++ compiler"
    from nmtkit.engine.spec import is_supported

    if not is_supported(folder.config):
        return f"the engine runs only plain Transformers, which this {folder.config.arch} model is not"
    return None
