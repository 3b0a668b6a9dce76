"""Deciding what a `train` command means: its model, its recipe, and whether it resumes."""

import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from nmtkit import files, registry
from nmtkit.architectures import BUILT_IN, Architecture, SequenceSettings, Sizes
from nmtkit.convert.vectors import WordVectors
from nmtkit.data.fairseq.data_bin import DataBin
from nmtkit.data.shards import ShardSet
from nmtkit.data.workfolder import WorkFolder
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files import safety
from nmtkit.inputs import limits, settings
from nmtkit.models.building import count_parameters, outline
from nmtkit.preparation.vocabulary_choice import Needs, TrainingData, finetuning_prefixes
from nmtkit.runtime.loading import find_model
from nmtkit.store.config import CONFIG, ModelConfig
from nmtkit.store.folder import INT8_WEIGHTS, PREVIEW, SHORTLIST, WEIGHTS, ModelFolder
from nmtkit.tasks.lookup import task_for
from nmtkit.text.scripts import scripts_in
from nmtkit.text.vocabulary import VOCABULARY_FILES, Vocabularies
from nmtkit.training import adapting, checkpoint
from nmtkit.training.checkpoint import Progress, Run
from nmtkit.training.options import TrainOptions
from nmtkit.training.recipe import Machine, Planner, changed_by

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    earlier: Run | None
    """The run to resume."""
    needs: Needs


@dataclass(frozen=True)
class RunPlan:
    run: Run
    options: TrainOptions
    """With a limit filled in."""
    vocabularies: Vocabularies
    shards: ShardSet
    parent: ModelFolder | None
    vectors: WordVectors | None


@dataclass(frozen=True)
class _Survey:
    """Of sources from all over the corpus."""

    scripts: tuple[str, ...] = ()
    length_ratio: float = 1.0
    """Of target to source tokens, high enough to cover every direction."""


def find_start(work: WorkFolder, save_dir: Path, options: TrainOptions) -> Start:
    earlier = checkpoint.load_run(save_dir)
    if earlier is None and any((save_dir / name).exists() for name in (WEIGHTS, CONFIG)):
        raise NmtkitError(
            f"{save_dir} holds a model with no resume state; use another --save-dir, and --finetune-from-model"
        )
    task = task_for(work.corpus)
    if earlier is None:
        names = (INT8_WEIGHTS, PREVIEW, SHORTLIST, *VOCABULARY_FILES, *task.extra_files)
        safety.require_ours((save_dir / name for name in names), advice="use another --save-dir")
    parent = _find_parent(options.finetune_from_model, work) if options.finetune_from_model else None
    inherited = parent.config if parent else earlier.config if earlier else None
    arch = registry.architecture_for(options.arch or (inherited.arch if inherited else task.default_arch), task.family)
    if parent and (arch != parent.config.arch or options.embeddings):
        raise UsageError(f"fine-tuning keeps the model's architecture, {parent.config.arch}, and its embeddings")
    _refuse_absurd(arch, options)
    if earlier:
        _require_same(save_dir, "architecture", earlier.config.arch, arch)
        _require_same(save_dir, "data", earlier.identity["data"], work.digest())
    augment = options.augment or (earlier is not None and earlier.recipe.augment)
    if augment and (task.family != "translation" or options.embeddings):
        raise UsageError("--augment is for translation, without --embeddings")
    own = work.corpus.source_normalizer
    is_split = (own.lowercase and own.split_punctuation) or (earlier and earlier.config.source_normalizer == own)
    splits_words = registry.ARCHITECTURES[arch].splits_words and not (is_split or parent or options.embeddings)
    return Start(earlier, Needs(arch, parent, options.embeddings, augment, splits_words))


def plan_run(
    work: WorkFolder, save_dir: Path, options: TrainOptions, machine: Machine, start: Start, data: TrainingData
) -> RunPlan:
    earlier, arch, parent = start.earlier, start.needs.arch, start.needs.parent
    vocabularies, shards, vectors = data
    architecture = registry.ARCHITECTURES[arch]
    specials, labels = vocabularies.target.specials, work.corpus.labels
    paired = "pair" in shards.manifest.bounds
    sizes = Sizes(
        len(vocabularies.source),
        len(labels or vocabularies.target),
        _shares_embeddings(work, vocabularies, architecture, options),
        specials.pad,
        specials.bos,
        paired,
    )
    if vectors:
        options = replace(options, set={"embedding": vectors.width, "scale_embedding": False, **options.set})
    examples = shards.manifest.splits["train"].examples
    adapts = bool(parent and options.anchor != 0 and adapting.is_adaptation(parent.config, work.corpus, examples))
    planner = Planner(
        architecture,
        sizes,
        shards.manifest.splits["train"],
        machine,
        options,
        parent and parent.config.network_settings,
        adapts,
    )
    identity = {"data": shards.manifest.text_digest, "vocabulary": shards.manifest.vocabulary_digest}
    identity["starting point"] = files.digest([parent.path / WEIGHTS]) if parent else ""
    if earlier:
        run = _resumed(earlier, identity, options, save_dir)
    else:
        survey = _survey(shards, vocabularies)
        if parent:
            config = _inherit(parent, work, options, sizes, survey)
            config = adapting.with_other_directions(config, parent.config, work.corpus, adapts or bool(options.anchor))
        else:
            config = _describe(work, arch, planner, shards, survey)
        config = config if adapts else replace(config, provenance=config.provenance | {"examples": examples})
        config = _with_split_words(config) if start.needs.splits_words else config
        config = replace(config, reads_lowercase=True) if start.needs.augment else config
        weights = count_parameters(outline(config)) - (sizes.source * vectors.width if vectors else 0)
        weights -= config.sizes.source * config.network_settings.width if arch == "bert" else 0  # only looked up
        run = Run(config, planner.recipe(max(1, weights)), identity, Progress())
    if run.recipe.anchor:
        log.info("staying near the starting model, to keep what it knows; --anchor 0 lets go")
    _require_metric(run, shards, options)
    if not options.has_limit:
        options = replace(options, max_epoch=architecture.training.get("max_epoch") or planner.default_epochs())
        log.info(f"no limit was given, so training for {options.max_epoch} epochs")
    return RunPlan(run, options, vocabularies, shards, parent, vectors)


def _shares_embeddings(
    work: WorkFolder, vocabularies: Vocabularies, architecture: Architecture, options: TrainOptions
) -> bool:
    has_one = vocabularies.joined or (isinstance(work, DataBin) and work.preparation.has_one_dictionary)
    if options.share_all_embeddings and not has_one:
        raise UsageError("--share-all-embeddings needs a joined dictionary; use --share-decoder-input-output-embed")
    return has_one and (architecture.shares_embeddings or options.share_all_embeddings)


def _find_parent(name: str, work: WorkFolder) -> ModelFolder:
    parent = find_model(name)
    takes_any_labels = parent.config.arch == "bert" and work.corpus.labels
    return parent if takes_any_labels else find_model(name, work.corpus.task)


def _describe(work: WorkFolder, arch: str, planner: Planner, shards: ShardSet, survey: _Survey) -> ModelConfig:
    corpus, train = work.corpus, shards.manifest.splits["train"]
    network_settings = planner.network_settings()
    is_lm = planner.architecture.family == "lm"
    if isinstance(network_settings, SequenceSettings) and (network_settings.encoder == "none") != is_lm:
        raise UsageError("a translator needs an encoder, and a language model has none")
    longest = train.longest.get("source") or train.longest["target"]
    return ModelConfig(
        task=corpus.task,
        arch=arch,
        settings=asdict(network_settings),
        sizes=planner.sizes,
        source_lang=corpus.source_lang,
        target_lang=corpus.target_lang,
        source_normalizer=corpus.source_normalizer,
        target_normalizer=corpus.target_normalizer,
        longest=min(max(32, round(1.5 * longest)), limits.SEQUENCE_TOKENS // 4),
        length_ratio=round(min(max(1.5, 1.8 * survey.length_ratio), limits.SEQUENCE_TOKENS), 2),
        scripts=survey.scripts,
        prefixes=corpus.prefixes,
        directions=corpus.directions,
        labels=corpus.labels,
    )


def _with_split_words(config: ModelConfig) -> ModelConfig:
    source, target = (
        replace(own, lowercase=True, split_punctuation=True)
        for own in (config.source_normalizer, config.target_normalizer)
    )
    return replace(config, source_normalizer=source, target_normalizer=target)


def _refuse_absurd(arch: str, options: TrainOptions) -> None:
    """A misspelt setting, or a size that no corpus could make small enough, should not wait for the data."""
    architecture = registry.ARCHITECTURES[arch]
    fewest = {name: 1 for name in architecture.fitted if name.endswith("_layers")}
    chosen = settings.update(architecture.settings, fewest | options.set)
    if options.set and arch in BUILT_IN:
        outline(ModelConfig("", arch, asdict(chosen), Sizes(4, 4, paired=True)))


def _survey(shards: ShardSet, vocabularies: Vocabularies) -> _Survey:
    if "source" not in shards.manifest.splits["train"].tokens:
        return _Survey()
    fields = shards.read("train", 0)
    source, lengths = fields["source"], fields["source"].lengths
    rows = range(0, len(lengths), 1 + len(lengths) // 2000)
    texts = [
        vocabularies.source.decode(source.tokens[source.offsets[r] : source.offsets[r + 1] - 1].tolist()) for r in rows
    ]
    ratios = fields.get("target", source).lengths / lengths
    scripts = scripts_in((text.replace("<unk>", "") for text in texts), 0.002)
    return _Survey(tuple(scripts), float(np.quantile(ratios, 0.8)))


def _inherit(
    parent: ModelFolder, work: WorkFolder, options: TrainOptions, sizes: Sizes, survey: _Survey
) -> ModelConfig:
    corpus = work.corpus
    if corpus.labels != parent.config.labels and parent.config.arch != "bert":
        raise NmtkitError(f"{parent.path} knows the labels {', '.join(parent.config.labels)}, and the data has others")
    changed = settings.checked(type(parent.config.network_settings), options.set)
    if fixed := {name for name, value in changed.items() if value != parent.config.settings.get(name)} - {"dropout"}:
        raise UsageError(f"fine-tuning can --set only dropout, not {min(fixed)}")
    return replace(
        parent.config,
        task=corpus.task,
        labels=corpus.labels,
        sizes=replace(parent.config.sizes, target=sizes.target, paired=sizes.paired)
        if corpus.labels
        else parent.config.sizes,
        settings=parent.config.settings | changed,
        source_lang=corpus.source_lang,
        target_lang=corpus.target_lang,
        source_normalizer=replace(corpus.source_normalizer, replacements=parent.config.source_normalizer.replacements),
        target_normalizer=replace(corpus.target_normalizer, replacements=parent.config.target_normalizer.replacements),
        # No list means that any script may be known.
        scripts=parent.config.scripts and tuple(sorted({*parent.config.scripts, *survey.scripts})),
        search_defaults={},
        prefixes=finetuning_prefixes(work, parent),
        directions=corpus.directions,
        length_penalties={},
        provenance={**parent.config.provenance, "finetuned_from": parent.path.name},
    )


def _resumed(earlier: Run, identity: dict[str, str], options: TrainOptions, save_dir: Path) -> Run:
    for name, value in identity.items():
        _require_same(save_dir, name, earlier.identity[name], value)
    stored = earlier.config.network_settings
    for name, value in settings.checked(type(stored), options.set).items():
        _require_same(save_dir, f"model ({name} {getattr(stored, name)})", getattr(stored, name), value)
    recipe = changed_by(earlier.recipe, options)
    for name in ("optimizer", "freeze_embeddings", "augment", "best_checkpoint_metric"):
        _require_same(save_dir, name, getattr(earlier.recipe, name), getattr(recipe, name))
    return replace(earlier, recipe=recipe)


def _require_same(save_dir: Path, what: str, stored: object, asked: object) -> None:
    if stored != asked:
        raise NmtkitError(f"{save_dir} holds a run with a different {what}; use another --save-dir")


def _require_metric(run: Run, shards: ShardSet, options: TrainOptions) -> None:
    metric = run.recipe.best_checkpoint_metric
    if (metric == "bleu" and run.config.task != "translation") or (metric == "accuracy" and not run.config.labels):
        raise UsageError(f"the {run.config.task} task cannot be validated by {metric}")
    if options.corpus_share and run.config.task != "translation":
        raise UsageError("--corpus-share is for translation")
    if options.eval_bleu and (run.config.task != "translation" or "valid" not in shards.manifest.splits):
        raise UsageError("--eval-bleu is for translation with validation data")
    if "valid" not in shards.manifest.splits and (options.patience or options.best_checkpoint_metric):
        raise UsageError("--patience and --best-checkpoint-metric need validation data, and the work folder has none")
