"""Translators whose every answer is known, for the tests of formats and projects."""

import re
from dataclasses import dataclass, field, replace

from hypothesis import strategies as st

from nmtkit.documents.draft import Done
from nmtkit.documents.formats import FORMATS
from nmtkit.documents.request import Request
from nmtkit.documents.translating import DocumentTranslator
from nmtkit.text.passage import MARK

_PIECES = [
    *"*_`[]()<>&|\\\"'#-=+!~,;:$@?{}%a中 ",
    "1.",
    "<b>",
    "&amp;",
    "-->",
    "---",
    "]]>",
    "{{",
    "{%",
    "::",
    ": ",
    ".. ",
]
HOSTILE = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)


def shouting(text):
    return re.sub(r"(?<!%)(?<!%\d\$)[a-z]", lambda found: found[0].upper(), text)


@dataclass
class Scripted:
    """Stands for a Translator, and for its router."""

    change: object = shouting
    languages: tuple = ("en", "fr")
    seen: list = field(default_factory=list)
    batches: list = field(default_factory=list)
    window: int = 4

    def between(self, source, target):
        return replace(self, languages=(source, target))

    def documents(self, memory=()):
        return DocumentTranslator(lambda _: self, self.languages, self.window, memory)

    def target_for(self, _):
        return "fr"

    def begin(self, passages, _):
        self.batches.append(len(passages))
        self.seen += [MARK.sub("·", passage.text) for passage in passages]
        return (Done(passage.with_text(self.change(passage.text))) for passage in passages)


def through(change, content, kind, seen=None, target_lang="fr", warnings=None, memory=(), **options):
    """Text for text, and bytes for bytes."""
    request = Request("the document", **{"columns": ["text"] if kind == "csv" else []} | options)
    translator = Scripted(change, ("en", target_lang), [] if seen is None else seen).documents(memory)
    is_text = isinstance(content, str)
    done = (translator.document if is_text else translator.file)(content, FORMATS[kind], request)
    if warnings is not None:
        warnings += done.warnings
    return done.text if is_text else done.content


def mutated(text):
    """The sample with some stretches of it cut out, repeated or mixed with other formats' marks."""
    places = st.integers(0, len(text))
    junk = st.sampled_from([*'\n\r\t*_`[]<>&|\\"#-,;%{}中\U000f0001', "\r\n", "\n\n", "-->", "    ", "</p>", "<!"])
    changes = st.lists(st.tuples(places, st.integers(-30, 8), junk), max_size=4)

    def apply(changes):
        result = text
        for at, cut, inserted in changes:
            result = result[:at] + inserted + result[max(0, at + cut) :]
        return result

    return changes.map(apply)
