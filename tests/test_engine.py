import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from samples import untrained

from nmtkit.errors import NmtkitError
from nmtkit.models.building import load_network
from nmtkit.models.torch_decoder import TorchDecoder
from nmtkit.search.frontier import tempered, top_k
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.quantization import PAIR_LIMIT, quantize_rows, quantize_weights

native = pytest.importorskip("nmtkit.engine._native", reason="installed without a compiler")
from nmtkit.engine.decoder import EngineDecoder  # noqa: E402

SHAPES = st.fixed_dictionaries(
    {
        "encoder": st.sampled_from(["transformer", "none"]),
        "decoder": st.sampled_from(["transformer", "ssru"]),
        "width": st.sampled_from([18, 32, 70, 130]),
        "heads": st.integers(1, 3),
        "head_width": st.sampled_from([2, 8, 20, 74, 16, 80]),
        "ffn": st.sampled_from([1, 33, 64, 131]),
        "encoder_layers": st.integers(1, 2),
        "decoder_layers": st.integers(1, 2),
        "activation": st.sampled_from(["relu", "gelu", "gelu_tanh", "silu"]),
        "norm": st.sampled_from(["layer", "rms"]),
        "positions": st.sampled_from(["sinusoidal", "tensor2tensor", "rotary", "both", "relative"]),
    }
    | dict.fromkeys(["gated", "pre_norm", "bias", "tie_output", "output_bias", "joined", "zero_start"], st.booleans())
)
WORDS = [f"w{n}" for n in range(531)]


def walk(decoder, seed, sources=3, steps=11):
    """Log-probabilities along a random tree of hypotheses."""
    generator = np.random.default_rng(seed)
    state = decoder.start([generator.integers(3, 500, size=generator.integers(1, 20)).tolist() for _ in range(sources)])
    rows, seen = sources, []
    for _ in range(steps):
        state.advance(generator.integers(3, 500, size=rows))
        seen.append(state.log_probs())
        parents = np.sort(generator.integers(rows, size=generator.integers(1, 14)))
        state.select(parents)
        rows = len(parents)
    return np.concatenate(seen)


@pytest.mark.parametrize("kernel", native.kernels())
@given(shape=SHAPES, seed=st.integers(0, 99))
def test_every_kernel_follows_the_torch_model(kernel, shape, seed):
    with tempfile.TemporaryDirectory() as scratch:
        folder, network = untrained(Path(scratch), words=WORDS, seed=seed, **shape)
        engine = walk(EngineDecoder(folder, 2, kernel), seed)
    exact = walk(TorchDecoder(network, folder.vocabularies.target.specials), seed)
    assert np.abs(engine - exact).mean() < 0.04 * exact.std()
    assert np.abs(engine - exact).max() < 0.5 * exact.std()


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("decoder", ["transformer", "ssru"])
def test_scores_are_identical_at_any_batch_size_and_thread_count(tmp_path, kernel, decoder):
    folder, _ = untrained(tmp_path, words=WORDS, width=128, ffn=512, decoder=decoder)
    sources = [np.random.default_rng(n).integers(3, 500, size=n + 1).tolist() for n in range(23)]

    def scores(threads, batch):
        state = EngineDecoder(folder, threads, kernel).start(batch)
        for token in (2, 7, 9):
            state.advance(np.full(len(batch), token))
        return np.concatenate([state.log_probs(), *state.best(5, 0.7, np.zeros((1, 535), np.float32))], axis=1)

    together = scores(1, sources)
    np.testing.assert_array_equal(scores(3, sources), together)
    for index in (0, 9, 22):
        np.testing.assert_array_equal(scores(2, [sources[index]])[0], together[index])


@pytest.mark.skipif("amx" not in native.kernels(), reason="this CPU has no AMX")
@given(shape=SHAPES, seed=st.integers(0, 99), sources=st.integers(14, 50))
def test_amx_gives_exactly_the_scores_of_vnni(shape, seed, sources):
    with tempfile.TemporaryDirectory() as scratch:
        folder, _ = untrained(Path(scratch), words=WORDS, seed=seed, **shape)
        scores = [walk(EngineDecoder(folder, 2, kernel), seed, sources, steps=2) for kernel in ("amx", "avx512-vnni")]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize(("k", "temperature", "bias_rows"), [(1, 1.0, 1), (7, 0.5, 3), (535, 2.0, 3)])
def test_fused_top_k_equals_numpy(tmp_path, kernel, k, temperature, bias_rows):
    state = EngineDecoder(untrained(tmp_path, words=WORDS)[0], 2, kernel).start([[4, 3], [5, 3], [6, 7, 3]])
    state.advance(np.full(3, 2))
    bias = np.random.default_rng(0).choice(np.float32([0, -2, 1, -np.inf]), size=(bias_rows, 535))
    ids, values = state.best(k, temperature, bias)
    dense = tempered(state.log_probs(), temperature) + bias
    np.testing.assert_allclose(values, top_k(dense, k)[1], atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(dense, ids, 1)[values > -np.inf], values[values > -np.inf], atol=1e-4)
    np.testing.assert_array_equal(state.log_probs(ids), np.take_along_axis(state.log_probs(), ids, 1))


@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([0, 1e-30, 1, 1e20]))
def test_quantised_rows_keep_the_pair_limit(seed, width, scale):
    matrix = np.float32(np.random.default_rng(seed).uniform(-0.2, 1, (5, width)) * scale)
    rows, scales = quantize_rows(matrix)
    assert np.abs(rows[:, : width // 2 * 2].reshape(5, -1, 2).sum(axis=2, dtype=int)).max(initial=0) <= PAIR_LIMIT
    assert (np.abs(rows * scales[:, None] - matrix) <= 0.501 * scales[:, None]).all()


def test_wrong_calls_never_reach_memory(tmp_path):
    decoder = EngineDecoder(untrained(tmp_path)[0], 1)
    state = decoder.start([[4, 3]])
    for call in (
        lambda: decoder.start([[]]),
        lambda: decoder.start([[99]]),
        lambda: decoder.start([[4] * 5000]),
        state.log_probs,
        lambda: state.advance(np.array([2, 2])),
        lambda: state.advance(np.array([-1])),
        lambda: state.select(np.array([1])),
        lambda: state.best(1, 1.0, np.zeros((1, 3), np.float32)),
        lambda: state.log_probs(np.array([[99]])),
    ):
        with pytest.raises(ValueError, match=r"source|advance|row|vocabulary|shape"):
            call()


@pytest.mark.parametrize("backend", ["engine", "torch"])
@pytest.mark.parametrize(
    "damage", ["truncated", "missing", "nan", "width", "huge", "fewer layers", "vocabulary", "newer", "type"]
)
def test_a_damaged_model_is_refused_in_one_line(cli, tmp_path, backend, damage):
    folder, _ = untrained(tmp_path / "m")
    weights, config = (folder.path / "model.safetensors", json.loads((folder.path / "config.json").read_text()))
    changes = {
        "width": {"width": 64},
        "huge": {"width": 10**9},
        "fewer layers": {"decoder_layers": 1},
        "type": {"heads": []},
    }
    config["settings"] |= changes.get(damage, {})
    config["format"] += damage == "newer"
    config["sizes"]["target"] += damage == "vocabulary"
    (folder.path / "config.json").write_text(json.dumps(config))
    if damage == "truncated":
        weights.write_bytes(weights.read_bytes()[:-9])
    elif damage == "missing":
        weights.unlink()
    elif damage == "nan":
        folder.save_weights({name: tensor * np.nan for name, tensor in folder.weights().items()})
    outcome = cli("translate", "--model", folder.path, "--backend", backend, stdin="ant\n", code=1)
    assert (outcome.out, len(outcome.err.splitlines())) == ("", 1)


def test_int8_weights_that_would_saturate_are_refused(tmp_path):
    folder, _ = untrained(tmp_path, words=WORDS)
    stored = quantize_weights(folder.weights())
    stored["embedding.weight"][0] = 127
    safetensors.numpy.save_file(stored, tmp_path / "model.safetensors")
    with pytest.raises(NmtkitError, match="pair limit"):
        EngineDecoder(ModelFolder.open(tmp_path), 1)


def altered(folder, changes):
    """Changes some of the stored weights, and returns the torch decoder of the result."""
    weights = dict(folder.weights())
    folder.save_weights(weights | {name: change(weights[name]) for name, change in changes.items()})
    return TorchDecoder(load_network(folder), folder.vocabularies.target.specials)


@pytest.mark.parametrize("kernel", native.kernels())
def test_a_few_huge_features_do_not_blur_the_rest(tmp_path, kernel):
    folder, _ = untrained(tmp_path, words=WORDS, width=130, heads=5, tie_output=False)
    huge = np.isin(np.arange(130), [2, 3, 128, 129])
    exact = walk(
        altered(
            folder,
            {
                "decoder.norm.weight": lambda gains: np.float32(np.where(huge, 200, 1) * gains),
                "output_weight": lambda matrix: np.float32(matrix * ~huge),
            },
        ),
        seed=0,
    )
    assert np.abs(walk(EngineDecoder(folder, 2, kernel), 0) - exact).mean() < 0.04 * exact.std()


@pytest.mark.parametrize("kernel", native.kernels())
@pytest.mark.parametrize("threshold", [0.6, 0.8, 1.0, 1.2, 99])
def test_skipping_a_relus_zeros_changes_no_score(tmp_path, kernel, threshold):
    """Near the threshold of sparseness, a row alone and its batch take different paths."""
    folder, _ = untrained(tmp_path, words=WORDS, width=32, ffn=76, bias=True)
    names = [name for name in folder.weights() if name.endswith("ffn.input.bias")]
    exact = walk(altered(folder, dict.fromkeys(names, lambda bias: bias - np.float32(threshold))), 0)
    engine = EngineDecoder(folder, 1, kernel)
    assert np.abs(walk(engine, 0) - exact).mean() < 0.04 * exact.std()

    def scores(tokens):
        state = engine.start([[token, 3] for token in tokens])
        state.advance(np.array(tokens))
        return state.log_probs()

    tokens = range(4, 24)
    np.testing.assert_array_equal(scores(tokens), np.concatenate([scores([t]) for t in tokens]))
