"""The tasks by name, each imported when it is first needed."""

import pkgutil

from nmtkit.data.workfolder import Corpus
from nmtkit.errors import unknown_name
from nmtkit.tasks.base import Task

_TASKS = {
    "translation": "translation:TranslationTask",
    "lm": "language_modelling:LanguageModelling",
    "poem": "poetry.task:Poetry",
    "nli": "classification:Entailment",
    "classify": "classification:Classification",
}


def task_class(name: str) -> type[Task]:
    if name not in _TASKS:
        raise unknown_name("task", name, _TASKS)
    return pkgutil.resolve_name(f"nmtkit.tasks.{_TASKS[name]}")


def task_for(corpus: Corpus) -> Task:
    return task_class(corpus.task)(corpus)
