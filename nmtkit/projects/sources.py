"""Which files a run takes, and where each one's translation goes."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from nmtkit import files
from nmtkit.documents import formats
from nmtkit.documents.base import Document
from nmtkit.documents.draft import normalised
from nmtkit.documents.formats import Format
from nmtkit.documents.languages import is_tag
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.inputs import limits
from nmtkit.projects import record
from nmtkit.text.chinese import han_share

log = logging.getLogger(__name__)

_PASSED_OVER = {".git", ".hg", ".svn", "node_modules", "__pycache__", record.FOLDER}
_OF_MESSAGES = {"i18n", "l10n", "lang", "langs", "locale", "locales", "_locales", "messages", "translations"}
_SITES_WITH_ATTRIBUTES = ("hugo.*", "docusaurus.config.*")
_WORD = re.compile(r"""["'(“«]?[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?)"'”»]*""")


class Source(NamedTuple):
    path: Path
    output: Path
    root: Path | None = None
    """The folder that it was found in, if it was not named itself."""


def sources(paths: Sequence[Path], output: Path | None, is_folder: bool, skipped: set[Path]) -> Iterator[Source]:
    """A lone folder's files go straight into the output, and otherwise each path goes there under its own name.

    Without an output, each file is its own. `skipped` are folders of translations, which may lie within a source.
    """
    for path in paths:
        own = path if output is None else output / path.resolve().name if paths[1:] else output
        if path.is_dir():
            yield from (
                Source(found, own / found.relative_to(path), path) for found in _walk(path, skipped, bool(output))
            )
        elif output and is_folder:
            yield Source(path, output / path.with_suffix(formats.written_suffix(path.suffix)).name)
        else:
            yield Source(path, own)


def refuse_clashes(paths: Sequence[Path]) -> None:
    names = [
        path.resolve() if path.is_dir() else path.with_suffix(formats.written_suffix(path.suffix)) for path in paths
    ]
    if clash := next((name for name, count in Counter(path.name for path in names).items() if count > 1), None):
        raise UsageError(f"two of the paths would both be written to {clash}; translate the folder that holds them")


def refuse_escape(source: Source) -> None:
    """A folder may come from anyone, and its links may lead anywhere."""
    path, root = source.path, source.root
    if root and (not path.is_file() or (path.is_symlink() and not path.resolve().is_relative_to(root.resolve()))):
        raise NmtkitError(f"{path} is left out, as it is not a file within {root}")


def _walk(root: Path, skipped: set[Path], skips_translations: bool) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        log.warning(f"cannot read {error.filename}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=refuse):
        for name in (name for name in folders if Path(folder, name).is_symlink()):
            log.warning(f"{Path(folder, name)} is left out, as it is a link to a folder")
        folders[:] = sorted(
            own for own in folders if own not in _PASSED_OVER and Path(folder, own).resolve() not in skipped
        )
        found = (Path(folder, name) for name in sorted(names))
        is_output = skips_translations and folder != os.fspath(root) and record.FOLDER in os.listdir(folder)
        yield from (path for path in found if not (is_output and record.path_for(path).exists()))


def format_in_folder(source: Source, has_columns: bool) -> Format | None:
    """None for a file that is copied. Settings and data are, though they may be in the formats of messages."""
    inside = source.path.relative_to(source.root or "")
    if source.path.suffix.lower() == ".gz" or any(name.startswith(".") for name in inside.parts):
        return None
    opening = files.opening_of(source.path, formats.OPENING_BYTES)
    if not (kind := formats.recognised(source.path.name, opening)) or kind.name == "pdf":
        return None
    if kind.name in ("json", "yaml"):
        return kind if _is_named_as_messages(source) or _reads_as_messages(source.path, kind) else None
    if kind == formats.LINES:
        return kind if _reads_as_prose(opening.decode(errors="replace")) else None
    return kind if has_columns or kind.name != "csv" else None


def anchors_for(paths: Sequence[Path]) -> Literal["html", "attribute"]:
    """Hugo drops HTML, and Docusaurus checks links only against the other spelling."""
    near = [own for path in paths[:1] for own in [path.resolve(), *path.resolve().parents][:4]]
    return "attribute" if any(any(own.glob(name)) for own in near for name in _SITES_WITH_ATTRIBUTES) else "html"


def _is_named_as_messages(source: Source) -> bool:
    path = source.path.resolve()
    is_language = is_tag(path.parent.name) and path.parent.parent.name in _OF_MESSAGES
    return (
        path.suffix == ".arb" or is_tag(path.stem.rpartition(".")[2]) or path.parent.name in _OF_MESSAGES or is_language
    )


def _reads_as_messages(path: Path, kind: Format) -> bool:
    """Nearly every value is words, and most are labels or sentences."""
    from nmtkit.documents.messages.tree import is_prose

    if path.stat().st_size > limits.PARSED_CHARACTERS:
        return False
    document = Document(normalised(files.read_bytes(path).decode(errors="replace")), Request(str(path)))
    texts = [leaf.text for leaf in kind.function("parse")(document).leaves()]
    prose = [text for text in texts if is_prose(text)]
    return len(prose) > 0.8 * len(texts) and sum(not text.islower() for text in prose) >= 0.6 * len(texts)


def _reads_as_prose(text: str) -> bool:
    """As requirements.txt, robots.txt and CMakeLists.txt do not."""
    lines = [line.split() for line in text.split("\n") if line.strip() and line[0] != "#"]
    words = [word for line in lines for word in line]
    is_worded = sum(bool(_WORD.fullmatch(word)) for word in words) > 0.7 * len(words)
    return han_share(text) > 0.3 or (is_worded and (len(words) > 1.5 * len(lines) or "." in text))
