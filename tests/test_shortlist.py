"""A lexical shortlist narrows the softmax in the same way on every back end, and under every search."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import untrained
from test_native_search import BEAMS, REQUESTS, Stepwise, outcome

from nmtkit.errors import NmtkitError
from nmtkit.models.torch_decoder import TorchDecoder
from nmtkit.registry import STRATEGIES
from nmtkit.search.base import Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.constraints import ForcedPrefix
from nmtkit.search.frontier import tempered, top_k
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.search.scoring import score_targets
from nmtkit.store.folder import SHORTLIST
from nmtkit.tensors.shortlist import Shortlist

native = pytest.importorskip("nmtkit.engine._native", reason="installed without a compiler")
from nmtkit.engine.decoder import EngineDecoder  # noqa: E402

EOS, SIZE, UNLISTED = 3, 904, 900
SOURCES = [[4, 5, 6, 7, 8, 9, 10, 11, 3], [700, 3], [6, 6, 3]]


def listed_model(path, joined=True, **changes):
    folder, network = untrained(path, "firefox-tiny", [f"w{n}" for n in range(SIZE - 4)], joined, **changes)
    sources = np.arange(folder.config.sizes.source).repeat(60)
    targets = np.random.default_rng(0).integers(4, 600, len(sources))
    folder.save_shortlist(Shortlist.of_pairs(np.array([EOS, 4]), sources, targets, folder.config.sizes.source))
    return folder, network


@pytest.fixture(scope="module")
def back_ends(tmp_path_factory):
    folder, network = listed_model(tmp_path_factory.mktemp("listed"), encoder_layers=1)
    in_torch = TorchDecoder(network, folder.vocabularies.target.specials, shortlist=folder.shortlist())
    return folder, {"engine": EngineDecoder(folder, 2), "torch": in_torch}


def second_step(decoder, sources=SOURCES, wanted=()):
    state = decoder.start(sources, wanted)
    state.advance(np.full(len(sources), 2))
    state.select(np.arange(len(sources)).repeat(2))
    state.advance(np.tile([4, 9], len(sources)))
    return state


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("joined", [True, False])
def test_the_candidates_share_the_whole_softmax(tmp_path, kernel, joined):
    folder, network = listed_model(tmp_path, joined, width=70, heads=5, encoder_layers=1)
    specials, shortlist, wanted = folder.vocabularies.target.specials, folder.shortlist(), [[], [], [UNLISTED]]
    exact = second_step(TorchDecoder(network, specials)).log_probs()
    for row, (source, own) in enumerate(zip(SOURCES, wanted, strict=True)):
        allowed = {EOS, 4, *own, *shortlist.ids[np.isin(shortlist.owners, source)], *(source if joined else ())}
        exact[2 * row : 2 * row + 2, ~np.isin(np.arange(SIZE), list(allowed))] = -np.inf
    exact = tempered(exact, 1)
    in_torch = second_step(TorchDecoder(network, specials, shortlist=shortlist), wanted=wanted)
    np.testing.assert_allclose(in_torch.log_probs(), exact, atol=1e-4)

    state = second_step(EngineDecoder(folder, 2, kernel), wanted=wanted)
    found, bias = state.log_probs(), np.random.default_rng(0).choice(np.float32([0, -2, 1, -np.inf]), size=(6, SIZE))
    np.testing.assert_allclose(found, exact, atol=0.25)
    np.testing.assert_allclose(state.best(200, 0.5, bias)[1], top_k(tempered(found, 0.5) + bias, 200)[1], atol=1e-4)
    np.testing.assert_array_equal(state.log_probs(np.tile(np.arange(SIZE), (6, 1))), found)
    np.testing.assert_array_equal(second_step(EngineDecoder(folder, 1, kernel), SOURCES[1:2]).log_probs(), found[2:4])


@given(REQUESTS, BEAMS, st.lists(st.integers(4, 11), max_size=3))
def test_native_search_finds_what_numpy_does(back_ends, requests, beam, prompt):
    folder, decoders = back_ends
    job = Job(decoders["engine"], requests, folder.vocabularies.target, prompt=prompt)
    expected = outcome(beam, replace(job, decoder=Stepwise(job.decoder)))
    assert outcome(beam, job) == (expected and [[(t, score.expected) for t, score in found] for found in expected])


@pytest.mark.parametrize("back_end", ["engine", "torch"])
@pytest.mark.parametrize("name", STRATEGIES.names())
def test_every_strategy_keeps_to_it_but_for_what_a_rule_demands(back_ends, back_end, name):
    folder, decoders = back_ends
    decoder, source = decoders[back_end], SOURCES[2]
    requests = [Request(source, 2), Request(source, 2, (ForcedPrefix([UNLISTED]),))]
    (free,), (forced,) = STRATEGIES[name]().search(Job(decoder, requests, folder.vocabularies.target, helper=decoder))
    assert set(free.tokens) <= set(folder.shortlist().candidates(source, True).tolist())
    assert forced.tokens[0] == UNLISTED


@pytest.mark.parametrize("back_end", ["engine", "torch"])
def test_an_unlisted_token_can_be_required_and_scored(back_ends, back_end):
    folder, decoders = back_ends
    request = Request(SOURCES[0], 6, required=RequiredPhrases([[UNLISTED]], EOS, 6))
    ((found,),) = Beam(3).search(Job(decoders[back_end], [request], folder.vocabularies.target))
    assert UNLISTED in found.tokens
    ((scores,),) = score_targets(decoders[back_end], SOURCES[:1], [[(*found.tokens, EOS)]])
    assert scores == pytest.approx(found.log_probs, abs=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        {"ids": lambda ids: ids + SIZE},
        {"ids": lambda ids: ids[:-1]},
        {"ids": lambda ids: ids.astype(np.float32)},
        {"common": lambda common: -common},
        {"offsets": lambda offsets: offsets[1:]},
        {"offsets": lambda offsets: np.where(offsets == offsets[5], offsets[9], offsets)},
    ],
)
def test_a_stored_shortlist_that_does_not_fit_is_refused(tmp_path, damage):
    folder, _ = listed_model(tmp_path, encoder_layers=1)
    arrays = vars(folder.shortlist())
    folder.save_weights(arrays | {name: change(arrays[name]) for name, change in damage.items()}, SHORTLIST)
    with pytest.raises(NmtkitError, match="does not fit"):
        EngineDecoder(folder, 1)
