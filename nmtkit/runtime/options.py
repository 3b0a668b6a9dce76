"""The options of running a model: where it runs, and how it searches."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

from nmtkit.errors import UsageError
from nmtkit.host.hardware import Device, usable_cores
from nmtkit.inputs import limits, settings
from nmtkit.inputs.settings import option

if TYPE_CHECKING:
    from nmtkit.search.base import Strategy

Backend = Literal["auto", "engine", "torch"]

_STRATEGY_FLAGS = ("beam", "lenpen", "temperature", "top_k", "top_p")


@dataclass(frozen=True)
class Runtime:
    backend: Backend = option("auto", "engine is the native int8 Transformer; auto falls back to torch, and says so.")
    device: Device = option("auto", "Where torch runs.")
    threads: int | None = option(None, "CPU threads. Default: every core.")

    def __post_init__(self) -> None:
        settings.checked(Runtime, vars(self))
        settings.require_range(self, "threads", 1, limits.THREADS)
        if self.backend == "engine" and self.device in ("cuda", "mps"):
            raise UsageError(f"the engine runs on the CPU; --device {self.device} needs --backend torch")

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()


@dataclass(frozen=True)
class SearchOptions:
    search: str | None = option(None, "A strategy from `nmtkit list`.", metavar="NAME")
    beam: int | None = option(None, "Search with a beam of this width. Default for translating: 5.")
    lenpen: float | None = option(None, "Rank by log-probability / length^LENPEN. Default: the model's own, or 1.")
    temperature: float | None = option(None, "Above 1 flattens each step's distribution; below 1 sharpens it.")
    top_k: int | None = option(None, "Sample from the K likeliest tokens.", "--top-k", "--sampling-topk")
    top_p: float | None = option(None, "Sample from the likeliest tokens with this mass.", "--top-p", "--sampling-topp")
    set: dict[str, Any] = option({}, "Change a setting that `nmtkit list` shows.", metavar="KEY=VALUE")
    nbest: int = option(1, "Give the N best translations of each line, unsplit.")
    seed: int | None = option(None, "Makes the run repeatable.")
    min_len: int = option(0, "The fewest tokens to write.")
    max_len: int | None = option(None, "The most tokens to write. Default for generate: 200.", "--max-len", "--length")
    no_repeat_ngram_size: int = option(0, "Never write the same N tokens twice.")
    repetition_penalty: float = option(1.0, "Divide the probability of a token already written by this.")
    target_prefix: str = option("", "Start each line's translation with this.")
    require: tuple[str, ...] = option((), "Each translation must hold this. Repeatable.", metavar="PHRASE")
    ban: tuple[str, ...] = option((), "Never write this. Repeatable.", metavar="PHRASE")
    glossary: dict[str, str] = field(default_factory=dict)
    """A source that holds a key must be translated with its value. The command reads it from a file."""
    replace_unk: bool = option(False, "Copy the most attended source word for each <unk>.")
    split_sentences: bool = option(
        True, "Translate a line's sentences one by one.", "--split-sentences/--no-split-sentences"
    )
    batch_size: int | None = option(None, "Sentences decoded together.")
    raw: bool = option(False, "Give the model's own output: nothing is masked, checked, repaired or laid out.")

    def __post_init__(self) -> None:
        settings.require_range(self, "nbest", 1, limits.BEAM)
        settings.require_range(self, "min_len no_repeat_ngram_size", 0, limits.SEQUENCE_TOKENS - 1)
        settings.require_range(self, "max_len", max(1, self.min_len), limits.SEQUENCE_TOKENS - 1)
        settings.require_range(self, "repetition_penalty batch_size", 1)
        settings.require_range(self, "seed", 0)

    @property
    def is_raw(self) -> bool:
        return self.raw or self.replace_unk

    @property
    def keeps_lines_whole(self) -> bool:
        return self.nbest > 1 or not self.split_sentences or bool(self.require)

    def strategy(self, default: str) -> "Strategy":
        from nmtkit.registry import STRATEGIES

        name = self.search or default
        kind = STRATEGIES[name]
        given = {flag: getattr(self, flag) for flag in _STRATEGY_FLAGS if getattr(self, flag) is not None}
        if name == "greedy" and given.get("beam") == 1:
            del given["beam"]
        if foreign := sorted(given.keys() - {setting.name for setting in fields(kind)}):
            raise UsageError(f"--{foreign[0].replace('_', '-')} does not apply to --search {name}")
        return settings.create(kind, given | self.set)
