"""Writing classical Chinese poems with a loaded model."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nmtkit import settings
from nmtkit.errors import NmtkitError
from nmtkit.hardware import Device
from nmtkit.poetry import moods
from nmtkit.poetry.automaton import Lexicon, VerseAutomaton
from nmtkit.poetry.composing import Critic, compose
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import Outline, han_lines, outline_of
from nmtkit.poetry.plans import best_plans
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Backend, Runtime
from nmtkit.search.base import DeadEnd, Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.sampling import Sample
from nmtkit.text import chinese
from nmtkit.text.vocabulary import ListVocabulary
from nmtkit.verse import forms, prompts
from nmtkit.verse.checking import check
from nmtkit.verse.fingerprints import LineFingerprints
from nmtkit.verse.rhymes import rhymes_in
from nmtkit.verse.traditional import in_traditional

DEFAULT_MODEL = "tang-song-poems"

_DRAFTS_PER_PLAN = 32


@dataclass(frozen=True)
class Poem:
    lines: list[str]
    """Verse lines, without punctuation."""
    text: str
    form: str
    rhyme: str
    """The name of its Pingshui group."""
    notes: list[str]
    """The rules that the user's own opening breaks."""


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

    def write(self, **options: Any) -> list[Poem]:
        """`options` are the fields of `PoemOptions`."""
        return list(self.stream(**options))

    def stream(self, **options: Any) -> Iterator[Poem]:
        chosen = settings.create(PoemOptions, options)
        mood = han_lines(chosen.prefix, "--prefix")
        outline = outline_of(chosen.form, chosen.acrostic, chosen.heads, chosen.start, mood)
        seed = secrets.randbits(63) if chosen.seed is None else chosen.seed
        written: set[str] = set()
        for number in range(chosen.count):
            ranked = self._ranked(outline, mood, chosen, (seed, number))
            poem = next((poem for poem in ranked if poem.text not in written), ranked[0])
            written.add(poem.text)
            yield poem

    def sketch(self) -> str:
        """One draw with no rules but the prompt, which shows what the model itself has learnt."""
        prompt = [self._lexicon.id_of(token) for token in prompts.prompt(["wujue", "ABCD", "阳"], "tang")]
        job = Job(self._decoder, [Request([], 24)], self._lexicon.vocabulary, prompt=prompt)
        return self._lexicon.vocabulary.decode(Sample(0.8, top_k=40).search(job)[0][0].tokens)

    @cached_property
    def _lexicon(self) -> Lexicon:
        vocabulary = self.folder.vocabularies.target
        if not isinstance(vocabulary, ListVocabulary) or vocabulary.unit != "char":
            raise NmtkitError(f"{self.folder.path}: a poem model needs a vocabulary of characters")
        return Lexicon(vocabulary, LineFingerprints.load(self.folder.path))

    @cached_property
    def _critic(self) -> Critic:
        return Critic.of(self.folder.weights()["embedding.weight"])

    def _ranked(self, outline: Outline, mood: list[str], options: PoemOptions, seed: tuple[int, int]) -> list[Poem]:
        """Drafts under a few plans, best first."""
        lexicon, generator = self._lexicon, np.random.default_rng(seed)
        plans = best_plans(outline, options.rhyme, lambda group: len(lexicon.members(group)))
        count = max(1, options.candidates // _DRAFTS_PER_PLAN)
        themes = generator.choice(moods.themes_for(chinese.simplified(outline.heads)), count).tolist()
        automata = []
        for index, theme in zip(generator.integers(len(plans), size=count), themes, strict=True):
            prompt = _prompt(plans[index].names, outline, mood, "" if options.start else theme)
            automata.append(VerseAutomaton(lexicon, plans[index], prompt))
        steady = moods.Mood(lexicon.id_of, cheerful=not (mood or options.start))
        # The automaton comes last, so that a character which it forces pays nothing for its mood.
        requests = [Request([], len(automaton), (steady, automaton), seed=seed) for automaton in automata]
        job = Job(self._decoder, requests, lexicon.vocabulary, nbest=options.candidates // count)
        if options.beam or options.search == "beam":
            found = Beam(options.beam or 5, temperature=options.temperature).search(
                replace(job, nbest=options.beam or 5)
            )
        else:
            found = compose(job, automata, self._critic, Sample(options.temperature, options.top_k, options.top_p))
        best = self._critic.rank(automata, found, options.temperature)[:8]
        if not best:
            raise DeadEnd
        return [_present(automaton, automaton.lines(draft.tokens), options) for automaton, draft in best]


def _prompt(plan: list[str], outline: Outline, mood: list[str], theme: str) -> list[str]:
    title, words = theme, ""
    if len(mood) == 1 and len(mood[0]) < 5:
        title = mood[0]
    elif mood:  # a line's first two characters are nearly always a word, and its subject
        title, words = "", "".join(line[:2] for line in mood[:3] if len(line) > 1)
        words += mood[0][2:4] * (len(mood) == 1)
    return prompts.prompt(plan, "tang", title, words, outline.heads[:8], outline.head_spacing)


def _present(automaton: VerseAutomaton, lines: list[str], options: PoemOptions) -> Poem:
    plan, outline = automaton.plan, automaton.outline
    given = "".join(outline.openings)
    traditional = options.traditional
    if traditional is None:
        traditional = bool(given) and chinese.simplified(given) != given and chinese.traditional(given) == given
    if traditional:
        lines = in_traditional(lines)
    elif options.traditional is False:
        lines = [chinese.simplified(line) for line in lines]
    if plan.scheme:
        notes = [str(fault) for fault in check(lines).faults] if options.start else []
    else:
        notes = [
            f"{c} is not in the rhyme group {plan.rhyme.name}"
            for c in plan.given_rhymes
            if not rhymes_in(c, plan.rhyme)
        ]
    marked, together = forms.punctuate(lines), 1 if outline.head_spacing == "line" else 2
    text = "\n".join("".join(marked[first : first + together]) for first in range(0, len(marked), together))
    return Poem(lines, text, outline.form, plan.rhyme.name, notes)
