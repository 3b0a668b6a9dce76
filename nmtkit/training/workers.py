"""Threads that each take a part of an update, from its first layer to its last gradient.

A small model's operations are too short to share among cores one at a time, as torch would.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch

In = TypeVar("In")
Out = TypeVar("Out")

_FEWEST_TOKENS = 400  # for each worker; shorter matrices multiply slowly
_MOST_WORKERS = 8  # they take turns at the GIL


@dataclass(frozen=True)
class Workers:
    count: int = 1
    pool: ThreadPoolExecutor | None = None

    def map(self, work: Callable[[In], Out], items: Sequence[In]) -> list[Out]:
        return list((self.pool.map if self.pool else map)(work, items))


@contextmanager
def start_workers(batch_tokens: int) -> Iterator[Workers]:
    """As many as torch's threads divide into, and a batch can keep busy."""
    threads = torch.get_num_threads()
    most = max(1, min(batch_tokens // _FEWEST_TOKENS, _MOST_WORKERS))
    count = max(n for n in range(1, most + 1) if threads % n == 0)
    if count == 1:
        yield Workers()
        return
    torch.set_num_threads(threads // count)  # for this thread too, or its idle helpers would spin beside the workers
    try:
        with ThreadPoolExecutor(count) as pool:
            yield Workers(count, pool)
    finally:
        torch.set_num_threads(threads)
