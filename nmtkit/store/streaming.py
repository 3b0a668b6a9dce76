"""Writing a safetensors file a few rows at a time. The library would want all its tensors in memory at once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from nmtkit.files import atomic

_TYPES = {"int8": "I8", "bfloat16": "BF16", "float16": "F16", "float32": "F32", "float64": "F64"}
_LENGTH_BYTES, _ENTRY_BYTES = 8, 192


class TensorWriter:
    def __init__(self, file: BinaryIO) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self._file, self._end = file, 0

    def append(self, name: str, rows: NDArray[Any]) -> None:
        """Starts a tensor, or adds to the one that was started last."""
        empty = {"dtype": _TYPES[rows.dtype.name], "shape": [0, *rows.shape[1:]], "data_offsets": [self._end] * 2}
        entry = self.entries.setdefault(name, empty)
        if (entry["dtype"], entry["data_offsets"][1]) != (empty["dtype"], self._end):
            raise ValueError(f"the parts of {name} differ in type, or are not written together")
        self._end += self._file.write(rows.tobytes())
        entry["shape"][0], entry["data_offsets"][1] = entry["shape"][0] + len(rows), self._end


@contextmanager
def tensor_file(path: Path, most_tensors: int) -> Iterator[TensorWriter]:
    """The header is written last, in room that is left for it. The format lets it end in spaces."""
    room = _ENTRY_BYTES * most_tensors
    with atomic.atomic_file(path) as scratch, scratch.open("wb") as file:
        file.seek(_LENGTH_BYTES + room)
        yield (writer := TensorWriter(file))
        header = json.dumps(writer.entries).encode()
        assert len(header) <= room
        file.seek(0)
        file.write(room.to_bytes(_LENGTH_BYTES, "little") + header.ljust(room))
