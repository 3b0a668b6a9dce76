"""Labelling texts or pairs, and evaluating those labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nmtkit import files
from nmtkit.classification.judges import Judge, NetworkJudge, PromptJudge, ZeroShotJudge
from nmtkit.data.labelled import NLI_LABELS, NO_LABEL, read_labelled
from nmtkit.data.options import TableOptions
from nmtkit.data.overlap import SeenExamples, repeats
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.host import progress
from nmtkit.host.hardware import Device
from nmtkit.inputs import settings
from nmtkit.metrics.classification import LabelScores, score_labels
from nmtkit.runtime import streaming
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Backend, Runtime
from nmtkit.translation.translator import Translator

_WINDOW = 512


@dataclass(frozen=True)
class Prediction:
    texts: tuple[str, ...]
    label: str
    """Empty for a blank input."""
    probabilities: dict[str, float]

    @property
    def confidence(self) -> float:
        return self.probabilities.get(self.label, 0.0)


@dataclass(frozen=True)
class Evaluation:
    scores: LabelScores
    results: list[tuple[str, Prediction]]
    """Each gold label with its prediction."""
    skipped: int
    """Examples without a label."""
    duplicates: int
    conflicts: int
    overlap: int | None
    """Examples that the model was trained on; None where its training data is unknown."""

    def mistakes(self, count: int) -> list[tuple[str, Prediction]]:
        """The most confident ones."""
        wrong = [(gold, found) for gold, found in self.results if found.label != gold]
        return sorted(wrong, key=lambda result: -result[1].confidence)[:count]


class Classifier:
    """A classifier, or any text-to-text model with a prompt. It may be used from several threads."""

    def __init__(
        self,
        model: Model,
        *,
        backend: Backend = "auto",
        device: Device = "auto",
        threads: int | None = None,
        prompt: str | None = None,
        label_words: Mapping[str, str] | None = None,
        labels: Sequence[str] | None = None,
        hypothesis: str = "This example is {}.",
    ) -> None:
        """With `labels`, a judge of entailment chooses among them, by putting each into `hypothesis`."""
        loaded = load(model, Runtime(backend, device, threads), "nli", "classify", "translation")
        self.folder = loaded.folder
        self._judge: Judge
        if self.folder.config.task == "translation":
            self._judge = PromptJudge(Translator(loaded, source_prefix=""), prompt, label_words)
        elif prompt or label_words:
            raise UsageError("--prompt and --label-words are for text-to-text models, not trained classifiers")
        else:
            self._judge = NetworkJudge(loaded)
        if labels is not None:
            self._judge = ZeroShotJudge(
                self._judge, labels.split(",") if isinstance(labels, str) else labels, hypothesis
            )

    @property
    def labels(self) -> tuple[str, ...]:
        return self._judge.labels

    @property
    def paired(self) -> bool:
        return self._judge.paired

    def classify(self, examples: Iterable[str | Sequence[str]]) -> list[Prediction]:
        """Each example is a text, or for a model of pairs a premise and a hypothesis."""
        rows = [(example,) if isinstance(example, str) else tuple(example) for example in examples]
        filled = [index for index, row in enumerate(rows) if "".join(row).strip()]
        if any(len(rows[index]) != 1 + self.paired for index in filled):
            raise UsageError(f"this model takes {'pairs of texts' if self.paired else 'single texts'}")
        predictions = [Prediction(row, "", {}) for row in rows]
        for index, logits in zip(filled, self._judge.logits([rows[index] for index in filled]), strict=True):
            weights = np.exp(logits - logits.max())
            probabilities = dict(zip(self.labels, (weights / weights.sum()).tolist(), strict=True))
            predictions[index] = Prediction(rows[index], self.labels[int(logits.argmax())], probabilities)
        return predictions

    def stream(self, examples: Iterable[str | Sequence[str]]) -> Iterator[Prediction]:
        return streaming.stream(examples, lambda window, _: self.classify(window), _WINDOW)

    def evaluate(self, path: files.PathLike, encoding: str = "utf-8", **table: Any) -> Evaluation:
        """Score a labelled file. `table` has the fields of `TableOptions`."""
        everything = list(read_labelled(path, self.paired, settings.create(TableOptions, table), encoding))
        rows = [row for row in everything if row.label != NO_LABEL and all(map(str.strip, row.texts))]
        if not rows:
            raise NmtkitError(f"{files.display_name(path)} has no labelled examples")
        # A label that the model never learnt counts against it, if it is one of the task's own.
        names = {label.casefold(): label for label in self.labels}
        names |= {label: label for label in NLI_LABELS if label not in names and any(r.label == label for r in rows)}
        for row in rows:
            if row.label.casefold() not in names:
                raise NmtkitError(
                    f"{row.where}: the model has no label {excerpt(row.label)}, "
                    f"only {excerpt(', '.join(self.labels), 300)}; see --label-map"
                )
        gold, texts = [names[row.label.casefold()] for row in rows], [row.texts for row in rows]
        found = list(progress.bar(self.stream(texts), total=len(texts), unit=" examples"))
        seen, normalize = SeenExamples.load(self.folder.path), self.folder.config.source_normalizer
        return Evaluation(
            score_labels(gold, [prediction.label for prediction in found], list(names.values())),
            list(zip(gold, found, strict=True)),
            len(everything) - len(rows),
            *repeats((*own, label) for own, label in zip(texts, gold, strict=True)),
            seen.count_in([normalize(text) for text in own] for own in texts) if seen else None,
        )
