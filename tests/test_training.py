import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit import files
from nmtkit.architectures import Sizes
from nmtkit.data.shards import Split
from nmtkit.models.devices import pick_device
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.folder import ModelFolder
from nmtkit.training import checkpoint
from nmtkit.training.cluster import join_cluster
from nmtkit.training.optimizers import orthogonalize
from nmtkit.training.options import TrainOptions
from nmtkit.training.recipe import Machine, Planner

SMALL = ("--set", "width=32", "--max-tokens", 200, "--device", "cpu", "--threads", 1, "--precision", "fp32")


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def log_of(folder, split):
    return [r for r in map(json.loads, Path(folder, "log.jsonl").read_text().splitlines()) if r["split"] == split]


def spawn(*arguments, launcher=()):
    return subprocess.Popen(
        [sys.executable, *launcher, "-m", "nmtkit", "train", *map(str, arguments)], stderr=subprocess.PIPE, text=True
    )


def wait_for_updates(folder, process):
    while not (Path(folder, "log.jsonl").exists() and Path(folder, "log.jsonl").read_text().count("\n") > 3):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_a_finished_run_extends_to_the_weights_of_an_unbroken_one(cli, work, optimizer):
    flags = (*SMALL, "--dropout", 0.3, "--optimizer", optimizer)
    cli("train", work, "--save-dir", "whole", "--max-epoch", 2, *flags)
    cli("train", work, "--save-dir", "parts", "--max-epoch", 1, *flags)
    assert weights("parts") != weights("whole")
    assert "nothing to do" in cli("train", work, "--save-dir", "parts", "--max-epoch", 1, *flags).err
    cli("train", work, "--save-dir", "parts", "--max-epoch", 2, *flags)
    assert weights("parts") == weights("whole")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_weights(cli, work, stop):
    flags = (
        *SMALL,
        "--max-update",
        60,
        "--log-interval",
        1,
        "--save-interval-updates",
        1 if stop == signal.SIGKILL else 999,
    )
    with spawn(work, "--save-dir", "broken", *flags) as process:
        wait_for_updates("broken", process)
        process.send_signal(stop)
        assert process.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert 0 < checkpoint.load_run(Path("broken")).progress.updates < 60
    for folder in ("broken", "whole"):
        cli("train", work, "--save-dir", folder, *flags)
    assert weights("broken") == weights("whole")
    assert [record["update"] for record in log_of("broken", "train")] == list(range(1, 61))


def test_a_full_disk_keeps_the_last_good_model(cli, work, monkeypatch):
    cli("train", work, "--save-dir", "m", "--max-update", 2, *SMALL)
    before, real = weights("m"), Path.write_bytes

    def half_written(path, content):
        real(path, content[: len(content) // 2])
        if "safetensors" in path.name:
            raise OSError(28, os.strerror(28))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_written)
        assert "No space left" in cli("train", work, "--save-dir", "m", "--max-update", 4, *SMALL, code=1).err
    assert weights("m") == before
    assert "resuming from update 2" in cli("train", work, "--save-dir", "m", "--max-update", 4, *SMALL).err


def test_a_diverged_run_keeps_the_last_good_model(cli, work):
    cli("train", work, "--save-dir", "m", "--max-update", 2, *SMALL)
    before = weights("m")
    assert "not finite" in cli("train", work, "--save-dir", "m", "--max-update", 9, "--lr", 1e30, *SMALL, code=1).err
    assert weights("m") == before


def test_a_save_dir_is_never_taken_over(cli, work):
    cli("train", work, "--save-dir", "m", "--max-update", 1, *SMALL)
    before, again = weights("m"), ("--save-dir", "m", "--max-update", 2)
    nmtkit.preprocess(write(Path("c"), as_table(sentence_pairs()[:9])), "other", source_lang="en", target_lang="fr")
    assert "different data" in cli("train", "other", *again, code=1).err
    assert "different architecture" in cli("train", work, *again, "--arch", "gru", code=1).err
    assert "different model" in cli("train", work, *again, "--set", "width=64", code=1).err
    with checkpoint.sole_trainer(Path("m")):
        assert "another trainer" in cli("train", work, *again, code=1).err
    checkpoint.state_path(Path("m")).unlink()
    assert "no resume state" in cli("train", work, *again, code=1).err
    assert weights("m") == before


def test_two_processes_equal_one_that_accumulates(cli, work):
    """Batches are odd in number, so that one process goes without at the end of each epoch."""
    flags = (
        *SMALL,
        "--dropout",
        0,
        "--batch-size",
        19,
        "--max-tokens",
        999,
        "--optimizer",
        "adam",
        "--warmup-updates",
        1,
    )
    torchrun = (
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    )
    for epochs in (1, 2):
        with spawn(work, "--save-dir", "two", "--max-epoch", epochs, *flags, launcher=torchrun) as process:
            assert process.wait(200) == 0, process.stderr.read()
    cli("train", work, "--save-dir", "one", "--max-epoch", 2, "--update-freq", 2, *flags)
    one, two = (checkpoint.load_tensors(Path(name)) for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=1e-3)  # weights, and the moments of the gradients
    done = checkpoint.load_run(Path("two")).progress
    per_epoch = files.read_json(work / "shards/manifest.json")["splits"]["train"]["tokens"]["target"]
    assert (done.updates, done.tokens) == (6, 2 * per_epoch)


def test_a_run_shows_its_learning(cli, work):
    config = write(
        Path("run.toml"), '\ufeffmax-update = 99\r\nbest_checkpoint_metric = "BLEU"\r\n[set]\r\nheads = 2\r\n'
    )
    flags = ("--config", config, "--max-update", 20, "--validate-interval-updates", 10, "--tensorboard-logdir", "board")
    outcome = cli("train", work, "--save-dir", "m", *flags, *SMALL)
    first, second = log_of("m", "valid")
    assert (second["update"], "bleu" in second, second["loss"] < first["loss"]) == (20, True, True)
    assert (outcome.out, outcome.err.count("→")) == ("", 4)
    assert ModelFolder.open(Path("m")).config.settings["heads"] == 2
    assert Path("m/loss.png").read_bytes().startswith(b"\x89PNG")
    assert any(Path("board").iterdir())


def test_patience_stops_a_run_that_does_not_improve(cli, work):
    assert (
        "stopping early"
        in cli("train", work, "--save-dir", "m", "--lr", 0, "--patience", 2, "--max-epoch", 50, *SMALL).err
    )
    assert len(log_of("m", "valid")) == 3


@pytest.mark.parametrize(
    ("variables", "gpus", "expected"),
    [({}, 4, 1), ({"LOCAL_RANK": "2"}, 4, 2), ({"SLURM_LOCALID": "3"}, 4, 3), ({"LOCAL_RANK": "2"}, 1, 0)],
)
def test_a_process_finds_its_gpu_under_any_launcher(monkeypatch, variables, gpus, expected):
    for name, value in {"WORLD_SIZE": "8", "RANK": "5", "MASTER_ADDR": "::1", "MASTER_PORT": "1", **variables}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(torch, "cuda", Mock(device_count=lambda: gpus))
    monkeypatch.setattr("nmtkit.training.cluster.distributed", Mock())
    with join_cluster(torch.device("cuda")) as cluster:
        assert cluster.device.index == expected


def test_half_a_launcher_s_variables_are_refused(cli, work, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "but not RANK, MASTER_ADDR" in cli("train", work, "--save-dir", "m", *SMALL, code=2).err


def test_cuda_never_takes_the_attention_that_plans_for_each_shape(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    torch.backends.cuda.enable_cudnn_sdp(True)
    assert (pick_device("auto").type, torch.backends.cuda.cudnn_sdp_enabled()) == ("cuda", False)


def test_a_spent_time_budget_stays_spent(cli, work):
    flags = ("--save-dir", "m", "--max-minutes", 0.01, *SMALL)
    cli("train", work, *flags)
    assert "nothing to do" in cli("train", work, *flags).err


def test_fine_tuning_starts_from_the_model(cli, work, model):
    cli("train", work, "--save-dir", "m", "--finetune-from-model", model, "--max-update", 2)
    assert log_of("m", "valid")[-1]["loss"] == pytest.approx(min(r["loss"] for r in log_of(model, "valid")), abs=0.02)


def fine_tuned_config(cli, model, pairs, *flags):
    corpus = write(Path("c"), as_table(pairs))
    cli("preprocess", "--train", corpus, "--valid", corpus, "-s", "en", "-t", "fr", "--destdir", "own", *flags)
    cli("train", "own", "--save-dir", "m", "--finetune-from-model", model, "--max-update", 1)
    return json.loads(Path("m/config.json").read_text())


def test_a_fine_tuned_model_knows_its_parent_s_scripts_and_its_own(cli, model):
    pairs = [("кот " * count + "спит", "Le chat dort.") for count in (1, 2)]
    assert fine_tuned_config(cli, model, pairs)["scripts"] == ["CYRILLIC", "LATIN"]


def test_a_fine_tuned_model_counts_its_own_examples(cli, model):
    assert fine_tuned_config(cli, model, sentence_pairs(), "--max-examples", 30)["provenance"]["examples"] == 30


def test_a_very_long_validation_line_does_no_harm(cli):
    write(Path("v"), as_table([("a " * 1100, "b " * 1100)]))
    flags = ("--valid", "v", "--max-length", 2000, "-s", "en", "-t", "fr", "--destdir", "work")
    cli("preprocess", "--train", write(Path("c"), as_table(sentence_pairs())), *flags)
    cli("train", "work", "--save-dir", "m", "--max-update", 1, *SMALL)
    assert np.isfinite(log_of("m", "valid")[0]["loss"])


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (("--arch", "transfomer"), "did you mean transformer"),
        (("--arch", "esim"), "not a translation architecture"),
        (("--set", "widht=8"), "did you mean width"),
        (("--set", "width=big"), "whole number"),
        (("--set", "width=30", "--set", "heads=4"), "does not divide"),
        (("--set", "encoder_layers=9999"), "between 1 and 128"),
        (("--max-minutes", 0), "above 0"),
    ],
)
def test_wrong_calls_are_explained(cli, work, flags, hint):
    assert hint in cli("train", work, "--save-dir", "m", *flags, code=2).err


def test_the_model_grows_with_the_budget_and_the_corpus():
    def width(minutes, tokens):
        corpus = Split(1, tokens // 15, {"source": tokens, "target": tokens}, {})
        machine = Machine.rate("cpu", 2, "fp32", 1)
        return (
            Planner(ARCHITECTURES["transformer"], Sizes(4000, 4000), corpus, machine, TrainOptions(max_minutes=minutes))
            .network_settings()
            .width
        )

    assert width(1, 500_000) < width(10, 500_000) < width(600, 500_000) < width(600, 50_000_000)


@pytest.mark.parametrize(
    ("minutes", "tokens", "adversarial", "pace"),
    [(1, 500_000, 1.2, 1), (10, 500_000, 2.4, 0.15), (10, 50_000, 1.2, 0.15), (10, 8_000_000, 1.2, 1)],
)
def test_a_classifier_is_held_back_from_memorising(minutes, tokens, adversarial, pace):
    corpus, options = Split(1, tokens // 15, {"source": tokens}, {}), TrainOptions(max_minutes=minutes, embeddings="v")
    planner = Planner(ARCHITECTURES["esim"], Sizes(4000, 3), corpus, Machine.rate("cpu", 2, "fp32", 1), options)
    recipe = planner.recipe(1_000_000)
    assert (planner.network_settings().adversarial, recipe.embedding_pace) == (adversarial, pace)


@pytest.mark.parametrize("shape", [(2, 24, 96), (2, 96, 24)])
def test_muon_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(50 * torch.randn(shape)))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_mps_is_only_used_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (pick_device("auto").type, pick_device("mps").type) == ("cpu", "mps")


def test_the_textbook_presets_read_as_their_sources_do(work):
    for arch in ("d2l-gru", "sutskever-lstm"):
        nmtkit.train(work, arch, arch=arch, max_update=1, set={"width": 16})
    (result,) = nmtkit.Translator("d2l-gru").translate("the cat sees a ball .", max_len=2, raw=True)
    assert (result.warnings, len(result.sentences[0][0].tokens)) == ([], 7)
    assert files.read_json("sutskever-lstm/config.json")["settings"]["reverse_source"]
