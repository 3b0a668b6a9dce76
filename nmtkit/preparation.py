"""The steps from raw text to shards, as functions."""

from pathlib import Path
from typing import Any

from nmtkit import files, settings
from nmtkit.data.shards import Manifest
from nmtkit.data.workfolder import WorkFolder
from nmtkit.errors import UsageError
from nmtkit.runtime.loading import find_model
from nmtkit.tasks import preprocessing
from nmtkit.tasks.encoding import Encoding
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.vocabulary import Vocabularies


def preprocess(
    train: files.PathLike,
    destdir: files.PathLike,
    valid: files.PathLike | None = None,
    test: files.PathLike | None = None,
    **options: Any,
) -> preprocessing.Summary:
    """Clean a corpus into a work folder. `options` are the fields of `PreprocessOptions`."""
    inputs = {split: str(path) for split, path in (("train", train), ("valid", valid), ("test", test)) if path}
    if "train" not in inputs:
        raise UsageError("--train is empty")
    return preprocessing.preprocess(inputs, Path(destdir), settings.create(PreprocessOptions, options))


def build_vocab(work: files.PathLike, vocab_from: files.PathLike | None = None, **options: Any) -> Vocabularies:
    """Learn a vocabulary, or take a model's. `options` are the fields of `VocabularyOptions`."""
    encoding = Encoding(WorkFolder.open(work), Path(work))
    if vocab_from is None:
        return encoding.learn(settings.update(encoding.task.default_vocabulary, options), chosen=True)
    if options.keys() - {"seed"}:
        raise UsageError("--vocab-from takes a vocabulary as it is, so other options do not apply")
    vocabularies = find_model(vocab_from).vocabularies
    encoding.adopt(vocabularies, chosen=True)
    return vocabularies


def binarize(work: files.PathLike) -> Manifest:
    encoding = Encoding(WorkFolder.open(work), Path(work))
    return encoding.binarize(encoding.vocabularies()).manifest
