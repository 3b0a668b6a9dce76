"""A network with its optimisers and its running average: one update, or one evaluation."""

import copy
import ctypes
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nmtkit.data.batches import Batch, Batcher
from nmtkit.errors import NmtkitError
from nmtkit.host.hardware import Precision
from nmtkit.models.matmul import int16_matmuls
from nmtkit.models.parts import Embedding, dropout_generator
from nmtkit.training import optimizer_state
from nmtkit.training.cluster import Cluster
from nmtkit.training.optimizers import Step, build_optimizers, independent_steps
from nmtkit.training.options import Recipe
from nmtkit.training.sampled_softmax import CandidateSampler
from nmtkit.training.workers import Workers

_AVERAGED_SHARE = 0.08  # of the updates so far, until `average_decay` caps it
_BF16_CANDIDATE_STEP = 256  # torch compiles and keeps a bf16 kernel for every new number of them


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
        self.workers = Workers()
        self._sampler = None
        if recipe.packed and 0 < recipe.softmax_samples < batcher.shards.manifest.bounds["target"]:
            multiple = _BF16_CANDIDATE_STEP if self.bf16 else 1
            self._sampler = CandidateSampler(batcher.shards.target_counts(), recipe.softmax_samples, multiple)
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(
                not (recipe.freeze_embeddings and name in ("embedding.weight", "source_embedding.weight"))
            )
        self._frozen = {name: p for name, p in network.to(cluster.device).named_parameters() if not p.requires_grad}
        self.averaged = copy.deepcopy(network, {id(p): p for p in self._frozen.values()}).requires_grad_(False).eval()
        """What is validated and published: a running average of the weights."""
        self.network = network.train()
        self.optimizers = build_optimizers(network, recipe, torch.bfloat16 if self.bf16 else torch.float32)
        self._average_of = dict[Tensor, Tensor](zip(network.parameters(), self.averaged.parameters(), strict=True))
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._start_of: dict[Tensor, Tensor] = {p: p.detach().clone() for p in self._trained if recipe.anchor}
        sizes = [parameter.numel() for parameter in self._trained]
        self._gradient = torch.zeros(sum(sizes), device=cluster.device)
        for parameter, part in zip(self._trained, self._gradient.split(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        for module in network.modules():
            if isinstance(module, Embedding):
                module.sparse = recipe.packed and cluster.device.type == "cpu"

    def update(self, batches: Sequence[Batch], rate: float, number: int) -> Tensor:
        """Learn from this process's share of `batches`, and return that share's summed NLL."""
        # Seeding each update makes dropout repeatable without any generator state to save.
        seed = (self.recipe.seed * 1_000_003 + number) * 1009
        torch.manual_seed(seed + self.cluster.rank)
        weight = 1 / max(1, sum(batch.units for batch in batches))
        nll = torch.zeros((), device=self.cluster.device)
        for index in range(self.cluster.rank, len(batches), self.cluster.size):
            parts = range(min(self.workers.count, len(batches[index].rows)))
            found = self.workers.map(
                partial(self._differentiate, batches[index], len(parts), weight, seed + index), parts
            )
            self.workers.map(partial(self._accumulate, [grads for _, grads in found]), range(self.workers.count))
            nll += sum(own for own, _ in found)
        self.cluster.add_up(self._gradient)
        self._clip()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("lr_scale", 1.0)
        share = max(1 - self.recipe.average_decay, 1 / (1 + _AVERAGED_SHARE * number))
        pull = self.recipe.anchor * rate / (self.recipe.lr or 1)
        self.workers.map(partial(self._step, pull, share), independent_steps(self.optimizers))
        return nll

    def _differentiate(
        self, batch: Batch, parts: int, weight: float, seed: int, part: int
    ) -> tuple[Tensor, Sequence[Tensor | None]]:
        """The NLL of one part of a batch, and the gradient of each trained parameter."""
        arrays, random = self.batcher.arrays(batch, part, parts), np.random.default_rng([seed, part])
        if self._sampler and self.cluster.device.type == "cpu":
            arrays |= self._sampler.draw(arrays["target"][arrays["target"] != self.batcher.pad], random)
        if self.workers.count > 1:
            dropout_generator.set(torch.Generator().manual_seed(int(random.integers(1 << 62))))
        with int16_matmuls(self.int16):
            with torch.autocast(self.cluster.device.type, torch.bfloat16, enabled=self.bf16):
                loss = self.network(self._on_device(arrays), self.recipe.label_smoothing)
            return loss.nll.detach(), torch.autograd.grad(loss.objective * weight, self._trained, allow_unused=True)

    def _accumulate(self, parts: list[Sequence[Tensor | None]], worker: int) -> None:
        """In the order of the parts, so that rounding does not depend on which thread ended first."""
        for grads in parts:
            for parameter, grad in list(zip(self._trained, grads, strict=True))[worker :: self.workers.count]:
                if grad is not None and parameter.grad is not None:
                    parameter.grad += grad

    def _clip(self) -> None:
        if self.recipe.clip_norm:
            scale = self.recipe.clip_norm / (self._gradient.dot(self._gradient).sqrt() + 1e-6)
            if not (scale.is_cpu and scale >= 1):  # asking a GPU would make the host wait
                self._gradient *= scale.clamp(max=1)

    @torch.no_grad()
    def _step(self, pull: float, averaged_share: float, step: Step) -> None:
        with int16_matmuls(self.int16):
            step.run()
        if pull:  # weight decay towards the starting point (L2-SP; Li et al. 2018)
            torch._foreach_lerp_(step.parameters, [self._start_of[p] for p in step.parameters], pull)
        torch._foreach_lerp_([self._average_of[p] for p in step.parameters], step.parameters, averaged_share)
        torch._foreach_zero_([p.grad for p in step.parameters if p.grad is not None])

    def mean_loss(self, batches: Iterable[Batch]) -> float:
        """The averaged network's NLL for each unit, in nats, with the work shared among processes."""
        nll, units, mine = torch.zeros((), device=self.cluster.device), 0, []
        for index, batch in enumerate(batches):
            units += batch.units
            if index % self.cluster.size == self.cluster.rank:
                mine.append(batch)
        nll += sum(self.workers.map(self._evaluate, mine))
        return self.cluster.total([float(nll)])[0] / max(1, units)

    @torch.no_grad()
    def _evaluate(self, batch: Batch) -> Tensor:
        return self.averaged(self._on_device(self.batcher.arrays(batch))).nll

    def is_finite(self) -> bool:
        return bool(torch.stack([parameter.isfinite().all() for parameter in self._trained]).all())

    def _on_device(self, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if self.cluster.device.type == "cuda":  # pinned copies queue behind the GPU's work, so the host runs ahead
            return {name: t.pin_memory().to(self.cluster.device, non_blocking=True) for name, t in tensors.items()}
        return {name: tensor.to(self.cluster.device) for name, tensor in tensors.items()}

    def state(self) -> dict[str, Tensor]:
        """Frozen weights are left out: resuming starts from them again."""
        tensors = {
            f"{role}/{name}": tensor
            for role, network in (("network", self.network), ("averaged", self.averaged))
            for name, tensor in network.state_dict().items()
            if name not in self._frozen
        }
        return tensors | {
            f"moments/{name}": tensor for name, tensor in optimizer_state.collect(self.optimizers, self.network).items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

        try:
            self.network.load_state_dict(self._frozen | under("network/"))
            self.averaged.load_state_dict(self._frozen | under("averaged/"))
            moments = under("moments/") or optimizer_state.from_format_1(tensors, self.optimizers, self.network)
            optimizer_state.restore(moments, self.optimizers, self.network)
        except RuntimeError as error:
            raise NmtkitError("the resume state does not match the model that it describes") from error
