"""One pass over a run's files, for one target: each is skipped, copied, or planned and translated."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from nmtkit import files
from nmtkit.documents import formats
from nmtkit.documents.formats import Format
from nmtkit.documents.request import Request
from nmtkit.documents.translating import DocumentTranslator, UnusableMemory
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.host import progress
from nmtkit.projects import copying, record, sources
from nmtkit.projects.job import UNRECORDED, Job, plan_afresh, plan_for
from nmtkit.projects.outputs import Outputs
from nmtkit.projects.plan import Earlier, Outcome
from nmtkit.projects.record import Record, State
from nmtkit.projects.report import Report
from nmtkit.projects.sources import Source

log = logging.getLogger(__name__)


@dataclass
class Sweep:
    translator: DocumentTranslator
    request: Request
    forced: Format | None
    settings: str
    """If these change, each file is looked at again."""
    report: Report
    updates: bool
    is_several: bool
    outputs: Outputs

    def run(self, found: Iterable[Source], on_file: Callable[[], object] = lambda: None) -> None:
        for job, translations in self.translator.translate(self._jobs(found, on_file)):
            with self._reporting(UsageError):
                if not self.is_several and progress.wanted():
                    translations = iter(progress.bar(translations, total=len(job.passages), unit=" passages", delay=1))
                self._count(job, job.finish(translations, self.outputs))
            on_file()

    def _jobs(self, found: Iterable[Source], on_file: Callable[[], object]) -> Iterator[Job]:
        for source in found:
            job = None
            with self._reporting(UnusableMemory):
                job = self._job(source)
            if job:
                yield job
            else:
                on_file()

    @contextmanager
    def _reporting(self, fatal: type[NmtkitError]) -> Iterator[None]:
        try:
            yield
        except (NmtkitError, OSError) as error:
            if isinstance(error, fatal) or not self.is_several:
                raise
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
            self.report.failures.append(cause)
            log.warning(cause)

    def _job(self, source: Source) -> Job | None:
        path, output = source.path, source.output
        sources.refuse_escape(source)
        self.outputs.refuse_escape(output)
        is_in_place = output.exists() and path.exists() and output.samefile(path)
        if not (kind := self._format_of(source)) or (is_in_place and source.root and kind.finds != "beside"):
            self.report.copied += not is_in_place and copying.copy(path, output, self.outputs)
            return None
        if is_in_place and kind.finds != "beside":
            raise UsageError(f"only PO and XLIFF can be updated in place; name another output for {path} with -o")
        content = files.read_bytes(path, is_output=is_in_place)
        signature = record.digest(content, self.settings.encode())
        earlier = None
        if self.updates and output.exists() and output.stat().st_size:  # a power cut can leave a new file empty
            known = None if is_in_place else record.read(output)
            earlier = Earlier(files.read_bytes(output, is_output=True), known or Record())
            if self._is_left(source, kind, signature, earlier):
                return None
        columns = self.request.columns if kind.name in ("csv", "tsv") or not self.is_several else ()
        request = replace(self.request, name=str(path), output_name=str(output), columns=columns)
        is_recorded = not is_in_place and (self.updates or record.path_for(output).exists())
        if is_recorded or is_in_place:
            plan = plan_for(content, kind, request, earlier, self.translator)
        else:
            plan = plan_afresh(self.translator.read(content, kind, request))
        return Job(output, kind, plan, signature, earlier, is_recorded)

    def _format_of(self, source: Source) -> Format | None:
        has_columns = bool(self.request.columns)
        if source.root:
            kind = sources.format_in_folder(source, has_columns)
            return self.forced if kind and kind.content != "binary" and self.forced else kind
        return self.forced or formats.format_of(
            str(source.path), files.opening_of(source.path, formats.OPENING_BYTES), has_columns
        )

    def _is_left(self, source: Source, kind: Format, signature: str, earlier: Earlier) -> bool:
        """Whether an output that exists needs nothing, or may not be touched."""
        known = earlier.record
        if not known.source and earlier.content.strip() and kind.finds in ("by place", "by wording"):
            cause = f"{source.output} {UNRECORDED}"
            if not self.is_several:
                raise NmtkitError(f"{cause}; move it away to translate it anew")
            log.warning(cause)
            return True
        is_same = known.output == record.digest(earlier.content) and all(e.state != State.STALE for e in known.passages)
        is_edited_archive = kind.is_archive and known.output != record.digest(earlier.content)
        if is_current := known.source == signature and (is_same or is_edited_archive):
            self.report.kept += len(known.passages)
        return is_current

    def _count(self, job: Job, outcome: Outcome) -> None:
        self.report.translated += outcome.translated
        self.report.kept += outcome.kept
        for warning in job.plan.draft.warnings:
            log.warning(f"{job.plan.draft.name}, {warning}")
        for place in outcome.stale:
            self.report.stale.append(f"{job.output}, {place}")
            log.warning(f"{job.output}, {place}: edited by hand, and its source has changed; revise it, or delete it")
        if outcome.unplaced:
            log.warning(
                f"{job.output}: the source is gone of {outcome.unplaced} of the edits made by hand; "
                f"their text is at the end of {record.path_for(job.output)}"
            )
