"""Progress bars, shown only on a terminal and only where the program logs our progress."""

import logging
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm


T = TypeVar("T")


def wanted() -> bool:
    return sys.stderr.isatty() and logging.getLogger("nmtkit").isEnabledFor(logging.INFO)


def bar(*args: Any, **options: Any) -> "tqdm[Any]":
    from tqdm import tqdm

    options |= {"disable": not wanted(), "leave": False, "dynamic_ncols": True}
    return tqdm(*args, **options)


def counted(items: Iterable[T], unit: str) -> Iterable[T]:
    """`items`, counted on the terminal unless the results themselves are going there."""
    return bar(items, unit=unit, delay=1) if wanted() and not sys.stdout.isatty() else items
