"""What makes training on a CPU fast must not change what is learnt."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import as_table, sentence_pairs, untrained, write

import nmtkit
from nmtkit.data.sampling import chances_by_rarity
from nmtkit.data.shards import Ragged
from nmtkit.models import packed
from nmtkit.models.output_loss import output_loss
from nmtkit.models.sequence import SequenceModel
from nmtkit.store.folder import ModelFolder
from nmtkit.training import finishing
from nmtkit.training.length_penalty import fit_length_penalty
from nmtkit.training.sampled_softmax import CandidateSampler

needs_packing = pytest.mark.skipif(not packed.is_available(), reason="needs the engine")


@needs_packing
@pytest.mark.parametrize(
    "changes", [{"positions": "both"}, {"positions": "sinusoidal"}, {"arch": "firefox-tiny"}], ids=str
)
@pytest.mark.parametrize("seed", range(3))
def test_packing_keeps_the_loss_and_the_gradients(tmp_path, monkeypatch, changes, seed):
    _, network = untrained(tmp_path, activation="gelu", **changes)
    torch.manual_seed(seed)

    def ragged(longest):
        return torch.randint(4, 12, (6, longest)) * (torch.arange(longest) < torch.randint(1, longest + 1, (6, 1)))

    def loss_and_gradients():
        loss = network(batch, 0.1).objective
        return [loss, *torch.autograd.grad(loss, list(network.parameters()))]

    batch = {"source": ragged(37), "target": ragged(21)}
    assert network.can_pack()
    found = loss_and_gradients()
    monkeypatch.setattr(SequenceModel, "can_pack", lambda _: False)
    for ours, padded in zip(found, loss_and_gradients(), strict=True):
        assert (ours - padded).norm() <= 1e-4 * padded.norm() + 1e-5


def test_a_sampled_softmax_estimates_the_whole_ones_normaliser():
    generator, counts = np.random.default_rng(0), 1e5 / np.arange(1, 3001)
    sampler, logits = CandidateSampler(counts, 200), generator.normal(size=len(counts))
    estimates = []
    for _ in range(300):
        targets = generator.choice(len(counts), 400, p=counts / counts.sum())
        drawn = sampler.draw(targets, generator)
        assert np.isin(targets, drawn["candidates"]).all()
        assert len(drawn["candidates"]) < 500
        estimates.append(np.exp(logits[drawn["candidates"]] + drawn["candidate_bias"]).sum())
    assert np.mean(estimates) == pytest.approx(np.exp(logits).sum(), rel=0.02)


def test_candidates_that_round_the_number_up_change_no_loss():
    counts, targets = 1e3 / np.arange(1, 301), np.array([3, 7, 299])
    hidden, weight = torch.randn(3, 8, requires_grad=True), torch.randn(300, 8)
    losses = []
    for multiple in (1, 256):
        drawn = CandidateSampler(counts, 40, multiple).draw(targets, np.random.default_rng(0))
        ids, bias = map(torch.from_numpy, drawn.values())
        places = torch.searchsorted(ids, torch.from_numpy(targets))
        losses.append(output_loss(hidden, weight[ids], None, places, torch.ones(3, dtype=bool), 0.1, bias).objective)
    assert len(ids) == 256
    torch.testing.assert_close(*losses)


@given(st.floats(0.05, 0.9))
def test_a_share_of_the_corpus_prefers_rare_tokens(share):
    rows = Ragged.of([[4, 5, 6]] * 200 + [[4, 5, token] for token in range(10, 60)])
    chances = chances_by_rarity({"source": rows, "target": rows}, share)
    assert chances.mean() == pytest.approx(share, abs=0.01)
    assert chances[200:].min() > chances[:200].max()


@needs_packing
def test_a_run_on_two_threads_with_every_short_cut_resumes_exactly(work):
    options = {"set": {"width": 32}, "dropout": 0.2, "max_tokens": 200, "threads": 2, "device": "cpu"}
    options |= {"softmax_samples": 20, "corpus_share": 0.5, "lr_scheduler": "inverse_sqrt"}
    for folder, updates in (("whole", 24), ("parts", 11), ("parts", 24)):
        nmtkit.train(work, folder, max_update=updates, **options)
    assert Path("whole/model.safetensors").read_bytes() == Path("parts/model.safetensors").read_bytes()


@needs_packing
def test_the_length_penalty_is_fitted_and_then_used(monkeypatch):
    def cut_short(_, pairs, lenpen):
        return [reference[: None if lenpen >= 1.8 else round(10 * lenpen)] for _, reference in pairs]

    monkeypatch.setattr(finishing, "raw_translations", cut_short)
    corpus = write(Path("pairs"), as_table(sentence_pairs()))
    nmtkit.preprocess(corpus, "work", valid=corpus, source_lang="en", target_lang="fr")
    nmtkit.train("work", "m", max_update=100, max_tokens=100, set={"width": 32}, device="cpu")
    ((direction, penalty),) = ModelFolder.open(Path("m")).config.length_penalties.items()
    (result,) = nmtkit.Translator("m").translate(sentence_pairs()[0][0], raw=True)
    log_probs = result.nbest[0].log_probs
    assert (direction, result.score) == ("en-fr", pytest.approx(sum(log_probs) / len(log_probs) ** penalty, rel=1e-3))
    assert penalty == 1.8


def fitted_penalty(accuracy, seed=0):
    """For a translator that gets each word right with the chance `accuracy(lenpen)`, by new luck each time."""
    words = np.array([[f"w{line}x{place}" for place in range(8)] for line in range(150)])

    def translate(lenpen):
        draws = np.random.default_rng([seed, round(10 * lenpen)]).random(words.shape)
        return list(map(" ".join, np.where(draws < accuracy(lenpen), words, "no")))

    return fit_length_penalty(translate, list(map(" ".join, words)))[0]


def test_noise_does_not_move_the_length_penalty():
    assert [fitted_penalty(lambda _: 0.7, seed) for seed in range(10)].count(1.0) >= 9


@pytest.mark.parametrize(
    ("accuracies", "expected"), [({1.0: 0.6, 1.4: 0.8, 1.8: 0.81, 2.2: 0.82}, 1.4), ({0.6: 0.8, 1.0: 0.6}, 0.6)]
)
def test_the_length_penalty_goes_only_as_far_as_the_evidence(accuracies, expected):
    assert fitted_penalty(lambda lenpen: accuracies.get(lenpen, 0.5)) == expected


def test_a_model_that_cannot_spell_the_corpus_is_not_fine_tuned(cli):
    foreign = pytest.importorskip("foreign")
    foreign.save_t5(Path("t5"))
    nmtkit.preprocess(
        write(Path("pairs"), "The cat sees.\t猫看见了。\n" * 3), "work", source_lang="en", target_lang="zh"
    )
    assert "cannot spell" in cli("train", "work", "--save-dir", "m", "--finetune-from-model", "t5", code=1).err
