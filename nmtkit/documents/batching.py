"""Taking the passages of many files through a translator: in full batches, and each distinct one once."""

import re
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from nmtkit.documents.draft import Done
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.text.passage import Passage, has_prose

_REMEMBERED = 4096  # passages; what a project repeats, it repeats often
_FILES_AHEAD = 128


class Translated(Protocol):
    @property
    def passage(self) -> Passage: ...

    @property
    def warnings(self) -> Sequence[str]: ...


class Job(Protocol):
    @property
    def passages(self) -> Sequence[Passage]: ...

    @property
    def target_lang(self) -> str | None: ...

    def place(self, index: int) -> str: ...


Begin = Callable[[Sequence[Passage], int], Iterable[Translated]]
"""Starts work on some passages, given the number of the first, and returns their results as they come."""
J = TypeVar("J", bound=Job)


@dataclass(eq=False)
class _Slot:
    source: Passage
    window: "_Window | None" = None
    done: Done | None = None


@dataclass(eq=False)
class _Window:
    begin: Begin
    first: int
    slots: list[_Slot] = field(default_factory=list)
    _awaited: deque[_Slot] = field(default_factory=deque)
    _results: Iterator[Translated] = field(default_factory=lambda: iter(()))

    def start(self, row: int = 0) -> None:
        self._awaited = deque(slot for slot in self.slots[row:] if not slot.done)
        passages, first = [slot.source for slot in self._awaited], self.first + row
        try:
            self._results = iter(self.begin(passages, first))
        except UsageError:
            raise
        except NmtkitError:  # it comes again in its own place
            self._results = (done for n, each in enumerate(passages, first) for done in self.begin([each], n))

    def finish(self, wanted: _Slot) -> Done:
        """A failure ends the window's work, which starts again at whatever another file still wants."""
        while not wanted.done:
            if not self._awaited:
                self.start(self.slots.index(wanted))
            slot = self._awaited.popleft()
            try:
                slot.done, slot.window = _checked(slot.source, next(self._results)), None
            except NmtkitError:
                self._awaited.clear()
                if slot is wanted:
                    raise
        return wanted.done


class Batches(Generic[J]):
    """Gives each job with its translations, which come as they are asked for. An error among them ends only that job.

    The next window is begun before the last is collected, so that no core idles while files are read and written.
    """

    def __init__(self, jobs: Iterable[J], begin_for: Callable[[str | None], Begin], window: int) -> None:
        self._jobs, self._begin_for, self._size = iter(jobs), begin_for, window
        self._read: deque[tuple[J, list[_Slot]]] = deque()
        self._unbegun: deque[_Window] = deque()
        self._open: dict[str | None, _Window] = {}
        self._latest: _Window | None = None
        self._recent: OrderedDict[object, _Slot] = OrderedDict()
        self._count = 0

    def __iter__(self) -> Iterator[tuple[J, Iterator[Done]]]:
        while self._read or self._read_job():
            job, slots = self._read.popleft()
            yield job, self._results(job, slots)

    def _results(self, job: J, slots: list[_Slot]) -> Iterator[Done]:
        for index, slot in enumerate(slots):
            while slot.window and self._is_last(slot.window) and self._begin_next():
                pass
            try:
                done = slot.window.finish(slot) if slot.window else slot.done
            except UsageError:
                raise
            except NmtkitError as error:  # the translator counts passages as lines
                rest = found[1] if (found := re.fullmatch(r"(?s)line \d+(.*)", str(error))) else f": {error}"
                raise NmtkitError(job.place(index) + rest) from error
            yield done or Done(slot.source)

    def _is_last(self, window: _Window) -> bool:
        return window is self._latest or window in self._unbegun

    def _begin_next(self) -> bool:
        while not self._is_full() and len(self._read) < _FILES_AHEAD and self._read_job():
            pass
        if not self._unbegun:
            self._latest = None
            return False
        self._latest = self._unbegun.popleft()
        self._open = {target: window for target, window in self._open.items() if window is not self._latest}
        self._latest.start()
        return True

    def _is_full(self) -> bool:
        return bool(self._unbegun) and len(self._unbegun[0].slots) >= self._size

    def _read_job(self) -> bool:
        if (job := next(self._jobs, None)) is not None:
            self._read.append((job, [self._slot(passage, job.target_lang) for passage in job.passages]))
        return job is not None

    def _slot(self, passage: Passage, target: str | None) -> _Slot:
        if not has_prose(passage.text):
            return _Slot(passage)
        key = target, passage.text, *passage.marks
        if key in self._recent:
            self._recent.move_to_end(key)
            return self._recent[key]
        if target not in self._open or len(self._open[target].slots) >= self._size:
            self._open[target] = _Window(self._begin_for(target), self._count)
            self._unbegun.append(self._open[target])
        slot = self._recent[key] = _Slot(passage, self._open[target])
        self._open[target].slots.append(slot)
        self._count += 1
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)
        return slot


def _checked(source: Passage, result: Translated) -> Done:
    """Markup that is lost, doubled or crossed would break the file."""
    if result.passage.has_the_marks_of(source):
        return Done(source.with_text(result.passage.text), result.warnings)
    return Done(source, ["left untranslated, as its markup would not have survived"])
