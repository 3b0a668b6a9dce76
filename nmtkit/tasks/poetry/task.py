"""Poems, 词 and couplets: a language model that is told the form, the rhyme and sometimes the theme in advance."""

import random
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from nmtkit.data.poems import Commission, RawPoem, read_poems
from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import Corpus, Example, WorkFolder
from nmtkit.errors import NmtkitError
from nmtkit.tasks.base import Task
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.tasks.poetry import prompts
from nmtkit.tasks.poetry.briefs import commissioned_brief, drawn_brief
from nmtkit.tasks.poetry.fingerprints import FILE, LineFingerprints
from nmtkit.text.chinese import HAN, is_han, simplified
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies
from nmtkit.verse.checking import check
from nmtkit.verse.punctuation import clauses, punctuate, split_lines, verse_lines, without_notes
from nmtkit.verse.rhymes import rhyme_book, rhymes_in
from nmtkit.verse.spelling import standard

_TITLE = re.compile(f"[{HAN}]+")
_NUMBERING = re.compile("[一二三四五六七八九十]+[首绝咏韵]$|其[一二三四五六七八九十]+$")
_LONGEST_TITLE = 10
_SHORTEST_QUOTATION = 5


class Poetry(Task):
    """An example is the poem, its title, and its dynasty and plan: a form, and its scheme and rhyme or its tune."""

    family = "lm"
    default_arch = "transformer-lm"
    extra_files = (FILE,)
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
            elif fault := _fault(lines := verse_lines(text := standard(poem.text)), poem, options):
                dropped[fault] += 1
            elif (fingerprint := hash("".join(lines))) in seen:
                dropped["duplicate"] += 1
            else:
                seen.add(fingerprint)
                printed, plan = _described(poem, text, lines)
                dynasty = prompts.TODAY if poem.commission else poem.dynasty or "any"
                yield printed, _title(poem), " ".join([dynasty, *plan])

    def key(self, example: Example) -> str:
        # Editions of a poem differ in a character or two, but seldom in the first two rhymes and heads.
        return "".join(line[0] + line[-1] for line in split_lines(example[0])[1:4:2])

    def length(self, example: Example) -> int:
        return sum(map(len, split_lines(example[0])))

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        return (), example[:1]

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        vocabulary = vocabularies.target
        if not isinstance(vocabulary, ListVocabulary) or self.symbols[0] not in vocabulary.ids:
            raise NmtkitError("poems need a vocabulary that was built for poems")
        known, targets, given = vocabulary.ids, [], []
        generator = random.Random(examples[0][0])
        for text, title, description in examples:
            dynasty, *plan = description.split()
            tune = plan.pop() if plan[0] == "ci" else ""
            brief = prompts.Brief(dynasty, tune=tune)
            if dynasty == prompts.TODAY:
                brief = commissioned_brief(split_lines(text), Commission(*title.split("/")), tune, generator)
            elif split == "train":  # a brief gives away characters of the poem, so held-out poems go without
                brief = drawn_brief(split_lines(text), title, dynasty, tune, generator)
            prompt = prompts.prompt(brief, plan, known)
            body = _with_cues(text, plan[0] == "ci", known) if plan[0] in prompts.CUED_FORMS else text
            targets.append([known.get(token, vocabulary.specials.unk) for token in (*prompt, *body)])
            targets[-1].append(vocabulary.specials.eos)
            given.append([len(prompt)])
        return {"target": Ragged.of(targets), "given": Ragged.of(given)}

    def write_extras(self, work: WorkFolder, model_folder: Path, parent: Path | None) -> None:
        poems = (example[0] for split in work.splits() for example in work.examples(split))
        lines = (line for poem in poems for line in re.split("[，。；、]", poem) if len(line) >= _SHORTEST_QUOTATION)
        inherited = LineFingerprints.load(parent) if parent and (parent / FILE).exists() else None
        LineFingerprints.of(lines, inherited).save(model_folder)


def _fault(lines: list[str], poem: RawPoem, options: PreprocessOptions) -> str | None:
    size = sum(map(len, lines))
    if not lines:
        return "empty text"
    if not all(map(is_han, lines)):
        return "damaged: lost or foreign characters"
    if poem.is_couplet and list(map(len, lines)) != 2 * list(map(len, lines[: len(lines) // 2])):
        return "a couplet of unlike lines"
    if len(lines) < 3 and not poem.is_couplet:
        return "a fragment, of one or two lines"
    if options.line_length and set(map(len, lines)) != {options.line_length}:
        return "another line length"
    if size < options.min_length:
        return "shorter than --min-length"
    return "longer than --max-length" if size > options.max_length else None


def _title(poem: RawPoem) -> str:
    if poem.commission:
        return "/".join(map(prompts.plain_request, poem.commission))
    first = _TITLE.search(standard(poem.title))
    title = _NUMBERING.sub("", first[0]) if first else ""
    return title if len(title) <= _LONGEST_TITLE else ""


def _described(poem: RawPoem, text: str, lines: list[str]) -> tuple[str, list[str]]:
    """The poem with standard punctuation, and the plan that it in fact keeps."""
    if poem.is_couplet:
        return f"{'，'.join(lines[: len(lines) // 2])}；{'，'.join(lines[len(lines) // 2 :])}。", ["pair"]
    if tune := _TITLE.findall(standard(poem.tune)):
        return "".join(clause + mark for clause, mark in clauses(without_notes(text)))[:-1] + "。", ["ci", tune[-1]]
    return "".join(punctuate(lines)), _plan(lines)


def _plan(lines: list[str]) -> list[str]:
    if set(map(len, lines)) not in ({5}, {7}) or len(lines) % 2:
        return ["irregular", "any", "any"]
    verdict = check(lines)
    holds = verdict.rhyme and all(rhymes_in(line[-1], verdict.rhyme) for line in lines[1::2])
    rhyme = verdict.rhyme.name if verdict.rhyme and holds else "any"
    # A slip leaves the scheme true, unless it breaks the link between two lines.
    is_close = len(verdict.faults) <= len(lines) // 4 and not {"失对", "失粘"} & {*verdict.rules}
    if verdict.form and verdict.scheme and is_close:
        return [verdict.form, verdict.scheme, rhyme]
    return [f"free{len(lines[0])}", "any", rhyme]


def _with_cues(text: str, is_rhymed: bool, known: Container[str]) -> list[str]:
    """Tokens. A sentence rhymes if another ends in the same 部."""
    book, found = rhyme_book("cilin"), re.findall("([^，。；、]+)(.)", text)
    votes = Counter(group for clause, mark in found if mark == "。" for group in book.groups_of(clause[-1]))
    parts = Counter(group.name for group in votes.elements())
    tokens = []
    for clause, mark in found:
        rhymes = [group for group in book.groups_of(clause[-1]) if is_rhymed and mark == "。" and parts[group.name] > 1]
        tokens += [*prompts.cue(len(clause), max(rhymes, key=votes.__getitem__, default=None), known), *clause, mark]
    return tokens
