"""What earlier releases promised. Add fixtures for a new format or flag; never edit the old ones."""

import shutil
import subprocess
import sys
from pathlib import Path

import interface
import numpy as np
import pytest

import nmtkit
from nmtkit import files
from nmtkit.inputs import settings
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.tasks.poetry.fingerprints import LineFingerprints, hash_rows
from nmtkit.text.options import VocabularyOptions
from nmtkit.training.fairseq_flags import FairseqFlags
from nmtkit.training.options import TrainOptions

FIXTURES = Path(__file__).parent / "fixtures"
FORMATS = sorted(FIXTURES.glob("format-*"))


@pytest.mark.parametrize(
    ("command", "options", "others"),
    [
        ("train", TrainOptions, "--save-dir --config"),
        (
            "preprocess",
            PreprocessOptions,
            "--train --trainpref --valid --validpref --test --testpref --destdir --length-plot --joined-dictionary",
        ),
        ("build-vocab", VocabularyOptions, "--vocab-from"),
    ],
)
def test_every_flag_is_a_keyword(command, options, others):
    samples = {"set": {}, "label_map": {}}
    for parameter in interface.COMMANDS[command].params:
        for flag in {*parameter.opts, *parameter.secondary_opts} - set(others.split()):
            if flag.startswith("--"):
                choices = interface.choices(interface.COMMANDS[command], parameter)
                own = FairseqFlags if parameter.hidden else options
                assert settings.checked(own, {flag[2:]: samples.get(parameter.name, [*choices, "1"][0])})


def test_keywords_mean_what_their_flags_do(work):
    chosen = settings.create(PreprocessOptions, {"author": "李白", "keep_case": True, "premise_column": "2"})
    assert (chosen.authors, chosen.lowercase, chosen.table.text_column) == (("李白",), False, "2")
    nmtkit.train(work, "m", dropout=0.3, max_update=1)
    assert files.read_json("m/config.json")["settings"]["dropout"] == 0.3


@pytest.mark.parametrize("backend", ["auto", "torch"])
@pytest.mark.parametrize("name", ["model", "int8-model"])
@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_stored_models_score_as_they_did(folder, name, backend):
    expected = files.read_json(folder / "expected.json")
    (found,) = nmtkit.Translator(folder / name, backend=backend, device="cpu").score([expected["pair"]])
    exact = (name, backend) == ("model", "torch")
    assert found.log_probs == pytest.approx(expected["log_probs"], abs=1e-4 if exact else 0.15)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_stored_shards_and_state_resume_as_they_did(cli, folder):
    shutil.copytree(folder, "copy")
    expected = files.read_json(folder / "expected.json")
    flags = ("--max-update", expected["updates"] + 5, "--device", "cpu", "--precision", "fp32")
    report = cli("train", "copy/work", "--save-dir", "copy/model", *flags).err
    assert (f"resuming from update {expected['updates']}" in report, "binarizing" in report) == (True, False)
    last = files.parse_json(list(files.read_lines("copy/model/log.jsonl"))[-1], "log")
    assert last["loss"] == pytest.approx(expected["loss_five_updates_on"], abs=1e-3)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_stored_classifier_answers_as_it_did(folder):
    expected = files.read_json(folder / "expected.json")
    (found,) = nmtkit.Classifier(folder / "judge", device="cpu").classify([expected["pair"]])
    assert found.probabilities == pytest.approx(expected["probabilities"], abs=1e-4)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_stored_poet_knows_its_lines_and_writes(folder):
    line = files.read_json(folder / "expected.json")["corpus_line"]
    hashes = hash_rows(np.array([list(map(ord, text)) for text in (line, line[::-1])]))
    assert LineFingerprints.load(folder / "poet").holds(hashes).tolist() == [True, False]
    (poem,) = nmtkit.Poet(folder / "poet", device="cpu").write(form="wujue", seed=1, candidates=4)
    assert list(map(len, poem.lines)) == [5] * 4


@pytest.mark.parametrize("name", interface.COMMANDS)
def test_every_help_has_an_example(cli, name):
    assert f"nmtkit {name}" in cli(name, "--help").out.split("Example:")[1].replace("\n  ", " ")


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["list"], ["bleu", __file__, "--sys", __file__]])
def test_light_commands_do_not_import_torch(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nmtkit", *arguments], capture_output=True, text=True, check=True
    )
    assert done.stdout
    assert " torch\n" not in done.stderr


def test_the_shell_completes_flags(cli, monkeypatch):
    for name, value in {
        "_NMTKIT_COMPLETE": "complete_bash",
        "COMP_WORDS": "nmtkit translate --bea",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert cli().lines == ["--beam"]
