"""Reading a model's weights."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from nmtkit.errors import NmtkitError
from nmtkit.files import safety
from nmtkit.store.config import CONFIG
from nmtkit.tensors.protocols import Floats


class Weights(Mapping[str, Floats]):
    """A safetensors file, read a tensor at a time. Int8 matrices come back as floats."""

    def __init__(self, path: Path) -> None:
        self.path = path
        safety.require_not_output(path)
        try:
            with safetensors.safe_open(path, "numpy") as file:
                self._stored = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
        except (safetensors.SafetensorError, OSError) as error:
            raise NmtkitError(f"{path}: missing, truncated or damaged weights ({error})") from error

    def __iter__(self) -> Iterator[str]:
        return (name for name in sorted(self._stored) if not name.endswith(":scale"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __getitem__(self, name: str) -> Floats:
        if int8 := self.int8(name):
            return int8[0] * int8[1][:, None]
        return self._floats(name)

    def int8(self, name: str) -> tuple[NDArray[np.int8], Floats] | None:
        """A matrix as rows (n, k) and their scales (n,), if it is stored that way."""
        if f"{name}:scale" not in self._stored:
            return None
        rows, scales = self.read(name), self._floats(f"{name}:scale")
        if rows.dtype != np.int8 or rows.ndim != 2 or scales.shape != rows.shape[:1]:
            raise NmtkitError(f"{self.path}: {name} does not match its scales")
        return rows, scales

    def shape(self, name: str) -> tuple[int, ...]:
        return self._stored.get(name) or (0,)

    def require(self, name: str, shape: tuple[int, ...]) -> None:
        found = self._stored.get(name, "missing")
        if found != shape:
            raise NmtkitError(f"{self.path}: {name} is {found}, but {CONFIG} implies {shape}")

    def refuse_unused(self, names: set[str]) -> None:
        if names:
            raise NmtkitError(f"{self.path}: {min(names)} has no place in the model of {CONFIG}")

    def read(self, name: str, rows: slice | None = None) -> NDArray[Any]:
        """As it is stored."""
        try:  # opened each time: every page that was read would count as our memory while it stays mapped
            with safetensors.safe_open(self.path, "numpy") as file:
                if (stored := file.get_slice(name)).get_dtype() == "BF16":
                    import ml_dtypes  # noqa: F401 (it teaches NumPy the type)
                return file.get_tensor(name) if rows is None else stored[rows]
        except (safetensors.SafetensorError, OSError, TypeError, AttributeError) as error:
            raise NmtkitError(f"{self.path}: cannot read {name} ({error})") from error

    def _floats(self, name: str) -> Floats:
        return self.as_floats(name, self.read(name))

    def as_floats(self, name: str, tensor: NDArray[Any]) -> Floats:
        if "float" not in tensor.dtype.name or not np.isfinite(tensor := tensor.astype(np.float32, copy=False)).all():
            raise NmtkitError(f"{self.path}: {name} holds values that are not finite numbers")
        return tensor
