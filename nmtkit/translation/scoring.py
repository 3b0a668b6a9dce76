"""How likely a model finds given translations."""

from collections.abc import Iterator, Sequence

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.search.scoring import score_targets
from nmtkit.tensors.protocols import Tokens
from nmtkit.translation.leg import Leg
from nmtkit.translation.results import PairScore


def score_pairs(leg: Leg, lenpen: float, pairs: Sequence[Sequence[str]], first: int) -> Iterator[PairScore]:
    sources = [leg.reader.whole(pair[0], number) for number, pair in enumerate(pairs, first)]
    targets = [[leg.writer.encode(pair[1], number)] for number, pair in enumerate(pairs, first)]
    for number, (source, (target,)) in enumerate(zip(sources, targets, strict=True), first + 1):
        if leg.model.folder.config.chat and len(source) + len(target) > limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"line {number}: the prompted pair is past the limit of {limits.SEQUENCE_TOKENS} tokens")
    return (
        PairScore(source, target, sum(log_probs), sum(log_probs) / len(log_probs) ** lenpen, log_probs)
        for (source, target), (log_probs,) in zip(pairs, _scores(leg, sources, targets), strict=True)
    )


def score_options(leg: Leg, prompts: Sequence[str], options: Sequence[Tokens]) -> list[list[float]]:
    """For each prompt, the log-probability of each of the given starts of an answer."""
    sources = [leg.reader.whole(prompt, number) for number, prompt in enumerate(prompts)]
    return [[sum(log_probs) for log_probs in each] for each in _scores(leg, sources, [options] * len(sources))]


def _scores(leg: Leg, sources: Sequence[Tokens], targets: Sequence[Sequence[Tokens]]) -> Iterator[list[list[float]]]:
    def score(batch: list[int]) -> list[list[list[float]]]:
        own_sources, own_targets = [sources[i] for i in batch], [targets[i] for i in batch]
        return score_targets(leg.model.decoder, own_sources, own_targets, leg.reader.frame.prompt)

    return leg.model.scheduler.run(score, list(map(len, sources)))
