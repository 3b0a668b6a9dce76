"""Training a model from a work folder."""

import logging
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from nmtkit import files
from nmtkit.data.batches import Batcher
from nmtkit.data.fairseq.data_bin import DataBin, is_data_bin
from nmtkit.data.options import DictionaryOptions
from nmtkit.data.workfolder import WorkFolder
from nmtkit.errors import UsageError
from nmtkit.host.hardware import usable_cores
from nmtkit.inputs import settings
from nmtkit.models.building import count_parameters
from nmtkit.models.devices import pick_device, pick_precision
from nmtkit.preparation.vocabulary_choice import training_data
from nmtkit.store.folder import ModelFolder
from nmtkit.tasks.lookup import task_for
from nmtkit.training import checkpoint, finishing
from nmtkit.training.cluster import Cluster, join_cluster
from nmtkit.training.fairseq_flags import in_our_words
from nmtkit.training.initializing import initial_network
from nmtkit.training.learner import Learner, keep_compiled_kernels, keep_freed_memory
from nmtkit.training.options import TrainOptions, read_options
from nmtkit.training.planning import find_start, plan_run
from nmtkit.training.recipe import Machine
from nmtkit.training.shortlisting import learn_shortlist
from nmtkit.training.trainer import Trainer
from nmtkit.training.validation import Validation

log = logging.getLogger(__name__)


def train(
    work: files.PathLike,
    save_dir: files.PathLike = "checkpoints",
    config: files.PathLike | None = None,
    *,
    started: float | None = None,
    **options: Any,
) -> checkpoint.Progress:
    """Train, or resume training. `options` are the fields of `TrainOptions` and `FairseqFlags`, and overrule `config`.

    `started` is the `time.monotonic()` from which `max_minutes` counts, by default now.
    """
    started = started or time.monotonic()
    from_file = read_options(config) if config else {}
    options = in_our_words(options)
    assignments = _assignments(from_file) | _assignments(settings.checked(TrainOptions, options))
    chosen = settings.create(TrainOptions, from_file | options | {"set": assignments})
    folder = _open_data(Path(work), Path(save_dir), chosen.dictionaries)
    with join_cluster(pick_device(chosen.device)) as cluster:
        with checkpoint.sole_trainer(Path(save_dir)) if cluster.leads else nullcontext():
            trainer = _assemble(folder, Path(save_dir), chosen, cluster, started)
            trainer.train()
            if cluster.leads:
                finishing.finish(folder, trainer.folder, trainer.learner.batcher.shards, chosen, trainer.run)
        return trainer.progress


def _open_data(path: Path, save_dir: Path, options: DictionaryOptions) -> WorkFolder:
    if is_data_bin(path):
        return DataBin.at(path, options, checkpoint.state_path(save_dir).with_name("data"))
    work = WorkFolder.open(path)
    own = {"source_lang": work.corpus.source_lang, "target_lang": work.corpus.target_lang}
    if unfit := [name for name, value in vars(options).items() if value and value != own.get(name)]:
        raise UsageError(f"--{unfit[0].replace('_', '-')} is for fairseq's data-bin; preprocess settled it for {path}")
    return work


def _assignments(options: dict[str, Any]) -> dict[str, Any]:
    dropout = {} if options.get("dropout") is None else {"dropout": options["dropout"]}
    return options.get("set", {}) | dropout


def _assemble(work: WorkFolder, save_dir: Path, options: TrainOptions, cluster: Cluster, started: float) -> Trainer:
    if options.threads or cluster.size == 1:  # torchrun sets each process's share itself
        torch.set_num_threads(options.threads or min(usable_cores(), torch.get_num_threads()))
    keep_freed_memory()
    keep_compiled_kernels()
    precision = pick_precision(options.precision, cluster.device)
    machine = Machine.rate(cluster.device.type, torch.get_num_threads(), precision, cluster.size)
    with cluster.leader_first():
        start = find_start(work, save_dir, options)
        plan = plan_run(work, save_dir, options, machine, start, training_data(work, start.needs))
    run, recipe = plan.run, plan.run.recipe
    folder = ModelFolder(save_dir, run.config, plan.vocabularies)
    batcher = Batcher(
        plan.shards,
        run.config.sizes.pad,
        recipe.max_tokens,
        recipe.batch_size,
        recipe.max_positions,
        recipe.packed,
        recipe.corpus_share,
    )
    learner = Learner(initial_network(plan), recipe, batcher, cluster, precision)
    if run.progress.updates:
        log.info(f"resuming from update {run.progress.updates}")
        learner.restore(checkpoint.load_tensors(save_dir))
    elif cluster.leads and run.config.task == "translation" and run.config.settings.get("decoder") == "ssru":
        inherited = plan.parent.shortlist() if plan.parent else None
        folder.save_shortlist(learn_shortlist(plan.shards, run.config.sizes, options.max_minutes, inherited))
    if cluster.leads and not run.progress.updates:
        task_for(work.corpus).write_extras(work, save_dir, plan.parent.path if plan.parent else None)
    cluster.total([0])  # no process may still be reading when the leader saves
    log.info(
        f"{run.config.arch}: {count_parameters(learner.network):,} parameters, {recipe.optimizer} at {recipe.lr:.2g}, "
        f"batches of {f'{recipe.batch_size} examples' if recipe.batch_size else f'{recipe.max_tokens} tokens'}, "
        f"{precision} on {cluster.size} × {cluster.device.type}"
    )
    validation = Validation(work, folder, recipe.best_checkpoint_metric == "bleu", options.bleu_search)
    reserved = finishing.BUDGET_SHARE if finishing.pairs_to_fit_on(folder, options) else 0
    return Trainer(run, folder, learner, plan.options, validation, started, reserved)
