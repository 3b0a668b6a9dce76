"""Writing a work folder's splits, and holding out a validation set that does not leak."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice

from nmtkit.data.workfolder import Example, WorkFolder
from nmtkit.errors import NmtkitError
from nmtkit.tasks.base import Task
from nmtkit.tasks.options import PreprocessOptions

_DEFAULT_VALID_SIZE = 1000
_DEFAULT_VALID_SHARE = 0.05
_LEAK = "shares a sentence with validation"

Row = tuple[str, Example, float]
"""An example with its split and its weight."""


def write(work: WorkFolder, rows: Iterable[Row]) -> Counter[str]:
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        outputs = {}
        for split, example, weight in rows:
            if split not in outputs:
                opened = (path.open("w", encoding="utf-8", newline="\n") for path in work.all_files(split))
                outputs[split] = [stack.enter_context(file) for file in opened]
            is_weighted = len(outputs[split]) > len(example)
            for file, text in zip(outputs[split], (*example, f"{weight:g}") if is_weighted else example, strict=True):
                file.write(text + "\n")
            counts[split] += 1
    return counts


def hold_out(
    draft: WorkFolder, task: Task, options: PreprocessOptions, real: int, total: int, dropped: Counter[str]
) -> Counter[str]:
    """Move a validation set out of the training files, unless one was given, and drop what would leak it.

    The first `real` of the `total` training examples may be held out. The rest are synthetic.
    """
    size = (
        min(_DEFAULT_VALID_SIZE, int(real * _DEFAULT_VALID_SHARE)) if options.valid_size is None else options.valid_size
    )
    size *= "valid" not in draft.splits()
    # Within one direction of real data, a shared target is no leak: it is another sentence's translation too.
    guarded_from = 0 if task.corpus.directions else real
    if not size and (guarded_from == total or "valid" not in draft.splits()):
        return Counter()

    def rank(example: Example) -> bytes:
        """The lowest are held out, so equal keys always fall together."""
        return hashlib.blake2b(f"{options.seed} {task.key(example)}".encode(), digest_size=8).digest()

    whole = WorkFolder(draft.path / "whole", draft.corpus)
    whole.path.mkdir()
    for path in draft.all_files("train"):
        path.rename(whole.path / path.name)
    lowest = heapq.nsmallest(size, islice(whole.examples("train"), real), key=rank)
    threshold = rank(lowest[-1]) if size else b""
    valid: Iterable[Example] = draft.examples("valid")
    if size and guarded_from < total:
        valid = (example for example in islice(whole.examples("train"), real) if rank(example) <= threshold)
    keys = {key for example in valid for key in task.every_key(example)}

    def rows() -> Iterator[Row]:
        for index, (example, weight) in enumerate(whole.weighted_examples("train")):
            if index < real and rank(example) <= threshold:
                yield "valid", example, 1
            elif index >= guarded_from and not keys.isdisjoint(task.every_key(example)):
                dropped[_LEAK] += 1
            else:
                yield "train", example, weight

    counts = write(draft, rows())
    if not counts["train"]:
        raise NmtkitError(f"holding out {size} of {total} examples leaves none to train on; lower --valid-size")
    return counts
