"""`Writer`, which continues a prompt."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

from nmtkit.errors import NmtkitError
from nmtkit.host.hardware import Device
from nmtkit.inputs import limits, settings
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Backend, Runtime, SearchOptions
from nmtkit.runtime.requests import RequestMaker
from nmtkit.search.base import Job
from nmtkit.search.constraints import MinimumLength, Remembering, RepetitionPenalty
from nmtkit.store.config import PROMPTED
from nmtkit.text.chat import Chat

_DEFAULT_TOKENS = 200
_TEXTS_AT_ONCE = 16


class Writer:
    """A language model loaded once. `generate` may be called from several threads at a time."""

    def __init__(
        self, model: Model, *, backend: Backend = "auto", device: Device = "auto", threads: int | None = None
    ) -> None:
        loaded = load(model, Runtime(backend, device, threads), "lm", PROMPTED)
        self.folder, self._decoder = loaded.folder, loaded.decoder()

    def generate(self, prompt: str = "", count: int = 1, **options: Any) -> list[str]:
        """`count` texts, each the prompt and up to `max_len` more tokens. `options` are those of `SearchOptions`."""
        chosen = settings.create(SearchOptions, {"max_len": max(_DEFAULT_TOKENS, options.get("min_len", 0)), **options})
        if chosen.search in (None, "sample") and not chosen.beam:
            chosen = replace(
                chosen, temperature=chosen.temperature or 0.8, top_k=40 if chosen.top_k is None else chosen.top_k
            )
        if chat := self.folder.config.chat:
            return self._complete(chat, prompt, count, chosen)
        vocabulary = self.folder.vocabularies.target
        normalized = "\n".join(map(self.folder.config.target_normalizer, prompt.split("\n")))
        given = vocabulary.encode(normalized)
        texts = [vocabulary.decode([*given, *self._continue(given, chosen, number)]) for number in range(count)]
        # The prompt is shown as it was typed, even where the vocabulary cannot spell it.
        return [prompt.rstrip(" ") + text[len(vocabulary.decode(given)) :] for text in texts]

    def _complete(self, chat: Chat, prompt: str, count: int, options: SearchOptions) -> list[str]:
        """A pretrained model reads the whole prompt as it was typed, and knows where a text ends."""
        vocabulary, maker = self.folder.vocabularies.target, RequestMaker(options, self.folder)
        given, controls = chat.plain.encode(prompt, vocabulary), set(chat.controls)
        if len(given) >= limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"the prompt is past the limit of {limits.SEQUENCE_TOKENS} tokens")
        requests = [maker.request("", given or [vocabulary.specials.bos], 0, (number,)) for number in range(count)]
        strategy, texts = options.strategy(default="beam" if options.beam else "sample"), []
        for first in range(0, count, _TEXTS_AT_ONCE):
            for best, *_ in strategy.search(Job(self._decoder, requests[first : first + _TEXTS_AT_ONCE], vocabulary)):
                written = takewhile(lambda token: token not in controls, best.tokens)
                texts.append(prompt + vocabulary.decode([*given, *written])[len(vocabulary.decode(given)) :])
        return texts

    def _continue(self, given: list[int], options: SearchOptions, number: int) -> list[int]:
        """The model knows only passages, so long text is written half a passage at a time."""
        vocabulary, half = self.folder.vocabularies.target, max(4, self.folder.config.longest // 4)
        strategy = options.strategy(default="beam" if options.beam else "sample")
        maker = RequestMaker(replace(options, min_len=0, max_len=None), self.folder)
        written: list[int] = []
        while (left := (options.max_len or 0) - len(written)) > 0:
            size = min(left, half)
            request = maker.request("", [], size, (number, len(written)))
            earlier = tuple(written)
            own = (
                rule if isinstance(rule, RepetitionPenalty) else Remembering(rule, earlier)
                for rule in request.constraints
            )
            # EOS only marks where a passage was cut, so it is no place to stop.
            rules = (*own, MinimumLength(size, vocabulary.specials.eos))
            request = replace(request, max_length=size, constraints=rules)
            job = Job(self._decoder, [request], vocabulary, prompt=[*given, *written][-half:])
            written += strategy.search(job)[0][0].tokens
        return written
