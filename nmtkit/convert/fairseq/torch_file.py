"""What `torch.save` wrote, as plain data. Nothing that the pickle names is imported or called.

torch's own `weights_only` will not do: a checkpoint also holds settings and meters, of classes that only fairseq has.
"""

import io
import math
import pickle
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.tensors.protocols import Floats

_MAGIC = 0x1950A86A20F9469CFC6C  # opens the format before torch 1.6; later ones are zip files
_TYPES = {
    "Float": "<f4", "Half": "<f2", "BFloat16": "<u2", "Double": "<f8",
    "Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "i1", "Byte": "u1", "Bool": "u1",
}  # fmt: skip
_DAMAGE = (
    pickle.UnpicklingError, zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError,
    ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError, MemoryError,
)  # fmt: skip


class Record(dict[Any, Any]):
    """Stands for any object, and for the result of any call. It keeps the arguments, and the attributes as items."""

    arguments: tuple[Any, ...] = ()
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.update(state if isinstance(state, dict) else {})

    def extend(self, items: Any) -> None:
        """For a kind of list."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin-1")
        self.storage_types: dict[str, type] = {}

    def find_class(self, module: str, name: str) -> type:
        return _record_named(name)

    def persistent_load(self, storage: Any) -> Any:
        """("storage", type, key, device, size), and in the older format perhaps the part that is viewed."""
        self.storage_types[storage[2]] = storage[1]
        return storage


@lru_cache(maxsize=256)
def _record_named(name: str) -> type:
    return type(name, (Record,), {})


def is_tensor(value: Any) -> bool:
    return type(value).__name__.startswith(("_rebuild_tensor", "_rebuild_parameter"))


class TorchFile:
    """A tensor is read only when it is asked for, as most of a checkpoint is its optimiser's."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        with self._reading():
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            self.content, self._storage = (_open_zip if is_zip else _open_older)(file)

    def floats(self, tensor: Record) -> Floats:
        with self._reading():
            if type(tensor).__name__.startswith("_rebuild_parameter"):
                return self.floats(tensor.arguments[0])
            (_, kind, key, _, _, *view), offset, shape, strides = tensor.arguments[:4]
            offset += view[0][1] if view and view[0] else 0
            dtype, content = _dtype(kind), self._storage(key)
            if math.prod(shape) * dtype.itemsize > len(content):
                raise ValueError("a tensor is larger than its storage")
            array = np.ndarray(shape, dtype, content, offset * dtype.itemsize, [s * dtype.itemsize for s in strides])
            if kind.__name__ == "BFloat16Storage":
                array = (array.astype(np.uint32) << 16).view(np.float32)
            return array.astype(np.float32)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0][:100] or type(error).__name__
            raise NmtkitError(f"{self.path}: cut short, or not a checkpoint that torch saved ({cause})") from error


@contextmanager
def open_torch_file(path: Path) -> Iterator[TorchFile]:
    with files.open_binary(path) as file:
        yield TorchFile(path, file)


def _dtype(storage_type: type) -> np.dtype[Any]:
    return np.dtype(_TYPES[storage_type.__name__.removesuffix("Storage")])


def _open_zip(file: IO[bytes]) -> tuple[Any, Callable[[str], bytes]]:
    archive, size = zipfile.ZipFile(file), file.seek(0, io.SEEK_END)
    if sum(member.file_size for member in archive.infolist()) > max(2 * size, limits.FILE_BYTES):
        raise ValueError("it unpacks to far more than its size")
    root = archive.namelist()[0].partition("/")[0]
    content = _Unpickler(io.BytesIO(archive.read(f"{root}/data.pkl"))).load()
    return content, lambda key: archive.read(f"{root}/data/{key}")


def _open_older(file: IO[bytes]) -> tuple[Any, Callable[[str], bytes]]:
    """Three pickles about the format, the content, the storages' keys, and then each storage after its size."""
    magic = pickle.dumps(_MAGIC, 2)[2:-1]
    if magic not in file.read(32):
        raise ValueError("it starts with other bytes")
    file.seek(0)
    for _ in range(3):
        _Unpickler(file).load()
    reader, places = _Unpickler(file), {}
    content = reader.load()
    for key in _Unpickler(file).load():
        size = struct.unpack("<q", file.read(8))[0] * _dtype(reader.storage_types[key]).itemsize
        places[key] = file.tell(), size
        file.seek(size, io.SEEK_CUR)

    def storage(key: str) -> bytes:
        start, size = places[key]
        file.seek(start)
        return file.read(size)

    return content, storage
