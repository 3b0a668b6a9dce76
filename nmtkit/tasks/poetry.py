"""Poems: a language model that is told the form, the rhyme and sometimes the theme in advance."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from nmtkit.data.poems import RawPoem, read_poems
from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import Corpus, Example, WorkFolder
from nmtkit.errors import NmtkitError
from nmtkit.tasks.base import Task
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.chinese import HAN, is_han, simplified
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies
from nmtkit.verse import forms, prompts
from nmtkit.verse.checking import check
from nmtkit.verse.fingerprints import LineFingerprints
from nmtkit.verse.rhymes import rhymes_in

_NOTE = re.compile(r"（[^（）]*）|\([^()]*\)|【[^【】]*】|〖[^〖〗]*〗|〔[^〔〕]*〕|〈[^〈〉]*〉|《[^《》]*》")
_RESTORED = re.compile(f"\\[([{HAN}]+)\\]")  # an editor's reading of the text, which stays
_TITLE = re.compile(f"[{HAN}]+")
_NUMBERING = re.compile("[一二三四五六七八九十]+[首绝咏韵]$|其[一二三四五六七八九十]+$")
_LONGEST_TITLE = 10


def verse_lines(text: str) -> list[str]:
    """A poem's lines without editors' notes or punctuation."""
    text = unicodedata.normalize("NFC", text)
    for _ in range(3):  # notes within notes
        text = _NOTE.sub("", text)
    return forms.split_lines(_RESTORED.sub(r"\1", text))


class Poetry(Task):
    """An example is the poem, its title, and its dynasty, form, scheme and rhyme."""

    family = "lm"
    default_arch = "transformer-lm"
    default_vocabulary = VocabularyOptions("char", min_freq=2)

    @classmethod
    def describe(cls, options: PreprocessOptions) -> Corpus:
        return Corpus("poem", ("txt", "title", "form"))

    @property
    def symbols(self) -> Sequence[str]:
        return prompts.symbols()

    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        authors = set(map(simplified, options.authors))
        seen: set[int] = set()
        for poem in read_poems(path, options.encoding):
            if options.dynasty and not poem.dynasty:
                raise NmtkitError(f"{path}: --dynasty needs a dynasty field, or tang or song in the file's name")
            if (options.dynasty or poem.dynasty) != poem.dynasty:
                dropped["another dynasty"] += 1
            elif authors and simplified(poem.author.strip()) not in authors:
                dropped["another author"] += 1
            elif fault := _fault(lines := verse_lines(simplified(poem.text)), options):
                dropped[fault] += 1
            elif (fingerprint := hash("".join(lines))) in seen:
                dropped["duplicate"] += 1
            else:
                seen.add(fingerprint)
                yield "".join(forms.punctuate(lines)), _title(poem), " ".join([poem.dynasty or "any", *_plan(lines)])

    def key(self, example: Example) -> str:
        # Editions of a poem differ in a character or two, but seldom in the first two rhymes and heads.
        return "".join(line[0] + line[-1] for line in forms.split_lines(example[0])[1:4:2])

    def length(self, example: Example) -> int:
        return sum(map(len, forms.split_lines(example[0])))

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        return (), example[:1]

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        vocabulary = vocabularies.target
        if not isinstance(vocabulary, ListVocabulary) or self.symbols[0] not in vocabulary.ids:
            raise NmtkitError("poems need a vocabulary that was built for poems")
        targets, given = [], []
        for text, title, description in examples:
            dynasty, *plan = description.split()
            # Hints give away characters of the poem, so held-out poems go without.
            hints = _hints(text, title) if split == "train" else {}
            prompt = [
                vocabulary.ids.get(token, vocabulary.specials.unk) for token in prompts.prompt(plan, dynasty, **hints)
            ]
            targets.append([*prompt, *vocabulary.encode(text), vocabulary.specials.eos])
            given.append([len(prompt)])
        return {"target": Ragged.of(targets), "given": Ragged.of(given)}

    def write_extras(self, work: WorkFolder, model_folder: Path) -> None:
        def lines() -> Iterator[str]:
            poems = (example[0] for split in work.splits() for example in work.examples(split))
            return (line for poem in poems for line in poem.replace("。", "，").split("，") if len(line) in (5, 7))

        LineFingerprints.of(lines(), sum(1 for _ in lines())).save(model_folder)


def _fault(lines: list[str], options: PreprocessOptions) -> str | None:
    size = sum(map(len, lines))
    if not lines:
        return "empty text"
    if not all(map(is_han, lines)):
        return "damaged: lost or foreign characters"
    if len(lines) < 3:
        return "a fragment, of one or two lines"
    if options.line_length and set(map(len, lines)) != {options.line_length}:
        return "another line length"
    if size < options.min_length:
        return "shorter than --min-length"
    return "longer than --max-length" if size > options.max_length else None


def _title(poem: RawPoem) -> str:
    first = _TITLE.search(simplified(poem.title))
    title = _NUMBERING.sub("", first[0]) if first else ""
    return title if len(title) <= _LONGEST_TITLE else ""


def _plan(lines: list[str]) -> list[str]:
    """The form, scheme and rhyme group that the poem in fact keeps."""
    if set(map(len, lines)) not in ({5}, {7}) or len(lines) % 2:
        return ["irregular", "any", "any"]
    verdict = check(lines)
    rhyme = verdict.rhyme if verdict.rhyme and all(rhymes_in(line[-1], verdict.rhyme) for line in lines[1::2]) else None
    if verdict.form and verdict.scheme and len(verdict.faults) <= len(lines) // 4:  # a slip does not make it free verse
        return [verdict.form, verdict.scheme, rhyme.name if rhyme else "any"]
    return [f"free{len(lines[0])}", "any", rhyme.name if rhyme else "any"]


def _hints(text: str, title: str) -> dict[str, str]:
    """Some of what a user may supply, so that the model learns to write towards it."""
    generator, lines = random.Random(text), forms.split_lines(text)
    hints, kind = {}, generator.random()
    if kind < 0.15:
        words = [line[start : start + 2] for line in lines for start in (0, 0, 2) if len(line) > 4]
        hints["words"] = "".join(dict.fromkeys(generator.sample(words, min(len(words), generator.randint(1, 3)))))
    elif kind < 0.85:
        hints["title"] = title
    if generator.random() < 0.3:
        spacing, step = generator.choice((("line", 1), ("couplet", 2)))
        hints |= {
            "heads": "".join(line[0] for line in lines[::step])[: generator.choice((2, 3, 4, 4, 8, 8))],
            "head_spacing": spacing,
        }
    return hints
