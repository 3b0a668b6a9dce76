"""The engine as a `Decoder`."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from nmtkit.engine.loading import load_model
from nmtkit.search.base import BeamPlan, Hypothesis, Job
from nmtkit.search.constraints import as_data
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Floats, State, Tokens


class EngineDecoder:
    runs_on = "engine"

    def __init__(self, folder: ModelFolder, threads: int, kernel: str | None = None) -> None:
        """`kernel` defaults to the variable NMTKIT_KERNEL, and then to the fastest that the CPU runs."""
        self._model, self.kernel = load_model(folder, threads, kernel)
        self._width = folder.config.network_settings.width
        self.vocabulary_size = folder.config.sizes.target
        self.specials = folder.vocabularies.target.specials

    def start(self, sources: Sequence[Tokens], wanted: Sequence[Tokens] = ()) -> State:
        return self._model.start(sources, wanted)

    def search_beams(self, job: Job, plan: BeamPlan) -> list[list[Hypothesis]]:
        common = plan._asdict() | {"nbest": job.nbest, "start": (self.specials.bos, *job.prompt)}
        common |= {"eos": self.specials.eos, "writable": len(job.vocabulary)}
        settings: list[dict[str, Any]] = []
        places: dict[int, int] = {}  # requests mostly share one tuple of rules
        for request in job.requests:
            if places.setdefault(id(request.constraints), len(settings)) == len(settings):
                rules = as_data(request.constraints) or {}
                settings.append(common | rules | {"banned": [*job.unwritable, *rules["banned"]]})
        room = job.room
        keys = [(tuple(r.source), min(r.max_length, room), places[id(r.constraints)]) for r in job.requests]
        distinct = dict.fromkeys(keys)  # documents repeat themselves
        sources, lengths, which = zip(*distinct, strict=True)
        found = dict(zip(distinct, self._model.search(settings, sources, lengths, which, job.is_urgent), strict=True))
        return [[Hypothesis(*each) for each in found[key]] for key in keys]

    def score(self, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]) -> list[list[list[float]]]:
        owners = [owner for owner, group in enumerate(targets) for _ in group]
        fed = [(self.specials.bos, *target) for group in targets for target in group]
        wanted = [list(chain(*group)) for group in targets]
        scores = iter(self._model.score(sources, wanted, owners, fed).tolist())
        return [[list(islice(scores, len(target))) for target in group] for group in targets]

    def states(self, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> Floats:
        """What the output layer reads at every step of writing the targets: (steps, width)."""
        fed = [(self.specials.bos, *target) for target in targets]
        return self._model.decoder_states(sources, fed, True).reshape(-1, self._width)
