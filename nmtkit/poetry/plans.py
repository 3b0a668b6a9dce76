"""Choosing the scheme and rhyme group for a outline, before a word is written."""

from collections.abc import Callable
from dataclasses import dataclass

from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.poetry.outline import Outline
from nmtkit.text.chinese import is_han
from nmtkit.verse import forms
from nmtkit.verse.rhymes import RhymeGroup, all_groups, groups_of, rhymes_in

# Roomy groups whose characters still rhyme in Mandarin, unlike 支, 元 or 灰.
_FAVOURED_RHYMES = "东阳先尤真庚寒侵麻删"


@dataclass(frozen=True)
class Plan:
    outline: Outline
    scheme: str | None
    """None in free verse."""
    rhyme: RhymeGroup

    @property
    def names(self) -> list[str]:
        """As a prompt has them."""
        form = self.outline.form if self.scheme else f"free{self.outline.length}"
        return [form, self.scheme or "any", self.rhyme.name]

    @property
    def rhyming_lines(self) -> list[int]:
        count = len(self.outline.lengths)
        return forms.rhyming_lines(self.scheme, count) if self.scheme else list(range(1, count, 2))

    @property
    def given_rhymes(self) -> list[str]:
        outline = self.outline
        return [outline.openings[n][-1] for n in self.rhyming_lines if len(outline.openings[n]) == outline.lengths[n]]

    def patterns(self, line: int) -> list[str]:
        """The tone patterns that fit the line's given characters best; none if tones are free."""
        if not self.scheme:
            return []
        return forms.closest_patterns(
            self.outline.openings[line], forms.line_type(self.scheme, line), self.outline.lengths[line]
        )

    def breaches(self) -> tuple[int, int]:
        """The rules that the given characters break under this plan, and at how many characters."""
        tones = [
            len(forms.misfits(text, p))
            for n, text in enumerate(self.outline.openings)
            if text
            for p in self.patterns(n)[:1]
        ]
        rhymes = sum(not rhymes_in(character, self.rhyme) for character in self.given_rhymes)
        return sum(map(bool, tones)) + rhymes, sum(tones) + rhymes


def best_plans(outline: Outline, rhyme: str, supply: Callable[[RhymeGroup], int]) -> list[Plan]:
    """The plans that break the fewest rules. `supply` counts the characters that the model has for a group."""
    groups = (
        _groups_named(rhyme, outline) if rhyme else [g for g in all_groups() if g.is_level or outline.form == "free"]
    )
    schemes = (None,) if outline.form == "free" else forms.SCHEMES
    plans = [Plan(outline, scheme, group) for group in groups for scheme in schemes]
    plans = [plan for plan in plans if supply(plan.rhyme) >= sum(n < outline.fewest_lines for n in plan.rhyming_lines)]
    if not plans:
        raise NmtkitError(
            f"the model knows too few characters of {f'the rhyme {rhyme}' if rhyme else 'any rhyme'} for this poem"
        )

    def cost(plan: Plan) -> tuple[object, ...]:
        roomy = supply(plan.rhyme) >= 3 * len(plan.rhyming_lines)
        return (plan.breaches(), not roomy, not (plan.rhyme.is_level and plan.rhyme.name in _FAVOURED_RHYMES))

    costs = list(map(cost, plans))
    lowest = min(costs)
    return [plan for plan, own in zip(plans, costs, strict=True) if own == lowest]


def _groups_named(rhyme: str, outline: Outline) -> list[RhymeGroup]:
    character = (
        rhyme.strip().removesuffix("韵" * (len(rhyme) > 1)).lstrip("上下平声一二三四五六七八九十") or rhyme.strip()
    )
    if len(character) != 1 or not is_han(character):
        raise UsageError(f"--rhyme takes one Chinese character, not {excerpt(rhyme)}")
    groups = [group for group in groups_of(character) if group.is_level or outline.form == "free"]
    if not groups_of(character):
        raise UsageError(f"--rhyme {character} is not in the Pingshui table; give a character that rhymes with it")
    if not groups:
        raise UsageError(
            f"--rhyme {character} has an oblique tone, and regulated verse rhymes in level ones; try --form free"
        )
    return [group for group in groups if group.name == character] or groups
