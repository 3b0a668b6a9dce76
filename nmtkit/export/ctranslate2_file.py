"""CTranslate2's `model.bin`, in version 6 of its format. Later releases promise to read it."""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.files import atomic

Variables = dict[str, Any]
"""Arrays and NumPy scalars, by their paths."""

_VERSION = 6
_TYPES = ("float32", "int8", "int16", "int32")


def write_variables(path: Path, spec: str, revision: int, variables: Variables, int8: bool) -> None:
    """An array that has several names is stored once."""
    first: dict[int, str] = {}
    stored: dict[str, NDArray[Any]] = {}
    aliases = {}
    for name, value in variables.items():
        if value.ndim and first.setdefault(id(value), name) != name:
            aliases[name] = first[id(value)]
        else:
            stored |= _quantized(name, value) if int8 and name.endswith("/weight") else {name: value}
    with atomic.atomic_file(path) as scratch, scratch.open("wb") as file:
        file.write(struct.pack("<I", _VERSION) + _string(spec) + struct.pack("<II", revision, len(stored)))
        for name, value in stored.items():
            layout = value.ndim, *value.shape, _TYPES.index(value.dtype.name), value.nbytes
            file.write(_string(name) + struct.pack(f"<B{value.ndim}IBI", *layout) + value.tobytes())
        file.write(struct.pack("<I", len(aliases)))
        file.writelines(_string(alias) + _string(name) for alias, name in aliases.items())


def under(scope: str, variables: Mapping[str, Any]) -> Variables:
    return {f"{scope}/{name}": value for name, value in variables.items()}


def _quantized(name: str, matrix: NDArray[Any]) -> Variables:
    largest = np.abs(matrix).max(axis=1)
    scales = 127 / np.where(largest > 1e-30, largest, 1)
    return {name: np.rint(matrix * scales[:, None]).astype(np.int8), f"{name}_scale": scales}


def _string(text: str) -> bytes:
    return struct.pack("<H", len(text) + 1) + text.encode() + b"\0"
