"""Encoded examples on disk: a manifest, and bounded `.npz` files of flat tokens and offsets."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit import files
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.inputs import settings
from nmtkit.tensors.protocols import Ints, Tokens

FORMAT = 2
MANIFEST = "manifest.json"
CERTAIN = 1000
"""In the field `chance`, the value for a row that every epoch draws."""


@dataclass(frozen=True)
class Ragged:
    """Sequences without padding: number i is `tokens[offsets[i] : offsets[i + 1]]`."""

    tokens: NDArray[Any]
    offsets: Ints

    @classmethod
    def of(cls, sequences: Sequence[Tokens]) -> "Ragged":
        tokens = np.fromiter(chain.from_iterable(sequences), dtype=np.int32)
        return cls(tokens, np.cumsum([0, *map(len, sequences)]))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([[0], *(part.lengths for part in parts)])
        return cls(np.concatenate([part.tokens for part in parts]), np.cumsum(lengths))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def take(self, rows: Ints) -> "Ragged":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.concatenate([[0], lengths.cumsum()])
        return Ragged(
            self.tokens[np.arange(offsets[-1]) + (self.offsets[rows] - offsets[:-1]).repeat(lengths)], offsets
        )

    def padded(self, rows: Ints, pad: int, longest: int | None = None) -> Ints:
        """(rows, length). A sequence cut to `longest` keeps its last token, which is EOS."""
        starts, ends = self.offsets[rows, None], self.offsets[rows + 1, None]
        index = starts + np.arange(min(int((ends - starts).max()), longest or 1 << 30))
        real = index < ends
        index[:, -1] = ends[:, 0] - 1
        return np.where(real, self.tokens.take(index, mode="clip").astype(np.int64), pad)


Fields = dict[str, Ragged]


def join_fields(parts: Sequence[Fields]) -> Fields:
    return {name: Ragged.join([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class Split:
    shards: int
    examples: int
    tokens: dict[str, int]
    longest: dict[str, int]
    """For each field, the length that 999 examples in 1,000 stay within."""


@dataclass(frozen=True)
class Manifest:
    text_digest: str
    vocabulary_digest: str
    bounds: dict[str, int]
    """For each field, the number that its values stay below."""
    splits: dict[str, Split]

    def save(self, folder: Path) -> None:
        files.write_json(folder / MANIFEST, {"format": FORMAT, **asdict(self)})


def shard_path(folder: Path, split: str, index: int) -> Path:
    return folder / f"{split}.{index:05}.npz"


def write_shard(path: Path, fields: Fields) -> None:
    arrays: dict[str, Any] = {}
    for name, field in fields.items():
        arrays[f"{name}_tokens"] = field.tokens.astype(np.min_scalar_type(field.tokens.max(initial=0)))
        arrays[f"{name}_offsets"] = field.offsets
    np.savez(path, **arrays)


@dataclass(frozen=True)
class ShardSet:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "ShardSet":
        try:
            return cls(folder, settings.create(Manifest, files.read_versioned(folder / MANIFEST, FORMAT)))
        except UsageError as error:
            raise NmtkitError(f"{folder / MANIFEST}: {error}") from error

    def read(self, split: str, index: int) -> Fields:
        path = shard_path(self.folder, split, index)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return _checked_fields(arrays, self.manifest.bounds)
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
            raise NmtkitError(f"{path}: damaged shard ({error}); run `nmtkit binarize` again") from error

    def target_counts(self) -> NDArray[np.float64]:
        """How often an epoch draws each token as a target from the first shard, which is a fair sample."""
        fields = self.read("train", 0)
        target = fields["target"]
        chances = (fields["chance"].tokens / CERTAIN).repeat(target.lengths) if "chance" in fields else None
        return np.bincount(target.tokens, chances, self.manifest.bounds["target"]).astype(np.float64)


def _checked_fields(arrays: Mapping[str, NDArray[Any]], bounds: Mapping[str, int]) -> Fields:
    fields = {name: Ragged(arrays[f"{name}_tokens"], arrays[f"{name}_offsets"]) for name in bounds}
    for name, field in fields.items():
        tokens, offsets = field.tokens, field.offsets
        if tokens.dtype.kind not in "iu" or offsets.dtype.kind != "i" or (tokens.ndim, offsets.ndim) != (1, 1):
            raise ValueError(f"{name} is not a list of integers")
        if len(offsets) < 2 or offsets[0] or offsets[-1] != len(tokens) or field.lengths.min() < 1:
            raise ValueError(f"the offsets of {name} do not match its tokens")
        if tokens.min() < 0 or tokens.max() >= bounds[name]:
            raise ValueError(f"{name} has ids outside the vocabulary")
    if len({len(field.offsets) for field in fields.values()}) != 1:
        raise ValueError("its fields differ in their number of examples")
    return fields
