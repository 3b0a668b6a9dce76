"""The engine's own beam search, against NumPy's."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import sentence_pairs, untrained, write

from nmtkit import Translator, Writer
from nmtkit.host.hardware import usable_cores
from nmtkit.search import constraints
from nmtkit.search.base import DeadEnd, Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.scoring import score_targets
from nmtkit.store.folder import PREVIEW, ModelFolder

native = pytest.importorskip("nmtkit.engine._native", reason="installed without a compiler")
from nmtkit.engine.decoder import EngineDecoder  # noqa: E402

IDS = st.lists(st.integers(4, 11), min_size=1, max_size=6)
RULES = st.lists(
    st.builds(constraints.BannedTokens, IDS)
    | st.builds(constraints.MinimumLength, st.integers(0, 6), st.just(3))
    | st.builds(constraints.NoRepeatedNgram, st.integers(1, 3))
    | st.builds(constraints.RepetitionPenalty, st.just(2.0))
    | st.builds(constraints.ForcedPrefix, IDS),
    max_size=2,
).map(tuple)
REQUESTS = st.lists(st.builds(Request, IDS, st.integers(0, 12), RULES), min_size=1, max_size=4)
BEAMS = st.builds(Beam, st.integers(1, 12), st.sampled_from([0, 0.6, 1, 2]), prune=st.sampled_from([0, 1, 3]))
LINES = ["Where is the station?", "My sister bought three old books about Japanese gardens.", "I met Thandiwe in 1994."]


class Stepwise:
    """The same model without its native search."""

    def __init__(self, decoder):
        self._decoder = decoder

    def __getattr__(self, name):
        return getattr(self._decoder, name)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder, _ = untrained(tmp_path_factory.mktemp("small"), tie_output=False)
    return EngineDecoder(folder, 2), folder.vocabularies.target


def outcome(beam, job):
    try:
        return [[(h.tokens, pytest.approx(h.score, abs=1e-5)) for h in found] for found in beam.search(job)]
    except DeadEnd:
        return None


@given(REQUESTS, BEAMS, st.integers(1, 3), st.lists(st.integers(4, 11), max_size=3))
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_what_numpy_does(small, seed, requests, beam, nbest, prompt):
    job = Job(small[0], requests, small[1], nbest, [*prompt, *[5] * seed])
    expected = outcome(beam, replace(job, decoder=Stepwise(small[0])))
    assert outcome(beam, job) == (expected and [[(t, score.expected) for t, score in found] for found in expected])


@given(st.lists(st.tuples(IDS, st.lists(IDS, min_size=1, max_size=3)), min_size=1, max_size=40))
def test_one_pass_scores_as_single_steps_do(small, pairs):
    sources, targets = zip(*pairs, strict=True)
    assert score_targets(small[0], sources, targets) == score_targets(Stepwise(small[0]), sources, targets)


@pytest.mark.parametrize("kernel", native.kernels())
def test_no_result_depends_on_its_neighbours_or_on_threads(kernel, monkeypatch):
    monkeypatch.setenv("NMTKIT_KERNEL", kernel)
    lines = LINES + [source for source, _ in sentence_pairs()[: 4 if kernel == "portable" else 80]]
    choices = [
        {},
        {"beam": 1},
        {"set": {"preview": False}},
        {"no_repeat_ngram_size": 2},
        {"glossary": {"cat": "minou"}},
    ]
    one, three = (Translator("tatoeba-en-fr", threads=threads) for threads in (1, 3))
    with ThreadPoolExecutor(len(choices)) as pool:
        together = list(pool.map(lambda options: three.translate(lines, **options), choices))
    for options, found in zip(choices, together, strict=True):
        assert found[:6] == [three.translate(line, **options)[0] for line in lines[:6]]
        assert found == one.translate(lines, batch_size=7, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"beam": 1}, {"nbest": 4}, {"no_repeat_ngram_size": 1}, {"target_prefix": "Hélas,"}, {"min_len": 1}],
)
def test_the_preview_finds_what_the_whole_output_layer_does(options):
    translator = Translator("tatoeba-en-fr")
    assert translator.folder.preview()
    quick, whole = (translator.translate(LINES[:2], set={"preview": on}, raw=True, **options) for on in (True, False))
    for one, other in zip(quick, whole, strict=True):
        assert one.score != other.score
        assert (one.score, len(one.nbest)) == (pytest.approx(other.score, abs=0.1), len(other.nbest))
        assert one.text == other.text


def test_new_weights_drop_the_old_preview(tmp_path):
    folder, _ = untrained(tmp_path)
    folder.save_weights({"preview.expand": np.zeros((12, 8), np.int8)}, PREVIEW)
    with pytest.raises(Exception, match="preview"):
        EngineDecoder(folder, 1)
    folder.save_weights(dict(folder.weights()))
    assert ModelFolder.open(tmp_path).preview() is None


def test_an_impossible_line_is_named_after_the_lines_before_it(cli, model):
    lines = "The cat sees a ball.\nThe dog sees a ball.\nThe cat sees the house.\n"
    glossary = write(Path("terms"), "dog\tle chien de la maison\n")
    outcome = cli("translate", "--model", model, "--raw", "--glossary", glossary, "--max-len", 3, stdin=lines, code=1)
    assert (len(outcome.lines), "line 2: " in outcome.err) == (1, True)
    pairs = write(Path("pairs"), "a\n" * 20 + "a " * 5000 + "\n")
    outcome = cli("score", "--model", model, pairs, pairs, code=1)
    assert (len(outcome.lines), "line 21: " in outcome.err) == (20, True)


def test_generate_never_repeats_across_its_chunks(tmp_path):
    folder, _ = untrained(tmp_path, "transformer-lm", words=[f"w{n}" for n in range(40)])
    words = Writer(folder.path).generate(max_len=200, beam=1, no_repeat_ngram_size=2)[0].split()
    assert len(set(zip(words, words[1:], strict=False))) == len(words) - 1 == 199  # noqa: RUF007


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_used_translator_works_after_a_fork():
    translator = Translator("tatoeba-en-fr", threads=2)
    expected, context = translator.translate(LINES), multiprocessing.get_context("fork")
    translator.translate(LINES[0])
    child = context.Process(target=lambda: exit(translator.translate(LINES) != expected), daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("contents", "most"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_a_containers_quota_limits_the_cores(contents, most, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for name, content in contents.items():
        write(Path("cgroup", name), content)
    assert usable_cores("cgroup") == (most or 64)
