"""No output is an input of its run, and no file of the user's is replaced or deleted unless named as the output."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import as_snli, as_table, entailment_rows, sentence_pairs, write

import nmtkit
from nmtkit import files
from nmtkit.data.workfolder import WorkFolder
from nmtkit.files import atomic

SOURCE, TARGET = sentence_pairs()[0]
FORMATS = sorted((Path(__file__).parent / "fixtures").glob("format-*"))
TINY = ("--max-update", 2, "--log-interval", 1, "--set", "width=32")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def preprocess(destdir="work", **options):
    corpus = write(Path("corpus"), as_table(sentence_pairs()))
    return nmtkit.preprocess(corpus, destdir, **{"source_lang": "en", "target_lang": "fr"} | options)


@pytest.mark.parametrize(
    "command",
    [
        "translate -m m in.txt -o in.txt",
        "translate -m m in.txt -o m/../in.txt",
        "translate -m m in.txt -o symbolic",
        "translate -m m symbolic -o hard",
        "translate -m m -o .stdin",
        "translate -m m in.txt --glossary g.tsv -o g.tsv",
        "translate -m m in.txt -o m/config.json",
        "translate -m m in.txt -o m/model.safetensors",
        "translate -m m text.svg --input-format lines --attention-plot text.svg",
        "nli-eval -m judge ev.jsonl --predictions ev.jsonl",
        "nli-eval -m judge ev.jsonl --predictions judge/training_examples.npy",
        "nli-eval -m judge ev.jsonl --confusion-plot ev.png",
        "vectors vectors king --plot vectors",
        "preprocess --train pairs -s en -t fr --destdir work --length-plot pairs",
    ],
)
def test_an_output_is_never_an_input(cli, model, judge, command):
    shutil.copytree(model, "m")
    shutil.copytree(judge, "judge")
    texts = {"in.txt": SOURCE, "text.svg": SOURCE, "g.tsv": "cat\tchat\n", "vectors": "king 1 1\nman 1 0\nox 0 1\n"}
    for name, text in (texts | {"ev.jsonl": as_snli(entailment_rows()), "pairs": as_table(sentence_pairs())}).items():
        write(Path(name), text)
    os.symlink("in.txt", "symbolic")
    os.link("in.txt", "hard")
    os.symlink("ev.jsonl", "ev.png")
    before = contents()
    assert "also an input" in cli(*command.split(), stdin=SOURCE, code=2).err
    assert (contents(), Path(".stdin").read_text()) == (before, SOURCE)


@pytest.mark.parametrize("command", ["bleu f --sys f >> f", "poem --check < f >> f", "vectors f a 1<> f"])
def test_stdout_is_never_an_input(command):
    write(Path("f"), "a 1 1\nb 1 0\n")
    done = subprocess.run(f"{sys.executable} -m nmtkit {command}", shell=True, capture_output=True, text=True)
    assert (done.returncode, "also an input" in done.stderr, Path("f").read_text()) == (2, True, "a 1 1\nb 1 0\n")


def test_two_outputs_are_never_one_file(cli):
    assert "two outputs" in cli("translate", "-o", "a.png", "--attention-plot", "./a.png", code=2).err


def test_an_output_may_be_the_next_commands_input(cli, model):
    write(Path("out.gz"), "old")
    cli("translate", "-m", model, "-o", "out.gz", stdin=SOURCE)
    assert gzip.decompress(Path("out.gz").read_bytes()).decode() == f"{TARGET}\n"
    assert cli("bleu", "out.gz", "--sentence", stdin=TARGET).lines == ["100.000"]


@pytest.mark.parametrize("names", [("x" * 250 + "a", "x" * 250 + "b"), ("a", "a")])
def test_writers_side_by_side_each_have_their_own_scratch(names):
    with atomic.atomic_file(names[0]) as first:
        first.write_text("first")
        files.write_bytes(names[1], b"second")
        assert Path(names[1]).read_text() == "second"
    assert (Path(names[0]).read_text(), set(os.listdir())) == ("first", set(names))


def test_a_private_files_scratch_is_private_and_is_cleared_after_a_kill():
    write(Path("secret"), "old").chmod(0o600)
    dying = "import os\nfrom nmtkit.files import atomic\nwith atomic.atomic_file('secret'): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    assert {path.stat().st_mode & 0o077 for path in Path().rglob("*")} == {0}
    assert len(list(Path().rglob("secret"))) == 2
    files.write_lines("secret", ["new"])
    assert os.listdir() == ["secret"]


@pytest.mark.parametrize("name", ["test.en", "dropped.tsv", "vocab/notes.txt", "shards/mine.npz"])
def test_a_work_folder_keeps_the_users_files(name):
    preprocess()
    nmtkit.binarize("work")
    write(Path("work", name), "mine")
    preprocess(valid_size=3)
    nmtkit.build_vocab("work", type="char")
    assert nmtkit.binarize("work").splits["valid"].examples == 3
    assert Path("work", name).read_text() == "mine"


@pytest.mark.parametrize("name", ["test.en", "valid.fr"])
def test_a_file_that_the_user_added_or_changed_is_not_replaced(name):
    preprocess()
    write(Path("work", name), "mine")
    before = contents("work")
    with pytest.raises(nmtkit.NmtkitError, match=f"{name}, which is not"):
        preprocess(test="corpus")
    assert contents("work") == before


@pytest.mark.parametrize("name", ["vocab/joined.vocab.json", "shards/manifest.json", "shards/train.00000.npz"])
def test_another_programs_vocabulary_or_shards_are_not_replaced(cli, name):
    preprocess()
    write(Path("work", name), "{}")
    assert name in cli("binarize", "work", code=1).err
    assert Path("work", name).read_text() == "{}"


def test_preprocess_does_not_replace_its_input_under_another_name():
    preprocess(test="corpus")
    for language in ("en", "fr"):
        os.link(f"work/test.{language}", f"linked.{language}")
    with pytest.raises(nmtkit.NmtkitError, match="would overwrite"):
        preprocess(valid="linked")
    preprocess()
    assert WorkFolder.open("work").splits() == ["train", "valid"]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_an_earlier_releases_work_folder_is_made_again(folder):
    shutil.copytree(folder / "work", "work")
    write(Path("work/test.en"), "mine")
    kept = preprocess().kept
    assert nmtkit.binarize("work").splits["train"].examples == kept["train"]
    assert sorted(path.name for path in Path("work").glob("*.*")) == (
        ["test.en", "train.en", "train.fr", "valid.en", "valid.fr", "work.json"]
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [("log.jsonl", '{"mine": 1}\n'), ("log.jsonl", "mine"), ("joined.spm", "mine"), ("preview.safetensors", "mine")],
)
def test_train_refuses_to_replace_the_users_files(cli, work, name, text):
    write(Path("m", name), text)
    for _ in range(2):
        assert f"{name}, which is not" in cli("train", work, "--save-dir", "m", *TINY, code=1).err
    assert Path("m", name).read_text() == text


def test_only_our_own_pictures_are_drawn_over(cli, work):
    write(Path("m/loss.png"), "mine")
    assert "left as it is" in cli("train", work, "--save-dir", "m", *TINY).err
    assert Path("m/loss.png").read_text() == "mine"
    for name in ("a.png", "a-2.png"):
        write(Path(name), "mine")
    command, drawn = ("translate", "-m", "m", "--max-len", 2, "--attention-plot", "a.png"), []
    for last in ("The cat.", "A dog sees."):
        cli(*command, stdin=f"A.\nB.\n{last}\n")
        drawn.append(Path("a-3.png").read_bytes())
    assert drawn[0] != drawn[1]
    assert (Path("a.png").read_bytes()[1:4], Path("a-2.png").read_text()) == (b"PNG", "mine")
