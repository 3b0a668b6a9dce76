import json
import re
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from libretranslatepy import LibreTranslateAPI
from samples import sentence_pairs
from starlette.testclient import TestClient

from nmtkit import Translator
from nmtkit.inputs import limits
from nmtkit.server.app import Service, build_app

SOURCE, TARGET = sentence_pairs()[0]


@pytest.fixture(scope="module")
def address(model):
    command = [sys.executable, "-m", "nmtkit", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            process.terminate()


def post(address, body):
    content = body if isinstance(body, bytes) else json.dumps({"source": "en", "target": "fr"} | body).encode()
    request = urllib.request.Request(f"{address}/translate", content, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def test_libretranslates_own_client(address):
    client = LibreTranslateAPI(address)
    assert client.translate(SOURCE, "en", "fr") == client.translate(SOURCE, "auto", "fr") == TARGET
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["fr"]}
    assert client.detect("Le chien veut la maison et une pomme.")[0]["language"] == "fr"


def test_lists_html_and_alternatives(address):
    assert post(address, {"q": [SOURCE, ""]}) == (200, {"translatedText": [TARGET, ""]})
    assert post(address, {"q": f"<p id=a>{SOURCE}</p>", "format": "html"})[1] == {
        "translatedText": f"<p id=a>{TARGET}</p>"
    }
    others = post(address, {"q": SOURCE, "alternatives": 2})[1]["alternatives"]
    assert (len(others), TARGET in others) == (2, False)


def test_concurrent_requests_get_what_the_command_gives(address, model):
    sources = [
        source.replace(".", f" {n} %s.") if n % 3 == 0 else source for n, (source, _) in enumerate(sentence_pairs())
    ]
    with ThreadPoolExecutor(16) as pool:
        answers = [answer["translatedText"] for _, answer in pool.map(lambda text: post(address, {"q": text}), sources)]
    assert answers == [result.text for result in Translator(model).translate(sources)]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 400, "q must"),
        ({"q": [1]}, 400, "q must"),
        ({"q": "\ud800"}, 400, "surrogate"),
        ({"q": "a", "target": None}, 400, "target"),
        ({"q": "a", "target": "de"}, 400, "has en to fr"),
        ({"q": "a", "target": "../\ud800"}, 400, "target"),
        ({"q": "a", "format": ["pdf"]}, 400, "format"),
        ({"q": "a", "alternatives": 99}, 400, "alternatives"),
        ({"q": ["a"] * (limits.REQUEST_TEXTS + 1)}, 413, "texts"),
        ({"q": "a" * limits.REQUEST_BYTES}, 413, "larger"),
        (b"{", 400, "JSON"),
        (b"[]", 400, "object"),
        (b'{"q":' + b"[" * 100_000, 400, "nested"),
    ],
    ids=range(13),
)
def test_bad_input_gets_a_message(address, body, status, cause):
    found, answer = post(address, body)
    assert (found, cause in answer["error"]) == (status, True)


def test_a_full_queue_turns_requests_away(model, monkeypatch):
    entered, released = threading.Event(), threading.Event()
    monkeypatch.setattr(Service, "translate", lambda *_: entered.set() or released.wait(20))
    with TestClient(build_app([Translator(model)], queue=1)) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/translate")
        entered.wait(20)
        assert client.post("/translate").status_code == 429
        released.set()
        assert (first.result().status_code, client.post("/translate").status_code) == (200, 200)


def test_a_port_in_use_is_named(cli, address):
    assert "cannot listen" in cli("serve", "--port", address.rpartition(":")[2], code=1).err
