"""Choosing the form and the rhyme groups for an outline, before a word is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.poetry.outline import BLANK, Outline
from nmtkit.text.chinese import is_han
from nmtkit.verse import couplets, forms
from nmtkit.verse.forms import Form
from nmtkit.verse.rhymes import EITHER, LEVEL, RhymeBook, RhymeGroup, rhyme_book

# The groups of these characters are roomy, and still rhyme in Mandarin, unlike those of 支, 元 or 灰.
_FAVOURED_LEVEL, _FAVOURED_OBLIQUE, _FAVOURED_ENTERING = "东阳先尤真庚寒侵麻删", "路晓远酒", "雪色"

Rhymes = Mapping[int, RhymeGroup]
"""By line."""
_Option = TypeVar("_Option")


@dataclass(frozen=True)
class Plan:
    outline: Outline
    form: Form
    rhymes: Rhymes

    @property
    def rhyme(self) -> RhymeGroup | None:
        return self.rhymes[min(self.rhymes)] if self.rhymes else None

    @property
    def names(self) -> list[str]:
        """As a prompt has them."""
        if self.outline.tune or self.form.name == couplets.NAME:
            return ["ci" if self.outline.tune else "pair"]
        rhyme = rhyme_book().nearest(self.rhyme).name if self.rhyme else "any"
        if self.form.scheme:
            return [self.form.name, self.form.scheme, rhyme]
        return [f"free{len(self.form.lines[-1])}", "any", rhyme]

    def patterns(self, line: int) -> list[str]:
        """The tone patterns that fit the line's given characters best."""
        return forms.closest_patterns(self.outline.book.tones(self.outline.given[line]), self.form.lines[line].patterns)


class Planner:
    """Keeps the plans that break the fewest rules. `supply` counts the characters that the model has for a group."""

    def __init__(self, outline: Outline, rhyme: str, supply: Callable[[RhymeGroup], int]) -> None:
        self._outline, self._rhyme, self._supply = outline, rhyme, supply
        self._named = _groups_named(rhyme, outline.book) if rhyme else []
        choices = [(form, [self._options(form, label) for label in _labels(form)]) for form in outline.forms]
        self._choices = _cheapest(choices, lambda choice: self._form_cost(*choice))

    def draw(self, generator: np.random.Generator) -> Plan:
        form, sets = self._choices[generator.integers(len(self._choices))]
        rhymes: dict[int, RhymeGroup] = {}

        def cost(option: Rhymes) -> tuple[object, ...]:
            is_used = any(group.name == _name(option) for group in rhymes.values())  # a change of rhyme must be one
            return self._off_rhyme(option), is_used, self._taste(option)

        for options in sets:
            best = _cheapest(options, cost)
            rhymes |= best[generator.integers(len(best))]
        return Plan(self._outline, form, rhymes)

    def _options(self, form: Form, label: int) -> list[Rhymes]:
        """Each way to rhyme one set of lines. Where their tones differ, their groups share a name."""
        book, lines = self._outline.book, {n: line.ending for n, line in enumerate(form.lines) if line.rhyme == label}
        by_tone = {(group.name, group.is_level): group for group in book.groups}
        is_named = self._named and label == _labels(form)[0]
        options: list[Rhymes] = []
        for group in self._named if is_named else book.groups:
            own = {
                n: group if tone == EITHER else by_tone.get((group.name, tone == LEVEL)) for n, tone in lines.items()
            }
            if own[min(own)] is group and all(own.values()):
                options.append({n: group for n, group in own.items() if group})
        if is_named and not options:
            wanted = "level" if lines[min(lines)] == LEVEL else "oblique"
            raise UsageError(
                f"--rhyme {self._rhyme} has the wrong tone: {form.name} needs a {wanted} one; try --form free"
            )
        needed = sum(n < self._outline.fewest_lines for n in lines)
        if not (options := [own for own in options if min(map(self._supply, own.values())) >= needed]):
            rhyme = f"the rhyme {self._rhyme}" if is_named else "any fitting rhyme"
            raise NmtkitError(f"the model knows too few characters of {rhyme} for this poem")
        return options

    def _off_rhyme(self, rhymes: Rhymes) -> int:
        endings = ((self._outline.given[line][-1], group) for line, group in rhymes.items())
        return sum(last != BLANK and not self._outline.book.rhymes_in(last, group) for last, group in endings)

    def _taste(self, rhymes: Rhymes) -> tuple[bool, bool]:
        tune, group = self._outline.tune, rhymes[min(rhymes)]
        oblique = _FAVOURED_ENTERING if tune and tune.prefers_entering else _FAVOURED_OBLIQUE if tune else ""
        is_favoured = any(self._outline.book.groups_of(c)[0] is group for c in _FAVOURED_LEVEL + oblique)
        return self._supply(group) < 3 * len(rhymes), not is_favoured

    def _form_cost(self, form: Form, sets: list[list[Rhymes]]) -> tuple[int, int]:
        """The rules that the given characters break, and at how many characters."""
        plan, outline = Plan(self._outline, form, {}), self._outline
        tones = [
            len(forms.misfits(outline.book.tones(text), plan.patterns(n)[0])) for n, text in enumerate(outline.given)
        ]
        rhymes = sum(min(map(self._off_rhyme, options)) for options in sets)
        return sum(map(bool, tones)) + rhymes, sum(tones) + rhymes


def _labels(form: Form) -> list[int]:
    return list(dict.fromkeys(line.rhyme for line in form.lines if line.rhyme is not None))


def _name(rhymes: Rhymes) -> str:
    return rhymes[min(rhymes)].name


def _cheapest(options: Sequence[_Option], cost: Callable[[_Option], tuple[object, ...]]) -> list[_Option]:
    costs = list(map(cost, options))
    lowest = min(costs)
    return [option for option, own in zip(options, costs, strict=True) if own == lowest]


def _groups_named(rhyme: str, book: RhymeBook) -> list[RhymeGroup]:
    if named := [group for group in book.groups if group.name == rhyme.strip()]:
        return named
    character = (
        rhyme.strip().removesuffix("韵" if len(rhyme) > 1 else "").lstrip("上下平声一二三四五六七八九十")
        or rhyme.strip()
    )
    if len(character) != 1 or not is_han(character):
        raise UsageError(f"--rhyme takes one Chinese character, not {excerpt(rhyme)}")
    if not (groups := book.groups_of(character)):
        raise UsageError(f"--rhyme {character} is not in the rhyme book; give a character that rhymes with it")
    return [group for group in groups if group.name == character] or list(groups)
