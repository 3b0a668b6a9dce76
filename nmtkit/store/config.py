"""What `config.json` says of a model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nmtkit.architectures import Sizes
from nmtkit.errors import UsageError
from nmtkit.inputs import limits, settings
from nmtkit.registry import ARCHITECTURES
from nmtkit.text.chat import Chat
from nmtkit.text.framing import Framing
from nmtkit.text.languages import best_match, same_language
from nmtkit.text.normalize import Normalizer

FORMAT = 2
CONFIG = "config.json"
HEADLESS = "encoding"
"""The task of a pretrained encoder, which has no labels until it is fine-tuned."""
PROMPTED = "prompting"
"""The task of a pretrained language model, which translates or writes as its prompt asks."""


@dataclass(frozen=True)
class ModelConfig:
    task: str
    arch: str
    settings: dict[str, Any]
    sizes: Sizes
    source_lang: str | None = None
    target_lang: str | None = None
    source_normalizer: Normalizer = field(default_factory=Normalizer)
    target_normalizer: Normalizer = field(default_factory=Normalizer)
    longest: int = 256
    """Tokens up to which the model is reliable; longer sentences are translated in pieces."""
    length_ratio: float = 2.0
    """Output is capped at this many tokens for each source token, plus ten."""
    scripts: tuple[str, ...] = ()
    """Writing systems of the training sources, if known."""
    prefixes: dict[str, str] = field(default_factory=dict)
    """The source prefix for each language pair, such as `en-de`."""
    labels: tuple[str, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    directions: tuple[tuple[str, ...], ...] = ()
    """Each source and target language, for a model that was trained on several. The first is the default."""
    length_penalties: dict[str, float] = field(default_factory=dict)
    """For each direction, such as `en-de`, the `lenpen` that did best in validation."""
    framing: Framing = field(default_factory=Framing)
    search_defaults: dict[str, Any] = field(default_factory=dict)
    """Options of `translate` that the model's publisher set."""
    reads_lowercase: bool = False
    """Whether it was taught sentences that lack their capital, as `--augment` does."""
    chat: Chat | None = None
    """For a pretrained language model."""

    def __post_init__(self) -> None:
        settings.require_range(self, "longest", 8, limits.SEQUENCE_TOKENS)
        settings.require_range(self, "length_ratio", 0, limits.SEQUENCE_TOKENS)
        if any(len(direction) != 2 for direction in self.directions):
            raise UsageError("each of the directions must be two languages")

    @property
    def writes_backwards(self) -> bool:
        return bool(self.settings.get("right_to_left"))

    def prefix_for(self, source: str | None, target: str | None) -> str | None:
        pairs = (f"{source or 'en'}-{target}".lower(), f"*-{target}".lower())
        if found := next((self.prefixes[pair] for pair in pairs if pair in self.prefixes), None):
            return found
        splits = ((*pair.split("-", 1), prefix) for pair, prefix in self.prefixes.items() if "-" in pair)
        by_target = {to: prefix for own, to, prefix in splits if own == "*" or same_language(own, source or "en")}
        return by_target.get(best_match(target, by_target) or "") if target else None

    def direction_for(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """The model's own names for the direction that is asked for, in whole or in part."""
        # An imported model's tags can name more languages than its own description does.
        is_told = not self.directions and bool(
            self.prefixes or (self.framing.languages and self.framing.prompts_language)
        )
        has_own_source = not is_told or (self.prefixes and all(pair.startswith("*") for pair in self.prefixes))
        fixed = (self.source_lang if has_own_source else None) or "", ("" if is_told else self.target_lang or "")
        directions = self.directions or (fixed,)
        for matches in (lambda asked, own: asked.lower() == own.lower(), same_language):
            for own in directions:
                if all(
                    not (asked and code) or matches(asked, code)
                    for asked, code in zip((source, target), own, strict=True)
                ):
                    return own[0] or source or self.source_lang, own[1] or target or self.target_lang
        known = ", ".join(" to ".join(code or "several languages" for code in own) for own in directions)
        asked = f"{source or ''} to {target}".lstrip() if target else f"from {source}"
        raise UsageError(f"the model translates {known}, not {asked}")

    @cached_property
    def network_settings(self) -> Any:
        return settings.update(ARCHITECTURES[self.arch].settings, self.settings)
