"""Writing classical Chinese poems with a loaded model."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from nmtkit.errors import NmtkitError
from nmtkit.host.hardware import Device
from nmtkit.inputs import settings
from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.composing import compose
from nmtkit.poetry.drafts import Draft, ranked
from nmtkit.poetry.lexicon import Lexicon
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import Outline, han_lines, outline_of
from nmtkit.poetry.plans import Planner
from nmtkit.poetry.presenting import Poem, present
from nmtkit.poetry.relevance import KeptRelevant, Relevance
from nmtkit.poetry.revising import Revision
from nmtkit.poetry.rewording import Rewording
from nmtkit.poetry.taste import Taste
from nmtkit.poetry.themes import Theme, theme_of
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Backend, Runtime
from nmtkit.search.base import Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.sampling import Sample
from nmtkit.tasks.poetry import prompts
from nmtkit.tasks.poetry.fingerprints import LineFingerprints
from nmtkit.text.vocabulary import ListVocabulary

DEFAULT_MODEL = "tang-song-poems"

_DRAFTS_PER_PLAN, _POEMS_IN_A_SEARCH = 8, 3
_DRAFTS, _FEWEST_DRAFTS, _DRAFTED_CHARACTERS = 192, 32, 7680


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
        revision = Revision(chosen) if chosen.revise else None
        outline = revision.outline if revision else outline_of(chosen, prefix)
        rhyme = chosen.rhyme or (revision.rhyme if revision else "")
        lexicon = self._lexicon(outline.book)
        planner = Planner(outline, rhyme, lambda group: len(lexicon.members(group)))
        seed = secrets.randbits(63) if chosen.seed is None else chosen.seed
        used: set[str] = set()
        for first in range(0, chosen.count, _POEMS_IN_A_SEARCH):
            generator = np.random.default_rng((seed, first))
            theme = theme_of(chosen, outline, prefix, generator)
            drafts = self._drafts(outline, planner, theme, chosen, generator, revision)
            for _ in range(min(_POEMS_IN_A_SEARCH, chosen.count - first)):
                if all(used & draft.wording for draft in drafts):
                    drafts += self._drafts(outline, planner, theme, chosen, generator, revision)
                draft = min(drafts, key=lambda draft: len(used & draft.wording))
                used |= draft.wording
                poem = present(draft.automaton.plan, draft.lines, theme.title, chosen)
                yield revision.as_typed(poem) if revision else poem

    def sketch(self) -> str:
        """One draw with no rules but the prompt, which shows what the model itself has learnt."""
        vocabulary = self._vocabulary
        prompt = prompts.sample_prompt(vocabulary.ids)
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

    def _drafts(
        self,
        outline: Outline,
        planner: Planner,
        theme: Theme,
        options: PoemOptions,
        generator: np.random.Generator,
        revision: Revision | None,
    ) -> list[Draft]:
        """Under many plans, best first."""
        lexicon, size = self._lexicon(outline.book), sum(map(len, outline.given[: outline.fewest_lines]))
        count = options.candidates or min(_DRAFTS, max(_FEWEST_DRAFTS, _DRAFTED_CHARACTERS // size))
        known = self._vocabulary.ids
        automata = [
            VerseAutomaton(lexicon, planner.draw(generator), theme.brief(outline, known, generator), self._corpus)
            for _ in range(max(1, count // _DRAFTS_PER_PLAN))
        ]
        taste, relevance = Taste(automata[0], theme), Relevance(lexicon, theme)
        seed, requests = (int(generator.integers(1 << 63)),), []
        for own in automata:
            rewording = [Rewording(own, revision.old)] if revision else []
            requests.append(Request([], len(own), (KeptRelevant(relevance, own), *rewording, own), seed=seed))
        job = Job(self._decoder, requests, self._vocabulary, nbest=count // len(automata))
        if options.beam or options.search == "beam":
            width = options.beam or 5
            found = Beam(width, temperature=options.temperature).search(replace(job, nbest=width))
        else:
            found = compose(job, automata, taste, relevance, Sample(options.temperature, options.top_k, options.top_p))
        return ranked(automata, found, taste, relevance)
