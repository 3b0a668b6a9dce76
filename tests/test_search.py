import itertools
import math

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from nmtkit.registry import STRATEGIES
from nmtkit.search import constraints
from nmtkit.search.base import DeadEnd, Job, Request
from nmtkit.search.beam import Beam, Greedy
from nmtkit.search.bidirectional import Bidirectional, joins
from nmtkit.search.diverse import Diverse
from nmtkit.search.ensemble import DenseState, Ensemble
from nmtkit.search.exhaustive import Exhaustive
from nmtkit.search.hierarchical import Hierarchical
from nmtkit.search.mbr import MinimumBayesRisk, pairwise_chrf
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.search.sampling import Sample
from nmtkit.search.scoring import score_targets
from nmtkit.tensors.protocols import Specials
from nmtkit.text.vocabulary import ListVocabulary

EOS = 3
ABC = ListVocabulary("word", ["a", "b", "c"])
SEEDS = st.integers(0, 10_000)
SINGLE_MODEL = [name for name in STRATEGIES.names() if name not in ("bidirectional", "hierarchical")]


class Scripted:
    """A decoder whose probabilities are a function of the source and the tokens so far."""

    specials = Specials()
    runs_on = "cpu"

    def __init__(self, vocabulary, probabilities):
        self.vocabulary, self.vocabulary_size, self.probabilities = (vocabulary, len(vocabulary), probabilities)

    def start(self, sources, wanted=()):
        return ScriptedState(self.probabilities, [(tuple(source), ()) for source in sources])


class ScriptedState(DenseState):
    def __init__(self, probabilities, rows):
        self.probabilities, self.rows = probabilities, rows

    def advance(self, tokens):
        self.rows = [(source, (*past, int(token))) for (source, past), token in zip(self.rows, tokens, strict=True)]
        with np.errstate(divide="ignore"):
            self.current = np.log(np.float32([self.probabilities(source, past[1:]) for source, past in self.rows]))

    def select(self, parents):
        self.rows = [self.rows[parent] for parent in parents]


def from_script(script):
    """Mass that the script leaves over goes to forty fillers, after which only fillers and EOS come."""
    words = sorted({word for options in script.values() for word in options} - {"EOS"})
    vocabulary = ListVocabulary("word", [*words, *(f"filler{n}" for n in range(40))])

    def probabilities(_, past):
        options = script.get(" ".join(map(vocabulary.token, past)), {"EOS": 0.02})
        row = np.zeros(len(vocabulary))
        row[-40:] = max(0, 1 - sum(options.values())) / 40
        for word, probability in options.items():
            row[vocabulary.ids.get(word, EOS)] = probability
        return row

    return Scripted(vocabulary, probabilities)


def at_random(seed):
    return Scripted(
        ABC, lambda source, past: [0, 0, 0, *np.random.default_rng([seed, *source, *past]).dirichlet([1] * 4)]
    )


def search(strategy, decoder, max_length=4, rules=(), required=None, **job):
    return strategy.search(Job(decoder, [Request([4], max_length, tuple(rules), required)], decoder.vocabulary, **job))[
        0
    ]


def text(decoder, hypothesis):
    return " ".join(map(decoder.vocabulary.token, hypothesis.tokens))


def every_sequence(decoder, longest=4):
    sequences = [(*tokens, EOS) for n in range(longest + 1) for tokens in itertools.product([4, 5, 6], repeat=n)]
    return {
        s[:-1]: sum(scores) for s, scores in zip(sequences, score_targets(decoder, [[4]], [sequences])[0], strict=True)
    }


def test_a_beam_of_two_keeps_the_two_likeliest():
    script = {"": {"我": 0.5, "爱": 0.3, "吃": 0.2}, "我": {"爱": 0.6, "吃": 0.4}, "爱": {"我": 0.1, "吃": 0.7}}
    decoder = from_script(script)
    found = search(Beam(2), decoder, max_length=2, nbest=2)
    assert {text(decoder, h): round(math.exp(sum(h.log_probs[:2])), 4) for h in found} == {"我 爱": 0.30, "爱 吃": 0.21}


@pytest.mark.parametrize(
    ("strategy", "expected", "probability"),
    [
        (Greedy(), "我 是 一位 老师", 0.013824),
        (Beam(2), "我 是 一个 学生", 0.01404),
        (Exhaustive(), "我 是 一个 学生", 0.01404),
    ],
)
def test_greedy_search_loses(strategy, expected, probability):
    decoder = from_script(
        {
            "": {"我": 0.4}, "我": {"是": 0.45}, "我 是": {"一位": 0.32, "一个": 0.30},
            "我 是 一位": {"老师": 0.48}, "我 是 一个": {"学生": 0.50},
            "我 是 一位 老师": {"EOS": 0.5}, "我 是 一个 学生": {"EOS": 0.52},
        }
    )  # fmt: skip
    (best,) = search(strategy, decoder, max_length=5)
    assert text(decoder, best) == expected
    assert best.score == pytest.approx(math.log(probability) / 5)


@given(SEEDS, st.sampled_from([0, 0.6, 1, 2]))
def test_an_unbounded_beam_and_exhaustive_search_find_the_true_best(seed, lenpen):
    decoder = at_random(seed)
    scores = {tokens: total / (len(tokens) + 1) ** lenpen for tokens, total in every_sequence(decoder).items()}
    for strategy in (Beam(200, lenpen), Exhaustive(lenpen)):
        found = search(strategy, decoder, nbest=3)
        assert [h.tokens for h in found] == sorted(scores, key=scores.get, reverse=True)[:3]
        assert [h.score for h in found] == pytest.approx([scores[h.tokens] for h in found])


@given(SEEDS)
def test_equivalent_settings_follow_the_likeliest_token(seed):
    decoder, tokens = at_random(seed), []
    while len(tokens) < 4 and (token := int(np.argmax(decoder.probabilities([4], tokens)))) != EOS:
        tokens.append(token)
    for strategy in (Greedy(), Beam(1), Beam(1, temperature=3), Sample(top_k=1), Sample(top_p=0), Diverse(1)):
        assert list(search(strategy, decoder)[0].tokens) == tokens


@pytest.mark.parametrize("name", SINGLE_MODEL)
@given(seed=SEEDS)
def test_companions_in_a_batch_change_nothing(name, seed):
    decoder, strategy = at_random(seed), STRATEGIES[name]()
    requests = [Request([n], n, seed=(seed, n)) for n in (4, 1, 3)]
    alone = [strategy.search(Job(decoder, [request], ABC, nbest=2))[0] for request in requests]
    assert strategy.search(Job(decoder, requests, ABC, nbest=2)) == alone


@pytest.mark.parametrize("name", SINGLE_MODEL)
@given(seed=SEEDS)
def test_every_strategy_keeps_the_rules(name, seed):
    decoder, strategy = at_random(seed), STRATEGIES[name]()
    rules = [constraints.MinimumLength(3, EOS), constraints.BannedText(["a c"], ABC), constraints.ForcedPrefix([5])]
    for found in search(strategy, decoder, 5, rules, RequiredPhrases([[5, 4], [4, 4]], EOS, 5), nbest=2):
        written = text(decoder, found)
        assert written.startswith("b")
        assert ("b a" in written, "a a" in written, "a c" in written) == (True, True, False)
    for found in search(strategy, decoder, 5, [constraints.NoRepeatedNgram(2), constraints.MinimumLength(4, EOS)]):
        assert len(set(itertools.pairwise(found.tokens))) == len(found.tokens) - 1 >= 3


@pytest.mark.parametrize("name", SINGLE_MODEL)
def test_a_dead_end_is_an_error(name):
    with pytest.raises(DeadEnd):
        search(STRATEGIES[name](), at_random(0), 9, [constraints.NoRepeatedNgram(1), constraints.MinimumLength(4, EOS)])


def test_temperature_reshapes_each_step():
    decoder = from_script({"": {"a": 0.8, "b": 0.2}, "a": {"EOS": 1}, "b": {"EOS": 1}})
    assert [math.exp(h.score) for h in search(Beam(2, 0, temperature=2), decoder, nbest=2)] == pytest.approx(
        [2 / 3, 1 / 3]
    )


def test_samples_follow_the_probabilities_and_mbr_takes_the_consensus():
    ends = {word: {"EOS": 1} for word in ("zzzzzz", "housed", "houses")}
    decoder = from_script({"": {"zzzzzz": 0.4, "housed": 0.35, "houses": 0.25}, **ends})
    drawn = [text(decoder, h) for h in search(Sample(), decoder, nbest=1000)]
    assert drawn.count("houses") == pytest.approx(250, abs=45)
    assert {text(decoder, h) for h in search(Sample(top_p=0.7), decoder, nbest=200)} == {"zzzzzz", "housed"}
    assert text(decoder, search(MinimumBayesRisk(500, temperature=1), decoder)[0]) == "housed"


@given(st.lists(st.text("ab c", max_size=12), min_size=1, max_size=4))
def test_pairwise_chrf_is_sacrebleus(texts):
    expected = [[sacrebleu.sentence_chrf(a, [b]).score / 100 for b in texts] for a in texts]
    np.testing.assert_allclose(pairwise_chrf(texts), expected, atol=1e-6)


def test_diverse_groups_leave_the_beaten_path():
    ends = {path: {"EOS": 1} for path in ("a x", "a y", "b x")}
    decoder = from_script({"": {"a": 0.8, "b": 0.2}, "a": {"x": 0.6, "y": 0.4}, "b": {"x": 1}, **ends})
    assert [text(decoder, h) for h in search(Beam(2), decoder, nbest=2)] == ["a x", "a y"]
    assert [text(decoder, h) for h in search(Diverse(2, strength=2), decoder, nbest=2)] == ["a x", "b x"]


def test_a_repetition_penalty_changes_a_close_call():
    decoder = from_script({"": {"a": 1}, "a": {"a": 0.6, "b": 0.4}, "a a": {"EOS": 1}, "a b": {"EOS": 1}})
    assert text(decoder, search(Greedy(), decoder, rules=[constraints.RepetitionPenalty(2)])[0]) == "a b"


def test_pruning_drops_what_trails_too_far():
    decoder = from_script({"": {"a": 0.9, "b": 0.1}, "b": {"EOS": 1}})
    assert text(decoder, search(Beam(2, 0), decoder)[0]) == "b"
    assert text(decoder, search(Beam(2, 0, prune=2), decoder)[0]).startswith("a")


def test_exhaustive_search_says_when_its_budget_ran_out(caplog):
    assert search(Exhaustive(budget=2), at_random(1), max_length=9)
    assert "ran out of its budget" in caplog.text


def test_an_ensemble_averages_probabilities():
    members = [at_random(1), at_random(2)]
    ((first,),) = score_targets(Ensemble(members), [[4]], [[[5]]])[0]
    assert math.exp(first) == pytest.approx(np.mean([member.probabilities([4], [])[5] for member in members]))


def test_halves_join_where_they_meet():
    assert list(joins((1, 2, 9, 3, 4), (5, 6, 9, 7, 8))) == [(1, 2, 9, 7, 8)]


def test_both_directions_judge():
    ends = {path: {"EOS": 1} for path in ("a c", "b c", "c a", "c b")}
    forward = from_script({"": {"a": 0.6, "b": 0.4}, "a": {"c": 1}, "b": {"c": 1}, **ends})
    backward = from_script({"": {"c": 1}, "c": {"a": 0.1, "b": 0.9}, **ends})
    assert text(forward, search(Bidirectional(), forward, helper=backward)[0]) == "b c"


def test_a_skeleton_that_grows_when_spelt_still_fits():
    class Stuttering(ListVocabulary):
        def encode(self, text):
            return super().encode(text) * 3

    decoder = at_random(0)
    decoder.vocabulary = Stuttering("word", ["a", "b", "c"])
    endless = Scripted(ABC, lambda *_: [0, 0, 0, 1e-6, 1, 0, 0])
    assert search(Hierarchical(lenpen=5), decoder, max_length=6, helper=endless)[0].tokens.count(4) >= 3


@given(SEEDS)
def test_a_sentence_holds_its_skeleton_in_order(seed):
    skeleton = Scripted(ABC, lambda _, past: np.eye(7)[[6, 4, EOS][len(past)]])
    tokens = search(Hierarchical(), at_random(seed), max_length=6, helper=skeleton)[0].tokens
    assert 4 in tokens[tokens.index(6) :]
