"""Links, pipes, kills, closed streams, full disks and mistaken flags."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit import files
from nmtkit.data.workfolder import WorkFolder
from nmtkit.files import atomic

NMTKIT = f"{sys.executable} -m nmtkit"
SOURCE, TARGET = sentence_pairs()[0]


def shell(command):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)


def test_an_output_is_written_through_a_link_or_a_pipe():
    write(Path("real"), "old").chmod(0o600)
    Path("link").symlink_to("real")
    files.write_lines("link", ["new"])
    assert (Path("link").is_symlink(), Path("real").read_text(), Path("real").stat().st_mode & 0o777) == (
        True,
        "new\n",
        0o600,
    )
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_text)
        files.write_lines("pipe", ["new"])
    assert (received.result(), Path("pipe").is_fifo()) == ("new\n", True)


def test_dev_stdout_adds_to_the_shells_file(model):
    shell(f"{{ echo first; echo '{SOURCE}' | {NMTKIT} translate --model {model} -o /dev/stdout; }} >> out")
    assert Path("out").read_text() == f"first\n{TARGET}\n"


@pytest.mark.parametrize(
    ("redirection", "cause"),
    [("> /dev/full", "No space left"), ("<&-", "stdin: it is closed"), (">&-", "stdout: it is closed")],
)
def test_a_bad_stream_is_one_line(model, redirection, cause):
    done = shell(f"echo '{SOURCE}' | {NMTKIT} translate --model {model} {redirection}")
    assert (done.returncode, len(done.stderr.splitlines()), cause in done.stderr) == (1, 1, True)


def test_a_closed_stderr_puts_nothing_on_stdout(model):
    refused = shell(f"{NMTKIT} translate --model {model} --attention 2>&-")
    assert (refused.returncode, refused.stdout) == (2, "")  # a crash would give 1
    warned = shell(f"echo '{SOURCE}' | {NMTKIT} translate --model {model} --beam 1 --beam 2 2>&-")
    assert (warned.returncode, warned.stdout) == (0, f"{TARGET}\n")


def test_training_outlives_its_reader_and_its_weights(cli, work):
    arguments = f"train {work} --save-dir m --max-update 6 --validate-interval-updates 1 --set width=32"
    assert shell(f"{NMTKIT} {arguments} 2>&1 | head -1").returncode == 0
    assert json.loads(Path("m/log.jsonl").read_text().splitlines()[-1])["update"] == 6
    weights = Path("m/model.safetensors").read_bytes()
    Path("m/model.safetensors").unlink()
    assert "restoring" in cli(*arguments.split()).err
    assert Path("m/model.safetensors").read_bytes() == weights


class Killed(BaseException):
    pass


@pytest.mark.parametrize("survived", range(14))
def test_a_kill_while_replacing_leaves_the_old_folder_or_the_new(monkeypatch, survived):
    old, new = (write(Path(name), as_table(sentence_pairs()[start::2])) for start, name in enumerate(("old", "new")))
    nmtkit.preprocess(old, "work", test=old, source_lang="en", target_lang="fr", valid_size=4)
    nmtkit.preprocess(new, "expected", source_lang="en", target_lang="fr", valid_size=6)
    outcomes, calls = [WorkFolder.open(name).digest() for name in ("work", "expected")], iter(range(survived))

    def dying(function):
        def call(*arguments, **options):
            if "partial" not in str(arguments[-1]) and next(calls, None) is None:
                raise Killed
            return function(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        try:
            nmtkit.preprocess(new, "work", source_lang="en", target_lang="fr", valid_size=6)
        except Killed:
            assert survived < 13
    assert WorkFolder.open("work").digest() == outcomes[survived > 0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_litter_for_long(number):
    os.mkfifo("slow")
    command = [*NMTKIT.split(), "preprocess", "--train", "slow", "-s", "en", "-t", "fr", "--destdir", "work"]
    with subprocess.Popen(command) as process:
        while not list(Path("work").glob(".partial-*/new")) and process.poll() is None:
            time.sleep(0.02)
        with atomic.scratch_folder(Path("work")):  # which must leave a live one alone
            assert len(list(Path("work").glob(".partial-*"))) == 2
        process.send_signal(number)
    assert bool(list(Path().glob("work/.partial-*"))) == (number == signal.SIGKILL)
    nmtkit.preprocess(write(Path("c"), as_table(sentence_pairs())), "work", source_lang="en", target_lang="fr")
    assert not list(Path("work").glob(".*"))


def test_an_empty_folder_is_filled_in_place():
    Path("mounted").mkdir()
    node = Path("mounted").stat().st_ino
    with atomic.atomic_folder(Path("mounted")) as scratch:
        write(scratch / "a", "b")
    assert (os.listdir("mounted"), Path("mounted").stat().st_ino) == (["a"], node)


def test_a_full_disk_names_the_place(work):
    shutil.copytree(work, "work")
    done = shell(f"trap '' XFSZ; ulimit -f 1; {NMTKIT} binarize work")
    assert (done.returncode, "cannot write" in done.stderr, "work" in done.stderr) == (1, True, True)
    assert Path("work/shards/manifest.json").exists()


def test_absurd_sizes_are_refused_before_the_data_is_touched(cli, monkeypatch):
    nmtkit.preprocess(write(Path("c"), as_table(sentence_pairs())), "work", source_lang="en", target_lang="fr")
    assert "past the limit" in cli("train", "work", "--save-dir", "m", "--set", "width=16384", code=1).err
    assert not Path("work/vocab").exists()
    monkeypatch.setattr("nmtkit.inputs.limits.DOCUMENT_BYTES", 3 << 20)
    huge = write(Path("huge"), "a " * (2 << 20))
    assert "line 1: longer" in cli("preprocess", "--task", "lm", "--train", huge, "--destdir", "lm", code=1).err


def test_a_bad_output_name_is_refused_before_the_work(cli):
    write(Path("file"), "")
    assert "cannot write" in cli("translate", "--model", "missing", "-o", "file/out", code=1).err
    assert "cannot draw" in cli("nli-eval", "file", "--model", "missing", "--confusion-plot", "a.doc", code=2).err


def test_a_flag_given_twice_is_never_dropped_in_silence(cli, model):
    assert "--beam was given 2 times" in cli("translate", "--model", model, "--beam", 1, "--beam=2", "--ban", "a").err
    assert cli("translate", "--model", model, "--ban", "a", "--ban", "b").err == ""
