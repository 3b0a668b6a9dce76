import json
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import as_table, reversal_pairs, sentence_pairs, write

import nmtkit
from nmtkit.translation.searching import Searcher

SOURCES, TARGETS = zip(*sentence_pairs()[::9], strict=True)
TEXT = "".join(source + "\n" for source in SOURCES)
COMMAND = [sys.executable, "-m", "nmtkit", "translate"]


def test_the_bundled_model_translates_without_torch():
    pytest.importorskip("nmtkit.engine._native")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--beam", "5"], input=b"I am home.\n", capture_output=True
    )
    assert done.stdout.decode() in ("Je suis chez moi.\n", "Je suis à la maison.\n")
    assert b" torch\n" not in done.stderr


def test_the_bundled_model_copies_names_and_warns_of_other_scripts(cli):
    outcome = cli("translate", "-s", "en", stdin="Zbigniew has 4827 books.\n我在家。\n你好。\n")
    assert outcome.lines[0] == "Zbigniew a 4827 livres."
    assert outcome.err.count("Chinese (CJK) script") == 1


@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_one_line_out_for_each_line_in(cli, model, backend):
    stdin = f"\ufeff{SOURCES[0]}\r\n\r\n  \r\n{SOURCES[1]}  {SOURCES[2]}\r\n{SOURCES[3].replace(' ', chr(0x2028))}"
    expected = [TARGETS[0], "", "", f"{TARGETS[1]} {TARGETS[2]}", TARGETS[3]]
    assert cli("translate", "--model", model, "--backend", backend, stdin=stdin).lines == expected


def test_an_overlong_sentence_is_translated_in_pieces(cli, model):
    outcome = cli("translate", "--model", model, stdin="The cat sees a ball, " * 200 + "\n")
    assert "pieces" in outcome.err
    assert len(outcome.lines) == 1
    assert outcome.out.count("chat") > 20


def test_batches_and_threads_change_nothing(cli, model):
    runs = [("--batch-size", 1, "--threads", 1), ("--batch-size", 5, "--threads", 3), ()]
    assert len({cli("translate", "--model", model, "--format", "jsonl", *flags, stdin=TEXT).out for flags in runs}) == 1


def test_a_pipe_is_answered_line_by_line_and_may_close_early(model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "--model", model], bufsize=0, **pipes) as process:
        for source, target in zip(SOURCES[:2], TARGETS, strict=False):
            process.stdin.write(f"{source}\n".encode())
            assert process.stdout.readline().decode() == f"{target}\n"
        process.stdout.close()
        process.stdin.write(TEXT.encode())
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_lines_before_a_bad_one_are_still_translated(cli, model):
    outcome = cli("translate", "--model", model, stdin=SOURCES[0].encode() + b"\n\xff\n", code=1)
    assert (outcome.lines, "stdin, line 2" in outcome.err) == ([TARGETS[0]], True)


def test_without_the_engine_auto_says_so_once_and_engine_fails(cli, model, monkeypatch):
    monkeypatch.setattr("nmtkit.engine.is_built", lambda: False)
    outcome = cli("translate", "--model", model, "--model", model, stdin=TEXT)
    assert (outcome.lines, outcome.err.count("using torch")) == (list(TARGETS), 1)
    assert "not built" in cli("translate", "--model", model, "--backend", "engine", code=1).err


@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_score_reproduces_the_search(cli, model, backend):
    flags = ("--model", model, "--backend", backend, "--format", "jsonl", "--lenpen", 0.7)
    found = cli("translate", *flags, stdin=TEXT).records
    write(Path("out"), "".join(record["text"] + "\n" for record in found))
    outcome = cli("score", write(Path("in"), TEXT), "out", *flags)
    assert [r["score"] for r in outcome.records] == pytest.approx([r["score"] for r in found], abs=1e-4)
    perplexity = math.exp(-np.mean([value for record in outcome.records for value in record["log_probs"]]))
    assert f"perplexity {perplexity:.3f}" in outcome.err


def test_the_formats_agree(cli, model):
    def run(output_format):
        return cli("translate", "--model", model, "--nbest", 2, "--format", output_format, stdin=SOURCES[0])

    (record,), rows = run("jsonl").records, [line.split("\t") for line in run("fairseq").lines]
    assert [row[0] for row in rows] == ["S-0", "H-0", "D-0", "P-0", "H-0", "D-0", "P-0"]
    assert (
        run("text").lines
        == ["\t".join(option["text"] for option in record["nbest"])]
        == [f"{rows[2][2]}\t{rows[5][2]}"]
    )
    assert float(rows[2][1]) == pytest.approx(record["score"] / math.log(2))
    assert float(rows[2][1]) == pytest.approx(np.mean([float(value) for value in rows[3][1].split()]), abs=1e-3)


def test_output_can_be_steered(cli, model):
    def run(*flags):
        return cli("translate", "--model", model, *flags, stdin="The cat sees a ball.\nThe dog sees a ball.\n").lines

    assert all(line.startswith("Mon ami") for line in run("--target-prefix", "Mon ami"))
    assert all("la maison" in line for line in run("--require", "la maison"))
    assert not any("balle" in line for line in run("--ban", "balle"))
    assert ["enfant" in line for line in run("--glossary", write(Path("g"), "cat\tenfant\n"))] == [True, False]
    sampled = ("--search", "sample", "--temperature", 3, "--seed")
    assert run(*sampled, 1) == run(*sampled, 1) != run(*sampled, 2)


def test_attention_aligns_and_replaces_unknown_words(cli):
    rare = [(f"{a} x{n}", f"x{n} {b}") for n, (a, b) in enumerate(reversal_pairs(300, seed=1))]
    nmtkit.preprocess(write(Path("c"), as_table(reversal_pairs(900) + rare)), "work", source_lang="a", target_lang="b")
    nmtkit.build_vocab("work", type="word", min_freq=3)
    nmtkit.train(
        "work",
        "m",
        arch="lstm-attention",
        set={"width": 48, "dropout": 0},
        max_update=300,
        max_tokens=200,
        device="cpu",
    )
    flags = ("--replace-unk", "--print-alignment", "--attention", "--attention-plot", "a.png", "--format", "jsonl")
    (record,) = cli("translate", "--model", "m", *flags, stdin="ant bee cat $\\x$\n").records
    assert (record["text"], record["alignment"]) == ("$\\x$ cat bee ant", "3-0 2-1 1-2 0-3")
    np.testing.assert_allclose(np.sum(record["attention"][0]["weights"], axis=1), np.ones(5), atol=1e-3)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_right_to_left_model_translates_alone_and_as_a_helper(cli, work, model):
    nmtkit.train(
        work,
        "back",
        max_update=200,
        max_tokens=300,
        set={"width": 48, "dropout": 0, "right_to_left": True},
        device="cpu",
    )
    assert cli("translate", "--model", "back", stdin=TEXT).lines == list(TARGETS)
    assert cli(
        "translate", "--model", model, "--search", "bidirectional", "--helper-model", "back", stdin=TEXT
    ).lines == list(TARGETS)
    assert "one direction" in cli("translate", "--model", model, "--model", "back", code=2).err


def test_one_translator_serves_many_threads(model):
    translator = nmtkit.Translator(model)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda source: translator.translate(source)[0].text, SOURCES * 5)) == list(TARGETS * 5)


@pytest.mark.parametrize(
    ("flags", "code", "hint"),
    [
        (("--search", "baem"), 2, "did you mean beam"),
        (("--beam", 0), 2, "between 1 and 1,000"),
        (("--beam", 10**6), 2, "between 1 and 1,000"),
        (("--lenpen", "nan"), 2, "must be a number"),
        (("--top-k", 3), 2, "does not apply"),
        (("--search", "bidirectional"), 2, "--helper-model"),
        (("-t", "de"), 2, "translates en to fr"),
        (("--encoding", "utf-9"), 2, "unknown encoding"),
        (("--model", "nowhere"), 1, "no model at nowhere"),
        (("missing.txt",), 1, "cannot read missing.txt"),
    ],
)
def test_wrong_calls_are_explained(cli, model, flags, code, hint):
    assert hint in cli("translate", "--model", model, *flags, stdin="Hello.\n", code=code).err


def test_a_calibrated_model_names_the_lines_that_it_doubts(cli, model):
    stdin, flags = (
        f"{SOURCES[0]}\nQuixotic zebras vex jumpy wolves.\n",
        ("--model", "m", "-s", "en", "--format", "jsonl"),
    )
    shutil.copytree(model, "m")
    sure, unsure = (record["confidence"] for record in cli("translate", *flags, stdin=stdin).records)
    assert 1 >= sure > unsure > 0
    between = math.log(sure * unsure) / 2
    write(Path("m/confidence.json"), json.dumps({"format": 1, "weights": {"en-fr": [-1000 * between, 1000, 0]}}))
    outcome = cli("translate", *flags, stdin=stdin)
    assert [round(record["confidence"]) for record in outcome.records] == [1, 0]
    assert ("line 1" in outcome.err, "line 2: the model is unsure" in outcome.err) == (False, True)


def test_a_repeated_sentence_is_decoded_once(model, monkeypatch):
    searched, search = [], Searcher.search
    monkeypatch.setattr(
        Searcher, "search", lambda self, queries, *rest: searched.extend(queries) or search(self, queries, *rest)
    )
    results = nmtkit.Translator(model).translate([f"{SOURCES[0]} {SOURCES[1]}", SOURCES[2], SOURCES[1], SOURCES[0]])
    assert [result.text for result in results] == [f"{TARGETS[0]} {TARGETS[1]}", TARGETS[2], TARGETS[1], TARGETS[0]]
    assert sorted(query.text for query in searched) == sorted(SOURCES[:3])
