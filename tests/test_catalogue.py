"""Fetching models, from a hub of our own on the loopback address."""

import hashlib
import http.server
import json
import shutil
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from samples import write

import nmtkit
from nmtkit.convert import cache
from nmtkit.runtime import catalogue
from nmtkit.translation import routes, trial

pytest.importorskip("transformers")
from foreign import save_marian


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the folders under `root`, as far as the client needs."""

    def do_GET(self):
        parts = urlsplit(self.path).path.removeprefix("/api/models").strip("/").split("/")
        folder, hub = self.server.root.joinpath(*parts[:2]), self.server
        hub.requests.append(parts[-1])
        if hub.is_down:
            return self.answer(400)
        if not folder.is_dir():
            return self.answer(401, **{"X-Error-Code": "RepoNotFound"})
        if parts[2] == "revision":
            siblings = [{"rfilename": path.name, "size": 1_000_000} for path in folder.iterdir()]
            record = {"id": "/".join(parts[:2]), "sha": hub.sha, "siblings": siblings, "cardData": {"license": "mit"}}
            return self.answer(200, json.dumps(record).encode())
        if "gated" in parts[1]:
            return self.answer(401, **{"X-Error-Code": "GatedRepo"})
        content = (folder / parts[-1]).read_bytes()
        return self.answer(200, content, ETag=hashlib.sha1(content).hexdigest(), **{"X-Repo-Commit": hub.sha})

    do_HEAD = do_GET

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command == "GET"))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.requests, server.sha, server.is_down = tmp_path / "hub", [], "a" * 40, False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "downloads"))
        save_marian(server.root / "some/model")
        yield server
        server.shutdown()


def test_a_pair_that_mozilla_lacks_is_fetched_once_from_the_hub_and_tried(cli, hub, monkeypatch):
    (entry,) = catalogue.route("de", "fr")
    folder = shutil.copytree(hub.root / "some/model", hub.root / entry.model)
    tokens = json.loads((folder / "vocab.json").read_text())
    write(folder / "vocab.json", json.dumps({token.replace(">>", ""): n for token, n in tokens.items()}))
    command = ("translate", "-s", "German", "-t", "fra", "--format", "jsonl")
    refused = cli(*command, stdin="The cat sees %s.\n", code=1)  # its weights are random
    assert f"fetching {entry.model}: 4 MB, licence mit" in refused.err
    assert (f"{entry.model} is refused" in refused.err, ("de", "fr") in routes.local_hops()) == (True, False)
    hub.requests.clear()
    monkeypatch.setattr(trial, "objection", lambda *_: None)
    (record,) = cli(*command, stdin="The cat sees %s.\n").records
    assert (record["model"], record["text"].count("%s"), hub.requests) == (entry.model, 1, [])
    assert routes.local_hops()["de", "fr"].model == entry.model


def test_the_cause_of_a_failure_comes_before_the_weights(cli, hub):
    shutil.copytree(hub.root / "some/model", hub.root / "some/gated")
    shutil.copytree(hub.root / "some/model", hub.root / "some/other")
    write(hub.root / "some/other/config.json", '{"model_type": "gpt2"}')
    for name, cause in (("some/gated", "accept its terms"), ("some/modle", "spelling"), ("some/other", "model_type")):
        assert cause in cli("translate", "--model", name, code=1).err
    hub.is_down = True
    assert "HF_ENDPOINT" in cli("translate", "--model", "some/model", code=1).err
    assert "pytorch_model.bin" not in hub.requests


def test_the_cache_follows_the_converter_and_a_named_revision(hub, monkeypatch):
    Path("some").mkdir()  # a folder of the publisher's name is no obstacle
    first = nmtkit.Translator("some/model").folder
    assert first.config.provenance["revision"] == "a" * 40
    hub.sha = "b" * 40
    assert cache.cached_import("some/model") == first.path != cache.cached_import("some/model@main")
    monkeypatch.setattr(cache, "CONVERTER", 99)
    hub.is_down = True
    assert cache.cached_import("some/model").suffix == ".v99"  # from the files that were kept
    monkeypatch.setattr(cache, "CONVERTER", 100)
    shutil.rmtree("downloads")
    assert cache.cached_import("some/model").suffix != ".v100"  # an old import is better than none


def test_routes(cli):
    assert [hop.model for hop in routes.choose("fr", "zh", best=False)] == list(routes.BUNDLED_TRANSLATORS)
    assert [entry.model for entry in catalogue.route("eng", "fr-CA")] == ["firefox-en-fr"]
    assert [entry.model for entry in catalogue.route("Croatian", "zh-TW")] == ["firefox-hbs-en", "firefox-en-zh_hant"]
    assert [(leg.source, leg.target) for leg in catalogue.route("de", "ja")] == [("de", "en"), ("en", "ja")]
    assert len(catalogue.route("de", "fr")) == 1
    assert "nmtkit list" in cli("translate", "-s", "en", "-t", "eu", code=2).err
    assert "one language" in cli("translate", "-s", "de", "-t", "German", code=2).err
    assert "az-en: facebook/m2m100_418M (MIT)" in cli("list").out
