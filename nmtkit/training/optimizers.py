"""Muon for the hidden matrices and AdamW for the rest, with the learning-rate schedules."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmtkit.models.matmul import batched_matmul
from nmtkit.training.options import Recipe, parse_betas

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. (2024)
_NEWTON_SCHULZ_STEPS = 4
_MOMENTUM = 0.9
_DECAYING_SHARE = 0.7
_INVERSE_SQRT_FROM = 400  # updates; a shorter warm-up would otherwise start the decay too soon


def learning_rate(recipe: Recipe, update: int, spent: float) -> float:
    """The rate for an update (from 1), with the share `spent` of the run behind it."""
    factor = warmed = min(1.0, update / max(1, recipe.warmup_updates))
    if recipe.lr_scheduler == "linear":
        factor *= min(1.0, max(0.0, 1 - spent) / _DECAYING_SHARE)
    elif recipe.lr_scheduler == "inverse_sqrt":
        factor *= min(1.0, max(recipe.warmup_updates, _INVERSE_SQRT_FROM) / update) ** 0.5
    return recipe.lr * factor + recipe.warmup_init_lr * (1 - warmed)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of each of (N, rows, columns) towards 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    for step in range(_NEWTON_SCHULZ_STEPS):
        gram = batched_matmul(x, x.mT)
        if not step:  # a tighter bound on the spectral norm than Frobenius', which saves a step
            bound = gram.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
            x, gram = x * bound.rsqrt(), gram / bound
        factor = batched_matmul(gram, gram).mul_(c).add_(gram, alpha=b)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        x = batched_matmul(factor, x)
    return x


class Muon(torch.optim.Optimizer):
    """Unlike torch's, this batches matrices of one shape, and runs in fp32 where bf16 is slow."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            self.step_group(group)

    @torch.no_grad()
    def step_group(self, group: dict[str, Any]) -> None:
        matrices, rate = group["params"], group["lr"]
        gradients = [matrix.grad for matrix in matrices]
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum"] for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        nesterov = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
        updates = orthogonalize(nesterov.to(self.dtype)).float().contiguous()
        # Sized like an AdamW update, so that one learning rate serves both.
        size = 0.2 * max(updates.shape[1:]) ** 0.5
        torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
        torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * size)


class Step(NamedTuple):
    run: Callable[[], object]
    parameters: list[Tensor]


def independent_steps(optimizers: Iterable[torch.optim.Optimizer]) -> list[Step]:
    """An update in pieces that threads can take side by side, the largest first."""
    steps = []
    for optimizer in optimizers:
        groups = optimizer.param_groups
        if isinstance(optimizer, Muon):
            steps += [Step(partial(optimizer.step_group, group), group["params"]) for group in groups]
        else:
            steps.append(Step(optimizer.step, [parameter for group in groups for parameter in group["params"]]))
    return sorted(steps, key=lambda step: -sum(map(torch.numel, step.parameters)))


def build_optimizers(network: nn.Module, recipe: Recipe, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    hidden, tables, vectors = [], [], []
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        if parameter.ndim < 2:
            vectors.append(parameter)
        elif recipe.optimizer == "muon" and _is_hidden_matrix(name, parameter):
            hidden.append(parameter)
        else:
            tables.append(parameter)
    groups = [
        {
            "params": tables,
            "weight_decay": recipe.weight_decay * recipe.decay_embeddings,
            "lr_scale": recipe.embedding_pace,
        },
        {"params": vectors, "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=parse_betas(recipe.adam_betas), eps=recipe.adam_eps, fused=True)
    return [adam, Muon(hidden, recipe.weight_decay, dtype)] if hidden else [adam]


def _is_hidden_matrix(name: str, parameter: Tensor) -> bool:
    is_table = "embedding.weight" in name or name == "output_weight"
    return parameter.ndim == 2 and min(parameter.shape) >= 16 and not is_table
