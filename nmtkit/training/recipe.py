"""The defaults: a model size and optimiser settings fitted to the corpus, the budget and the device.

They depend on no timing, so one command on one machine always makes the same choice.
docs/training.md gives the evidence for them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from nmtkit.architectures import PRETRAINED_CLASSIFIER, SEQUENCE_NETWORK, Architecture, Sizes
from nmtkit.data.shards import Split
from nmtkit.inputs import settings
from nmtkit.models import packed
from nmtkit.training.options import Recipe, TrainOptions


class Shape(NamedTuple):
    width: int
    heads: int
    ffn: int
    encoder_layers: int
    decoder_layers: int


_LADDER = (
    Shape(64, 2, 128, 2, 1),
    Shape(96, 3, 192, 2, 2),
    Shape(128, 4, 256, 3, 2),
    Shape(160, 4, 320, 3, 2),
    Shape(192, 4, 384, 3, 2),
    Shape(192, 4, 512, 4, 3),
    Shape(256, 4, 768, 4, 3),
    Shape(256, 4, 1024, 6, 3),
    Shape(384, 6, 1536, 6, 3),
    Shape(512, 8, 2048, 6, 4),
    Shape(768, 12, 3072, 8, 4),
)
_SOFTMAX_SAMPLES = 1000
_SAMPLED_FROM = 5000  # tokens in the vocabulary; sampling a smaller one saves too little
_LEAST_SHARE = 0.15  # of a corpus; its very rarest pairs are mostly noise
_TOKENS_PER_WEIGHT = 3.0  # a larger model would be left undertrained
_WEIGHTS_PER_CORPUS_TOKEN = 8.0  # a larger model would only learn the corpus by heart
_ANCHOR = 0.01
_SMALLEST_CAP = 700_000
_CLASSIFIER_WEIGHTS = 1_000_000  # nominal, to foresee a classifier's epochs
_MEMORISING_EPOCHS = 8
_STURDY_CORPUS = 250_000  # tokens; a doubled attack slows a smaller one's learning too much


@dataclass(frozen=True)
class Machine:
    flops: float
    """Sustained, over all processes."""
    is_gpu: bool
    processes: int = 1
    can_pack: bool = False
    """Whether a Transformer can train on batches without padding here."""

    @classmethod
    def rate(cls, device: str, threads: int, precision: str, processes: int) -> "Machine":
        cpu = 4e10 * threads**0.9 * {"fp32": 1, "int16": 1.25, "bf16": 2.4}[precision]
        each = {"cuda": 3e12 if precision == "fp32" else 2e13, "mps": 6e11}.get(device, cpu)
        return cls(each * processes, device != "cpu", processes, device == "cpu" and packed.is_available())


@dataclass(frozen=True)
class Planner:
    architecture: Architecture
    sizes: Sizes
    corpus: Split
    machine: Machine
    options: TrainOptions
    inherited: Any = None
    """The settings of the network that is fine-tuned."""
    adapts: bool = False
    """Whether a translator is to learn a domain, and keep the rest."""

    @property
    def corpus_tokens(self) -> int:
        return self.corpus.tokens.get("target") or self.corpus.tokens["source"]

    @property
    def will_memorise(self) -> bool:
        """Whether this is a classifier that will pass over its corpus often enough to learn it by heart."""
        if self.architecture.family != "classification" or self.options.finetune_from_model:
            return False
        return self._tokens_seen(_CLASSIFIER_WEIGHTS) >= _MEMORISING_EPOCHS * self.corpus_tokens

    @property
    def is_packed(self) -> bool:
        if not self.machine.can_pack or self.architecture.network not in (SEQUENCE_NETWORK, PRETRAINED_CLASSIFIER):
            return False
        chosen = self.inherited or settings.update(self.architecture.settings, self.options.set)
        return packed.suits(chosen) and max(self.corpus.longest.values(), default=0) <= packed.LONGEST

    @property
    def softmax_samples(self) -> int:
        if self.options.softmax_samples is not None:
            return self.options.softmax_samples * (self.is_packed and self.architecture.family != "classification")
        is_worth_it = self.architecture.family != "classification" and self.sizes.target >= _SAMPLED_FROM
        return _SOFTMAX_SAMPLES if self.is_packed and is_worth_it and (self.adapts or not self.inherited) else 0

    def default_epochs(self) -> int:
        """For a run given no limit: many passes over a small corpus, few over a large one."""
        if self.inherited and self.architecture.network == PRETRAINED_CLASSIFIER:
            return 3
        if self.architecture.family == "classification":
            return round(min(30, max(3, 12 * (5e5 / self.corpus_tokens) ** 0.3)))
        return round(min(100, max(2, 20 * (5e5 / self.corpus_tokens) ** 0.4)))

    def network_settings(self) -> Any:
        fitted: dict[str, Any] = {}
        if "width" in self.architecture.fitted:
            fitted = self._shape()._asdict()
            if self.architecture.family == "lm":
                fitted["decoder_layers"] += fitted.pop("encoder_layers") - 1
            if "width" in self.options.set:  # the heads and the feed-forward width follow the user's
                width = settings.checked(type(self.architecture.settings), self.options.set)["width"]
                fitted |= {"ffn": 0, "heads": next((h for h in (max(4, width // 64), 4, 2) if width % (2 * h) == 0), 1)}
            fitted["output_bias"] = True
        if "adversarial" in self.architecture.fitted and self.will_memorise and self.corpus_tokens >= _STURDY_CORPUS:
            fitted["adversarial"] = 2 * self.architecture.settings.adversarial
        chosen = settings.update(self.architecture.settings, fitted | self.options.set)
        if "dropout" in self.architecture.fitted and "dropout" not in self.options.set:
            chosen = settings.update(chosen, {"dropout": self._dropout(self._weights(chosen))})
        return chosen

    def recipe(self, weights: int) -> Recipe:
        """For a network with this many weights."""
        chosen = self.inherited or self.network_settings()
        weights = self._weights(chosen) if self.softmax_samples else weights
        family, finetuning = self.architecture.family, bool(self.options.finetune_from_model)
        seen = self._tokens_seen(weights)
        is_tuned = self.is_packed and family == "translation" and not finetuning
        batch = 1150 * (seen / 2.5e6) ** 0.5
        if self.machine.is_gpu and self.options.max_minutes:
            batch *= 1.5
        largest = (2048 if family == "classification" else 8000) * (4 if self.machine.is_gpu else 1)
        batch = min(max(batch, 512), largest) / self.machine.processes
        # A step limit can be raised later, so its schedule must not depend on it.
        open_ended = self.options.has_limit and not self.options.max_minutes
        values: dict[str, Any] = {
            "optimizer": "adam" if finetuning else "muon",
            "lr_scheduler": "inverse_sqrt" if open_ended else "linear",
            "warmup_updates": 40,
            "weight_decay": 0.0 if finetuning else 0.1,
            "decay_embeddings": not self.options.embeddings,
            "embedding_pace": 0.15 if self.options.embeddings and self.will_memorise else 1.0,
            "clip_norm": 1.0,
            "label_smoothing": 0.1
            if family == "translation" and (finetuning or seen > 3 * self.corpus_tokens)
            else 0.0,
            "packed": self.is_packed,
            "softmax_samples": self.softmax_samples,
            "average_decay": 0.998,
            "max_tokens": 64 * max(4, round(batch / 64)),
            "best_checkpoint_metric": "accuracy" if family == "classification" else "loss",
        }
        if family == "translation" and self.options.max_minutes and not (self.options.max_epoch or finetuning):
            values["corpus_share"] = round(min(1, max(_LEAST_SHARE, 1.1 * seen / self.corpus_tokens)), 3)
        if finetuning and self.architecture.network == PRETRAINED_CLASSIFIER:
            # Batches count each pair's longer text, and rates fall with the width, as BERT's users found.
            values |= {"freeze_embeddings": True, "max_tokens": 832, "lr": 2e-4 * (384 / chosen.width) ** 2}
        if self.adapts:  # the large epsilon leaves alone the embeddings of words that the domain lacks
            values |= {"anchor": _ANCHOR, "lr": 5e-4 * min(1, 256 / chosen.width), "adam_eps": 1e-4}
            values |= {"label_smoothing": 0.0, "max_tokens": max(values["max_tokens"], 1024 // self.machine.processes)}
        given = _given(self.architecture.training) | _given(vars(self.options))
        if "batch_size" in given:
            values["max_tokens"] = 1 << 15
        values |= given
        if is_tuned and values["optimizer"] == "muon":
            values["embedding_pace"] = 0.5
            values.setdefault("adam_eps", 0.15 / values["max_tokens"])
            values.setdefault("lr", 0.02 * min(1, (1e6 / seen) ** 0.2))
        if finetuning:
            values.setdefault("lr", 1e-4)
        elif values["optimizer"] == "adam":
            values.setdefault("lr", 0.002)
        values.setdefault("lr", (0.008 if family == "classification" else 0.01) * min(1, (2e6 / weights) ** 0.4))
        return settings.create(Recipe, values)

    def _weights(self, shape: Any) -> int:
        attention, ffn = 4 * shape.width**2, 2 * shape.width * (shape.ffn or 2 * shape.width)
        layers = (shape.encoder_layers + shape.decoder_layers) * (attention + ffn)
        crosses = shape.decoder_layers * attention * (self.architecture.family == "translation")
        scored = min(self.sizes.target, 2 * self.softmax_samples or math.inf)  # a batch's own tokens are about as many
        return int(layers + crosses + scored * shape.width)

    def _tokens_seen(self, weights: int) -> float:
        """Step limits are left out, so that raising one later would have changed nothing."""
        if self.options.max_minutes:
            return 60 * self.options.max_minutes * self.machine.flops / (6 * weights)
        return self.default_epochs() * self.corpus_tokens

    def _shape(self) -> Shape:
        cap = max(_SMALLEST_CAP, _WEIGHTS_PER_CORPUS_TOKEN * self.corpus_tokens)
        if not self.options.max_minutes:  # as for half an hour
            cap = min(cap, math.sqrt(1800 * self.machine.flops / (6 * _TOKENS_PER_WEIGHT)))
        affordable = [
            shape
            for shape in _LADDER
            if (weights := self._weights(shape)) <= cap
            and (not self.options.max_minutes or self._tokens_seen(weights) >= _TOKENS_PER_WEIGHT * weights)
        ]
        return affordable[-1] if affordable else _LADDER[0]

    def _dropout(self, weights: int) -> float:
        epochs = self._tokens_seen(weights) / self.corpus_tokens
        pressure = epochs * min(1, weights / (4 * self.corpus_tokens)) ** 0.5
        return next((rate for bound, rate in ((3, 0.0), (7, 0.05), (14, 0.1), (28, 0.2)) if pressure < bound), 0.3)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    """The recipe's fields among `values`, where they are set."""
    return {f.name: values[f.name] for f in fields(Recipe) if values.get(f.name) is not None}


def changed_by(recipe: Recipe, options: TrainOptions) -> Recipe:
    """A stored recipe, with whatever a resuming command sets anew."""
    return settings.update(recipe, _given(vars(options)))
