"""What an update remembers of one output: a line for each passage, with hashes in place of text.

    nmtkit record 1
    source 5d41402abc4b2a76             of the source's bytes, and of how it was read
    output 7d793037a0760186
    part                                or the name of an archive's member, in JSON
    2:a1b2c3d4e5 9f8e7d6c5b.0a1b2c3d:57:1a2b3c4d5e*
    unplaced 9f8e7d6c5b "A correction whose source is gone."

An entry is SOURCE.NOTE:LENGTH:FINGERPRINT, and lacks its first field where it is a copy of its source. It ends in *
if a person wrote it, and in ! if its source has changed since.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from nmtkit.errors import NmtkitError
from nmtkit.projects.fingerprints import DIGITS

FOLDER = ".nmtkit"
_VERSION = 1
_ENTRY = re.compile(r"(?:([0-9a-f]+)\.([0-9a-f]*):)?(\d{1,9}):([0-9a-f]{1,16})([*!]?)")


class State(Enum):
    MACHINE = ""
    EDITED = "*"
    STALE = "!"


class Entry(NamedTuple):
    source: int
    """A fingerprint; 0 for what a person added."""
    length: int
    fingerprint: int
    note: str = ""
    """For a passage: a sketch of its source, or a hash of its key."""
    state: State = State.MACHINE

    def __str__(self) -> str:
        source = f"{self.source:0{DIGITS}x}.{self.note}:" if self.note or self.source != self.fingerprint else ""
        return f"{source}{self.length}:{self.fingerprint:x}{self.state.value}"


@dataclass
class Record:
    source: str = ""
    output: str = ""
    parts: dict[str, list[Entry]] = field(default_factory=dict)
    unplaced: list[tuple[int, str]] = field(default_factory=list)
    """Corrections, each after the fingerprint of the source that it was for."""

    @property
    def passages(self) -> list[Entry]:
        return [entry for entries in self.parts.values() for entry in entries if entry.note]

    def __str__(self) -> str:
        lines = [f"nmtkit record {_VERSION}", f"source {self.source}", f"output {self.output}"]
        for name, entries in self.parts.items():
            lines += [f"part {json.dumps(name)}" if name else "part", *_rows(entries)]
        lines += [f"unplaced {source:x} {json.dumps(text, ensure_ascii=False)}" for source, text in self.unplaced]
        return "\n".join(lines) + "\n"


def path_for(output: Path) -> Path:
    return output.parent / FOLDER / f"{output.name}.record"


def digest(*contents: bytes) -> str:
    """Blind to the line ends that git may change."""
    return hashlib.sha256(b"\0".join(each.replace(b"\r\n", b"\n") for each in contents)).hexdigest()[:16]


def read(output: Path) -> Record | None:
    if not (path := path_for(output)).exists() or not path.stat().st_size:
        return None
    first, *lines = path.read_text("utf-8-sig", "replace").split("\n")
    if not (version := re.fullmatch(r"nmtkit record (\d{1,9})", first)):
        raise _damaged(path, 1)
    if int(version[1]) > _VERSION:
        raise NmtkitError(f"{path}: format {version[1]} is newer than this nmtkit reads; upgrade nmtkit")
    record, entries = Record(), list[Entry]()
    for number, line in enumerate(lines, 2):
        word, _, rest = line.partition(" ")
        try:
            if word in ("source", "output"):
                setattr(record, word, rest)
            elif word == "part":
                entries = record.parts[str(json.loads(rest or '""'))] = []
            elif word == "unplaced":
                source, _, text = rest.partition(" ")
                record.unplaced.append((int(source, 16), str(json.loads(text))))
            else:
                entries += map(_entry, line.split())
        except ValueError:
            raise _damaged(path, number) from None
    return record


def _damaged(path: Path, line: int) -> NmtkitError:
    return NmtkitError(f"{path}, line {line}: damaged, as by a merge; restore it, or delete it and its translation")


def _entry(text: str) -> Entry:
    if not (found := _ENTRY.fullmatch(text)):
        raise ValueError(text)
    source, note, length, fingerprint, state = found.groups()
    return Entry(int(source or fingerprint, 16), int(length), int(fingerprint, 16), note or "", State(state))


def _rows(entries: list[Entry]) -> Iterator[str]:
    """Each ends with a passage."""
    row = []
    for index, entry in enumerate(entries, 1):
        row.append(str(entry))
        if entry.note or index == len(entries):
            yield " ".join(row)
            row = []
