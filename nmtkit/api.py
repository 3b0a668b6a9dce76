"""The modules of `nmtkit.api`, which programs written for 0.1 import, forwarded to where they are now."""

import importlib
import sys
from functools import partial
from types import ModuleType
from typing import Any

_MOVED = {
    "classifier": "classification.classifier", "judges": "classification.judges", "loading": "runtime.loading",
    "poet": "poetry.poet", "preparation": "preparation", "results": "translation.results",
    "search_options": "runtime.requests", "sources": "translation.segments", "training": "training.run",
    "translator": "translation.translator", "vectors": "runtime.vectors", "writer": "writer",
}  # fmt: skip


def _find(home: str, name: str) -> Any:
    if name.startswith("__"):  # tools that inspect every module must not set off imports
        raise AttributeError(name)
    return getattr(importlib.import_module(f"nmtkit.{home}"), name)


for _old, _new in _MOVED.items():
    globals()[_old] = sys.modules[f"{__name__}.{_old}"] = ModuleType(f"{__name__}.{_old}")
    vars(globals()[_old])["__getattr__"] = partial(_find, _new)
