"""Which file in a folder is which, by the names that Mozilla gives them."""

import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

from nmtkit.errors import NmtkitError

_MODEL = "model*.bin"
_CODES = {"hbs": ("bs", "hr", "sr"), "nb": ("nb", "no"), "no": ("no", "nb"), "zh_hant": ("zh-Hant",)}


class Layout(NamedTuple):
    model: Path
    vocabularies: tuple[Path, ...]
    """One that is joined, or the source's and the target's."""
    shortlist: Path | None

    @classmethod
    def find(cls, folder: Path) -> "Layout":
        model, joined = _only(folder, _MODEL), _only(folder, "vocab*.spm")
        source, target = _only(folder, "srcvocab*.spm"), _only(folder, "trgvocab*.spm")
        if model and source and target:
            return cls(model, (source, target), _only(folder, "lex*.bin"))
        if model and joined:
            return cls(model, (joined,), _only(folder, "lex*.bin"))
        raise NmtkitError(
            f"{folder}: Firefox's {_MODEL} needs vocab*.spm beside it, or srcvocab*.spm and trgvocab*.spm"
        )

    @classmethod
    def named(cls, folder: Path, source: str, target: str, joined: bool) -> "Layout":
        pair = f"{source}{target}".lower().replace("-", "_")
        vocabularies = ("vocab",) if joined else ("srcvocab", "trgvocab")
        return cls(
            folder / f"model.{pair}.intgemm.alphas.bin",
            tuple(folder / f"{name}.{pair}.spm" for name in vocabularies),
            folder / f"lex.{pair}.s2t.bin",
        )

    @property
    def directions(self) -> list[tuple[str, str]]:
        """From a name such as model.enzh_hant.bin. A code of three letters is told apart only from English."""
        code = "[a-z]{2}(?:_hant)?"
        for pair in (f"({code})({code})", "(en)([a-z]{3})", "([a-z]{3})(en)"):
            if found := re.match(rf"model\.{pair}\.", self.model.name):
                return list(product(languages_of(found[1]), languages_of(found[2])))
        return []


def languages_of(code: str) -> tuple[str, ...]:
    """Those that one of Mozilla's codes stands for."""
    return _CODES.get(code, (code,))


def holds_model(folder: Path) -> bool:
    return not (folder / "config.json").exists() and bool(_matching(folder, _MODEL))


def _matching(folder: Path, pattern: str) -> list[Path]:
    """Gzipped or not. A file that was unpacked beside its archive counts once."""
    packed = [path for path in folder.glob(f"{pattern}.gz") if not path.with_suffix("").exists()]
    return sorted(path for path in (*folder.glob(pattern), *packed) if path.is_file())


def _only(folder: Path, pattern: str) -> Path | None:
    found = _matching(folder, pattern)
    if len(found) > 1:
        raise NmtkitError(f"{folder} has both {found[0].name} and {found[1].name}; give each model a folder of its own")
    return found[0] if found else None
