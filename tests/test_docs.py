"""Runs the manual's commands and the examples at a small scale, on stand-ins for corpora and models."""

import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import interface
import pytest
import samples
from fairseq_fixtures import FIXTURES
from samples import write
from test_download import serve_zip

from nmtkit import engine
from nmtkit.data import download
from nmtkit.registry import ARCHITECTURES, STRATEGIES
from nmtkit.store.folder import ModelFolder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUALS_KERNEL = "avx2"  # kernels round differently, so the manual shows what the commonest one gives
HUB_MODELS = {
    "google-t5/t5-small": lambda foreign, path: foreign.save_t5(path),
    "google/flan-t5-base": lambda foreign, path: foreign.save_t5(path),
    "HuggingFaceTB/SmolLM2-135M-Instruct": lambda foreign, path: foreign.save_language_model(path),
    "facebook/bart-large-mnli": lambda foreign, path: foreign.save_classifier(path, "Bart"),
    "sentence-transformers/all-MiniLM-L12-v2": lambda foreign, path: foreign.save_classifier(path, "Bert", "Model"),
}
NOTICE = r"(?m)^nmtkit: .*\n"
PLAY = "ROMEO:\nWho is there?\n\nJULIET:\nIt is I.\n\n" * 40


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Each with the output that the page shows, or None. Installing is left to .ci/run."""
    found = [(line, None) for block in blocks(page, "sh") for line in block.splitlines() if "nmtkit " in line]
    for block in blocks(page, "console"):
        sessions = (session.partition("\n") for session in re.split(r"(?m)^\$ ", block)[1:])
        found += [(line, shown) for line, _, shown in sessions]
    return [(line.split("&& ")[-1].replace(".venv/bin/", ""), shown) for line, shown in found]


def names_hub_model(line):
    return any(name in line for name in HUB_MODELS)


@pytest.fixture
def run_line(cli, monkeypatch):
    """Runs a command line, and holds it to the output shown. Shown warnings and errors are looked for on stderr."""
    has_kernel = engine.is_built() and MANUALS_KERNEL in importlib.import_module("nmtkit.engine._native").kernels()
    if has_kernel:
        monkeypatch.setenv("NMTKIT_KERNEL", MANUALS_KERNEL)

    def run(line, shown=None):
        notices = re.findall(NOTICE, shown or "")
        code, piped, said = int("nmtkit: error" in "".join(notices)), "", ""
        code += "cannot honour" in "".join(notices)  # a wrong call
        for stage in re.sub(r"--max-minutes \d+", "--max-update 2", line).split(" | "):
            if stage.startswith("nmtkit "):
                outcome = cli(*shlex.split(stage, comments=True)[1:], stdin=piped, code=code)
                piped, said = outcome.out, said + outcome.err
            else:
                piped = subprocess.check_output(stage, shell=True, input=piped, encoding="utf-8")
        assert [notice for notice in notices if notice not in said] == [], line
        if shown is None:
            assert piped or re.search("nmtkit (preprocess|build-vocab|binarize|train|import)| -o ", line)
        elif has_kernel:
            expected = pytest.approx(with_numbers(re.sub(NOTICE, "", shown)), abs=0.02)
            assert with_numbers(piped) == expected, f"with NMTKIT_KERNEL={MANUALS_KERNEL}, {line} prints:\n{piped}"
        else:  # another kernel may choose other words
            assert piped.count("\n") == shown.count("\n") - len(notices), line

    return run


def with_numbers(text):
    """Words, with the decimals between them as numbers, since their last digits differ between CPUs."""
    parts = re.split(r"(?<![\d:.])(\d+\.\d+)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


@pytest.fixture
def stand_ins(server, monkeypatch):
    foreign = pytest.importorskip("foreign")
    address, root = server
    monkeypatch.setenv("NMTKIT_MIRROR", address)
    monkeypatch.setattr(download, "_checksums", dict)
    pairs, snli = samples.sentence_pairs(), samples.as_snli(samples.entailment_rows())
    serve_zip(root / "anki/fra-eng.zip", {"fra.txt": samples.as_table(pairs)})
    serve_zip(
        root / "projects/snli/snli_1.0.zip", {f"snli_1.0/snli_1.0_{name}.jsonl": snli for name in ("train", "dev")}
    )
    serve_zip(root / "data/glove.6B.zip", {"glove.6B.50d.txt": "king 1 1\nman 1 0\nwoman 0 1\ndog -1 0\n"})
    one_file = [download.Source("https://poems.example/p.json", "poet.tang.0.json")]
    monkeypatch.setitem(download.CORPORA, "tang-poems", replace(download.CORPORA["tang-poems"], sources=one_file))
    write(root / "p.json", json.dumps(samples.nonsense_poems(60)))
    write(Path("input.txt"), PLAY)
    shutil.copytree(FIXTURES / "cfg", ".", dirs_exist_ok=True)
    Path("merges.txt").rename("codes")
    write(Path("labelled.tsv"), samples.as_table([("text", "label"), *zip(pairs[0], ("en", "fr"), strict=True)]))
    for name, save in HUB_MODELS.items():  # a folder of that name comes before the hub
        save(foreign, Path(name))
    write(Path("README.md"), "# The cat\n\nIt sees [a ball](ball.md).\n")
    write(Path("reviews.csv"), "stars,text\n5,The cat sees a ball.\n")
    units = (
        f'<tu><tuv xml:lang="en"><seg>{a}</seg></tuv><tuv xml:lang="fr"><seg>{b}</seg></tuv></tu>' for a, b in pairs
    )
    write(Path("memory.tmx"), f"<tmx><body>{next(units).replace('</seg>', ' Oh.</seg>')}</body></tmx>")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_every_command_in_the_manual_runs_as_shown(run_line, stand_ins, page):
    for line, shown in commands(page):
        run_line(line, None if names_hub_model(line) else shown)


@pytest.mark.hub
@pytest.mark.parametrize(
    ("line", "shown"), [each for page in PAGES for each in commands(page) if each[1] and names_hub_model(each[0])]
)
def test_pretrained_models_answer_as_shown(run_line, line, shown):
    run_line(line, shown)


@pytest.mark.parametrize("stale", ["", "99.000\n", "BLEU 100.000\n", "nmtkit: warning: gone\n100.000\n"])
def test_a_stale_output_is_noticed(run_line, stale):
    line = f"echo a b c d | nmtkit bleu --sentence {write(Path('ref'), 'a b c d')}"
    run_line(line, "100.001\n")
    if "NMTKIT_KERNEL" not in os.environ and stale.count("\n") == 1:
        pytest.skip(f"words are compared only under the {MANUALS_KERNEL} kernel")
    with pytest.raises(AssertionError):
        run_line(line, stale)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_every_program_in_the_manual_runs(capsys, stand_ins, page):
    names = {"__name__": "__main__"}  # a block may build on those before it
    for block in blocks(page, "python"):
        exec(block, names)
    assert page.name != "python.md" or "Je suis" in capsys.readouterr().out


def test_the_command_reference_is_current():
    assert interface.REFERENCE.read_text(encoding="utf-8") == interface.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def run_example(name, *arguments):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [*[sys.executable] * name.endswith(".py"), ROOT / "examples" / name, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_d2l_example():
    corpus = write(Path("fra.txt"), "Go.\tVa\u202f!\nI lost.\tJ'ai perdu.\nI'm home.\tJe suis chez moi.\n" * 64)
    assert "greedy  i'm home . => je suis chez moi ., bleu 1.000" in run_example(
        "d2l.py", corpus, "out", "--epochs", 40
    )


def test_the_multi30k_example():
    for split in ("train", "val", "test2016"):
        for language, lines in zip(("en", "de"), zip(*samples.sentence_pairs(), strict=True), strict=True):
            write(Path(f"data/tok/{split}.{language}"), "\n".join(lines))
    assert run_example("multi30k.sh", "data", "out", 0.01).startswith("BLEU")


def test_the_shakespeare_example():
    assert run_example("shakespeare.sh", write(Path("play"), PLAY), "out", 0.01).startswith("ROMEO:")


def test_the_helper_models_example(work, model):
    os.symlink(model, "model")
    source = write(Path("in"), samples.sentence_pairs()[0][0])
    assert run_example("helper_models.sh", work, "model", source, 0.01).count("\n") == 2
    assert ModelFolder.open(Path("model-right-to-left")).config.writes_backwards
    assert len(Path("model-key-words/train.fr").read_text()) < len((work / "train.fr").read_text())


@pytest.mark.parametrize(("script", "languages"), [("distil.sh", "en fr"), ("back_translate.sh", "fr en")])
def test_the_synthetic_data_examples(model, script, languages):
    pairs = samples.sentence_pairs()
    corpus = write(Path("pairs.tsv"), samples.as_table([("en", "fr"), *pairs[:30]]))
    text = write(Path("text"), "\n".join(pair[0] for pair in pairs[30:]))
    run_example(script, model, corpus, text, *languages.split(), "out", 0.01)
    assert pairs[-1][0] in Path("out/work/train.en").read_text()
    assert ModelFolder.open(Path("out/model")).config.source_lang == languages[:2]


def test_the_plugin_example(cli, work, monkeypatch):
    groups = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text())["project"]["entry-points"]
    sections = (
        f"[{group}]\n{name} = {target}\n" for group, points in groups.items() for name, target in points.items()
    )
    write(Path("site/plugin-1.dist-info/entry_points.txt"), "".join(sections))
    for folder in (Path("site").resolve(), ROOT / "examples/plugin"):
        monkeypatch.syspath_prepend(folder)
    for registry in (ARCHITECTURES, STRATEGIES):
        monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    assert "epsilon=0.05" in cli("list").out
    cli("train", work, "--save-dir", "m", "--arch", "bag-of-words", "--max-update", 2, "--set", "width=32")
    flags = ("--search", "epsilon", "--set", "epsilon=1", "--format", "jsonl", "--raw")
    first, second = cli("translate", "--model", "m", *flags, stdin="sees cat\ncat sees\n").records
    assert first["score"] == pytest.approx(second["score"], abs=1e-3)  # it sees no word order
