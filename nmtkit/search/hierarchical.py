"""First the key words, then a sentence that holds them in order."""

from dataclasses import dataclass, replace

from nmtkit.errors import UsageError
from nmtkit.search.base import Hypothesis, Job, Request
from nmtkit.search.beam import Beam, BeamSettings
from nmtkit.search.phrases import RequiredPhrases


@dataclass(frozen=True)
class Hierarchical(BeamSettings):
    """Needs --helper-model: one trained to write only the key words, on the same vocabulary."""

    def search(self, job: Job) -> list[list[Hypothesis]]:
        if job.helper is None:
            raise UsageError("hierarchical search needs --helper-model, trained to write key words")
        if any(request.required for request in job.requests):
            raise UsageError("hierarchical search chooses its own required phrases, and takes no others")
        beam = Beam(self.beam, self.lenpen)
        free = [Request(request.source, request.max_length // 2) for request in job.requests]
        skeletons = beam.search(replace(job, decoder=job.helper, requests=free, nbest=1))
        requests = []
        for request, (skeleton,) in zip(job.requests, skeletons, strict=True):
            words = job.vocabulary.encode_all(job.vocabulary.decode(skeleton.tokens).split())
            while sum(map(len, words)) > request.max_length // 2:  # spelt anew, they can grow
                words.pop()
            required = RequiredPhrases(words, job.decoder.specials.eos, request.max_length, ordered=True)
            requests.append(replace(request, required=required if words else None))
        return beam.search(replace(job, requests=requests))
