"""One message: its fields are copied, and its plurals get the target's forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nmtkit.documents.base import Document, Prose, are_unchanged
from nmtkit.documents.messages import counting, icu
from nmtkit.text.passage import MARKS, Mark, Passage, has_prose
from nmtkit.text.plurals import Form
from nmtkit.text.tags import PassageBuilder, mark_tags

_FIELD = (
    r"(?P<word>(?<![\w'])'\{[^{}]*\}'|\{\{[^{}]*\}\}|[%$]?\{[^{}]*\}|%<\w+>\w|\$t\([^()]*\)|@(?:\.\w+)?:[\w.]*\w|\$[A-Za-z_]\w*\$"
    r"|(?<![^\s(]):[a-z_]{2,}\b|<\d+/>)|(?P<break> ?\| ?)|(?P<aside>[{}])|(?P<tag><(?P<closes>/?)(?P<number>\d+)>)"
)
_ARGUMENT = re.compile(r"(?<![{%$])\{[^{}]*\}")
_LOOK_ALIKES = str.maketrans("{}|", "｛｝｜")  # no escape means the same to every library
_LONGEST_REPEATED = 400  # characters around a selector, which each of its branches then repeats


def message(document: Document, at: int, passage: Passage, form: Form | None = None) -> Prose:
    """The text that is written has the passage's marks in it. `form` is the plural form that it is to have."""
    reader = _Reader(passage.marks, document.target_lang, is_icu=bool(icu.SELECTOR.search(passage.text)))
    try:
        prose = counting.counted(passage.text, form, reader.prose) if form else reader.prose(passage.text)
    except ValueError as error:
        document.warnings.append((at, f"left untranslated, as it is not valid ICU: {error}"))
        return Prose.joined([passage.text])
    # What was in the target language already keeps its own shape.
    return Prose(
        prose.passages, lambda done: passage.text if are_unchanged(prose.passages, done) else prose.write(done)
    )


def plain_message(document: Document, at: int, text: str, form: Form | None = None) -> Prose:
    passage = Passage.plain(text)
    return message(document, at, passage, form).then(lambda written: passage.with_text(written).render())


@dataclass(frozen=True)
class _Reader:
    marks: Sequence[Mark]
    target: str | None
    is_icu: bool
    is_in_plural: bool = False

    def prose(self, text: str) -> Prose:
        parts = icu.parse(text) if self.is_icu else [text]
        selectors = [part for part in parts if isinstance(part, icu.Selector)]
        texts = [part for part in parts if isinstance(part, str)]
        if len(selectors) == 1 and self._may_repeat("".join(texts)):  # each branch becomes a whole sentence
            return self._selector(selectors[0], *texts)
        passage = Passage("", list(self.marks))
        places = [passage.add("word", "") for _ in selectors]
        outer = self._sentence("".join(a + b for a, b in zip(texts, [*places, ""], strict=True)), passage.marks)

        def filled(written: list[str]) -> str:
            return written[0].translate(dict(zip(map(ord, places), written[1:], strict=True)))

        return Prose.joined([outer, *(self._selector(each, "", "") for each in selectors)], filled)

    def _may_repeat(self, text: str) -> bool:
        return has_prose(text) and "#" not in text and len(text) <= _LONGEST_REPEATED

    def _selector(self, selector: icu.Selector, before: str, after: str) -> Prose:
        inner = replace(self, is_in_plural=self.is_in_plural or selector.kind != "select")
        count = re.compile(rf"#|\{{\s*{re.escape(selector.argument)}\s*(?:,\s*number\s*)?\}}")
        parts: list[Prose | str] = [selector.head]
        for key, branch, form in _branches(selector, self.target, count):
            text = before + branch.text + after
            is_nested = icu.SELECTOR.search(text)
            own = counting.counted(text, form, inner.prose, count) if form and not is_nested else inner.prose(text)
            parts += [branch.opening(key), own, "}"]
        return Prose.joined([*parts, selector.tail])

    def _sentence(self, text: str, marks: Sequence[Mark]) -> Prose:
        has_quoting = self.is_icu or bool(_ARGUMENT.search(text))
        pattern = f"(?P<quoted>{icu.QUOTED})|{_FIELD}" if self.is_icu else _FIELD
        own = Passage("", list(marks))
        builder, end = PassageBuilder(own), 0
        for found in [*re.finditer(f"{pattern}|(?P<count>#)" if self.is_in_plural else pattern, text), None]:
            plain = text[end : found.start() if found else len(text)]
            builder.marked(plain.replace("''", "'") if has_quoting else plain, plain)
            if found:
                _add_field(builder, own, found)
                end = found.end()
        source = mark_tags(builder.passage())

        def write(done: Sequence[Passage]) -> str:
            if done[0].text == source.text:
                return text
            return source.with_text(self._as_text(done[0].text, has_quoting)).expanded_from(len(marks)).text

        return Prose([source], write)

    def _as_text(self, text: str, has_quoting: bool) -> str:
        """Every brace of the source is a mark, so any other is the model's."""
        text = re.sub(r"<(?=[\w/])", "‹", text.translate(_LOOK_ALIKES)).replace("$t(", "$t (")
        text = text.replace("#", "＃") if self.is_in_plural else text
        # To ICU, l'{name} opens a quotation. A typographer's apostrophe is text to every library.
        return re.sub(rf"(?<![\w{MARKS}.,!?])'", "‘", text).replace("'", "’") if has_quoting else text


def _add_field(builder: PassageBuilder, passage: Passage, found: re.Match[str]) -> None:
    kind, literal = found.lastgroup, found[0]
    if kind == "tag":
        (builder.close if found["closes"] else builder.open)(found["number"], literal)
    elif kind in ("break", "aside"):
        builder.add("break" if kind == "break" else "aside", literal)
    else:
        is_number = kind == "count" or counting.COUNT.fullmatch(literal) or re.search(r",\s*number\b", literal)
        mark = passage.add("number" if is_number else "word", literal, is_positional=literal == "{}")
        builder.marked(mark, literal)


def _branches(
    selector: icu.Selector, target: str | None, count: re.Pattern[str]
) -> Iterator[tuple[str, icu.Branch, Form | None]]:
    """The target's keys, each with the branch to translate for it."""
    named = {branch.key: branch for branch in selector.branches}
    yield from ((key, branch, None) for key, branch in named.items() if selector.kind == "select" or key[0] == "=")
    if selector.kind == "selectordinal":
        forms = counting.forms_of(target, is_ordinal=True)
        yield from ((form.name, named.get(form.name, named["other"]), form) for form in forms)
    elif selector.kind == "plural":
        is_counted = "=1" in named and count.search(named["=1"].text)  # as Flutter writes its singular
        sources = {"one": named["=1"]} | named if is_counted else named
        texts = {key: branch.text for key, branch in sources.items()}
        for form in counting.forms_of(target):
            if form.name in named or not form.numbers or any(f"={number}" not in named for number in form.numbers):
                yield form.name, sources[counting.source_for(form, texts, count)], form
