"""Fetching Mozilla's models, from a loopback server that is laid out as its registry is."""

import gzip
import hashlib
import http.server
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from samples import DATA, write
from students import REFERENCES, SOURCES
from test_download import Unsteady
from test_server import client_of, translate

import nmtkit
from nmtkit.convert.firefox import registry
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import read_items, write_items
from nmtkit.runtime import catalogue
from nmtkit.translation import routes, trial

BASE_URL = registry.URL.removesuffix("/db/models.json")


@dataclass
class Mozilla:
    bucket: Path
    models: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    unsteady: Unsteady | None = None
    """Answers for the model's file, if set."""

    def publish(self, pair, folder, status="Release", comet=0.8):
        """Returns where its files are served from, by kind."""
        layout, entries = Layout.find(folder), self.models.setdefault(pair, [])
        kinds = ["vocab"] if len(layout.vocabularies) == 1 else ["srcVocab", "trgVocab"]
        paths = {"model": layout.model, "lexicalShortlist": layout.shortlist} | dict(
            zip(kinds, layout.vocabularies, strict=True)
        )
        listed = {
            kind: {"path": f"models/{pair}/run{len(entries)}/exported/{own.name}.gz"} for kind, own in paths.items()
        }
        content = layout.model.read_bytes()
        listed["model"] |= {"uncompressedHash": hashlib.sha256(content).hexdigest(), "uncompressedSize": len(content)}
        entries.append({"files": listed, "releaseStatus": status, "metrics": {"flores200-plus": {"comet22": comet}}})
        write(self.bucket / "db/models.json", json.dumps({"baseUrl": BASE_URL, "models": self.models}))
        return {
            kind: write(self.bucket / listed[kind]["path"], gzip.compress(own.read_bytes()))
            for kind, own in paths.items()
        }


@pytest.fixture
def mozilla(server, monkeypatch):
    address, root = server
    site, answer = Mozilla(root / urlsplit(BASE_URL).path.strip("/")), http.server.SimpleHTTPRequestHandler.do_GET

    def record(request):
        site.requests.append(request.path)
        return site.unsteady.answer(request) if site.unsteady and "/model." in request.path else answer(request)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", record)
    monkeypatch.setenv("NMTKIT_MIRROR", address)
    return site


@pytest.fixture
def exported(students):
    return students[True][1]


def models_used(cli, *flags, text=SOURCES[0]):
    return cli("translate", *flags, "--text", text, "--format", "jsonl").records[0]["model"]


def listed(cli, pair):
    return json.loads(cli("list", "--format", "json").out)["pairs"][pair]


@pytest.mark.parametrize("joined", [True, False])
def test_a_download_becomes_the_default_and_needs_no_network_again(cli, mozilla, students, joined):
    mozilla.publish("en-fr", students[joined][1])
    assert (models_used(cli), listed(cli, "en-fr")["here"], mozilla.requests) == ("general-en-fr", False, [])
    outcome = cli("download", "en-fr")
    assert ("licence MPL-2.0" in outcome.err, Path(outcome.lines[0], "config.json").exists()) == (True, True)
    assert len(mozilla.requests) == (4 if joined else 5)
    assert [path.name for path in Path("cache/downloads").glob("[!.]*")] == []

    mozilla.requests.clear()
    assert cli("download", "en-fr").out == outcome.out
    assert cli("translate", stdin="\n".join(SOURCES)).lines == REFERENCES
    assert nmtkit.Translator().translate(SOURCES[0])[0].model == models_used(cli, "-m", "best") == "firefox-en-fr"
    assert models_used(cli, "-t", "fr", text="车站在哪里？") == "general-en-zh,firefox-en-fr"
    with client_of([nmtkit.Translator()]) as client:
        assert translate(client, SOURCES)["translatedText"] == REFERENCES
    assert (listed(cli, "en-fr")["here"], mozilla.requests) == (True, [])
    shutil.rmtree(outcome.lines[0])
    assert models_used(cli) == "general-en-fr"


def test_the_best_released_model_is_taken(mozilla, exported):
    for status, comet in (("Release Android", 0.81), ("Nightly", 0.9), ("Release Desktop", 0.82), (None, 0.9)):
        mozilla.publish("en-fr", exported, status, comet)
    (folder,) = nmtkit.download_models("English", "fra")
    assert "/run2/" in json.loads((folder / "config.json").read_text())["provenance"]["imported_from"]


def test_only_a_leg_with_no_model_is_fetched_and_never_on_a_guess(cli, mozilla, exported, monkeypatch):
    monkeypatch.setattr(trial, "objection", lambda *_: None)
    for pair in ("en-fr", "de-en", "hbs-en", "en-no", "en-zh_hant"):
        mozilla.publish(pair, exported)
    assert "-s de" in cli("translate", "--text", "Ich habe meinen Schlüssel verloren.", code=1).err
    assert mozilla.requests == []
    assert models_used(cli, "-s", "de", "-t", "zh-TW") == "firefox-de-en,general-en-zh"
    assert models_used(cli, "-s", "hr", "-t", "nb") == "firefox-hbs-en,firefox-en-no"
    assert not any("en-fr" in path or "en-zh" in path for path in mozilla.requests)
    assert models_used(cli, "-s", "en", "-m", "best") == "firefox-en-fr"
    assert len(cli("download", "en-zh_hant", "sr-en").lines) == 2
    assert [models_used(cli, "-t", own) for own in ("zh-TW", "zh")] == ["firefox-en-zh_hant", "general-en-zh"]
    assert {("de", "fr"), ("sr", "zh")} <= set(routes.local_pairs())


def test_a_cut_download_goes_on_from_where_it_broke(cli, mozilla, exported, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    mozilla.unsteady = Unsteady("", mozilla.publish("en-fr", exported)["model"].read_bytes(), [500, 900, 900, 900])
    assert "goes on from byte 900" in cli("download", "en-fr", code=1).err
    assert models_used(cli) == "general-en-fr"
    cli("download", "en-fr")
    assert (mozilla.unsteady.starts[-1], models_used(cli)) == (900, "firefox-en-fr")


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        ("model", lambda content: gzip.compress(gzip.decompress(content)[:-1] + b"!"), "its hash is not"),
        ("model", lambda content: content[:-99], "model.enfr.intgemm.alphas.bin.gz: not a usable"),
        ("lexicalShortlist", lambda _: b"<html>Sign in to this network</html>", "not a usable Firefox shortlist"),
        ("vocab", lambda content: content[:-1], "not a usable Firefox vocabulary"),
    ],
)
def test_a_damaged_download_is_discarded(cli, mozilla, exported, kind, damage, cause):
    path = mozilla.publish("en-fr", exported)[kind]
    path.write_bytes(damage(whole := path.read_bytes()))
    assert cause in cli("download", "en-fr", code=1).err
    assert models_used(cli) == "general-en-fr"
    path.write_bytes(gzip.decompress(whole))  # as a server sends it that unpacks on the way
    cli("download", "en-fr")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html>", "models.json"),
        ("[]", "not laid out"),
        ('{"models": {"en-fr": [3]}}', "not laid out"),
        ('{"models": {}}', "no released model"),
    ],
)
def test_an_unusable_registry_is_named_with_another_model(cli, mozilla, content, cause):
    write(mozilla.bucket / "db/models.json", content)
    error = cli("download", "en-fr", code=1).err
    assert (cause in error, "--model Helsinki-NLP/opus-mt-tc-big-en-fr" in error) == (True, True)


def test_a_wrong_pair_is_refused_before_any_is_fetched(cli, mozilla):
    assert "no model is known" in cli("download", "en-fr", "en-eu", code=2).err
    assert mozilla.requests == []


def test_a_model_that_writes_nonsense_is_refused_and_the_bundled_one_stays(cli, mozilla, exported):
    path = Layout.find(shutil.copytree(exported, Path("shuffled"))).model
    items = read_items(path)
    np.random.default_rng(0).shuffle(items["Wemb"].values)
    write_items(path, items)
    mozilla.publish("en-fr", path.parent)
    assert "firefox-en-fr is refused, as it writes" in cli("download", "en-fr", code=1).err
    assert (models_used(cli), listed(cli, "en-fr")["here"]) == ("general-en-fr", False)
    mozilla.publish("en-fr", exported, comet=0.9)
    cli("download", "en-fr")
    assert models_used(cli) == "firefox-en-fr"


def test_a_model_that_writes_another_language_is_refused(cli, mozilla, exported):
    mozilla.publish("en-it", exported)
    assert "what it writes is not Italian" in cli("translate", "-s", "en", "-t", "it", "--text", "Hello.", code=1).err


def test_the_trial_has_sentences_in_every_language_and_knows_them():
    assert {language for entry in catalogue.all_entries() for language in entry.pair} == set(trial.sentences())
    for language, own in trial.sentences().items():
        assert trial.is_in(language, " ".join(own)), language
        assert trial.is_in(language, " ".join(trial.sentences()["en"])) == (language == "en")


def test_only_a_terminal_is_told_of_a_better_model(cli, mozilla, exported, monkeypatch):
    flags = "translate", "-t", "fr", "--text", "车站在哪里？"
    assert cli(*flags).err == ""
    monkeypatch.setattr("nmtkit.host.progress.wanted", lambda: True)
    monkeypatch.setattr("nmtkit.host.progress.counted", lambda items, unit: items)
    assert cli(*flags).err == "for a better translation, run `nmtkit download zh-en en-fr` (92 MB)\n"
    mozilla.publish("en-fr", exported)
    assert "B/s" in cli("download", "en-fr").err  # the progress bar
    assert "`nmtkit download zh-en` (60 MB)" in cli(*flags).err
    assert cli("translate", "--text", SOURCES[0]).err == ""


def test_the_list_has_each_pairs_size_and_score(cli):
    line = "zh-en: firefox-zh-en, 60 MB, spBLEU 32.4, COMET 0.861 (MPL-2.0); not here, so general-en-zh serves"
    assert f"  {line}" in cli("list").lines


@pytest.mark.data
def test_the_catalogue_is_what_the_real_registry_gives():
    real = json.loads((DATA / "firefox/models.json").read_text())
    for entry in catalogue.all_entries():
        if folder := catalogue.firefox_folder(entry.model):
            release = registry.best_release(real, folder.name)
            assert (round(release.size / 1e6), len(release.sha256)) == (entry.megabytes, 64)
            assert all(url.startswith(f"{BASE_URL}/models/") and url.endswith(".gz") for url in release.urls)
