"""Writing classical Chinese poems with a loaded model."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np

from nmtkit.errors import NmtkitError
from nmtkit.host.hardware import Device
from nmtkit.inputs import settings
from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.composing import compose
from nmtkit.poetry.critic import Critic, meanings_of
from nmtkit.poetry.lexicon import Lexicon
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import Outline, han_lines, outline_of
from nmtkit.poetry.plans import Planner
from nmtkit.poetry.presenting import Poem, present
from nmtkit.poetry.revising import Revision
from nmtkit.poetry.rewording import Rewording, word_classes
from nmtkit.poetry.style import Style, Taste
from nmtkit.poetry.themes import theme_of
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Backend, Runtime
from nmtkit.search.base import DeadEnd, Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.sampling import Sample
from nmtkit.tasks.poetry import prompts
from nmtkit.tasks.poetry.fingerprints import LineFingerprints
from nmtkit.tensors.protocols import Floats
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.verse.rhymes import rhyme_book

DEFAULT_MODEL = "tang-song-poems"

_DRAFTS_PER_PLAN = 32
_DRAFTS, _FEWEST_DRAFTS, _DRAFTED_CHARACTERS = 128, 32, 5120


class Poet:
    """A poem model loaded once. `write` may be called from several threads at a time."""

    def __init__(
        self,
        model: Model = DEFAULT_MODEL,
        *,
        backend: Backend = "auto",
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        loaded = load(model, Runtime(backend, device, threads), "poem")
        self.folder, self._decoder = loaded.folder, loaded.decoder()
        self._lexicon = cache(lambda book: Lexicon(self._vocabulary, book))

    def write(self, **options: Any) -> list[Poem]:
        """`options` are the fields of `PoemOptions`."""
        return list(self.stream(**options))

    def stream(self, **options: Any) -> Iterator[Poem]:
        chosen = settings.create(PoemOptions, options)
        prefix = han_lines(chosen.prefix, "--prefix")
        revision = Revision(chosen, self._likeness) if chosen.revise else None
        outline = revision.outline if revision else outline_of(chosen, prefix)
        rhyme = chosen.rhyme or (revision.rhyme if revision else "")
        lexicon, theme = self._lexicon(outline.book), theme_of(chosen, outline, prefix)
        planner = Planner(outline, rhyme, lambda group: len(lexicon.members(group)), theme.is_gift)
        critic = Critic(self._meanings, Taste(lexicon, theme))
        seed = secrets.randbits(63) if chosen.seed is None else chosen.seed
        written: set[str] = set()
        for number in range(chosen.count):
            ranked = self._ranked(outline, planner, critic, chosen, (seed, number), revision)
            best = next(ranked)
            poem = next((poem for poem in chain([best], ranked) if poem.text not in written), best)
            written.add(poem.text)
            yield revision.as_typed(poem) if revision else poem

    def sketch(self) -> str:
        """One draw with no rules but the prompt, which shows what the model itself has learnt."""
        vocabulary = self._vocabulary
        prompt = prompts.prompt(prompts.Brief("tang"), ["wujue", "ABCD", "阳"], vocabulary.ids)
        job = Job(self._decoder, [Request([], 24)], vocabulary, prompt=[vocabulary.ids[token] for token in prompt])
        return vocabulary.decode(Sample(0.8, top_k=40).search(job)[0][0].tokens)

    @cached_property
    def _vocabulary(self) -> ListVocabulary:
        vocabulary = self.folder.vocabularies.target
        if not isinstance(vocabulary, ListVocabulary) or vocabulary.unit != "char":
            raise NmtkitError(f"{self.folder.path}: a poem model needs a vocabulary of characters")
        return vocabulary

    @cached_property
    def _corpus(self) -> LineFingerprints:
        return LineFingerprints.load(self.folder.path)

    @cached_property
    def _meanings(self) -> Floats:
        return meanings_of(self.folder.weights()["embedding.weight"])

    @cached_property
    def _word_classes(self) -> Floats:
        return word_classes(self.folder.weights()["embedding.weight"])

    def _likeness(self, one: str, other: str) -> float:
        """Of two lines' opposite characters, on average."""
        id_of = self._lexicon(rhyme_book()).id_of
        first, second = (self._word_classes[list(map(id_of, line))] for line in (one, other))
        return float((first * second).sum(axis=1).mean())

    def _ranked(
        self,
        outline: Outline,
        planner: Planner,
        critic: Critic,
        options: PoemOptions,
        seed: tuple[int, int],
        revision: Revision | None,
    ) -> Iterator[Poem]:
        """Drafts under a few plans, best first."""
        taste, generator = critic.taste, np.random.default_rng(seed)
        size = sum(map(len, outline.given[: outline.fewest_lines]))
        drafts = options.candidates or min(_DRAFTS, max(_FEWEST_DRAFTS, _DRAFTED_CHARACTERS // size))
        automata = [
            VerseAutomaton(taste.lexicon, planner.draw(generator), taste.theme.brief(outline, generator), self._corpus)
            for _ in range(max(1, drafts // _DRAFTS_PER_PLAN))
        ]
        requests = []
        for own in automata:
            rewording = [Rewording(own, revision.old, self._word_classes)] if revision else []
            requests.append(Request([], len(own), (Style(taste, own), *rewording, own), seed=seed))
        job = Job(self._decoder, requests, self._vocabulary, nbest=drafts // len(automata))
        if options.beam or options.search == "beam":
            width = options.beam or 5
            found = Beam(width, temperature=options.temperature).search(replace(job, nbest=width))
        else:
            found = compose(job, automata, critic, Sample(options.temperature, options.top_k, options.top_p))
        best = critic.rank(automata, found, options.temperature)[:8]
        if not best:
            raise DeadEnd
        return (present(own.plan, own.lines(draft.tokens), taste.theme.title, options) for own, draft in best)
