"""Train and run sequence models that translate, write classical Chinese poems and judge entailment."""

import importlib
from typing import TYPE_CHECKING, Any

from nmtkit.errors import NmtkitError, UsageError

if TYPE_CHECKING:
    from nmtkit.classification.classifier import Classifier
    from nmtkit.convert.pretrained import import_model
    from nmtkit.export.targets import export_model
    from nmtkit.generation.writer import Writer
    from nmtkit.poetry.poet import Poet
    from nmtkit.preparation.steps import binarize, build_vocab, preprocess
    from nmtkit.projects.run import translate_files
    from nmtkit.training.run import train
    from nmtkit.translation.downloads import download_models
    from nmtkit.translation.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "Classifier", "NmtkitError", "Poet", "Translator", "UsageError", "Writer",
    "binarize", "build_vocab", "download_models", "export_model", "import_model", "preprocess", "train",
    "translate_files",
]  # fmt: skip

# Imported on first use: torch alone takes longer to load than most commands take to run.
_HOMES = {
    "Classifier": "classification.classifier",
    "Poet": "poetry.poet",
    "Translator": "translation.translator",
    "Writer": "generation.writer",
    "binarize": "preparation.steps",
    "build_vocab": "preparation.steps",
    "preprocess": "preparation.steps",
    "translate_files": "projects.run",
    "train": "training.run",
    "import_model": "convert.pretrained",
    "download_models": "translation.downloads",
    "export_model": "export.targets",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nmtkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nmtkit.{_HOMES[name]}"), name)
