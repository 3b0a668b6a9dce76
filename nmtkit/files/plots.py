"""Images: curves, histograms, maps of words and heat maps. Labels are drawn as they are, never read as mathtext."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from nmtkit.errors import UsageError, excerpt
from nmtkit.files import atomic, safety

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

_LARGEST_INCHES, _MOST_CELLS = 40, 600
_MARK = "Drawn by nmtkit"
_MARKING: dict[str, dict[str, Any]] = {
    **{kind: {"metadata": {"Creator": _MARK}} for kind in ("png", "svg", "pdf", "ps", "eps")},
    **{kind: {"pil_kwargs": {"comment": _MARK}} for kind in ("jpg", "jpeg")},
}


def loss_curve(curves: Mapping[str, Sequence[tuple[float, float]]], path: Path) -> None:
    figure = _figure(6, 4)
    axes = figure.subplots()
    for name, points in curves.items():
        if points:
            axes.plot(*zip(*points, strict=True), marker=".", label=name)
    axes.set(xlabel="update", ylabel="loss (nats)")
    axes.legend()
    _save(figure, path)


def length_histogram(lengths: Mapping[str, Mapping[int, int]], path: Path) -> None:
    """For each side, how many texts have each length."""
    figure, sides = _figure(6, 4), {name: counts for name, counts in lengths.items() if counts}
    axes, longest = figure.subplots(), max(max(counts) for counts in sides.values())
    step = 1 + longest // 30
    edges = [edge + 0.5 for edge in range(0, longest + step, step)]
    axes.hist(
        [list(own) for own in sides.values()],
        edges,
        weights=[list(own.values()) for own in sides.values()],
        label=list(sides),
    )
    axes.set(xlabel="words, or Chinese characters", ylabel="texts")
    axes.legend(prop={"family": _fonts_for("".join(sides))})
    _save(figure, path)


def word_map(words: Sequence[str], points: NDArray[Any], path: Path) -> None:
    """Each word at its point: (words, 2)."""
    figure, fonts = _figure(8, 8), _fonts_for("".join(words))
    axes = figure.subplots()
    axes.scatter(points[:, 0], points[:, 1], s=12)
    for word, point in zip(words, points, strict=True):
        axes.annotate(word, point, (3, 3), textcoords="offset points", fontfamily=fonts, parse_math=False)
    axes.set(xlabel="first principal component", ylabel="second principal component")
    _save(figure, path)


def name_picture(path: Path | None) -> None:
    """An output that the user named. A wrong name is refused before the work that leads to the picture."""
    if path:
        from matplotlib.backend_bases import FigureCanvasBase

        if _kind(path) not in FigureCanvasBase.get_supported_filetypes():
            raise UsageError(f"cannot draw {path}: use an extension such as .png, .svg or .pdf")
        safety.name_outputs(path)


def _kind(path: Path) -> str:
    return path.suffix[1:].lower() or "png"


def heat_map(
    values: NDArray[Any], rows: Sequence[str], columns: Sequence[str], titles: tuple[str, str], path: Path
) -> None:
    """`titles` name the rows and the columns. Whole numbers are also written in their cells."""
    if max(values.shape) > _MOST_CELLS:
        raise UsageError(f"cannot draw {path}: over {_MOST_CELLS} rows or columns could not be read")
    figure = _figure(2.5 + 0.4 * len(columns), 2.5 + 0.4 * len(rows))
    axes = figure.subplots()
    axes.imshow(values, cmap="Blues", vmin=0)
    style: dict[str, Any] = {"fontfamily": _fonts_for("".join([*rows, *columns])), "parse_math": False}
    axes.set_yticks(range(len(rows)), rows, **style)
    axes.set_xticks(range(len(columns)), columns, rotation=60, ha="right", rotation_mode="anchor", **style)
    axes.set(ylabel=titles[0], xlabel=titles[1])
    if values.dtype.kind == "i":
        for row, column in zip(*values.nonzero(), strict=True):
            colour = "white" if values[row, column] > values.max() / 2 else "black"
            axes.text(column, row, str(values[row, column]), ha="center", va="center", color=colour, size=8)
    _save(figure, path)


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((min(width, _LARGEST_INCHES), min(height, _LARGEST_INCHES)), layout="constrained")


def _fonts_for(text: str) -> list[str]:
    """Installed font families that together draw `text`."""
    from matplotlib import font_manager

    missing = {ord(character) for character in text if not character.isspace()}
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != "DejaVu Sans"):
        if missing and font.style == "normal" and "Last Resort" not in font.name:
            covered = missing & font_manager.get_font(font.fname).get_charmap().keys()
            if covered:
                families.append(font.name)
            missing -= covered
    if missing:
        lacking = excerpt("".join(map(chr, sorted(missing))), 10)
        log.warning(f"no installed font draws {lacking}; for Chinese, install Noto Sans CJK SC")
    return families or ["DejaVu Sans"]


def _save(figure: "Figure", path: Path) -> None:
    if path.exists() and not safety.is_named(path) and not (path.is_file() and _MARK.encode() in path.read_bytes()):
        log.warning(f"{path} lacks nmtkit's mark, so it is left as it is; move it to have it drawn")
        return
    with atomic.atomic_file(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # said once already
        figure.savefig(scratch, format=_kind(path), dpi=120, **_MARKING.get(_kind(path), {}))
