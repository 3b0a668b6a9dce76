"""The processes of a `torchrun` job. Without one, a cluster of a single process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from nmtkit.errors import UsageError

_PATIENCE = timedelta(hours=6)  # others wait this long for the leader to prepare data or validate


@dataclass(frozen=True)
class Cluster:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes files and reports."""
        return self.rank == 0

    def add_up(self, gradients: torch.Tensor) -> None:
        """Sum over all processes, in place."""
        if self.size > 1:
            distributed.all_reduce(gradients)

    def total(self, values: list[float]) -> list[float]:
        """Sums over all processes. They travel by gloo, so a GPU is not made to wait."""
        return self._reduce(values, distributed.ReduceOp.SUM) if self.size > 1 else values

    def greatest(self, values: list[float]) -> list[float]:
        return self._reduce(values, distributed.ReduceOp.MAX) if self.size > 1 else values

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        """The others run the block once the leader has, and so find its files ready."""
        if not self.leads:
            self.total([0])
        yield
        if self.leads:
            self.total([0])

    def _reduce(self, values: list[float], operation: distributed.ReduceOp.RedOpType) -> list[float]:
        tensor = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(tensor, operation)
        return tensor.tolist()


@contextmanager
def join_cluster(device: torch.device) -> Iterator[Cluster]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Cluster(device)
        return
    if device.type == "mps":
        raise UsageError("several processes cannot share gradients on MPS; use one, or --device cpu")
    if missing := [name for name in ("RANK", "MASTER_ADDR", "MASTER_PORT") if not os.environ.get(name)]:
        raise UsageError(f"WORLD_SIZE is set, but not {', '.join(missing)}; launch with torchrun, or unset it")
    if device.type == "cuda":
        device = torch.device("cuda", _own_gpu())
        torch.cuda.set_device(device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield Cluster(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _own_gpu() -> int:
    """Launchers other than torchrun may give no local rank, or show each process only its own GPU."""
    names = ("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK", "RANK")
    return int(next(filter(None, map(os.environ.get, names)))) % torch.cuda.device_count()
