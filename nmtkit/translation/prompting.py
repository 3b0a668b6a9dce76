"""From a sentence to the prompt that asks a language model for its translation."""

import re
from functools import cached_property

from nmtkit.errors import UsageError
from nmtkit.inputs import limits
from nmtkit.runtime.catalogue import code_of
from nmtkit.runtime.prompts import known_translator
from nmtkit.store.folder import ModelFolder
from nmtkit.text.languages import is_traditional, language_code, language_name
from nmtkit.translation.segments import Segment, SourceReader

_FOR_CHAT = "Translate the following text into {target}. Reply with the translation only.\n\n{text}"
_FOR_BASE = "A text and its translation into {target}.\nText: {text}\n{target}:"
_SPELLINGS = {"tl": "fil"}
_FIELD = re.compile(r"\{(source|target|text)\}")


class PromptReader(SourceReader):
    """`prompt` has {text}, and perhaps {source} and {target}. It is the user's message, if the model can chat."""

    def __init__(self, folder: ModelFolder, source: str | None, target: str | None, prompt: str | None) -> None:
        chat, known = folder.config.chat, known_translator(folder.config.provenance.get("imported_from", ""))
        assert chat
        if prompt is not None and "{text}" not in prompt:
            raise UsageError("--prompt needs {text}, where each sentence goes")
        target = target or ("fr" if language_code(source or "en") == "en" else "en")
        super().__init__(folder, source and _code(source), _code(target))
        self.writes_traditional = is_traditional(target)
        self.written_lang = target if self.writes_traditional else self.target_lang
        self.banned, self.chats = chat.controls, chat.usual is not None
        # A translator is asked exactly as it was taught. Any other model is asked not to reason aloud.
        self._turn = (chat.usual if known else chat.direct) or chat.plain
        self._prompt = prompt or (known.prompt if known else _FOR_CHAT if self.chats else _FOR_BASE)
        if known and not prompt:
            self._require_taught(known.directions())
        if len(self._turn.encode(self._prompt, self._vocabulary)) > 2 * limits.PROMPTED_TOKENS:
            raise UsageError(f"the prompt is past the limit of {2 * limits.PROMPTED_TOKENS} tokens")

    @cached_property
    def target_name(self) -> str:
        return language_name(self.target_lang or "")

    def segment(self, text: str, is_led: bool = False) -> Segment:
        """With `is_led`, the reply is begun for the model, which leaves it no room to refuse or to introduce it."""
        text = self._config.source_normalizer(text)
        tokens = self._encode(text) + (self._vocabulary.encode(f"{self.target_name}:") if is_led else [])
        if (room := limits.SEQUENCE_TOKENS - len(tokens)) < 1:
            raise UsageError(f"the prompt takes a sentence past the limit of {limits.SEQUENCE_TOKENS} tokens")
        return Segment(
            text, tokens, min(round(self._config.length_ratio * len(self._vocabulary.encode(text))) + 10, room)
        )

    def _encode(self, text: str) -> list[int]:
        message = _FIELD.sub(lambda field: text if field[1] == "text" else self._name_of(field[1]), self._prompt)
        return self._turn.encode(message, self._vocabulary)

    def _name_of(self, side: str) -> str:
        return self.target_name if side == "target" else self._source_name

    @cached_property
    def _source_name(self) -> str:
        if not self.source_lang:
            raise UsageError("the prompt names the source language; give -s")
        return language_name(self.source_lang)

    def _require_taught(self, directions: list[tuple[str, str]]) -> None:
        source, target = (own and _SPELLINGS.get(own, code_of(own)) for own in (self.source_lang, self.target_lang))
        if not any(to == target and source in (None, start) for start, to in directions):
            asked = f"{source} to {target}" if source else f"to write {target}"
            raise UsageError(f"the model was not taught {asked}; give a --prompt to try it all the same")


def _code(language: str) -> str:
    """A region is kept, as the prompt can name it. Traditional Chinese is converted afterwards, as for any model."""
    if not (code := language_code(language)):
        raise UsageError(f"{language} is not the name or code of a language")
    region = re.fullmatch(r"[A-Za-z]{2,3}[-_]([A-Za-z]{2})", language)
    return f"{code}-{region[1].upper()}" if region and code != "zh" else code
