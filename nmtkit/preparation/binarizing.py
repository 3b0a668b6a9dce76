"""Writing one split's examples as shards, each a fair sample of the whole."""

import logging
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from nmtkit.data import shards
from nmtkit.data.shards import CERTAIN, Fields, Ragged, Split
from nmtkit.data.workfolder import Example
from nmtkit.host import progress
from nmtkit.inputs import limits
from nmtkit.tasks.base import Task
from nmtkit.text.vocabulary import Vocabularies

log = logging.getLogger(__name__)

_CHUNK = 16_384
_NUMBER_FIELDS = ("label", "given")


class SplitWriter:
    def __init__(self, task: Task, vocabularies: Vocabularies, split: str, has_chances: bool) -> None:
        """With `has_chances`, each row says how likely it is to be drawn in an epoch."""
        self._task, self._vocabularies, self._split, self._has_chances = task, vocabularies, split, has_chances
        self._lengths: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(limits.SEQUENCE_TOKENS + 1))
        """For each field, the examples of each length that an epoch is expected to hold."""
        self._faults: Counter[str] = Counter()

    def write(self, examples: Iterator[tuple[Example, float]], count: int, folder: Path) -> Split:
        chunks = iter(lambda: list(islice(examples, _CHUNK)), [])
        return self.write_encoded(map(self._encode, chunks), count, folder)

    def write_encoded(self, chunks: Iterator[tuple[Fields, np.ndarray]], count: int, folder: Path) -> Split:
        """Rows go to the `count` shards in turn, which also puts the copies of a weighted example far apart."""
        rows = 0
        with (
            tempfile.TemporaryDirectory(dir=folder) as scratch,
            progress.bar(desc=f"binarizing {self._split}", unit=" examples") as bar,
        ):
            for fields, weights in chunks:
                order = self._admit(fields, weights)
                for index in range(count):
                    if len(own := order[(index - rows) % count :: count]):
                        _append(Path(scratch, str(index)), {name: field.take(own) for name, field in fields.items()})
                rows += len(order)
                bar.update(len(weights))
            for index in range(min(count, rows)):
                shards.write_shard(shards.shard_path(folder, self._split, index), _gather(Path(scratch, str(index))))
        return self._conclude(min(count, rows))

    def _encode(self, chunk: list[tuple[Example, float]]) -> tuple[Fields, np.ndarray]:
        fields = self._task.encode([example for example, _ in chunk], self._vocabularies, self._split)
        return fields, np.array([weight for _, weight in chunk], float)

    def _admit(self, fields: Fields, weights: np.ndarray) -> np.ndarray:
        """The rows to write: each as many times as its weight needs, and none that is too long."""
        fits = np.max([field.lengths for field in fields.values()], axis=0) <= limits.SEQUENCE_TOKENS
        copies = np.ceil(weights).astype(int)
        self._faults["overlong"] += int((~fits).sum())
        for name, field in fields.items():
            self._lengths[name] += np.bincount(field.lengths[fits], weights[fits], limits.SEQUENCE_TOKENS + 1)
            if name not in _NUMBER_FIELDS:
                self._faults["unknown"] += int((field.tokens == self._vocabularies.source.specials.unk).sum())
        if self._has_chances:
            fields["chance"] = Ragged(np.ceil(CERTAIN * weights / copies).astype(int), np.arange(len(weights) + 1))
        return np.arange(len(weights)).repeat(copies * fits)

    def _conclude(self, shard_count: int) -> Split:
        tokens = {name: round(counts @ np.arange(len(counts))) for name, counts in self._lengths.items()}
        covered = {name: counts.cumsum() for name, counts in self._lengths.items()}
        longest = {name: int(np.searchsorted(own, 0.999 * own[-1])) for name, own in covered.items()}
        if unknown := self._faults["unknown"]:
            share = unknown / max(unknown, sum(tokens.values()))
            log.warning(f"{self._split}: {unknown:,} tokens ({share:.2%}) are unknown to the vocabulary")
        if overlong := self._faults["overlong"]:
            log.warning(f"{self._split}: dropped {overlong:,} examples of over {limits.SEQUENCE_TOKENS} tokens")
        examples = max((int(np.ceil(own[-1] - 1e-6)) for own in covered.values()), default=0)
        return Split(shard_count, examples, tokens, longest)


def _append(folder: Path, fields: Fields) -> None:
    folder.mkdir(exist_ok=True)
    for name, field in fields.items():
        for kind, values in (("tokens", field.tokens), ("lengths", field.lengths)):
            with (folder / f"{name}.{kind}").open("ab") as file:
                file.write(values.astype(np.int32).tobytes())


def _gather(folder: Path) -> Fields:
    return {
        path.stem: Ragged(
            np.fromfile(path, np.int32), np.r_[0, np.fromfile(path.with_suffix(".lengths"), np.int32).cumsum()]
        )
        for path in sorted(folder.glob("*.tokens"))
    }
