"""Where MDX's tags and expressions end. They are JavaScript, which is stepped over and never read."""

import re
from functools import lru_cache

_TAG_NAME = re.compile(r"</?(?:[A-Za-z][\w.:-]*(?=[\s/>])|(?=>))")
_IN_TAG = re.compile(r"""(?:"[^"]*"|'[^']*'|[^"'<>{]+)*+""")


def end_of(source: str, start: int) -> int | None:
    """Of the tag or expression at `start`, if there is one."""
    if source.startswith("{", start):
        return _closing_braces(source).get(start)
    at = found.end() if (found := _TAG_NAME.match(source, start)) else None
    while at is not None and (found := _IN_TAG.match(source, at)):
        if source.startswith(">", found.end()):
            return found.end() + 1
        at = _closing_braces(source).get(found.end())
    return None


@lru_cache(maxsize=2)
def _closing_braces(source: str) -> dict[int, int]:
    unclosed, ends = [], {}
    for found in re.finditer(r"""(["'])[{}]\1|[{}]""", source):
        if found[0] == "{":
            unclosed.append(found.start())
        elif found[0] == "}" and unclosed:
            ends[unclosed.pop()] = found.end()
    return ends
