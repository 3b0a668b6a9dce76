"""The settings of every built-in network, and the presets that name them. Needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nmtkit.errors import UsageError
from nmtkit.inputs import limits
from nmtkit.inputs.settings import require_range

Family = Literal["translation", "lm", "classification"]


@dataclass(frozen=True)
class Sizes:
    """What the data, not the user, fixes about a network."""

    source: int
    target: int
    """Tokens that it writes, or labels that it chooses from."""
    joined: bool = True
    pad: int = 0
    bos: int = 2
    paired: bool = False
    """Whether a classifier reads two texts."""

    def __post_init__(self) -> None:
        require_range(self, "source target", 1, limits.VOCABULARY)
        require_range(self, "pad bos", 0, max(self.source, self.target) - 1)


@dataclass(frozen=True)
class EncoderSettings:
    """What every built-in network has. docs/models.md explains each field."""

    encoder: Literal["transformer", "rnn", "gru", "lstm", "conv", "convlstm", "none"] = "transformer"
    width: int = 192
    embedding: int = 0
    scale_embedding: bool = True
    encoder_layers: int = 3
    dropout: float = 0.1
    # Transformer
    heads: int = 4
    head_width: int = 0
    ffn: int = 0
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False
    norm: Literal["layer", "rms"] = "layer"
    norm_epsilon: float = 1e-5
    pre_norm: bool = True
    bias: bool = False
    positions: Literal["sinusoidal", "tensor2tensor", "rotary", "both", "relative", "learned"] = "both"
    relative_buckets: int = 32
    relative_distance: int = 128
    # Recurrent and convolutional
    bidirectional: bool = False
    kernel: int = 3
    # Transformer, as BERT and BART have it
    learned_positions: int = 512
    embedding_norm: bool = False

    def __post_init__(self) -> None:
        require_range(self, "width heads kernel", 1, limits.WIDTH)
        require_range(self, "embedding head_width", 0, limits.WIDTH)
        require_range(self, "ffn", 0, limits.FEED_FORWARD)
        require_range(self, "encoder_layers", 1, limits.LAYERS)
        require_range(self, "relative_buckets", 4, limits.SEQUENCE_TOKENS)
        require_range(self, "relative_distance", self.relative_buckets, limits.SEQUENCE_TOKENS)
        require_range(self, "learned_positions", 1, 16 * limits.SEQUENCE_TOKENS)
        require_range(self, "dropout norm_epsilon", 0, 0.95)
        if self.width % 2 or self.kernel % 2 == 0:
            raise UsageError("width must be even, and kernel odd")
        if {"transformer", "ssru"} & set(self.parts):
            if not self.head_width and self.width % self.heads:
                raise UsageError(f"width {self.width} does not divide into {self.heads} heads")
            if self.rotary and self.head_size % 2:
                raise UsageError(f"rotary positions need an even head width, not {self.head_size}")

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.encoder,)

    @property
    def is_transformer(self) -> bool:
        return set(self.parts) <= {"transformer", "ssru", "none"}

    @property
    def embedding_size(self) -> int:
        return self.embedding or self.width

    @property
    def head_size(self) -> int:
        return self.head_width or self.width // self.heads

    @property
    def key_heads(self) -> int:
        return self.heads

    @property
    def ffn_size(self) -> int:
        return self.ffn or 2 * self.width

    @property
    def rotary(self) -> bool:
        return self.positions in ("rotary", "both")

    @property
    def sinusoidal(self) -> bool:
        return self.positions in ("sinusoidal", "tensor2tensor", "both")


@dataclass(frozen=True)
class SequenceSettings(EncoderSettings):
    """Any encoder, or none, under any decoder."""

    decoder: Literal["transformer", "ssru", "rnn", "gru", "lstm", "conv", "convlstm"] = "transformer"
    decoder_layers: int = 2
    tie_output: bool = True
    output_bias: bool = False
    attention: Literal["none", "additive", "dot"] = "dot"
    feed_summary: bool = False
    reverse_source: bool = False
    right_to_left: bool = False
    zero_start: bool = False
    """Whether a Transformer's decoder starts from a zero vector, and not from BOS's embedding."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "decoder_layers", 1, limits.LAYERS)

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.encoder, self.decoder)


@dataclass(frozen=True)
class LlamaSettings(SequenceSettings):
    """A decoder-only Transformer, with what the pretrained ones add to it."""

    kv_heads: int = 0
    head_norm: Literal["none", "before", "after"] = "none"
    """Whether each head of the queries and keys is normalised, before or after its rotation."""
    attention_bias: bool = False
    """Whether the queries, keys and values have biases, though nothing else may."""
    rotary_base: float = 10_000
    rotary_stretch: tuple[float, ...] = ()
    """By how much each pair of a head turns slower than the base implies."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "kv_heads", 0, self.heads)
        require_range(self, "rotary_base", 1)
        if (*self.parts, self.positions, self.pre_norm) != ("none", "transformer", "rotary", True):
            raise UsageError("llama is a pre-norm Transformer with rotary positions and no encoder")
        if self.heads % self.key_heads:
            raise UsageError(f"{self.heads} heads do not divide among {self.kv_heads} kv_heads")
        if len(self.rotary_stretch) not in (0, self.head_size // 2) or min(self.rotary_stretch, default=1) <= 0:
            raise UsageError("rotary_stretch takes a positive number for each pair of a head")

    @property
    def key_heads(self) -> int:
        return self.kv_heads or self.heads


@dataclass(frozen=True)
class ClassifierSettings(EncoderSettings):
    hypothesis_only: bool = False
    exact_match: bool = True
    adversarial: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "adversarial", 0, 100)
        if self.encoder == "none":
            raise UsageError("a classifier needs an encoder")


@dataclass(frozen=True)
class PretrainedClassifierSettings(EncoderSettings):
    """A Transformer that reads both texts as one sequence. With decoder layers, as BART has, it reads them twice."""

    decoder_layers: int = 0
    segments: bool = False
    """Whether the second text has an embedding of its own added."""
    pooling: Literal["first", "mean", "last"] = "first"
    head_activation: Literal["tanh", "relu"] = "tanh"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "decoder_layers", 0, limits.LAYERS)
        if self.encoder != "transformer" or (self.pooling == "last") != bool(self.decoder_layers):
            raise UsageError("this classifier is a Transformer, and pools the last token if it has a decoder")


@dataclass(frozen=True)
class Architecture:
    """An entry of the registry: what `--arch NAME` builds."""

    summary: str
    family: Family
    network: str
    """`module:Class`, imported on first use and called with the settings and `Sizes`."""
    settings: Any
    """A frozen dataclass of defaults, which `--set` changes."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """Training options that replace the automatic ones."""
    vocabulary: Mapping[str, Any] = field(default_factory=dict)
    """Vocabulary options for a work folder on which `build-vocab` was not run."""
    fitted: tuple[str, ...] = ()
    """Settings that the trainer fits to the corpus and the budget, unless the user sets them."""
    splits_words: bool = False
    """Whether its own vocabulary is of lower-case words with the punctuation split off."""
    shares_embeddings: bool = True
    """Whether one table embeds both languages, where they have one vocabulary."""


SEQUENCE_NETWORK = "nmtkit.models.sequence:SequenceModel"
PRETRAINED_CLASSIFIER = "nmtkit.models.pretrained_classifier:PretrainedClassifier"
_SHAPE = ("width", "heads", "ffn", "encoder_layers", "decoder_layers", "dropout")
_ADAM = {"optimizer": "adam", "weight_decay": 0.0, "label_smoothing": 0.0, "average_decay": 0.0}
_TEXTBOOK = {**_ADAM, "lr_scheduler": "fixed", "warmup_updates": 0}
_UNTIED = {"tie_output": False, "output_bias": True, "scale_embedding": False}
FIREFOX_NETWORK: dict[str, Any] = {
    "encoder": "transformer", "decoder": "ssru", "embedding": 0, "scale_embedding": True, "head_width": 0,
    "activation": "relu", "gated": False, "norm": "layer", "norm_epsilon": 1e-6, "pre_norm": False, "bias": True,
    "positions": "tensor2tensor", "embedding_norm": False, "tie_output": True, "output_bias": True,
    "reverse_source": False, "right_to_left": False, "zero_start": True,
}  # fmt: skip
"""What Firefox's runtimes take for granted. Only the sizes are free."""


def _sequence(summary: str, encoder: str, decoder: str, **settings: Any) -> Architecture:
    family: Family = "lm" if encoder == "none" else "translation"
    values: dict[str, Any] = {"encoder": encoder, "decoder": decoder, **settings}
    fitted = _SHAPE if decoder == "transformer" and not settings else ("dropout",)
    return Architecture(summary, family, SEQUENCE_NETWORK, SequenceSettings(**values), fitted=fitted)


def _recurrent(summary: str, cell: str, **settings: Any) -> Architecture:
    layers = {"width": 256, "encoder_layers": 1, "decoder_layers": 1, "bidirectional": True}
    return _sequence(summary, cell, cell, **layers | settings)


def _firefox(summary: str, width: int, ffn: int) -> Architecture:
    sizes: dict[str, Any] = {"width": width, "ffn": ffn, "heads": 8, "encoder_layers": 6, "decoder_layers": 2}
    return replace(_sequence(summary, **FIREFOX_NETWORK, **sizes), vocabulary={"type": "unigram"})


def _fairseq(summary: str, width: int, ffn: int, heads: int, **settings: Any) -> Architecture:
    """As in fairseq, no table of embeddings is shared unless a flag says so."""
    values = {"width": width, "ffn": ffn, "heads": heads, "encoder_layers": 6, "decoder_layers": 6}
    network = {"pre_norm": False, "bias": True, "positions": "tensor2tensor", "tie_output": False}
    own = _sequence(f"fairseq's {summary}", "transformer", "transformer", **values | network | settings)
    return replace(own, fitted=(), shares_embeddings=False)


def _classifier(summary: str, network: str, **settings: Any) -> Architecture:
    values: dict[str, Any] = {"width": 128, "encoder_layers": 1, "dropout": 0.15, **settings}
    path, fitted = f"nmtkit.models.{network}", ("adversarial",) if "adversarial" in values else ()
    return Architecture(summary, "classification", path, ClassifierSettings(**values), fitted=fitted)


_POOLED = "classifiers:SentenceClassifier"

BUILT_IN: dict[str, Architecture] = {
    "transformer": _sequence("Transformer, sized to the corpus and time", "transformer", "transformer"),
    "transformer-tiny": replace(
        _sequence(
            "Transformer-Tiny (Wu et al. 2021)", "transformer", "transformer",
            width=128, ffn=256, encoder_layers=4, decoder_layers=4, dropout=0.3, positions="sinusoidal",
        ),
        vocabulary={"type": "bpe", "size": 10_000},
        fitted=(),
    ),
    "marian": replace(
        _sequence(
            "Marian's Transformer, as OPUS-MT has it, sized like transformer", "transformer", "transformer",
            pre_norm=False, bias=True, activation="silu", positions="sinusoidal", zero_start=True,
        ),
        fitted=_SHAPE,
    ),
    "firefox-tiny": _firefox("Firefox's smaller student, with an SSRU decoder (Kim et al. 2019)", 256, 1536),
    "firefox-base": _firefox("Firefox's larger student", 512, 2048),
    "transformer_iwslt_de_en": _fairseq("Transformer for small corpora", 512, 1024, 4),
    "transformer_wmt_en_de": _fairseq("base Transformer", 512, 2048, 8),
    "transformer_vaswani_wmt_en_de_big": _fairseq("big Transformer", 1024, 4096, 16, dropout=0.3),
    "transformer_vaswani_wmt_en_fr_big": _fairseq("big Transformer, with less dropout", 1024, 4096, 16),
    "transformer_wmt_en_de_big": _fairseq("big one, less its attention dropout", 1024, 4096, 16, dropout=0.3),
    "transformer_wmt_en_de_big_t2t": _fairseq(
        "big pre-norm one, less its attention and activation dropout", 1024, 4096, 16, dropout=0.3, pre_norm=True
    ),
    "rnn": _recurrent("Plain recurrent encoder-decoder, no attention", "rnn", attention="none"),
    "gru": _recurrent("GRU encoder-decoder, no attention", "gru", attention="none", feed_summary=True),
    "lstm": _recurrent("LSTM encoder-decoder, no attention", "lstm", attention="none", feed_summary=True),
    "gru-attention": _recurrent("GRU with additive (Bahdanau) attention", "gru", attention="additive"),
    "lstm-attention": _recurrent("LSTM with dot-product (Luong) attention", "lstm"),
    "conv": _sequence("Gated convolutions with attention (Gehring et al. 2017)", "conv", "conv"),
    "convlstm": _recurrent("LSTM whose gates are convolutions, with attention", "convlstm", width=192),
    "d2l-gru": replace(
        _recurrent(
            "The GRU of Dive into Deep Learning", "gru",
            width=32, encoder_layers=2, decoder_layers=2, bidirectional=False,
            attention="none", feed_summary=True, **_UNTIED,
        ),
        training={**_TEXTBOOK, "lr": 0.005, "batch_size": 64, "max_epoch": 300, "max_positions": 10},
        vocabulary={"type": "word", "min_freq": 2, "joined": False},
        fitted=(),
        splits_words=True,
    ),
    "sutskever-lstm": replace(
        _recurrent(
            "Four-layer LSTM (Sutskever et al. 2014)", "lstm",
            encoder_layers=4, decoder_layers=4, bidirectional=False, attention="none", reverse_source=True,
            **_UNTIED,
        ),
    ),
    "transformer-lm": _sequence("Decoder-only Transformer, sized like transformer", "none", "transformer"),
    "llama": Architecture(
        "Decoder-only Transformer, as imported language models are", "lm", SEQUENCE_NETWORK,
        LlamaSettings(
            encoder="none", decoder_layers=4, positions="rotary", norm="rms", activation="silu", gated=True
        ),
    ),
    "char-lstm": replace(
        _sequence(
            "The textbook character LSTM", "none", "lstm",
            embedding=128, width=256, dropout=0.0, attention="none", **_UNTIED,
        ),
        training={**_TEXTBOOK, "lr": 0.001, "batch_size": 128, "max_positions": 125},
        vocabulary={"type": "char"},
        fitted=(),
    ),
    "esim": _classifier(
        "ESIM (Chen et al. 2017)", "entailment:Esim",
        encoder="lstm", bidirectional=True, width=80, dropout=0.1, adversarial=1.2,
    ),
    "decomposable-attention": _classifier(
        "Attend, compare, aggregate (Parikh et al. 2016)", "entailment:DecomposableAttention", width=200
    ),
    "rnn-encoder": _classifier("Pooled plain recurrent encoder", _POOLED, encoder="rnn"),
    "gru-encoder": _classifier("Pooled GRU", _POOLED, encoder="gru"),
    "lstm-encoder": _classifier("Pooled LSTM", _POOLED, encoder="lstm"),
    "bilstm-encoder": _classifier(
        "Pooled bidirectional LSTM", _POOLED, encoder="lstm", bidirectional=True, width=256
    ),
    "cnn-encoder": _classifier("Pooled 1-D convolutions", _POOLED, encoder="conv", encoder_layers=2),
    "transformer-encoder": _classifier("Pooled Transformer", _POOLED, encoder_layers=2),
    "bert": Architecture(
        "One Transformer over both texts, as imported classifiers are", "classification", PRETRAINED_CLASSIFIER,
        PretrainedClassifierSettings(width=128, encoder_layers=2, segments=True, pooling="mean"),
    ),
}  # fmt: skip
