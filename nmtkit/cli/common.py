"""Options that several commands share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from nmtkit import hardware

if TYPE_CHECKING:
    from nmtkit.api.classifier import Classifier

Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input.")]
Seed = Annotated[int | None, Option(min=0, help="Makes the run repeatable.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads. Default: every core.")]
Device = Annotated[hardware.Device | None, Option(help="Default: auto.")]
Backend = Annotated[
    Literal["auto", "engine", "torch"],
    Option(help="engine is the native int8 Transformer; auto falls back to torch, and says so."),
]
LineFormat = Annotated[Literal["text", "jsonl"], Option("--format", help="jsonl has one JSON object for each result.")]
ReportFormat = Annotated[Literal["text", "json"], Option("--format", help="How to print the result.")]
SourceLang = Annotated[str | None, Option("--source-lang", "-s", metavar="CODE", help="Source language.")]
TargetLang = Annotated[str | None, Option("--target-lang", "-t", metavar="CODE", help="Target language.")]
SourcePrefix = Annotated[str | None, Option(help="Text put before each source sentence, such as T5's task.")]
Assignments = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Change a setting that `nmtkit list` shows.")
]

Search = Annotated[str | None, Option(metavar="NAME", help="A strategy from `nmtkit list`.")]
Temperature = Annotated[float | None, Option(help="Above 1 flattens each step's distribution; below 1 sharpens it.")]
TopK = Annotated[int | None, Option("--top-k", "--sampling-topk", help="Sample from the K likeliest tokens.")]
TopP = Annotated[
    float | None, Option("--top-p", "--sampling-topp", help="Sample from the likeliest tokens with this mass.")
]
MinLen = Annotated[int | None, Option(help="The fewest tokens to write.")]
MaxLen = Annotated[int | None, Option(help="The most tokens to write.")]
NoRepeatNgram = Annotated[int | None, Option(help="Never write the same N tokens twice.")]
RepetitionPenalty = Annotated[float | None, Option(help="Divide the probability of a token already written by this.")]
Ban = Annotated[list[str] | None, Option(metavar="PHRASE", help="Never write this. Repeatable.")]

Judge = Annotated[
    str, Option("--model", "-m", help="A trained classifier, or a text-to-text model such as google/flan-t5-base.")
]
Prompt = Annotated[str | None, Option(help="For a text-to-text model: the question, with {} for each text.")]
LabelWords = Annotated[
    str | None, Option(metavar="LABEL=WORD,...", help="For a text-to-text model: each label's answer.")
]
TextColumn = Annotated[str | None, Option("--text-column", "--premise-column", help="The text's or premise's column.")]
PairColumn = Annotated[str | None, Option("--pair-column", "--hypothesis-column", help="The hypothesis's column.")]
LabelColumn = Annotated[str | None, Option(help="The label's column. Columns are names, or numbers from 1.")]
LabelMap = Annotated[
    str | None, Option(metavar="OLD=NEW,...", help="Rename labels: 0=entailment,1=neutral,2=contradiction.")
]


def given(arguments: Mapping[str, Any], options: type) -> dict[str, Any]:
    """The arguments that the user set and that are fields of the dataclass `options`."""
    from nmtkit.settings import parse_assignments

    names = getattr(options, "__dataclass_fields__")  # noqa: B009
    values = {name: value for name, value in arguments.items() if name in names and value not in (None, [], ())}
    if "set" in values:
        values["set"] = parse_assignments(values["set"])
    if "label_map" in values:
        values["label_map"] = parse_assignments(values["label_map"].split(","))
    return values


def open_classifier(arguments: Mapping[str, Any]) -> "Classifier":
    """From the arguments that `classify` and `nli-eval` share."""
    from nmtkit.api.classifier import Classifier
    from nmtkit.settings import parse_assignments

    prompt, words = arguments["prompt"], arguments["label_words"]
    return Classifier(
        arguments["model"],
        backend=arguments["backend"],
        device=arguments["device"] or "auto",
        threads=arguments["threads"],
        prompt=prompt and prompt.replace("\\n", "\n"),
        label_words=parse_assignments(words.split(",")) if words else None,
    )
