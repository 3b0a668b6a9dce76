"""pytorch-book's `tang.npz`, whose dictionaries are pickles, read so that they can run no code."""

import io
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

_MARKERS = ("</s>", "<START>", "<EOP>")


class _Inert:
    """Stands in for NumPy's array and dtype constructors, and only keeps what it is given."""

    def __init__(self, *arguments: Any) -> None:
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _scalar(_dtype: _Inert, content: bytes) -> int:
    return int.from_bytes(content, "little")


class _AllowList(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in ("numpy", "numpy.core.multiarray", "numpy._core.multiarray"):
            if name in ("_reconstruct", "ndarray", "dtype"):
                return _Inert
            if name == "scalar":
                return _scalar
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 spells bytes
            return lambda text, _encoding: str(text).encode("latin-1")
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain dictionaries are loaded")


def read_tang_npz(path: str) -> Iterator[str]:
    try:
        with files.open_binary(path) as file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
                raise ValueError(f"it unpacks to more than {limits.DOCUMENT_BYTES >> 20} MB")
            rows = np.load(io.BytesIO(archive.read("data.npy")), allow_pickle=False)
            words = _read_dictionary(io.BytesIO(archive.read("ix2word.npy")))
        for row in rows:
            yield "".join(word for index in row.tolist() if (word := words[index]) not in _MARKERS)
    except (
        pickle.UnpicklingError,
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
    ) as error:
        raise NmtkitError(f"{path}: not a readable tang.npz ({error})") from error


def _read_dictionary(file: IO[bytes]) -> Any:
    (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    *_, (dictionary,) = _AllowList(file, encoding="utf-8", errors="replace").load().state
    return dictionary
