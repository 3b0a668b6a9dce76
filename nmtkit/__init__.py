"""Train and run sequence models that translate, write classical Chinese poems and judge entailment."""

import importlib
from typing import TYPE_CHECKING, Any

from nmtkit.errors import NmtkitError, UsageError

if TYPE_CHECKING:
    from nmtkit.api.classifier import Classifier
    from nmtkit.api.poet import Poet
    from nmtkit.api.preparation import binarize, build_vocab, preprocess
    from nmtkit.api.training import train
    from nmtkit.api.translator import Translator
    from nmtkit.api.writer import Writer
    from nmtkit.convert.pretrained import import_model

__version__ = "0.1.0"
__all__ = [
    "Classifier", "NmtkitError", "Poet", "Translator", "UsageError", "Writer",
    "binarize", "build_vocab", "import_model", "preprocess", "train",
]  # fmt: skip

# Imported on first use: torch alone takes longer to load than most commands take to run.
_HOMES = {
    "Classifier": "api.classifier",
    "Poet": "api.poet",
    "Translator": "api.translator",
    "Writer": "api.writer",
    "binarize": "api.preparation",
    "build_vocab": "api.preparation",
    "preprocess": "api.preparation",
    "train": "api.training",
    "import_model": "convert.pretrained",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nmtkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nmtkit.{_HOMES[name]}"), name)
