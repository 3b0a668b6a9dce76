"""The output layer and its cross-entropy as one step, so that the logits never leave the cache."""

import math
from typing import Any

import torch
from torch import Tensor

from nmtkit.models.matmul import matmul
from nmtkit.models.parts import Loss

_CHUNK_LOGITS = {"cpu": 1 << 21}
_LARGE_CHUNK = 1 << 28
_ROW_STEP = 32  # on a CPU, every new number of rows compiles and keeps a new bf16 kernel


def _chunks(hidden: Tensor, vocabulary: int) -> list[slice]:
    step = max(256, _CHUNK_LOGITS.get(hidden.device.type, _LARGE_CHUNK) // vocabulary // _ROW_STEP * _ROW_STEP)
    return [slice(start, start + step) for start in range(0, len(hidden), step)]


class _FusedLoss(torch.autograd.Function):
    """Finds the gradients in the forward pass, a chunk of rows at a time."""

    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor | None,
        targets: Tensor, counts: Tensor, smoothing: float, spread: Tensor, dtype: torch.dtype,
    ) -> tuple[Tensor, Tensor]:  # fmt: skip
        """`spread` (V,) sums to 1, and says where the smoothing goes."""
        smoothed = (smoothing * spread).to(dtype)
        x, matrix = hidden.to(dtype), weight.to(dtype)  # (N, D), (V, D)
        counted = x * counts[:, None]
        hidden_grad, weight_grad = torch.empty_like(x), torch.zeros_like(weight)
        bias_grad = torch.zeros_like(spread) if ctx.needs_input_grad[2] else None
        chosen_logit, chosen_probability = hidden.new_empty((2, len(x)), dtype=torch.float32)
        for rows in _chunks(x, len(weight)):
            chosen = targets[rows, None]
            logits = matmul(x[rows], matrix.T)
            if bias is not None:
                logits += bias
            chosen_logit[rows] = logits.gather(1, chosen)[:, 0]
            errors = torch.softmax(logits, dim=1, out=logits)
            probability = errors.gather(1, chosen)
            chosen_probability[rows] = probability[:, 0]
            errors.scatter_(1, chosen, probability - (1 - smoothing))
            if smoothing:
                errors -= smoothed
            hidden_grad[rows] = matmul(errors, matrix)
            matmul(errors.T, counted[rows], add_to=weight_grad)
            if bias_grad is not None:
                bias_grad += counts[rows].to(dtype) @ errors
        ctx.grads = (hidden_grad * counts[:, None], weight_grad, bias_grad)
        mean_logit = hidden.float() @ (spread @ weight) + (0 if bias is None else spread @ bias)
        nll = -(chosen_probability.clamp_min(1e-37).log() * counts).sum()
        ctx.mark_non_differentiable(nll)
        return nll + smoothing * ((chosen_logit - mean_logit) * counts).sum(), nll

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return (*(None if grad is None else grad * scale for grad in ctx.grads), *[None] * 5)


def output_loss(
    hidden: Tensor, weight: Tensor, bias: Tensor | None, targets: Tensor, counts: Tensor, smoothing: float,
    correction: Tensor | None = None,
) -> Loss:  # fmt: skip
    """Label-smoothed loss of hidden (..., D) for targets (...), where `counts` is true.

    If `weight` is a sample of the vocabulary, `correction` is minus the log of each row's chance of being in it.
    """
    device = hidden.device.type
    hidden, targets, counts = hidden.flatten(0, -2), targets.flatten(), counts.flatten()
    if hidden.is_cpu:  # elsewhere, picking rows would make the host wait for the device
        kept = counts.argsort(descending=True, stable=True)[: _ROW_STEP * math.ceil(int(counts.sum()) / _ROW_STEP)]
        hidden, targets, counts = hidden.index_select(0, kept), targets[kept], counts[kept]
    spread, underestimate = weight.new_full((len(weight),), 1 / len(weight)), 0.0
    if correction is not None:
        bias, spread = correction if bias is None else bias + correction, correction.softmax(0)
        underestimate = float((correction[targets] * counts).sum())
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    with torch.autocast(device, enabled=False):
        if torch.is_grad_enabled():
            objective, nll = _FusedLoss.apply(hidden, weight, bias, targets, counts, smoothing, spread, dtype)
            return Loss(objective, nll + underestimate)
        nll = uniform_nll = weight.new_zeros(())
        for rows in _chunks(hidden, len(weight)):
            log_probs = torch.nn.functional.linear(hidden[rows].to(weight.dtype), weight, bias).log_softmax(-1)
            nll = nll - (log_probs.gather(1, targets[rows, None])[:, 0] * counts[rows]).sum()
            uniform_nll = uniform_nll - (log_probs.mean(1) * counts[rows]).sum()
        return Loss((1 - smoothing) * nll + smoothing * uniform_nll, nll)
