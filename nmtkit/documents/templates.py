"""The tags of template languages: Jinja, Django, Liquid, Go, Handlebars, ERB and PHP."""

import re

from nmtkit.text.passage import Kind

_DELIMITERS = (("{{{", "}}}"), ("{{", "}}"), ("{%", "%}"), ("{# ", "#}"), ("<%", "%>"), ("<?php", "?>"), ("<?=", "?>"))
_CODE = "comment|highlight|verbatim"


def _between(opening: str, closing: str) -> str:
    """Never past another opening, so that unclosed ones cost linear time."""
    return f"{opening}(?:(?!{opening})(?s:.))*?{closing}"


PATTERN = "|".join(
    [
        _between(rf"\{{%-?\s*(?:{_CODE})\b", rf"\{{%-?\s*end(?:{_CODE})\s*-?%\}}"),
        _between(r"\{\{[<%]\s*highlight\b", r"\{\{[<%]\s*/highlight\s*[>%]\}\}"),
        *(_between(re.escape(opening), re.escape(closing)) for opening, closing in _DELIMITERS),
    ]
)
TEMPLATE = re.compile(PATTERN)
_STATEMENT = re.compile(r"\{%|<%(?![=-])|<\?php(?!\s+echo)|\{\{[~<%-]?\s*(?:[#/^]|(?:if|else|end|range|with)\b)|\{\{%")


def kind_of(tag: str) -> Kind:
    """A value has a place in its sentence. Statements must keep their order, and what lies between them."""
    return "aside" if tag.startswith("{#") else "break" if _STATEMENT.match(tag) else "word"


def defused(text: str) -> str:
    """Prose for HTML or Markdown, in which nothing opens a template's tag."""
    return re.sub(r"\{(?=[{%#]|$)", "&#123;", text)
