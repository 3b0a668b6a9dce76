"""The failures that reach a user as one line, without a traceback."""

import difflib
from collections.abc import Iterable


class NmtkitError(Exception):
    """Bad input, or work that could not be finished. Commands exit with 1."""


class UsageError(NmtkitError):
    """A wrong call. Commands exit with 2."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest valid ones."""
    names = list(valid)
    if nearest := difflib.get_close_matches(name.lower(), names, n=3, cutoff=0.6):
        return UsageError(f"unknown {kind} {name!r}; did you mean {' or '.join(nearest)}?")
    return UsageError(f"unknown {kind} {name!r}; choose from {', '.join(names) or 'nothing'}")


def missing_extra(feature: str, package: str) -> NmtkitError:
    return NmtkitError(f"{feature} needs the package {package}: pip install {package}")


def excerpt(text: str, length: int = 40) -> str:
    """A user's text, quoted and short enough for a one-line message."""
    return repr(text if len(text) <= length else text[:length] + "…")
