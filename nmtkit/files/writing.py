"""Writing text, JSON and arrays, each whole or not at all."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.files.atomic import PathLike, atomic_file


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_file(path) as scratch:
        scratch.write_bytes(content)


def write_lines(path: PathLike, lines: Iterable[str], end: str = "\n") -> None:
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + end for line in lines)


def write_json(path: PathLike, value: Any) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=1)])


def write_array(path: Path, array: NDArray[Any]) -> None:
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        np.save(file, array)
