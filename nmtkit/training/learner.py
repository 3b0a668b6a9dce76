"""A network with its optimisers and its running average: one update, or one evaluation."""

import copy
import ctypes
import os
import platform
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from nmtkit.data.batches import Batch, Batcher
from nmtkit.errors import NmtkitError
from nmtkit.hardware import Precision
from nmtkit.models.matmul import int16_matmuls
from nmtkit.training.cluster import Cluster
from nmtkit.training.optimizers import build_optimizers
from nmtkit.training.options import Recipe

_AVERAGED_SHARE = 0.08  # of the updates so far, until `average_decay` caps it


def keep_freed_memory() -> None:
    """Stop glibc returning each large tensor to the system, only to fault it in again next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def keep_compiled_kernels() -> None:
    """oneDNN compiles a kernel for each shape. Evicting and recompiling them fragments the heap without end."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")


class Learner:
    def __init__(
        self, network: nn.Module, recipe: Recipe, batcher: Batcher, cluster: Cluster, precision: Precision
    ) -> None:
        self.recipe, self.batcher, self.cluster = recipe, batcher, cluster
        self.bf16, self.int16 = precision == "bf16", precision == "int16"
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(
                not (recipe.freeze_embeddings and name in ("embedding.weight", "source_embedding.weight"))
            )
        self.averaged = copy.deepcopy(network).to(cluster.device).requires_grad_(False).eval()
        """What is validated and published: a running average of the weights."""
        self.network = network.to(cluster.device).train()
        self.optimizers = build_optimizers(network, recipe, torch.bfloat16 if self.bf16 else torch.float32)
        self._parallel = cluster.wrap(network)
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]

    def update(self, batches: Sequence[Batch], rate: float, number: int) -> Tensor:
        """Learn from this process's share of `batches`, and return that share's summed NLL."""
        cluster, recipe = self.cluster, self.recipe
        # Seeding each update makes dropout repeatable without any generator state to save.
        torch.manual_seed((recipe.seed * 1_000_003 + number) * 1009 + cluster.rank)
        mine = batches[cluster.rank :: cluster.size]
        # A process left without a batch still joins the others' gradient exchange, at no weight.
        weight = cluster.size / max(1, sum(batch.units for batch in batches)) if mine else 0.0
        nll = torch.zeros((), device=cluster.device)
        for remaining, batch in reversed(list(enumerate(mine or batches[:1]))):
            postponed = getattr(self._parallel, "no_sync", nullcontext) if remaining else nullcontext
            with postponed(), int16_matmuls(self.int16):
                with torch.autocast(cluster.device.type, torch.bfloat16, enabled=self.bf16):
                    loss = self._parallel(self._tensors(batch), recipe.label_smoothing)
                (loss.objective * weight).backward()
            nll += loss.nll.detach() * bool(mine)
        if recipe.clip_norm:
            nn.utils.clip_grad_norm_(self._trained, recipe.clip_norm, foreach=cluster.device.type != "mps")
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("lr_scale", 1.0)
            with int16_matmuls(self.int16):
                optimizer.step()
            optimizer.zero_grad()
        self._average(number)
        return nll

    @torch.no_grad()
    def _average(self, number: int) -> None:
        share = max(1 - self.recipe.average_decay, 1 / (1 + _AVERAGED_SHARE * number))
        torch._foreach_lerp_(list(self.averaged.parameters()), list(self.network.parameters()), share)

    @torch.no_grad()
    def mean_loss(self, batches: Iterable[Batch]) -> float:
        """The averaged network's NLL for each unit, in nats, with the work shared among processes."""
        nll, units = torch.zeros((), device=self.cluster.device), 0
        for index, batch in enumerate(batches):
            units += batch.units
            if index % self.cluster.size == self.cluster.rank:
                nll += self.averaged(self._tensors(batch)).nll
        return self.cluster.total([float(nll)])[0] / max(1, units)

    def is_finite(self) -> bool:
        return bool(torch.stack([parameter.isfinite().all() for parameter in self._trained]).all())

    def _tensors(self, batch: Batch) -> dict[str, Tensor]:
        tensors = {name: torch.from_numpy(array) for name, array in self.batcher.arrays(batch).items()}
        if self.cluster.device.type == "cuda":  # pinned copies queue behind the GPU's work, so the host runs ahead
            return {name: t.pin_memory().to(self.cluster.device, non_blocking=True) for name, t in tensors.items()}
        return {name: tensor.to(self.cluster.device) for name, tensor in tensors.items()}

    def state(self) -> dict[str, Tensor]:
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        tensors |= {f"averaged/{name}": tensor for name, tensor in self.averaged.state_dict().items()}
        for which, optimizer in enumerate(self.optimizers):
            for index, moments in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer{which}/{index}/{name}": tensor for name, tensor in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

        try:
            self.network.load_state_dict(under("network/"))
            self.averaged.load_state_dict(under("averaged/"))
        except RuntimeError as error:
            raise NmtkitError("the resume state does not match the model that it describes") from error
        for which, optimizer in enumerate(self.optimizers):
            moments: dict[int, dict[str, Tensor]] = {}
            for path, tensor in under(f"optimizer{which}/").items():
                index, name = path.split("/")
                moments.setdefault(int(index), {})[name] = tensor
            optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
