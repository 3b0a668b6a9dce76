"""The training loop: when to update, validate, save and stop."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import torch
from torch import nn

from nmtkit.data.batches import Batch
from nmtkit.errors import NmtkitError
from nmtkit.host import progress
from nmtkit.models.building import export_weights
from nmtkit.store.config import CONFIG
from nmtkit.store.folder import WEIGHTS, ModelFolder
from nmtkit.training import checkpoint
from nmtkit.training.journal import Journal
from nmtkit.training.learner import Learner
from nmtkit.training.optimizers import learning_rate
from nmtkit.training.options import TrainOptions
from nmtkit.training.workers import start_workers

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 120
_FEWEST_UPDATES_BETWEEN_VALIDATIONS = 100
_MOST_UPDATES_BETWEEN_VALIDATIONS = 2000
_CLOSING_SECONDS = 2.0  # for the last save, the plot and leaving Python

ValidationCallback = Callable[[nn.Module], Mapping[str, float]]
"""Shows sample outputs of a network, and returns whatever scores it took beside the loss."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, after its state was saved."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


@dataclass
class _Window:
    """Totals since the last log line. The loss stays on the device until it is reported."""

    nll: torch.Tensor | float = 0.0
    units: int = 0
    seconds: float = 0.0
    rate: float = 0.0


@dataclass
class Trainer:
    run: checkpoint.Run
    folder: ModelFolder
    learner: Learner
    options: TrainOptions
    validate: ValidationCallback
    started: float
    """When the command began, by `time.monotonic`; the time budget counts from then."""
    reserved_share: float = 0.0
    """Of the time budget, for what the caller does afterwards."""
    _window: _Window = field(default_factory=_Window)
    _signal: int = 0

    def __post_init__(self) -> None:
        self.progress, self.cluster = self.run.progress, self.learner.cluster
        self._splits = self.learner.batcher.shards.manifest.splits
        self._epoch_examples = self._splits["train"].examples * self.run.recipe.corpus_share
        self._clock_zero = self.started - self.progress.seconds
        self._saved_at = self.progress.seconds
        self._first_second = 0.0 if self.progress.updates else time.monotonic() - self.started
        self._validation_seconds = 0.0
        self._journal = None
        if self.cluster.leads:
            self._journal = Journal(self.folder.path, self.progress.updates, self.options.tensorboard_logdir)

    def train(self) -> None:
        if self.progress.updates and not (self.folder.path / WEIGHTS).exists():
            log.warning(f"{WEIGHTS} is missing; restoring it from the resume state, which has the latest weights")
            self.progress.best = None
            self._publish()
        if self.progress.updates and not (self.folder.path / CONFIG).exists() and self.cluster.leads:
            self.folder.save_description()
        if self.progress.updates and self._is_done():
            log.info(f"nothing to do: the run stopped at update {self.progress.updates}; raise its limit to go on")
            return
        shape = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining} {desc}"
        with (
            start_workers(self.run.recipe.max_tokens if self.run.recipe.packed else 0) as self.learner.workers,
            self._deferred_signals(),
            progress.bar(total=1.0, bar_format=shape) as self._bar,
        ):
            self._save()
            for batches, ends_epoch in self._updates():
                self._update(batches, ends_epoch)
                if self._after_update(ends_epoch):
                    break
        if self._journal:
            self._journal.close()
        if self._signal:
            log.info(f"stopped and saved at update {self.progress.updates}; the same command resumes")
            raise Interrupted(self._signal)

    def _updates(self) -> Iterator[tuple[list[Batch], bool]]:
        """The batches of each update, for all processes, and whether they end an epoch."""
        size = self.run.recipe.update_freq * self.cluster.size
        while True:
            epoch = self.learner.batcher.epoch("train", self.run.recipe.seed, self.progress.epochs)
            remaining = islice(epoch, self.progress.batches, None)
            upcoming = list(islice(remaining, size))
            if not upcoming:  # resumed with larger batches than the epoch has left
                self.progress.epochs, self.progress.batches = self.progress.epochs + 1, 0
            while current := upcoming:
                upcoming = list(islice(remaining, size))
                yield current, not upcoming

    def _update(self, batches: list[Batch], ends_epoch: bool) -> None:
        state, window, began = self.progress, self._window, time.monotonic()
        window.rate = learning_rate(self.run.recipe, state.updates + 1, self._spent())
        window.nll = window.nll + self.learner.update(batches, window.rate, state.updates + 1)
        units = sum(batch.units for batch in batches)
        window.units += units
        window.seconds += time.monotonic() - began
        state.updates += 1
        state.tokens += units
        state.batches += len(batches)
        state.examples += sum(len(batch.rows) for batch in batches)
        if ends_epoch:
            state.epochs, state.batches, state.examples = state.epochs + 1, 0, 0

    def _after_update(self, ends_epoch: bool) -> bool:
        """Log, validate and save as they fall due; true when it is time to stop."""
        state, options = self.progress, self.options
        # All processes take one clock and one signal, and so make the same decisions.
        state.seconds, signalled = self.cluster.greatest([time.monotonic() - self._clock_zero, self._signal])
        done, scheduled = self._is_done(), self._validation_is_due(ends_epoch)
        if state.updates % options.log_interval == 0 or done or scheduled or signalled:
            self._report()
        if scheduled or done:
            self._validate(scheduled)
        if options.save_interval_updates:
            save_is_due = state.updates % options.save_interval_updates == 0
        else:
            save_is_due = state.seconds - self._saved_at > _SAVE_EVERY_SECONDS
        if save_is_due or scheduled or done or signalled:
            self._save()
        self._bar.update(min(1.0, self._spent()) - self._bar.n)
        self._signal = int(signalled) or self._signal
        return bool(signalled) or done or self._out_of_patience()

    def _spent(self) -> float:
        """The share of the nearest limit that is used up."""
        state, options = self.progress, self.options
        shares = [0.0]
        if options.max_update:
            shares.append(state.updates / options.max_update)
        if options.max_epoch:
            shares.append((state.epochs + min(1 - 1e-9, state.examples / self._epoch_examples)) / options.max_epoch)
        if options.max_minutes and state.updates:
            closing = min(_CLOSING_SECONDS, 3 * options.max_minutes) + self._closing_validation_seconds()
            span = 60 * options.max_minutes * (1 - self.reserved_share) - closing - self._first_second
            shares.append((state.seconds - self._first_second) / span if span > 0 else 1.0)
        return max(shares)

    def _closing_validation_seconds(self) -> float:
        if self._validation_seconds or "valid" not in self._splits:
            return self._validation_seconds
        epochs = self.progress.epochs + self.progress.examples / self._epoch_examples
        epoch_seconds = (self.progress.seconds - self._first_second) / epochs
        guess = 0.4 * epoch_seconds * self._splits["valid"].examples / self._epoch_examples
        return min(guess, 6 * (self.options.max_minutes or 0))

    def _is_done(self) -> bool:
        return self._spent() >= 1 or self._out_of_patience()

    def _out_of_patience(self) -> bool:
        return self.progress.validations_since_best >= (self.options.patience or math.inf)

    def _validation_is_due(self, ends_epoch: bool) -> bool:
        if interval := self.options.validate_interval_updates:
            return self.progress.updates % interval == 0
        waited = self.progress.updates - self.progress.validated_at
        enough = self.options.patience or waited >= _FEWEST_UPDATES_BETWEEN_VALIDATIONS
        return bool(ends_epoch and enough) or waited >= _MOST_UPDATES_BETWEEN_VALIDATIONS

    def _report(self) -> None:
        window, self._window = self._window, _Window()
        began = time.monotonic()
        loss = self.cluster.total([float(window.nll)])[0] / max(1, window.units)
        self._require_finite(math.isfinite(loss))
        speed = window.units / (window.seconds + time.monotonic() - began)
        unit = "examples" if self.run.config.labels else "tokens"
        self._record("train", {"loss": loss, "lr": window.rate, f"{unit}_per_second": speed})
        self._status = f"loss {loss:.3f}, {speed:,.0f} {unit}/s"
        if self.cluster.device.type == "mps":  # it keeps buffers for every shape of batch
            torch.mps.empty_cache()
        self._bar.set_description_str(f"epoch {self.progress.epochs + 1}, {self._status}")

    def _validate(self, scheduled: bool) -> None:
        state, began, metric = self.progress, time.monotonic(), self.run.recipe.best_checkpoint_metric
        self._require_finite(self.learner.is_finite())
        scores: dict[str, float] = {}
        if "valid" in self._splits:
            scores["loss"] = self.learner.mean_loss(self.learner.batcher.epoch("valid", 0, 0))
            self._require_finite(math.isfinite(scores["loss"]))
            scores["perplexity"] = math.exp(min(scores["loss"], 50))
        if self.cluster.leads:
            scores |= self.validate(self.learner.averaged)
        shown = "".join(f", valid {name} {value:.3f}" for name, value in scores.items())
        log.info(f"update {state.updates}, {state.epochs} epochs, {state.seconds:.0f} s: {self._status}{shown}")
        if scores:
            self._record("valid", scores)
        own = scores.get(metric, 0.0) * (1 if metric == "loss" else -1) if self.cluster.leads else 0.0
        score, self._validation_seconds = self.cluster.total([own, (time.monotonic() - began) / self.cluster.size])
        improved = not scores or state.best is None or score <= state.best
        if improved:
            self._publish()
        if scheduled:
            state.validated_at = state.updates
            better = improved and (not scores or score != state.best)
            state.validations_since_best = 0 if better else state.validations_since_best + 1
        if improved and scores:
            state.best = score
        if self._out_of_patience():
            log.info(f"stopping early: no better {metric} in {self.options.patience} validations")

    def _publish(self) -> None:
        if self.cluster.leads:
            self.folder.save_weights(export_weights(self.learner.averaged))

    def _save(self) -> None:
        self._require_finite(self.learner.is_finite())
        self._saved_at = self.progress.seconds
        if self.cluster.leads:
            checkpoint.save_state(self.folder.path, self.run, self.learner.state())
            self.folder.save_description()
        if self.progress.best is None and self.progress.updates:  # a usable model before any validation
            self._publish()

    def _require_finite(self, finite: bool) -> None:
        if not finite:
            raise NmtkitError(
                f"the loss is not finite at update {self.progress.updates}; "
                f"{self.folder.path} keeps its last good state; try a lower --lr"
            )

    def _record(self, split: str, values: Mapping[str, float]) -> None:
        state = self.progress
        if self._journal:
            where = {"update": state.updates, "epoch": state.epochs, "tokens": state.tokens}
            self._journal.add({"split": split, **where, "seconds": round(state.seconds, 2), **values})

    @contextmanager
    def _deferred_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM wait for the end of the update, so that it can be saved."""

        def note(number: int, _: object) -> None:
            self._signal = number

        caught = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        earlier = {number: signal.signal(number, note) for number in caught}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
