"""One file, from its source and whatever an earlier run left, to its new translation and record."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nmtkit import files
from nmtkit.documents.decoding import decode
from nmtkit.documents.draft import Done, Draft, normalised
from nmtkit.documents.formats import Format
from nmtkit.documents.request import Request
from nmtkit.documents.translating import DocumentTranslator
from nmtkit.errors import NmtkitError
from nmtkit.projects import by_key, by_place, by_wording, record
from nmtkit.projects.outputs import Outputs
from nmtkit.projects.plan import Earlier, Outcome, Plan
from nmtkit.projects.record import Record
from nmtkit.text.passage import Passage

log = logging.getLogger(__name__)

UNRECORDED = "is left as it is, as there is no record of what in it was edited by hand"


@dataclass
class Job:
    output: Path
    kind: Format
    plan: Plan
    signature: str
    """Of the source, and of how it is read."""
    earlier: Earlier | None
    is_recorded: bool

    @property
    def passages(self) -> Sequence[Passage]:
        return self.plan.draft.passages

    @property
    def target_lang(self) -> str | None:
        return self.plan.draft.target_lang

    def place(self, index: int) -> str:
        return self.plan.draft.place(index)

    def finish(self, translations: Iterable[Done], outputs: Outputs) -> Outcome:
        outcome, earlier = self.plan.finish(translations), self.earlier
        if earlier and files.read_bytes(self.output, is_output=True) != earlier.content:
            raise NmtkitError(f"{self.output} was changed while it was being translated; run this again")
        if earlier and self.kind.is_archive and earlier.record.output != record.digest(earlier.content):
            self._keep_edited_archive(earlier)
        outcome.record.source, outcome.record.output = self.signature, record.digest(outcome.content)
        if not earlier or outcome.content != earlier.content:
            outputs.write(self.output, outcome.content)
        if self.is_recorded and not (earlier and outcome.record == earlier.record):
            outputs.write(record.path_for(self.output), str(outcome.record).encode())
        return outcome

    def _keep_edited_archive(self, earlier: Earlier) -> None:
        """Only its words are carried over, and not changes to its layout or pictures."""
        copy = record.path_for(self.output).with_name(f"{record.digest(earlier.content)[:8]}-{self.output.name}")
        files.write_bytes(copy, earlier.content)
        log.warning(f"{self.output} keeps the wording that was edited by hand; the file as it was is now {copy}")


def plan_for(
    content: bytes, kind: Format, request: Request, earlier: Earlier | None, translator: DocumentTranslator
) -> Plan:
    old, known = earlier or (b"", Record())
    about_old = replace(request, name=request.output_name, encoding="utf-8")
    old_text = "" if kind.is_archive else decode(old, about_old, kind.content == "declared")
    if kind.finds == "beside":
        source = by_key.Catalogue(decode(content, request, may_declare=True), kind, request.name)
        return by_key.plan_beside(source, by_key.Catalogue(old_text, kind, about_old.name), known, translator)
    draft = translator.read(content, kind, request)
    is_approved = partial(translator.is_approved, target=draft.target_lang)
    if kind.finds == "by key":
        catalogue = by_key.Catalogue(old_text, kind, about_old.name)
        is_empty = catalogue.root.is_blank or not old_text.strip()
        if catalogue.leaves or (is_empty and by_key.Catalogue(draft.parts[0].original, kind, request.name).leaves):
            return by_key.plan(draft, catalogue, known, is_approved)
        if not (known.source or is_empty):  # a list has no keys
            raise NmtkitError(f"{about_old.name} {UNRECORDED}")
    existing = kind.read(old, about_old) if earlier and kind.is_archive else None
    if kind.finds == "by wording":
        return by_wording.plan(draft, existing, known, is_approved)
    texts = {part.member: part.document.text for part in existing.parts} if existing else {"": normalised(old_text)}
    return by_place.plan(draft, texts, known, is_approved)


def plan_afresh(draft: Draft) -> Plan:
    """For an output of which no record is kept."""
    count = sum(bool(unit.passages) for part in draft.parts for unit in part.units)
    return Plan(draft, lambda translations: Outcome(draft.pack(draft.texts(translations)), Record(), count))
