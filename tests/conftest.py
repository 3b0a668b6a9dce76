import functools
import http.server
import json
import sys
import threading
from dataclasses import dataclass

import hypothesis
import pytest
import torch
from samples import DATA, as_snli, as_table, entailment_rows, nonsense_poems, sentence_pairs, write
from students import train_student

import nmtkit
from nmtkit.cli.app import run

hypothesis.settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")
torch.set_num_threads(1)  # the models are tiny, and tests run side by side


def pytest_runtest_setup(item):
    if item.get_closest_marker("data") and not DATA.exists():
        pytest.skip("needs the real corpora")
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NMTKIT_MIRROR", "nowhere:")  # no test reaches a publisher
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    yield
    torch.set_num_threads(1)  # as a test that trains on more leaves it otherwise


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    @property
    def records(self):
        return [json.loads(line) for line in self.lines]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, and checks its exit code. A failure must be one line."""

    def call(*arguments, stdin="", code=0):
        capsys.readouterr()
        with write(tmp_path / ".stdin", stdin).open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            outcome = Outcome(run(list(map(str, arguments))), *capsys.readouterr())
        assert outcome.code == code, outcome.err
        if code == 1:
            assert outcome.err.splitlines()[-1].startswith("nmtkit: error: ")
        return outcome

    return call


@pytest.fixture
def server(tmp_path):
    """A loopback web server: its address, and the folder that it serves."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    root = tmp_path / "served"
    root.mkdir()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", root
        running.shutdown()


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    corpus = write(folder / "pairs.txt", as_table(sentence_pairs()))
    nmtkit.preprocess(corpus, folder / "work", source_lang="en", target_lang="fr", valid_size=8)
    nmtkit.binarize(folder / "work")
    return folder / "work"


@pytest.fixture(scope="session")
def model(work):
    """A translator that has learnt the sample sentences."""
    nmtkit.train(
        work, work.parent / "model", max_update=200, max_tokens=300, set={"width": 48, "dropout": 0}, device="cpu"
    )
    return work.parent / "model"


@pytest.fixture(scope="session")
def students(tmp_path_factory):
    """In Firefox's shape, by whether the vocabulary is joined."""
    return {joined: train_student(tmp_path_factory.mktemp("student"), joined) for joined in (True, False)}


@pytest.fixture(scope="session")
def poem_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poems")
    nmtkit.preprocess(write(folder / "poet.tang.0.json", json.dumps(nonsense_poems(60))), folder / "work", task="poem")
    nmtkit.train(folder / "work", folder / "model", max_update=3, set={"width": 32}, device="cpu")
    return folder / "model"


@pytest.fixture(scope="session")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nli")
    nmtkit.preprocess(write(folder / "train.jsonl", as_snli(entailment_rows())), folder / "work", task="nli")
    nmtkit.train(
        folder / "work", folder / "model", max_update=80, max_tokens=200, set={"width": 32, "dropout": 0}, device="cpu"
    )
    return folder / "model"
