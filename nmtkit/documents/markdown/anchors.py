"""A translated heading keeps the anchor that its source had, so that links to it resolve from anywhere."""

import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

from nmtkit.documents.base import Document
from nmtkit.text.passage import MARK, Passage

_FRAGMENT = re.compile(r"""(?:\]\(|\]: *|(?:href|to)=["'])[^\s#()"']*#([^\s)"'>]+)""")
_HAS_ATTRIBUTE_LISTS = re.compile(r"\A\+\+\+\n|\{\{<|(?m:^#.*\{#[\w-]+\} *$)")


class Anchors:
    """Is shown each heading of a document, in order."""

    def __init__(self, document: Document) -> None:
        self._linked = {unquote(fragment) for fragment in _FRAGMENT.findall(document.text)}
        self._keeps_all = document.request.anchors != "linked"
        self._as_attribute = document.request.anchors == "attribute" or bool(_HAS_ATTRIBUTE_LISTS.search(document.text))
        self._seen = Counter[tuple[str, str]]()

    def of(self, heading: Passage) -> list[str]:
        """Those to keep. GitHub, Hugo and Docusaurus make one kind, and MkDocs another."""
        text, slugs = _as_shown(heading), []
        for slug, joint in ((_github_slug(text), "-"), (_mkdocs_slug(text), "_")):
            earlier = self._seen[slug, joint]
            self._seen[slug, joint] += 1
            own = f"{slug}{joint}{earlier + (not slug)}" if earlier or not slug else slug
            if own in self._linked or (self._keeps_all and slug and (joint == "-" or text.isascii())):
                slugs.append(own)
        return list(dict.fromkeys(slugs))

    def written(self, slugs: list[str], translation: Passage, has_attributes: bool) -> str:
        text = _as_shown(translation)
        lost = [slug for slug in slugs if not slug == _github_slug(text) == _mkdocs_slug(text)]
        if self._as_attribute and not has_attributes:  # Hugo drops HTML
            return "".join(f" {{#{slug}}}" for slug in lost[:1])
        return "".join(f'<a id="{slug}"></a>' for slug in lost)


def _as_shown(heading: Passage) -> str:
    def shown(found: re.Match[str]) -> str:
        mark = heading[found[0]]
        return mark.literal.strip("`") if mark.kind == "word" and mark.literal[0] not in "<&" else ""

    return MARK.sub(shown, heading.text)


def _github_slug(text: str) -> str:
    return re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")


def _mkdocs_slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())
