"""Arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from nmtkit.cli.flags import Flags, Given
from nmtkit.inputs import settings
from nmtkit.runtime.options import Runtime
from nmtkit.tasks.options import PreprocessOptions

if TYPE_CHECKING:
    from nmtkit.classification.classifier import Classifier

RuntimeFlags = Annotated[Given, Flags(Runtime)]
Languages = Annotated[Given, Flags(PreprocessOptions, "source_lang target_lang")]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input.")]
LineFormat = Annotated[Literal["text", "jsonl"], Option("--format", help="jsonl has one JSON object for each result.")]
ReportFormat = Annotated[Literal["text", "json"], Option("--format", help="How to print the result.")]
SourcePrefix = Annotated[str | None, Option(help="Text put before each source sentence, such as T5's task.")]
TranslationPrompt = Annotated[
    str | None, Option("--prompt", help="What a language model is asked, with {text}, {source} and {target}.")
]
Judge = Annotated[str, Option("--model", "-m", help="A folder, or a Hugging Face classifier or text-to-text model.")]
Prompt = Annotated[str | None, Option(help="For a text-to-text model: the question, with {} for each text.")]
LabelWords = Annotated[
    str | None, Option(metavar="LABEL=WORD,...", help="For a text-to-text model: each label's answer.")
]


def with_line_breaks(prompt: str | None) -> str | None:
    """Shells make them hard to type."""
    return prompt and prompt.replace("\\n", "\n")


def open_classifier(model: str, prompt: str | None, label_words: str | None, runtime: Given) -> "Classifier":
    from nmtkit.classification.classifier import Classifier

    words = settings.parse_assignments(label_words.split(",")) if label_words else None
    return Classifier(model, prompt=with_line_breaks(prompt), label_words=words, **runtime)
