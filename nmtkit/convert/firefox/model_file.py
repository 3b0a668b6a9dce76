"""Marian's binary container: a table of named items, and then their data."""

import math
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtkit import files
from nmtkit.convert.firefox.reading import Damaged, Reader, opened, require_size
from nmtkit.errors import excerpt

_VERSION = 1
_BYTES, _FLOAT32, _INT8 = 0x101, 0x404, 0x4101
_DTYPES: dict[int, np.dtype[Any]] = {_BYTES: np.dtype("u1"), _FLOAT32: np.dtype("<f4"), _INT8: np.dtype("i1")}
_ALIGNMENT = 256
_MOST_ITEMS, _LONGEST_NAME, _MOST_AXES = 10_000, 256, 4


class Item(NamedTuple):
    shape: tuple[int, ...]
    """As declared, which for an int8 matrix is not always as stored."""
    values: NDArray[Any]
    """Flat: bytes, float32 or int8."""
    multiplier: float = 1.0
    """An int8 stands for itself divided by this."""


class _Header(NamedTuple):
    name_length: int
    type: int
    axes: int
    data_length: int


def read_items(path: Path) -> dict[str, Item]:
    with opened(path, "model") as reader:
        version, count = reader.numbers(2)
        if version != _VERSION or not 0 < count <= _MOST_ITEMS:
            raise Damaged("it does not begin as Marian's binary models do")
        headers = [_Header(*reader.numbers(4)) for _ in range(count)]
        if any(header.name_length > _LONGEST_NAME or header.axes > _MOST_AXES for header in headers):
            raise Damaged("its table of contents is damaged")
        require_size(sum(header.data_length for header in headers))
        names = [reader.take(header.name_length).rstrip(b"\0").decode(errors="replace") for header in headers]
        shapes = [struct.unpack(f"<{header.axes}i", reader.take(4 * header.axes)) for header in headers]
        (padding,) = reader.numbers(1)
        if padding > _ALIGNMENT or len(set(names)) < count:
            raise Damaged("its table of contents is damaged")
        reader.take(padding)
        table = zip(names, headers, shapes, strict=True)
        return {name: _read_item(reader, name, header, shape) for name, header, shape in table}


def _read_item(reader: Reader, name: str, header: _Header, shape: tuple[int, ...]) -> Item:
    if header.type not in _DTYPES:
        raise Damaged(f"{excerpt(name)} has type {header.type:#x}, and only float32 and intgemm8 are implemented")
    dtype, count = _DTYPES[header.type], math.prod(shape)
    size = count * dtype.itemsize + (4 if header.type == _INT8 else 0)
    if min(shape, default=0) < 1 or not size <= header.data_length <= size + _ALIGNMENT:
        raise Damaged(f"the size of {excerpt(name)} does not match its shape")
    data = reader.take(header.data_length)
    values = np.frombuffer(data, dtype, count)
    (multiplier,) = struct.unpack_from("<f", data, count) if header.type == _INT8 else (1.0,)
    return Item(shape, values, multiplier)


def write_items(path: Path, items: Mapping[str, Item]) -> None:
    types = {dtype: number for number, dtype in _DTYPES.items()}
    names, contents = [f"{name}\0".encode() for name in items], list(map(_content, items.values()))
    table = struct.pack("<2Q", _VERSION, len(items))
    for name, item, content in zip(names, items.values(), contents, strict=True):
        table += struct.pack("<4Q", len(name), types[item.values.dtype], len(item.shape), len(content))
    table += b"".join(names) + b"".join(struct.pack(f"<{len(item.shape)}i", *item.shape) for item in items.values())
    padding = _ALIGNMENT - (len(table) + 8) % _ALIGNMENT
    files.write_bytes(path, b"".join([table, struct.pack("<Q", padding), bytes(padding), *contents]))


def _content(item: Item) -> bytes:
    data = item.values.tobytes()
    if item.values.dtype == np.int8:
        data += struct.pack("<f", item.multiplier)
    return data if item.values.dtype == np.uint8 else data + bytes(-len(data) % _ALIGNMENT)
