"""Each block's text, as one passage across its inline tags."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from nmtkit.documents import templates
from nmtkit.documents.base import Document, Prose, Unit
from nmtkit.documents.decoding import declarations
from nmtkit.documents.html import attributes
from nmtkit.documents.html.tokens import Token, tokens_of
from nmtkit.text.passage import Passage, has_prose
from nmtkit.text.tags import PassageBuilder, unspaced

# What browsers do not set within a line of text. All else they do, unknown elements too.
_BLOCKS = {
    "address", "area", "article", "aside", "audio", "base", "blockquote", "body", "canvas", "caption", "center", "col",
    "colgroup", "datalist", "dd", "details", "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure",
    "footer", "form", "frame", "frameset", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hgroup", "hr", "html",
    "iframe", "legend", "li", "link", "listing", "main", "menu", "meta", "nav", "noembed", "noframes", "object", "ol",
    "optgroup", "option", "p", "plaintext", "pre", "script", "search", "section", "select", "style", "summary", "table",
    "tbody", "td", "template", "textarea", "tfoot", "th", "thead", "title", "tr", "ul", "video", "xmp",
}  # fmt: skip
_SPACE = " \t\n\f"


def units(document: Document, is_xml: bool = False) -> Iterator[Unit]:
    is_xml = is_xml or document.text.startswith("<?xml") or "http://www.w3.org/1999/xhtml" in document.text[:1024]
    yield from declarations(document)
    yield from units_of(document, tokens_of(document, is_xml))


def units_of(document: Document, tokens: Sequence[Token]) -> Iterator[Unit]:
    run: list[Token] = []
    block = None
    for token in [*tokens, None]:
        if token and not (token.name in _BLOCKS and (token.is_translated or not _is_in_drawing(run))):
            if run and run[-1].end != token.start:  # what a browser drops, such as </>, stays
                run.append(Token(run[-1].end, token.start, "other"))
            run.append(token)
            continue
        found = list(_run(document, run))
        yield from found
        if block and block.name == "option" and block.kind == "open" and "value" not in block.attributes and found:
            yield from _option_value(document, block, run)
        if token and token.kind == "open":
            yield from attributes.units(document, token)
        run, block = [], token


def _is_in_drawing(run: list[Token]) -> bool:
    """An icon's <title> or <style> does not end the sentence that the icon stands in."""
    return next((token.kind == "open" for token in run[:-30:-1] if token.name == "svg"), False)


def _option_value(document: Document, option: Token, run: list[Token]) -> Iterator[Unit]:
    """Without one, a form sends the label."""
    label = " ".join("".join(document.text[each.start : each.end] for each in run if each.kind == "text").split())
    if has_prose(templates.TEMPLATE.sub("", label)):
        at = option.start + len("<option")
        yield Unit.label(at, at, ' value="{}"'.format(label.replace('"', "&quot;")))


def _run(document: Document, run: list[Token]) -> Iterator[Unit]:
    """Text and inline tags between two tags of blocks."""
    solid = [at for at, each in enumerate(run) if each.kind != "other" and document.text[each.start : each.end].strip()]
    if any(run[at].kind == "text" and run[at].is_translated for at in solid):
        yield _unit(document, run[solid[0] : solid[-1] + 1])
    else:
        yield from (unit for token in run if token.kind == "open" for unit in attributes.units(document, token))


def _unit(document: Document, run: list[Token]) -> Unit:
    text, builder, inner = document.text, PassageBuilder(), dict[str, Prose]()
    source = text[run[0].start : run[-1].end]
    start, end = run[-1].end - len(source.lstrip(_SPACE)), run[0].start + len(source.rstrip(_SPACE))
    readings, has_ruby = "", any(token.name == "ruby" for token in run)
    for tokens in _pieces(text, run):
        token = tokens[0]
        literal = text[max(start, token.start) : min(end, tokens[-1].end)]
        if found := [unit for each in tokens if each.kind == "open" for unit in attributes.units(document, each)]:
            inner[literal] = Prose.within(literal, (unit.moved(-token.start) for unit in found))
        if token.name in ("rt", "rp") and has_ruby:
            readings += literal  # they belong to the source's characters, and must stay inside the element
        elif not token.is_translated and literal.strip():
            builder.add("word" if _is_balanced(tokens) else "break", literal)
        elif token.kind == "text":
            attributes.add_text(builder, literal)
        elif token.kind == "open" and not token.is_empty:
            builder.open(token.name, literal)
        elif token.kind == "close" and token.name == "ruby":
            builder.close(token.name, readings + literal)
            readings = ""
        elif token.kind == "close":
            builder.close(token.name, literal)
        else:
            builder.add("break" if token.name == "br" else "word" if token.name == "input" else "aside", literal)
    if readings:
        builder.add("aside", readings)
    return Unit.of(start, end, builder.passage(), _written, inner)


def _pieces(text: str, run: list[Token]) -> Iterator[list[Token]]:
    """Each token alone, but together those that are not translated."""
    is_inside, flags = False, []
    for token, following in zip(run, [*run[1:], run[-1]], strict=True):
        is_neutral = token.kind == "other" or (token.kind == "text" and not text[token.start : token.end].strip())
        is_inside = is_inside and not following.is_translated if is_neutral else not token.is_translated
        flags.append(is_inside)
    for is_copied, group in groupby(zip(flags, run, strict=True), key=lambda each: each[0]):
        tokens = [token for _, token in group]
        yield from [tokens] if is_copied else ([token] for token in tokens)


def _is_balanced(tokens: list[Token]) -> bool:
    opened = Counter(token.name for token in tokens if token.kind == "open" and not token.is_empty)
    return opened == Counter(token.name for token in tokens if token.kind == "close")


def _written(passage: Passage) -> str:
    return unspaced(passage).render(attributes.escaped)
