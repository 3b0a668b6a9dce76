"""The formats, each registered here and nowhere else. Its module is imported only when a file needs it."""

import importlib
import re
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError, UsageError, unknown_name
from nmtkit.inputs import limits

if TYPE_CHECKING:
    from nmtkit.documents.draft import Draft


class Format(NamedTuple):
    name: str
    suffixes: str
    """Separated by spaces."""
    media_type: str
    """Of what is written."""
    reader: str
    """A function of this package, as module.name: from a Document to its units, or if binary from bytes to a Draft."""
    content: Literal["text", "declared", "binary"] = "text"
    """`declared` text may name its own encoding."""
    finds: Literal["by place", "by wording", "by key", "beside"] = "by place"
    """How an update finds a translation again: `beside` its source, or by one of the other ways.

    The module of a format with keys, as those of the last two kinds have, also has a function `members`.
    """
    root: str = ""
    """The element by which a file named .xml is known."""

    @property
    def is_archive(self) -> bool:
        return self.content == "binary" and not self.media_type.startswith("text/")

    def function(self, name: str = "") -> Any:
        """The reader, or another function of its module."""
        module, _, reader = self.reader.rpartition(".")
        return getattr(importlib.import_module(f"{__package__}.{module}"), name or reader)

    def read(self, content: bytes | str, request: Request) -> "Draft":
        from nmtkit.documents.decoding import decode
        from nmtkit.documents.draft import Draft, Part

        if request.columns and self.name not in ("csv", "tsv"):
            raise UsageError(f"--column is for CSV and TSV, not {self.name}")
        if len(content) > limits.FILE_BYTES:
            raise NmtkitError(f"{request.name}: larger than {limits.FILE_BYTES >> 20} MB")
        if self.content == "binary":
            if isinstance(content, str):
                raise UsageError(f"{self.name} is not text; give a file")
            return self.function()(content, request)
        text = content if isinstance(content, str) else decode(content, request, self.content == "declared")
        return Draft(request.name, [Part.read(text, request, self.function())])


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    each.name: each
    for each in (
        Format("lines", ".txt", "text/plain", "paragraphs.lines"),
        Format("paragraphs", "", "text/plain", "paragraphs.units"),
        Format("markdown", ".md .markdown", "text/markdown", "markdown.blocks.units"),
        Format("mdx", ".mdx", "text/mdx", "markdown.blocks.mdx_units"),
        Format("rst", ".rst .rest", "text/x-rst", "rst.blocks.units"),
        Format("html", ".html .htm .xhtml", "text/html", "html.blocks.units", "declared"),
        Format("srt", ".srt", "application/x-subrip", "subtitles.srt.units"),
        Format("vtt", ".vtt", "text/vtt", "subtitles.srt.units"),
        Format("ass", ".ass .ssa", "text/x-ssa", "subtitles.ass.units"),
        Format("csv", ".csv", "text/csv", "table.units"),
        Format("tsv", "", "text/tab-separated-values", "table.units"),
        Format("json", ".json .arb", "application/json", "messages.json.units", finds="by key"),
        Format("yaml", ".yaml .yml", "application/yaml", "messages.yaml.units", finds="by key"),
        Format("android", ".xml", "application/xml", "messages.android.units", "declared", "by key", root="resources"),
        Format("po", ".po .pot", "text/x-gettext-translation", "messages.gettext.units", "declared", "beside"),
        Format("xliff", ".xlf .xliff", "application/xliff+xml", "messages.xliff.units", "declared", "beside", "xliff"),
        Format("docx", ".docx", f"{_OFFICE}.wordprocessingml.document", "packaged.office.read", "binary", "by wording"),
        Format(
            "pptx", ".pptx", f"{_OFFICE}.presentationml.presentation", "packaged.office.read", "binary", "by wording"
        ),
        Format("epub", ".epub", "application/epub+zip", "packaged.epub.read", "binary"),
        Format("pdf", ".pdf", "text/markdown", "packaged.pdf.read", "binary"),
    )
}
LINES = FORMATS["lines"]
LANGUAGE = "{lang}"
"""In a path, it stands for each target."""
OPENING_BYTES = 4096
"""Enough of a file to tell its format."""

# None of these is a language's code, as the suffix of a corpus's file often is.
_STRUCTURED = """
    .xml .jsonl .json5 .jsonc .toml .ini .cfg .properties .strings .stringsdict .xcstrings .resx .plist .ftl .tmx .tex
    .adoc .asciidoc .rtf .ipynb .svg .css .js .jsx .tsx .vue .py .java .cpp .php .sql .ttml .sbv .mo
    .doc .xls .xlsx .ppt .odt .ods .odp .pages .mobi .zip .tar .png .jpg .jpeg .gif .webp .mp3 .mp4
"""
_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml |\{\\rtf)|PK\x03\x04|%PDF-|\x89PNG|\xff\xd8\xff|\xd0\xcf|\x7fELF")
_ROOT = re.compile(rb"<([A-Za-z][\w.-]*)")
_WRITTEN_AS = {".pot": ".po", ".pdf": ".md"}


def named(name: str) -> Format:
    if name not in FORMATS:
        raise unknown_name("format", name, FORMATS)
    return FORMATS[name]


def recognised(name: str, opening: bytes) -> Format | None:
    suffix = _suffix(name)
    if suffix == ".xml":
        root = _ROOT.search(re.sub(rb"(?s)<!--.*?(?:-->|\Z)|\0", b"", opening))
        return next((each for each in FORMATS.values() if root and each.root == root[1].decode()), None)
    return next((each for each in FORMATS.values() if suffix in each.suffixes.split()), None)


def format_of(name: str, opening: bytes, has_columns: bool = False) -> Format:
    """What is in no format is lines, unless translating it so would plainly ruin it."""
    found = recognised(name, opening)
    if found and found != LINES:
        return found
    if has_columns:
        return FORMATS["csv"]
    if _suffix(name) in _STRUCTURED.split() or _SIGNATURE.match(opening):
        raise NmtkitError(
            f"{name} is in a format that cannot be translated; the formats are {', '.join(FORMATS)}, "
            "and --input-format lines takes any text line by line"
        )
    return LINES


def output_name(name: str, target_lang: str | None) -> str:
    """report.zh.docx for report.docx."""
    path = PurePath(name.removesuffix(".gz"))
    return ".".join(filter(None, (path.stem, target_lang))) + written_suffix(path.suffix)


def written_suffix(suffix: str) -> str:
    return _WRITTEN_AS.get(suffix.lower(), suffix)


def _suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix
