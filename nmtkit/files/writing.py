"""Writing text, JSON and arrays, each whole or not at all. A name that ends in .gz gets gzip."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.files.atomic import PathLike, atomic_file
from nmtkit.files.reading import is_gzip


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_file(path) as scratch:
        scratch.write_bytes(gzip.compress(content) if is_gzip(path) else content)


def write_lines(path: PathLike, lines: Iterable[str], end: str = "\n") -> None:
    opener = gzip.open if is_gzip(path) else open
    with atomic_file(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="\n") as file:
        file.writelines(line + end for line in lines)


def write_json(path: PathLike, value: Any) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=1)])


def write_array(path: Path, array: NDArray[Any]) -> None:
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        np.save(file, array)
