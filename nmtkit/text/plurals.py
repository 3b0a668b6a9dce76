"""A language's plural forms, by CLDR or by a gettext header."""

import gettext
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_TRIED = range(200)  # every rule has shown its pattern by then
_MOST_FORMS = 10


class Form(NamedTuple):
    name: str
    numbers: Sequence[int]
    """The small whole numbers that take it."""
    is_one_of_many: bool
    """Whether its language has more than a singular and a plural."""

    @property
    def is_singular(self) -> bool:
        """Perhaps not only for one: in Russian it is also for 21."""
        return 1 in self.numbers and 2 not in self.numbers

    @property
    def is_only_singular(self) -> bool:
        return self.is_singular and max(self.numbers) == 1


def cldr_forms(rule: Any) -> list[Form]:
    """`rule` is one of Babel's."""
    return _forms([name for name in CATEGORIES if name in rule.tags or name == "other"], rule)


@lru_cache(maxsize=64)
def gettext_forms(header: str) -> list[Form]:
    """Empty if the header, a value of Plural-Forms, makes no sense."""
    found = re.search(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)", header)
    if not found or int(found[1]) > _MOST_FORMS:
        return []
    try:
        rule = gettext.c2py(found[2])  # which accepts arithmetic on n, and nothing else
        return _forms(map(str, range(int(found[1]))), lambda number: str(rule(number)))
    except (ValueError, ZeroDivisionError):
        return []


def _forms(names: Iterable[str], rule: Callable[[int], str]) -> list[Form]:
    numbers = defaultdict(list)
    for number in _TRIED:
        numbers[rule(number)].append(number)
    return [Form(name, numbers.get(name, ()), len(numbers) > 2) for name in names]
