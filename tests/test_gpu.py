import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from samples import sentence_pairs, untrained

import nmtkit
from nmtkit.models.torch_decoder import TorchDecoder
from nmtkit.registry import ARCHITECTURES
from nmtkit.search.scoring import score_targets
from nmtkit.training.learner import Learner

pytestmark = pytest.mark.gpu
SOURCES, TARGETS = zip(*sentence_pairs(), strict=True)


@pytest.mark.parametrize("positions", ["both", "relative"])
def test_graphs_score_like_plain_steps(tmp_path, positions):
    folder, network = untrained(tmp_path, positions=positions)
    sources, targets = [[4, 5, 3], [6, 3]], [[[5, 3], [7] * 70 + [3]], [[4, 8, 9, 3]]]
    plain = score_targets(TorchDecoder(network, folder.vocabularies.target.specials), sources, targets)
    decoder = TorchDecoder(network.cuda(), folder.vocabularies.target.specials, graphs=True)
    for _ in range(2):  # the second time, from graphs already captured
        torch.testing.assert_close(score_targets(decoder, sources, targets), plain, atol=2e-3, rtol=0)


def test_a_gpu_translates_for_several_threads(model):
    translator = nmtkit.Translator(model, device="cuda")
    expected = [result.text for result in nmtkit.Translator(model, backend="torch", device="cpu").translate(SOURCES)]
    with ThreadPoolExecutor(3) as pool:
        for results in pool.map(translator.translate, [SOURCES] * 3):
            assert [result.text for result in results] == expected


def test_an_update_never_waits_for_the_gpu(work, monkeypatch):
    real = Learner.update

    def strict(self, batches, rate, number):
        with warnings.catch_warnings(action="ignore"):
            torch.cuda.set_sync_debug_mode("error" if number > 1 else "default")
        try:
            return real(self, batches, rate, number)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Learner, "update", strict)
    assert nmtkit.train(work, "m", max_update=5, device="cuda").updates == 5


@pytest.mark.parametrize("arch", [name for name in ARCHITECTURES.names() if ARCHITECTURES[name].family != "lm"])
def test_every_architecture_learns_and_resumes(work, judge, arch):
    data = judge.parent / "work" if ARCHITECTURES[arch].family == "classification" else work
    options = {"arch": arch, "device": "cuda", "best_checkpoint_metric": "loss", "warmup_updates": 5, "lr": 0.002}
    early = nmtkit.train(data, "m", max_update=1, **options).best
    assert nmtkit.train(data, "m", max_update=25, **options).best < early
