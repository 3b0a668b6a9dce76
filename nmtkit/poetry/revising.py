"""From a finished poem to the template in which one of its lines is written anew."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nmtkit.data.poems import one_poem
from nmtkit.errors import UsageError
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import BLANK, Outline, han_lines, require_within_limits, tune_named, with_heads
from nmtkit.poetry.presenting import Poem
from nmtkit.text.chinese import HAN
from nmtkit.verse import couplets, forms
from nmtkit.verse.checking import check_form, check_text
from nmtkit.verse.forms import Form
from nmtkit.verse.parallelism import parallelism
from nmtkit.verse.punctuation import without_notes
from nmtkit.verse.rhymes import rhyme_book
from nmtkit.verse.tunes import Tune, find_tune


class Revision:
    """The poem keeps the form that the checker finds."""

    def __init__(self, options: PoemOptions) -> None:
        typed, self._options = one_poem(options.revise), options
        self._text, self._title = without_notes(typed.text), typed.title
        require_within_limits(lines := han_lines(self._text or " ", "--revise"))
        tune = tune_named(options.tune) if options.tune else None
        self._verdict = check_text(" ".join(lines) if tune else self._text, typed.title, tune, options.rhyme_book)
        self._lines, self._index = list(self._verdict.lines), (options.line or 1) - 1
        if self._index >= len(self._lines):
            raise UsageError(f"--line is {options.line}, but the poem has only {len(self._lines)}")
        self._start, self._old_length = len("".join(self._lines[: self._index])), len(self._lines[self._index])
        self._tune = self._fitting_tune()
        self._book = rhyme_book(options.rhyme_book or ("cilin" if self._tune else "pingshui"))
        choices = [self._with_parallel(form) for form in self._forms()]
        self.old = choices[0].cut("".join(self._lines))
        """The form's lines as they were."""
        self.outline = self._outline(choices)

    @property
    def rhyme(self) -> str:
        """The group of regulated verse, which one remaining rhyme may not settle. Not if the poem strays from it."""
        group = self._verdict.rhyme
        if self._verdict.scheme and group and group.is_level and "出韵" not in self._verdict.rules:
            return group.name
        return ""

    def as_typed(self, poem: Poem) -> Poem:
        """With the user's own title, punctuation and rows."""
        gaps, characters = re.split(f"[{HAN}]", self._text), "".join(poem.lines)
        if (length := len(self._lines[self._index])) != self._old_length:
            gaps[self._start + 1 : self._start + self._old_length] = [""] * (length - 1)
        text = "".join(gap + character for gap, character in zip(gaps, [*characters, ""], strict=True))
        title = self._title or poem.title
        text = f"{title}\n{text}" if self._options.title else text
        return replace(poem, text=text, title=title, form=self._verdict.form or poem.form)

    def _outline(self, choices: Sequence[Form]) -> Outline:
        text, form = "".join(self._lines), choices[0]
        places = range(self._start, self._start + len(self._lines[self._index]))
        pairs = (pair for pair in form.echoes.items() if (pair[0] in places) != (pair[1] in places))
        if {place for pair in pairs for place in pair} >= {*places}:
            raise UsageError(f"line {self._index + 1} must repeat another in {form.name}, so it cannot change alone")
        given = form.cut(text[: places.start] + BLANK * len(places) + text[places.stop :])
        outline = Outline(choices, given, len(given), self._book, tune=self._tune)
        heads = "".join(han_lines(self._options.acrostic, "--acrostic"))
        return with_heads(outline, heads, self._options.heads) if heads else outline

    def _fitting_tune(self) -> Tune | None:
        tune, size = find_tune(self._verdict.form or ""), len("".join(self._lines))
        if tune and all(form.size != size for form in tune.to_check):
            raise UsageError(f"the poem has {size} characters, which do not fit {tune.names[0]}; --check says where")
        return tune

    def _forms(self) -> list[Form]:
        if self._tune:
            return [self._tune_form(self._tune)]
        if self._verdict.form == couplets.NAME:
            return [self._couplet_form()]
        if self._verdict.form:  # a line of the wrong length is mended too
            length = max((5, 7), key=list(map(len, self._lines)).count)
            self._lines[self._index] = self._lines[self._index][-length:].rjust(length, BLANK)
        lengths = tuple(map(len, self._lines))
        if not self._verdict.scheme:
            return [self._free_form(lengths)]
        schemes: Sequence[str] = forms.SCHEMES
        if self._index == 0:  # it rhymes if it did
            schemes = tuple(scheme for scheme in schemes if (scheme[0] in "BD") == (1 in self._verdict.rhyming))
        return [forms.regulated(scheme, lengths) for scheme in schemes]

    def _tune_form(self, tune: Tune) -> Form:
        """The poem's own variant, with the usual tones in the new line, and only the checker's rules elsewhere."""
        text = "".join(self._lines)
        fitting = (pair for pair in zip(tune.variants, tune.to_check, strict=True) if pair[1].size == len(text))
        variant, form = min(fitting, key=lambda pair: len(check_form(pair[1].cut(text), pair[1], self._book).faults))
        lines, usual = list(form.lines), replace(tune, variants=[variant]).to_write()
        old = form.cut(text)
        for number, (start, line) in enumerate(zip(form.starts, usual.lines, strict=True)):
            if self._start <= start < self._start + self._old_length:
                others = [old[n] for n, own in enumerate(usual.lines) if n != number and own.rhyme == line.rhyme]
                did_rhyme = any(self._rhyme_together(old[number], other) for other in others)  # it may be optional
                lines[number] = line if did_rhyme else replace(line, rhyme=lines[number].rhyme)
        return replace(form, lines=tuple(lines))

    def _couplet_form(self) -> Form:
        """The half with the new line answers the other, even if it comes first."""
        half = len(self._lines) // 2
        if self._index >= half:
            return couplets.answering(self._lines[:half], self._book)
        form = couplets.answering(self._lines[half:], self._book)
        turned = zip(form.lines, (*form.lines[half:], *form.lines[:half]), strict=True)
        echoes = {place - form.size // 2: source - form.size // 2 for place, source in form.echoes.items()}
        return replace(form, lines=tuple(replace(line, mark=own.mark) for own, line in turned), echoes=echoes)

    def _free_form(self, lengths: Sequence[int]) -> Form:
        """Such verse may change its rhyme, so the new line rhymes with whichever lines the old one did."""
        form, old = forms.unregulated("free", lengths), self._lines[self._index]
        rhyming = [self._rhyme_together(old, line) for line in self._lines]
        if sum(rhyming) < 2:
            return form
        lines = (replace(line, rhyme=0 if own else None) for line, own in zip(form.lines, rhyming, strict=True))
        return replace(form, lines=tuple(lines))

    def _rhyme_together(self, one: str, other: str) -> bool:
        return not {*self._book.groups_of(one[-1])}.isdisjoint(self._book.groups_of(other[-1]))

    def _with_parallel(self, form: Form) -> Form:
        """Poets often make a couplet parallel where the form does not ask for it."""
        if self._tune or form.name == couplets.NAME:
            return form
        first = self._index - self._index % 2
        pair = self._lines[first : first + 2]
        if len(pair) == 2 and len(pair[0]) == len(pair[1]) and parallelism(*pair) > 0:
            return replace(form, parallel={**form.parallel, first + 1: first})
        return form
