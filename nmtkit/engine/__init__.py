"""The native int8 Transformer, which needs no torch."""

import importlib.util


def is_built() -> bool:
    """An install without a C++ compiler leaves the native part out."""
    return importlib.util.find_spec("nmtkit.engine._native") is not None
