"""Int8 weights: one scale for each row, chosen so that every CPU sums them exactly."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Floats

PAIR_LIMIT = 128
"""AVX2 adds two neighbouring products in 16 bits, and 255 * 128 is the most that fits."""
_SMALLEST_MATRIX = 4096  # smaller tables, such as position biases, stay as floats
_CHUNK_ROWS = 4096
_SMALLEST_MIXED = 16  # as in engine/native/kernel_body.h


def quantize_rows(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Rows (n, k) and scales (n,), with no pair of neighbours summing past `PAIR_LIMIT`."""
    if len(matrix) > _CHUNK_ROWS:  # a large table's temporaries would be several times its size
        rows, scales = zip(*map(quantize_rows, np.array_split(matrix, -(-len(matrix) // _CHUNK_ROWS))), strict=True)
        return np.concatenate(rows), np.concatenate(scales)
    even = matrix.shape[1] // 2 * 2
    pair_sums = np.abs(matrix[:, 0:even:2] + matrix[:, 1:even:2]).max(axis=1, initial=0)
    # Rounding can add one to a pair's sum, hence 127 for both.
    scales = np.maximum(np.abs(matrix).max(axis=1), pair_sums) / np.float32(PAIR_LIMIT - 1)
    scales[scales < np.finfo(np.float32).tiny] = 1
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def mix(rows: Floats) -> Floats:
    """The Hadamard transform of each row, in the largest blocks of a power of two that divide it.

    A pretrained language model has a few features that dwarf the rest, and would leave those few steps of int8.
    Mixing spreads them out. It is orthogonal, so with both weights and activations mixed, their products are the same.
    """
    if (block := rows.shape[1] & -rows.shape[1]) < _SMALLEST_MIXED:
        return rows
    inner = min(block, 64)  # two small transforms make a large one
    within = (rows.reshape(-1, inner) @ _hadamard(inner)).reshape(-1, block // inner, inner)
    return (_hadamard(block // inner) @ within if block > inner else within).reshape(rows.shape)


@cache
def _hadamard(size: int) -> Floats:
    signs = 1 - 2.0 * (np.bitwise_count(np.arange(size)[:, None] & np.arange(size)) % 2)
    return (signs / size**0.5).astype(np.float32)


def requantize_rows(matrix: NDArray[np.int8], scale: float) -> tuple[NDArray[np.int8], Floats]:
    """The same for int8 that uses all eight bits. Only a row that breaks the limit is rounded again."""
    even = matrix.shape[1] // 2 * 2
    pair_sums = np.add(matrix[:, 0:even:2], matrix[:, 1:even:2], dtype=np.int16)
    breaks = np.abs(pair_sums).max(axis=1, initial=0) > PAIR_LIMIT
    rows, scales = matrix.copy(), np.full(len(matrix), scale, np.float32)
    rows[breaks], scales[breaks] = quantize_rows(matrix[breaks] * np.float32(scale))
    return rows, scales


def quantize_weights(weights: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
    """The tensors of a weights file whose large matrices are int8."""
    stored: dict[str, NDArray[Any]] = {}
    for name, tensor in weights.items():
        if (
            tensor.ndim == 2
            and tensor.size >= _SMALLEST_MATRIX
            and not (".positions." in name or name.startswith("head."))
        ):
            stored[name], stored[f"{name}:scale"] = quantize_rows(tensor)
        else:
            stored[name] = tensor
    return stored
