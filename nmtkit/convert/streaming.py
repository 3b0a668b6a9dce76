"""Copying a large model's weights a few rows at a time, without torch: once as they are, and once in mixed int8."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.errors import NmtkitError
from nmtkit.store.folder import INT8_WEIGHTS, WEIGHTS, ModelFolder
from nmtkit.store.streaming import tensor_file
from nmtkit.store.weights import Weights
from nmtkit.tensors.protocols import Floats
from nmtkit.tensors.quantization import mix, quantize_rows

_CHUNK = 1 << 20  # numbers
_DERIVED = ("lm_head.weight", "rotary_emb.inv_freq")  # a tied table's copy, and angles


class Part(NamedTuple):
    """One of their tensors."""

    name: str
    shape: tuple[int, ...]
    rotated: int = 0
    """The width of its heads, if they are rotated. Their pairs lie half a head apart, and ours are neighbours."""


def stream_weights(checkpoint: Checkpoint, layout: Mapping[str, Sequence[Part]], folder: ModelFolder) -> None:
    homes = _locate(checkpoint, [part for parts in layout.values() for part in parts])
    with (
        tensor_file(folder.path / WEIGHTS, len(layout)) as full,
        tensor_file(folder.path / INT8_WEIGHTS, 2 * len(layout)) as int8,
    ):
        for name, parts in layout.items():
            scales = []
            for stored, floats in (chunk for part in parts for chunk in _chunks(part, *homes[part.name])):
                full.append(name, stored)
                if floats.ndim == 1:
                    int8.append(name, floats)
                    continue
                rows, own = quantize_rows(mix(floats))
                int8.append(name, rows)
                scales.append(own)
            if scales:
                int8.append(f"{name}:scale", np.concatenate(scales))


def _locate(checkpoint: Checkpoint, parts: Sequence[Part]) -> dict[str, tuple[Weights, str]]:
    """Each part's file and full name, once all are seen to be there in their shapes, with nothing besides."""
    paths = checkpoint.weight_files()
    if any(path.suffix != ".safetensors" for path in paths):
        raise NmtkitError(f"{checkpoint.name}: a language model must be in safetensors, as save_pretrained writes it")
    homes = {name.removeprefix("model."): (file, name) for file in map(Weights, paths) for name in file}
    for part in parts:
        if part.name not in homes:
            raise NmtkitError(f"{checkpoint.name}: the weights lack {part.name}")
        file, name = homes[part.name]
        file.require(name, part.shape)
    for unused in sorted(homes.keys() - {part.name for part in parts}):
        if not unused.endswith(_DERIVED):
            raise NmtkitError(f"{checkpoint.name}: {unused} has no place in the model of config.json")
    return homes


def _chunks(part: Part, file: Weights, name: str) -> Iterator[tuple[NDArray[Any], Floats]]:
    """Some rows as they are stored, and as floats."""
    count, unit = part.shape[0], part.rotated or 1
    step = max(1, _CHUNK // (unit * int(np.prod(part.shape[1:])))) * unit
    for start in range(0, count, step):
        rows = file.read(name, slice(start, min(start + step, count)))
        if part.rotated:
            rows = rows.reshape(-1, 2, unit // 2, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)
        yield rows, file.as_floats(name, rows)
