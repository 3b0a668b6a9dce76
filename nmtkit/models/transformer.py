"""The Transformer's encoder and decoder. The settings also reach T5's, Marian's, Firefox's and Llama's variants."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings, SequenceSettings
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import DecoderNetwork, Dropout, Memory, Sinusoids, Tensors, build_norm, positions_of, resize
from nmtkit.models.ssru import Ssru
from nmtkit.tensors import positions

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}
_CACHE_GROWTH = 32
_SHORT = 256  # keys; the scores of longer sequences are better never held whole


class AttentionInputs(NamedTuple):
    """What every layer's self-attention needs to know about one pass."""

    positions: Tensor  # (T,); or (B, T) after prompts, whose lengths differ
    rotation: Tensor | None  # the same, then (heads of queries, keys and values, head width / 2); complex
    mask: Tensor | None  # broadcasts to (B, H, T, keys); None for a plain causal mask


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """All (B, H, length, d). `mask` says which keys are seen, or is added to the scores; None is causal."""
    grouped = key.shape[1] < query.shape[1]
    if query.device.type != "cpu" or query.dtype != torch.bfloat16 or key.shape[2] > _SHORT or grouped:
        return functional.scaled_dot_product_attention(
            query, key, value, mask, is_causal=mask is None, enable_gqa=grouped
        )
    # torch's fused CPU kernel sets up a bf16 product anew for every head, which costs more than the rest of a step.
    if mask is None:
        mask = torch.ones(query.shape[2], key.shape[2], dtype=torch.bool).tril()
    bias = torch.where(mask, 0.0, -torch.inf) if mask.dtype == torch.bool else mask
    scores = (query * query.shape[-1] ** -0.5) @ key.mT  # (B, H, T, keys)
    return (scores + bias.to(scores.dtype)).softmax(-1) @ value.to(scores.dtype)


class Sublayer(nn.Module):
    """A residual branch from D through `inner` features back to D, normalised before or after."""

    def __init__(self, settings: EncoderSettings, expanded: int, inner: int, input_bias: bool = False) -> None:
        super().__init__()
        self.settings = settings
        self.norm = build_norm(settings)
        self.input = Linear(settings.width, expanded, settings.bias or input_bias)
        self.output = Linear(inner, settings.width, settings.bias)
        self.dropout = Dropout(settings.dropout)

    def enter(self, x: Tensor) -> Tensor:
        return self.input(self.norm(x) if self.settings.pre_norm else x)

    def leave(self, x: Tensor, inner: Tensor) -> Tensor:
        x = self.dropout(self.output(inner), residual=x)
        return x if self.settings.pre_norm else self.norm(x)


class FeedForward(Sublayer):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, settings.ffn_size * (1 + settings.gated), settings.ffn_size)

    def forward(self, x: Tensor) -> Tensor:
        inner, activation = self.enter(x), _ACTIVATIONS[self.settings.activation]
        if not self.settings.gated:
            return self.leave(x, activation(inner))
        gate, value = inner.chunk(2, dim=-1)
        return self.leave(x, activation(gate) * value)


class SelfAttention(Sublayer):
    def __init__(self, settings: EncoderSettings) -> None:
        size, counts = settings.head_size, [settings.heads, settings.key_heads, settings.key_heads]
        super().__init__(settings, sum(counts) * size, counts[0] * size, getattr(settings, "attention_bias", False))
        self.counts, self.head_norm = counts, getattr(settings, "head_norm", "none")
        if self.head_norm != "none":
            self.query_norm, self.key_norm = (nn.RMSNorm(size, settings.norm_epsilon) for _ in range(2))

    def forward(self, x: Tensor, inputs: AttentionInputs, past: Tensor | None) -> Tensor:
        """`past`, when decoding, holds keys and values: (B, 2, their heads, capacity, head width)."""
        projected = self._normed("before", self.enter(x).unflatten(-1, (sum(self.counts), -1)))  # (B, T, heads, d)
        if inputs.rotation is not None:
            pairs = torch.view_as_complex(projected.float().unflatten(-1, (-1, 2)))
            projected = torch.view_as_real(pairs * inputs.rotation).flatten(-2).to(projected.dtype)
        query, key, value = (part.transpose(1, 2) for part in self._normed("after", projected).split(self.counts, 2))
        if past is not None:
            at, pairs = inputs.positions, torch.stack([key, value], 1)  # (B, 2, H, T, d)
            if at.ndim == 1:
                past.index_copy_(3, at, pairs)
            else:
                past.scatter_(3, at[:, None, None, :, None].expand_as(pairs), pairs)
            key, value = past.unbind(1)
        return self.leave(x, attend(query, key, value, inputs.mask).transpose(1, 2).flatten(2))

    def _normed(self, when: str, projected: Tensor) -> Tensor:
        if self.head_norm != when:
            return projected
        query, key, value = projected.split(self.counts, 2)
        return torch.cat([self.query_norm(query), self.key_norm(key), value], 2)


class CrossAttention(Sublayer):
    def __init__(self, settings: EncoderSettings) -> None:
        inner = settings.heads * settings.head_size
        super().__init__(settings, inner, inner)
        self.memory = Linear(settings.width, 2 * inner, settings.bias)

    def read(self, states: Tensor) -> Tensor:  # (B, S, D) -> (B, S, 2, H, d)
        return self.memory(states).unflatten(-1, (2, self.settings.heads, -1))

    def forward(self, x: Tensor, memory: Tensor, context: Tensors) -> Tensor:
        key, value = (part.transpose(1, 2) for part in memory.unbind(2))  # (B, H, S, d)
        query = self.enter(x).view(len(key), -1, *memory.shape[3:]).transpose(1, 2)
        mask = context["mask"][:, None, None]
        if "attention" in context:
            scores = (query @ key.mT * key.shape[-1] ** -0.5).masked_fill(~mask, -torch.inf)
            layers = getattr(self.settings, "decoder_layers", 1)
            context["attention"] = context["attention"] + scores.softmax(-1).mean(1) / layers
        return self.leave(x, attend(query, key, value, mask).transpose(1, 2).reshape(*x.shape[:2], -1))


class Layer(nn.Module):
    def __init__(self, settings: EncoderSettings, crosses: bool, recurrent: bool) -> None:
        super().__init__()
        self.attention = None if recurrent else SelfAttention(settings)
        self.ssru = Ssru(settings) if recurrent else None
        self.cross = CrossAttention(settings) if crosses else None
        self.ffn = FeedForward(settings)


class Stack(nn.Module):
    """What the encoder and the decoder have in common: positions, layers and a last norm."""

    buckets: Tensor

    def __init__(
        self, settings: EncoderSettings, layers: int, causal: bool, crosses: bool, recurrent: bool = False
    ) -> None:
        super().__init__()
        self.settings = settings
        self.input = resize(settings.embedding_size, settings.width)
        self.dropout = Dropout(settings.dropout)
        is_tensor2tensor = settings.positions == "tensor2tensor"
        self.absolute = Sinusoids(settings.width, is_tensor2tensor) if settings.sinusoidal else None
        self.rotary = Sinusoids(settings.head_size, rotary=settings) if settings.rotary else None
        is_learned = settings.positions == "learned"
        self.positions = nn.Embedding(settings.learned_positions, settings.width) if is_learned else None
        self.segments: nn.Embedding | None = None
        self.embedding_norm = build_norm(settings) if settings.embedding_norm else nn.Identity()
        self.relative = None
        if settings.positions == "relative" and not recurrent:
            table = positions.relative_buckets(settings.relative_buckets, settings.relative_distance, causal)
            self.register_buffer("buckets", torch.from_numpy(table), persistent=False)
            self.relative = nn.Embedding(settings.relative_buckets, settings.heads)
        self.layers = nn.ModuleList(Layer(settings, crosses, recurrent) for _ in range(layers))
        self.norm = build_norm(settings) if settings.pre_norm else nn.Identity()

    def enter(self, x: Tensor, at: Tensor) -> Tensor:
        x = self.input(x)
        if self.positions is not None:
            x = x + self.positions(at.clamp_max(self.settings.learned_positions - 1))
        return self.dropout(self.embedding_norm(x if self.absolute is None else x + self.absolute(at)))

    def run(self, x: Tensor, at: Tensor, mask: Tensor | None, context: Tensors, cache: Tensors) -> Tensor:
        x = self.enter(x, at)
        inputs = AttentionInputs(at, self._rotation(at), self._with_relative_bias(at, mask))
        for index, layer in enumerate(self.each_layer()):
            if layer.attention is not None:
                x = layer.attention(x, inputs, cache.get(f"past{index}"))
            if layer.ssru is not None:
                x = layer.ssru(x, at, cache.get(f"cell{index}"))
            if layer.cross is not None:
                x = layer.cross(x, context[f"memory{index}"], context)
            x = layer.ffn(x)
        return self.norm(x)

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def _rotation(self, at: Tensor) -> Tensor | None:
        if self.rotary is None:
            return None
        sines, cosines = self.rotary(at).float().chunk(2, dim=-1)
        turn, heads, shared = torch.complex(cosines, sines), self.settings.heads, self.settings.key_heads
        # Values get the identity: one multiplication over q, k and v is faster than slicing them apart.
        return torch.stack([turn] * (heads + shared) + [torch.ones_like(turn)] * shared, dim=-2)

    def _with_relative_bias(self, at: Tensor, mask: Tensor | None) -> Tensor | None:
        if self.relative is None:
            return mask
        if mask is None:
            mask = at[:, None] >= at
        reach = self.settings.relative_distance
        offsets = torch.arange(mask.shape[-1], device=at.device) - at[..., None]  # (T, keys), or (B, T, keys)
        bias = self.relative(self.buckets[offsets.clamp(-reach, reach) + reach]).movedim(-1, -3)
        return (bias[None] if at.ndim == 1 else bias).masked_fill(~mask, -torch.inf).contiguous()


class TransformerEncoder(Stack):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, settings.encoder_layers, causal=False, crosses=False)

    def forward(self, x: Tensor, mask: Tensor) -> Memory:
        return Memory(self.run(x, positions_of(x), mask[:, None, None], {}, {}), mask)


class TransformerDecoder(Stack, DecoderNetwork):
    def __init__(self, settings: SequenceSettings) -> None:
        crosses, recurrent = settings.encoder != "none", settings.decoder == "ssru"
        super().__init__(settings, settings.decoder_layers, causal=True, crosses=crosses, recurrent=recurrent)
        self.zero_start, self.reads_prompts = settings.zero_start, not (crosses or recurrent)

    def enter(self, x: Tensor, at: Tensor) -> Tensor:
        return super().enter(x * (at > 0)[..., None] if self.zero_start else x, at)

    def read(self, memory: Memory | None) -> Tensors:
        if memory is None:
            return {}
        crosses = [layer.cross for layer in self.each_layer() if layer.cross is not None]
        context = {f"memory{index}": cross.read(memory.states) for index, cross in enumerate(crosses)}
        return {"mask": memory.mask, **context}

    def new_cache(self, context: Tensors, rows: int) -> Tensors:
        like = next(self.parameters())
        empty = like.new_zeros(rows, 2, self.settings.key_heads, 0, self.settings.head_size)
        cache = {f"past{index}": empty for index in range(len(self.layers))}
        return {"position": like.new_zeros(rows, dtype=torch.long), **cache}

    def reserve(self, cache: Tensors, length: int) -> None:
        if length > (capacity := cache["past0"].shape[3]):
            growth = (0, 0, 0, max(_CACHE_GROWTH, capacity // 2, length - capacity))
            for index in range(len(self.layers)):
                cache[f"past{index}"] = functional.pad(cache[f"past{index}"], growth)

    def forward(self, x: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        if cache is None:
            return self.run(x, positions_of(x), None, context, {})
        if self.reads_prompts:
            at = cache["position"][:, None] + positions_of(x)  # (B, T)
            cache["position"] += x.shape[1]
        else:
            at = positions_of(x, cache)
        written = torch.arange(cache["past0"].shape[3], device=x.device) <= at[..., None]
        return self.run(x, at, written[:, None] if self.reads_prompts else written, context, cache)


class SsruDecoder(TransformerDecoder):
    """A row's whole past is one cell for each layer, so its cache never grows."""

    def new_cache(self, context: Tensors, rows: int) -> Tensors:
        device, width = next(self.parameters()).device, self.settings.width
        cells = {f"cell{index}": torch.zeros(rows, 1, width, device=device) for index in range(len(self.layers))}
        return {"position": torch.zeros(rows, dtype=torch.long, device=device), **cells}

    def reserve(self, cache: Tensors, length: int) -> None:
        pass

    def forward(self, x: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        return self.run(x, positions_of(x, cache), None, context, cache or {})
