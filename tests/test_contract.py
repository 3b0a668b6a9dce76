"""What every architecture must do, on every back end."""

from pathlib import Path

import numpy as np
import pytest
import torch
from samples import as_table, reversal_pairs, untrained, write

import nmtkit
from nmtkit.models import cuda_graphs
from nmtkit.models.building import load_network
from nmtkit.models.output_loss import output_loss
from nmtkit.models.torch_decoder import TorchDecoder, pad_rows
from nmtkit.registry import ARCHITECTURES
from nmtkit.search.scoring import score_targets
from nmtkit.store.folder import ModelFolder

CPU = torch.device("cpu")
PARTS = ("transformer", "rnn", "gru", "lstm", "conv", "convlstm")
SOURCES = [[4, 5, 6, 7, 8, 9, 3], [10, 3], [6, 6, 5, 3]]
TARGETS = [[[5, 3], [7, 8, 9, 4, 3]], [[4] * 40 + [3]], [[3], [9, 9, 3], [9, 8, 3]]]


def named(*families):
    """fairseq's WMT presets are left out: at these sizes they are its IWSLT one."""
    return [name for name in ARCHITECTURES.names() if ARCHITECTURES[name].family in families and "_wmt_" not in name]


WRITERS = [(name, {}) for name in named("translation", "lm")]
WRITERS += [("transformer", {"encoder": encoder, "decoder": decoder}) for encoder in PARTS for decoder in PARTS]
WRITERS += [("transformer", {"encoder": encoder, "decoder": "ssru"}) for encoder in ("transformer", "gru")]
WRITERS += [("sutskever-lstm", {"reverse_source": True}), ("transformer", {"positions": "relative", "embedding": 10})]


def teacher_forced(network, source, target):
    target = torch.tensor([target])
    with torch.no_grad():
        features = network.features(network.shifted(target), network.read(torch.tensor([source])))
        return network.logits(features).log_softmax(-1)[0].gather(1, target.T)[:, 0].numpy()


def as_decoded(network, source, target):
    """Without an encoder, a Transformer reads the source in place of BOS."""
    if not getattr(network.decoder, "reads_prompts", False):
        return teacher_forced(network, source, target)
    with torch.no_grad():
        features = network.features(torch.tensor([source + target[:-1]]), {})[0, len(source) - 1 :]
        return network.logits(features).log_softmax(-1)[range(len(target)), target].numpy()


@pytest.mark.parametrize(("arch", "changes"), WRITERS, ids=str)
def test_a_reloaded_batch_of_steps_scores_like_one_pair_teacher_forced(tmp_path, arch, changes):
    """This covers padding, batch companions, the dropping and copying of rows, and saving."""
    folder, network = untrained(tmp_path, arch, **changes)
    decoder = TorchDecoder(load_network(ModelFolder.open(tmp_path)), folder.vocabularies.target.specials)
    for source, targets, scores in zip(SOURCES, TARGETS, score_targets(decoder, SOURCES, TARGETS), strict=True):
        for target, stepwise in zip(targets, scores, strict=True):
            assert stepwise == pytest.approx(as_decoded(network, source, target), abs=2e-4)


@pytest.mark.parametrize("arch", named("translation", "lm"))
def test_reordering_equals_recomputing(tmp_path, arch):
    folder, network = untrained(tmp_path, arch)
    state = TorchDecoder(network, folder.vocabularies.target.specials).start(SOURCES)
    generator, rows = np.random.default_rng(0), [(source, []) for source in range(len(SOURCES))]
    state.advance(np.full(len(rows), 2))
    for _ in range(5):
        parents = np.array(sorted(generator.integers(len(rows), size=6), key=lambda row: rows[row][0]))
        tokens = generator.integers(4, 12, size=6)
        rows = [
            (rows[parent][0], [*rows[parent][1], int(token)]) for parent, token in zip(parents, tokens, strict=True)
        ]
        state.select(parents)
        state.advance(tokens)
    expected = [as_decoded(network, SOURCES[source], [*tokens, 3])[-1] for source, tokens in rows]
    assert state.log_probs()[:, 3] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("arch", named("translation", "lm"))
def test_the_loss_ignores_padding(tmp_path, arch):
    _, network = untrained(tmp_path, arch)
    targets = [group[-1] for group in TARGETS]
    loss = network({"source": pad_rows(SOURCES, 0, CPU), "target": pad_rows(targets, 0, CPU)})
    expected = -sum(
        teacher_forced(network, source, target).sum() for source, target in zip(SOURCES, targets, strict=True)
    )
    assert loss.nll.item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("arch", "changes"), [*WRITERS[: len(named("translation", "lm"))], WRITERS[-1]], ids=str)
def test_bf16_gives_the_loss_and_gradients_of_fp32(tmp_path, arch, changes):
    _, network = untrained(tmp_path, arch, **changes)
    batch = {"source": pad_rows(SOURCES, 0, CPU), "target": pad_rows([group[-1] for group in TARGETS], 0, CPU)}

    def step(bf16):
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            loss = network(batch).objective
        gradients = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
        return loss.item(), torch.cat([gradient.flatten() for gradient in gradients])

    (loss, gradient), (rounded_loss, rounded_gradient) = step(False), step(True)
    assert rounded_loss == pytest.approx(loss, rel=0.02)
    assert torch.cosine_similarity(gradient, rounded_gradient, dim=0) > 0.98


@pytest.mark.parametrize("changes", [{"positions": "both"}, {"positions": "relative"}, {"decoder": "ssru"}], ids=str)
def test_steps_on_fixed_buffers_score_like_plain_ones(tmp_path, monkeypatch, changes):
    """All of the CUDA graph path but the capture itself, which runs the step once too."""
    monkeypatch.setattr(cuda_graphs, "record", lambda work: (work(), work)[1])
    folder, network = untrained(tmp_path, **changes)
    plain, graphed = (TorchDecoder(network, folder.vocabularies.target.specials, graphs) for graphs in (False, True))
    for sources in (SOURCES, SOURCES[::-1]):  # the second time, in buffers that were used before
        torch.testing.assert_close(
            score_targets(graphed, sources, TARGETS), score_targets(plain, sources, TARGETS), atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("arch", named("classification"))
def test_padding_never_changes_a_reloaded_classifier(tmp_path, arch):
    _, network = untrained(tmp_path, arch)
    together = load_network(ModelFolder.open(tmp_path)).logits(
        {"source": pad_rows(SOURCES, 0, CPU), "pair": pad_rows(SOURCES[::-1], 0, CPU)}
    )
    for row, (source, pair) in enumerate(zip(SOURCES, SOURCES[::-1], strict=True)):
        alone = network.logits({"source": torch.tensor([source]), "pair": torch.tensor([pair])})
        torch.testing.assert_close(together[row], alone[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("arch", named("translation"))
def test_every_translator_learns_to_reverse(arch):
    pairs = [(a, b) for a, b in dict(reversal_pairs(3000)).items() if len(a.split()) == 3]
    nmtkit.preprocess(write(Path("c"), as_table(pairs[40:])), "work", source_lang="a", target_lang="b", valid_size=0)
    nmtkit.build_vocab("work", type="word")
    small = {"width": 48, "ffn": 0, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0}
    nmtkit.train(
        "work", "m", arch=arch, set=small, max_update=250, max_tokens=160, lr=0.01, lr_scheduler="linear", device="cpu"
    )
    found = nmtkit.Translator("m", device="cpu").translate([source for source, _ in pairs[:40]], beam=1)
    assert sum(result.text == target for result, (_, target) in zip(found, pairs, strict=False)) >= 34


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_fused_loss_has_the_gradients_of_cross_entropy(smoothing):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((30, 20, 8), (9000, 8), (9000,))]  # several chunks
    targets, counts = torch.randint(9000, (30, 20)), torch.rand(30, 20) < 0.9
    fused = output_loss(*inputs, targets, counts, smoothing).objective
    logits = torch.nn.functional.linear(*inputs)[counts]
    plain = torch.nn.functional.cross_entropy(logits, targets[counts], reduction="sum", label_smoothing=smoothing)
    torch.testing.assert_close(fused, plain)
    with torch.no_grad():
        torch.testing.assert_close(output_loss(*inputs, targets, counts, smoothing).objective, plain)
    torch.testing.assert_close(
        torch.autograd.grad(fused, inputs), torch.autograd.grad(plain, inputs), atol=1e-4, rtol=1e-4
    )
