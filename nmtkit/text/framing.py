"""The tokens that a pretrained translator expects around a sentence, beyond a closing EOS."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from nmtkit.errors import UsageError
from nmtkit.text.languages import best_match


class Frame(NamedTuple):
    opening: tuple[int, ...] = ()
    closing: tuple[int, ...] = ()
    """After the source's EOS."""
    prompt: tuple[int, ...] = ()
    """What the decoder is given before it writes."""


@dataclass(frozen=True)
class Framing:
    opening: tuple[int, ...] = ()
    prompt: tuple[int, ...] = ()
    languages: dict[str, int] = field(default_factory=dict)
    """Each language's token, for a model that is told both of them."""
    source_language: Literal["first", "last"] = "first"
    prompts_language: bool = True

    def frame(self, source: str | None, target: str | None) -> Frame:
        if not self.languages:
            return Frame(self.opening, (), self.prompt)
        if not (source and target):
            raise UsageError(f"this model knows {len(self.languages)} languages; name two of them with -s and -t")
        own, prompt = self._token(source), self._token(target) * self.prompts_language
        return Frame(own, (), prompt) if self.source_language == "first" else Frame((), own, prompt)

    def _token(self, language: str) -> tuple[int, ...]:
        if not (code := best_match(language, self.languages)):
            raise UsageError(f"the model does not know {language}, only {', '.join(self.languages)}")
        return (self.languages[code],)
