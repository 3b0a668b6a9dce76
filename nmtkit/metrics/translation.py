"""BLEU, chrF and TER through sacreBLEU, and the sentence BLEU of Dive into Deep Learning."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from nmtkit.errors import NmtkitError, UsageError, unknown_name
from nmtkit.text.chinese import han_share

log = logging.getLogger(__name__)

MetricName = Literal["bleu", "chrf", "chrf++", "ter", "d2l"]

_RESAMPLES = 1000


@dataclass(frozen=True)
class Score:
    score: float
    signature: str
    summary: str
    details: dict[str, Any] = field(default_factory=dict)


def d2l_bleu(hypothesis: str, reference: str, k: int = 2) -> float:
    """Unsmoothed, from 0 to 1, with the precision of n-grams raised to the power 1/2^n."""
    written, wanted = hypothesis.split(), reference.split()
    if not written:
        return 0.0
    score = math.exp(min(0, 1 - len(wanted) / len(written)))
    for n in range(1, min(k, len(written)) + 1):
        matches = _ngrams(written, n) & _ngrams(wanted, n)
        score *= (matches.total() / (len(written) - n + 1)) ** 0.5**n
    return score


def _ngrams(words: list[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))


@dataclass(frozen=True)
class Metric:
    """In every method, `references` holds one list of lines for each reference translation."""

    name: MetricName = "bleu"
    tokenize: str | None = None
    lowercase: bool = False
    order: int | None = None

    def corpus(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
        if self.name == "d2l":
            each = self.sentences(hypotheses, references)
            mean = sum(score.score for score in each) / len(each)
            return Score(mean, each[0].signature, f"mean d2l BLEU = {mean:.3f}")
        metric = self._sacrebleu(hypotheses, references)
        result = metric.corpus_score(hypotheses, references)
        if self.name == "bleu" and result.sys_len and not result.totals[-1]:
            log.warning(f"no line has {len(result.totals)} words, so BLEU is 0; try --metric chrf, or a lower --order")
        return _score(result, metric)

    def sentences(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[Score]:
        rows = list(zip(hypotheses, zip(*references, strict=True), strict=True))
        if self.name != "d2l":
            metric = self._sacrebleu(hypotheses, references, effective_order=True)
            return [_score(metric.sentence_score(written, wanted), metric) for written, wanted in rows]
        _require_lines(hypotheses)
        k, case = self.order or 2, str.lower if self.lowercase else str
        signature = f"d2l|nrefs:{len(references)}|case:{'lc' if self.lowercase else 'mixed'}|tok:none|k:{k}"
        scores = [max(d2l_bleu(case(written), case(one), k) for one in wanted) for written, wanted in rows]
        return [Score(score, signature, f"d2l BLEU = {score:.3f}") for score in scores]

    def p_value(self, baseline: Sequence[str], hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
        """The chance of so large a difference between two equal systems, by paired bootstrap."""
        from sacrebleu.significance import PairedTest

        if self.name == "d2l":
            raise UsageError("systems are compared by --metric bleu, chrf, chrf++ or ter")
        metrics = {self.name: self._sacrebleu(hypotheses, references)}
        systems = [("baseline", baseline), ("system", hypotheses)]
        _, results = PairedTest(systems, metrics, references, test_type="bs", n_samples=_RESAMPLES)()
        column: Any = next(values for name, values in results.items() if name != "System")
        # sacreBLEU counts only resamples that differ by more, and so calls a system unlike itself.
        return 1.0 if column[0].score == column[1].score else float(column[1].p_value)

    def _sacrebleu(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]], **options: Any) -> Any:
        from sacrebleu.metrics import BLEU, CHRF, TER

        _require_lines(hypotheses)
        if self.name in ("chrf", "chrf++"):
            words = 2 if self.name == "chrf++" else 0
            return CHRF(char_order=self.order or CHRF.CHAR_ORDER, word_order=words, lowercase=self.lowercase)
        if self.name == "ter":  # it ignores case by convention
            splits_chinese = self.tokenize == "zh" or is_chinese(references[0])
            return TER(normalized=splits_chinese, asian_support=splits_chinese)
        if self.tokenize is None and is_chinese(references[0]):
            log.warning("the references are Chinese, which the default tokeniser does not split; use --tokenize zh")
        if self.tokenize not in (None, *BLEU.TOKENIZERS):
            raise unknown_name("tokeniser", self.tokenize or "", BLEU.TOKENIZERS)
        try:
            return BLEU(self.lowercase, True, self.tokenize, max_ngram_order=self.order or 4, **options)
        except (RuntimeError, ImportError) as error:
            raise NmtkitError(f"--tokenize {self.tokenize}: {' '.join(str(error).split())}") from error


def is_chinese(lines: Sequence[str]) -> bool:
    return han_share("".join(lines[:200])) > 0.3


def _require_lines(hypotheses: Sequence[str]) -> None:
    if not hypotheses:
        raise NmtkitError("there are no lines to score")


def _score(result: Any, metric: Any) -> Score:
    details = {
        name: getattr(result, name) for name in ("precisions", "bp", "sys_len", "ref_len") if hasattr(result, name)
    }
    order = getattr(metric, "max_ngram_order", 4)  # which sacreBLEU leaves out of its signature
    signature = str(metric.get_signature()) if order == 4 else f"order:{order}|{metric.get_signature()}"
    return Score(result.score, signature, result.format(width=2), details)
