"""fairseq-train's flags that are other names for ours, and those that ask for what happens anyway."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from nmtkit.errors import UsageError
from nmtkit.inputs import settings
from nmtkit.inputs.settings import unlisted_option as flag
from nmtkit.training.fairseq_refusals import refuse

log = logging.getLogger(__name__)

_OF_BOTH_HALVES = {"embed_dim": "width", "ffn_embed_dim": "ffn", "attention_heads": "heads"}
_OF_BOTH_HALVES |= {"normalize_before": "pre_norm", "learned_pos": "positions"}
_ACTIVATIONS = {"gelu_accurate": "gelu_tanh", "gelu_fast": "gelu_tanh", "swish": "silu"}


@dataclass(frozen=True)
class FairseqFlags:
    """docs/fairseq.md lists them. Values that cannot be honoured never get this far."""

    encoder_layers: int | None = flag(None)
    decoder_layers: int | None = flag(None)
    encoder_embed_dim: int | None = flag(None)
    decoder_embed_dim: int | None = flag(None)
    encoder_ffn_embed_dim: int | None = flag(None)
    decoder_ffn_embed_dim: int | None = flag(None)
    encoder_attention_heads: int | None = flag(None)
    decoder_attention_heads: int | None = flag(None)
    encoder_normalize_before: bool = flag(False)
    decoder_normalize_before: bool = flag(False)
    encoder_learned_pos: bool = flag(False)
    decoder_learned_pos: bool = flag(False)
    activation_fn: str | None = flag(None)
    layernorm_embedding: bool = flag(False)
    no_scale_embedding: bool = flag(False)
    share_decoder_input_output_embed: bool = flag(False)
    criterion: str | None = flag(None)
    stop_time_hours: float | None = flag(None)
    cpu: bool = flag(False)
    bf16: bool = flag(False)
    # Already so
    task: str | None = flag(None)
    bpe: str | None = flag(None)
    dataset_impl: str | None = flag(None)
    train_subset: str | None = flag(None)
    valid_subset: str | None = flag(None)
    attention_dropout: float | None = flag(None)
    activation_dropout: float | None = flag(None)
    relu_dropout: float | None = flag(None)
    eval_bleu_detok: str | None = flag(None)
    eval_bleu_remove_bpe: str | None = flag(None, metavar="[MARK]")
    eval_bleu_print_samples: bool = flag(False)
    maximize_best_checkpoint_metric: bool = flag(False)
    no_epoch_checkpoints: bool = flag(False)

    def network_settings(self) -> dict[str, Any]:
        values = {
            "encoder_layers": self.encoder_layers,
            "decoder_layers": self.decoder_layers,
            "activation": _ACTIVATIONS.get(self.activation_fn or "", self.activation_fn),
            "embedding_norm": self.layernorm_embedding or None,
            "scale_embedding": False if self.no_scale_embedding else None,
            "tie_output": self.share_decoder_input_output_embed or None,
        }
        values |= {ours: self._of_both_halves(theirs) for theirs, ours in _OF_BOTH_HALVES.items()}
        return _given(values | {"positions": values["positions"] and "learned"})

    def options(self) -> dict[str, Any]:
        values = {
            "label_smoothing": 0.0 if self.criterion == "cross_entropy" else None,
            "max_minutes": 60 * self.stop_time_hours if self.stop_time_hours else None,
            "device": "cpu" if self.cpu else None,
            "precision": "bf16" if self.bf16 else None,
        }
        return _given(values)

    def _of_both_halves(self, name: str) -> Any:
        flags = {
            f"--{half}-{name.replace('_', '-')}": getattr(self, f"{half}_{name}") for half in ("encoder", "decoder")
        }
        given = {flag: value for flag, value in flags.items() if value is not None and value is not False}
        if len(set(given.values())) > 1:
            raise UsageError(
                f"the encoder and the decoder have one shape here, so give {' and '.join(flags)} one value"
            )
        if len(given) == 1:
            log.warning(f"{min(given)} sets both the encoder and the decoder, which have one shape here")
        return next(iter(given.values()), None)


def in_our_words(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `train`, with fairseq's made into those of `TrainOptions`."""
    refuse(keywords)
    names = {field.name for field in fields(FairseqFlags)}
    theirs = settings.create(FairseqFlags, {name: value for name, value in keywords.items() if name in names})
    ours = {name: value for name, value in keywords.items() if name not in names}
    if theirs.maximize_best_checkpoint_metric and ours.get("best_checkpoint_metric") in (None, "loss"):
        raise UsageError("--maximize-best-checkpoint-metric needs --best-checkpoint-metric bleu")
    shape = theirs.network_settings() | ({"tie_output": True} if ours.get("share_all_embeddings") else {})
    return _joined(ours, theirs.options()) | ({"set": _joined(ours.get("set", {}), shape)} if shape else {})


def _joined(ours: Mapping[str, Any], implied: Mapping[str, Any]) -> dict[str, Any]:
    for name in ours.keys() & implied.keys():
        if str(ours[name]).lower() != str(implied[name]).lower():
            raise UsageError(f"{name} is given as {ours[name]}, and by one of fairseq's flags as {implied[name]}")
    return {**ours, **implied}


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
