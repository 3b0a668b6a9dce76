"""What a poem is to be about, and in what mood, whether or not its user has said.

Left alone, a model writes what the corpus mostly holds: notes to officials, and laments.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmtkit.errors import UsageError, excerpt
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import BLANK, Outline, han_lines
from nmtkit.poetry.subjects import Subject, listed_subjects, subjects_in
from nmtkit.tasks.poetry.occasions import OCCASIONS
from nmtkit.tasks.poetry.prompts import Brief, Mood
from nmtkit.verse.diction import diction
from nmtkit.verse.spelling import standard

# Titles that the corpus often has.
_SCENES = (
    "春日", "春晓", "早春", "春游", "新晴", "夏日", "山行", "山居", "江村", "湖上", "泛舟", "望月", "登楼", "晚晴",
    "梅花", "咏竹", "喜晴",
)  # fmt: skip
_MOST_SUBJECTS, _MOST_WORDS, _LONGEST_TITLE = 3, 4, 5
_SAD_BELOW, _WARM_ABOVE = -1.1, -0.25  # the cheer of a subject's words
_BLESSING = -0.2  # the cheer of a couplet's first line, above which its match must not be gloomy


@dataclass(frozen=True)
class Theme:
    subjects: Sequence[Subject]
    mood: Mood | None
    """None where the user's own lines set it."""
    title: str
    is_gift: bool
    lent: Sequence[str] = ()
    """Words from the user's own lines, which the model should know of in advance."""

    @property
    def occasion(self) -> str:
        return next((subject.kind for subject in self.subjects if subject.kind in OCCASIONS), "")

    @property
    def wanted(self) -> list[tuple[str, ...]]:
        """The poem should use one word of each."""
        return [subject.words for subject in self.subjects if subject.words]

    def brief(self, outline: Outline, generator: np.random.Generator) -> Brief:
        """One of many, so that drafts differ in more than their wording."""
        taken, words = set(standard("".join(outline.given))), list(self.lent)

        def take_one(options: Sequence[str], first_is_best: bool) -> None:
            fresh = [word for word in options if taken.isdisjoint(word)]
            if fresh and len(words) < _MOST_WORDS:
                weights = 0.6 ** (np.arange(len(fresh)) * first_is_best)
                words.append(str(generator.choice(fresh, p=weights / weights.sum())))
                taken.update(words[-1])

        for options in self.wanted:
            take_one(options, first_is_best=True)
        # Heads already take up room, and a word that is forced in spoils its line.
        for _ in range(min(len(outline.given) // 2, 3) - len(words) // 2 - bool(outline.heads)):
            take_one([word for subject in self.subjects for word in subject.ornaments], first_is_best=False)
        title = self.title or ("" if self.mood is None or words else str(generator.choice(_SCENES)))
        ends = "".join(line[-1] for line in outline.given[:8]).split(BLANK)[0]
        return Brief(
            "song" if self.occasion or outline.tune else "tang", self.occasion, self.mood, True, standard(title), words,
            standard(outline.heads[:8]), outline.head_spacing, standard(ends) if len(ends) > 2 else "",
            outline.tune.names[0] if outline.tune else "",
        )  # fmt: skip


def theme_of(options: PoemOptions, outline: Outline, prefix: list[str]) -> Theme:
    subjects = subjects_in(options.about)
    if options.about and not subjects:
        raise UsageError(f"--about {excerpt(options.about)} names no subject that the poet knows; it reads Chinese")
    if not prefix:
        # The heads often name the occasion, but are themselves mention enough of it.
        implied = [own for own in listed_subjects(outline.heads) if own not in subjects]
        subjects += [replace(own, words=(), ornaments=own.words + own.ornaments) for own in implied]
    subjects = sorted(subjects, key=lambda subject: subject.kind not in OCCASIONS)[:_MOST_SUBJECTS]
    is_template = bool(options.fill or options.revise)
    title, lent = _title(subjects), _own_words(outline) if is_template else []
    if len(prefix) == 1 and len(prefix[0]) < 5:
        title = prefix[0]
    elif prefix:  # a line's first two characters are nearly always a word, and its subject
        lent = [line[:2] for line in prefix[:3] if len(line) > 1] + ([] if prefix[1:] else [prefix[0][2:4]])
    is_users = bool(prefix or options.start or is_template or options.couplet) and not subjects
    is_blessing = bool(options.couplet) and diction().mood(han_lines(options.couplet or "", "--couplet")) > _BLESSING
    is_meant = bool(outline.heads) or is_blessing
    mood = options.mood or (None if is_users and not is_blessing else _mood(subjects, is_gift=is_meant))
    is_gift = mood == "warm" and (is_meant or any(subject.kind in OCCASIONS for subject in subjects))
    return Theme(subjects, mood, title, is_gift, list(map(standard, lent)))


def _own_words(outline: Outline) -> list[str]:
    """The first few runs of given characters that come after a blank."""
    rest = " ".join(outline.given).partition(BLANK)[2]
    runs = re.findall(f"[^ {BLANK}]+", rest)
    return runs[:1] if runs and len(runs[0]) > 4 else [run for run in runs if len(run) < 5][:_MOST_WORDS]


def _title(subjects: Sequence[Subject]) -> str:
    if not subjects:
        return ""
    first, rest = subjects[0], subjects[1:]
    if first.kind == "birthday":  # 寿母, but not 寿寄友人
        return next((f"寿{own.title}" for own in rest if own.kind == "warm" and len(own.title) == 1), "生日")
    joined = "".join(subject.title for subject in subjects)
    return joined if len(joined) <= _LONGEST_TITLE and not any(own.kind for own in subjects) else first.title


def _mood(subjects: Sequence[Subject], is_gift: bool) -> Mood:
    kinds = {subject.kind for subject in subjects}
    if kinds & {"sad", "mourning"}:
        return "sad"
    if any(OCCASIONS[kind].is_festive for kind in kinds & OCCASIONS.keys()):
        return "warm"
    unlisted = [subject.words[0] for subject in subjects if not subject.kind]
    cheer = diction().cheer[diction().rows_of(unlisted)].min(initial=0)
    if cheer < _SAD_BELOW:
        return "sad"
    return "warm" if is_gift or (cheer > _WARM_ABOVE and kinds <= {"", "warm"}) else "calm"
