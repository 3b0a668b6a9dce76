"""Long requests, and clients that stall or leave. Events order each test, and nothing is timed."""

import asyncio
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse
from urllib.error import HTTPError

import pytest
import requests
from libretranslatepy import LibreTranslateAPI
from serving import running
from starlette.testclient import TestClient

from nmtkit import Poet, Translator
from nmtkit.inputs import limits
from nmtkit.runtime.scheduling import Scheduler
from nmtkit.runtime.tickets import Cancelled, Ticket
from nmtkit.server.app import build_app
from nmtkit.server.gathering import Gatherer
from nmtkit.server.workers import Workers
from nmtkit.translation import leg

PATIENCE = 60  # seconds, after which a test has hung
LONG = {"q": [f"The old house has {n} windows." for n in range(limits.REQUEST_TEXTS)], "source": "en", "target": "fr"}
SHORT = LONG | {"q": "I am home."}
HEAD = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


class Held:
    """Keeps the long request's sentences from the model until released, and counts them."""

    def __init__(self, translate):
        self._translate, self.count = translate, 0
        self.entered, self.released = threading.Event(), threading.Event()

    def __call__(self, guard, attempts):
        if "windows" in attempts[0].text:
            self.count += len(attempts)
            self.entered.set()
            assert self.released.wait(PATIENCE)
        return self._translate(guard, attempts)


@pytest.fixture(scope="module")
def translator():
    return Translator(threads=1)


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(leg, "_translate", hold := Held(leg._translate))
    yield hold
    hold.released.set()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with running(tmp_path_factory.mktemp("cache"), "--timeout", "1", "--queue", "4", NMTKIT_API_KEY="key") as server:
        yield server


def connect(server, sent=b""):
    client = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
    client.sendall(sent)
    return client


def status_of(client):
    with HTTPResponse(client) as response:
        response.begin()
        return response.status


def whole(fields):
    return HEAD % len(body := json.dumps(fields).encode()) + body


@pytest.mark.parametrize("queue", [1, 2])
def test_a_sentence_passes_a_long_request_unless_the_queue_is_full(translator, held, queue):
    with TestClient(build_app([translator], queue=queue), "http://localhost") as client, ThreadPoolExecutor() as pool:
        long = pool.submit(client.post, "/translate", json=LONG | {"q": LONG["q"][:60]})
        assert held.entered.wait(PATIENCE)
        assert client.post("/translate", json=SHORT).status_code == {1: 429, 2: 200}[queue]
        assert held.count < 60  # the rest is not yet in the engine's way
        held.released.set()
        assert (long.result().status_code, client.post("/translate", json=SHORT).status_code) == (200, 200)


@pytest.mark.parametrize("fields", [{}, {"q": " ".join(LONG["q"])}, {"q": "<p>".join(LONG["q"]), "format": "html"}])
def test_abandoned_work_is_cancelled(translator, held, monkeypatch, fields):
    ended, run = threading.Event(), Ticket.run

    def run_to_cancellation(ticket, work):
        with pytest.raises(Cancelled):
            run(ticket, work)
        ended.set()

    async def receive():
        if body:
            return {"type": "http.request", "body": body.pop()}
        await asyncio.to_thread(held.entered.wait, PATIENCE)
        return {"type": "http.disconnect"}

    monkeypatch.setattr(Ticket, "run", run_to_cancellation)
    body = [json.dumps(LONG | fields).encode()]
    scope = {"type": "http", "method": "POST", "path": "/translate", "headers": [], "query_string": b""}
    asyncio.run(build_app([translator])(scope, receive, lambda _: asyncio.sleep(0)))
    held.released.set()
    assert ended.wait(PATIENCE)
    assert 0 < held.count < 100


@pytest.mark.parametrize(("runs_on", "only_waits"), [("engine", True), ("cpu", False)])
def test_long_requests_take_turns(runs_on, only_waits):
    scheduler, first, order = Scheduler(runs_on, 1), threading.Event(), []

    def run(name, count):
        def work(batch):
            order.append(name)
            first.set()
            threading.Event().wait(0 if "second" in order else 0.01)
            return batch

        return Ticket().run(lambda: list(scheduler.run(work, [4000] * count, only_waits=only_waits)))

    with ThreadPoolExecutor() as pool:
        longest = pool.submit(run, "first", 1000)
        assert first.wait(PATIENCE)
        assert (run("second", 1), longest.result()) == ([0], list(range(1000)))
    assert order.index("second") < 1000


def test_gathered_requests_keep_their_own_answers_and_errors():
    groups = []

    def invert(numbers):
        groups.append(numbers)
        return [1 / number for number in numbers]

    async def ask():
        gatherer = Gatherer(invert, Workers(4), lanes=1)
        gatherer.submit(5).cancel()
        return await asyncio.gather(*map(gatherer.submit, [2, 0, 4]), return_exceptions=True)

    half, error, quarter = asyncio.run(ask())
    assert (groups[0], half, type(error), quarter) == ([2, 0, 4], 0.5, ZeroDivisionError, 0.25)


def test_an_abandoned_poem_is_not_written():
    with pytest.raises(Cancelled):
        Ticket(is_cancelled=True).run(Poet().write)


def test_large_bodies_wait_when_memory_is_short(translator, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 1)
    client = TestClient(build_app([translator]), "http://localhost")
    assert [client.post("/translate", json=fields).status_code for fields in (LONG, SHORT)] == [429, 200]


def test_libretranslates_own_client_with_a_key_from_the_environment(served, translator):
    client, (expected,) = LibreTranslateAPI(served.address, "key"), translator.translate(SHORT["q"])
    assert client.translate(SHORT["q"], "en", "fr") == client.translate(SHORT["q"], "auto", "fr") == expected.text
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["fr", "zh", "zh-Hant"]}
    assert client.detect("Le chien veut la maison et une pomme.")[0]["language"] == "fr"
    assert requests.post(f"{served.address}/translate", SHORT).status_code == 403


def test_stalled_clients_take_nobodys_place_and_time_out(served):
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(served, HEAD % 99 + b"q=")) for _ in range(256)]
        in_head, silent = (stack.enter_context(connect(served, sent)) for sent in (b"POST /tra", b""))
        assert requests.post(f"{served.address}/translate", SHORT | {"api_key": "key"}).status_code == 200
        assert ({status_of(client) for client in [*stalled, in_head]}, silent.recv(1)) == ({408}, b"")


def test_a_trickle_is_a_stall(served):
    def trickle(client):
        for _ in range(10 * PATIENCE):
            client.sendall(b"a")
            threading.Event().wait(0.1)

    with connect(served, HEAD % 9999) as client, pytest.raises(ConnectionError):
        trickle(client)


def test_oversized_requests_are_refused_unread(served):
    with connect(served, HEAD % 10**10) as client:
        assert status_of(client) == 413
    with connect(served, b"GET / HTTP/1.1\r\nA: ".ljust(limits.REQUEST_HEAD_BYTES + 1, b"a")) as client:
        assert status_of(client) == 431


def test_urllib_hears_why_its_large_request_failed(served):
    with pytest.raises(HTTPError, match="413"):
        LibreTranslateAPI(served.address, "key").translate("a" * 10 * limits.REQUEST_BYTES)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (b"Host:", b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHost:", 200),
        (b"/translate", "/translate?q=车".encode(), 400),
        (b"POST /translate", b"CONNECT localhost:1", 405),
    ],
)
def test_unusual_heads_are_answered(served, old, new, status):
    with connect(served, whole(SHORT | {"api_key": "key"}).replace(old, new)) as client:
        assert status_of(client) == status


def test_a_port_in_use_is_named(cli, served):
    assert "cannot listen" in cli("serve", "--port", served.port, code=1).err


def test_sigterm_ends_it_in_silence_whatever_clients_do(tmp_path):
    endless = LONG | {"q": [f"{text} {text} {text}" for text in LONG["q"]], "alternatives": 10}
    with running(tmp_path, "--timeout", "3600") as server, connect(server, HEAD % 99 + b"q=") as stalled:
        for sent in (HEAD % 99 + b"q=private", whole(LONG), b"private\r\n\r\n"):
            connect(server, sent).close()
        with connect(server, whole(endless)) as waiting:
            assert requests.post(f"{server.address}/translate?q=private", SHORT).status_code == 200
            server.process.terminate()
            assert (status_of(waiting), status_of(stalled)) == (503, 503)
        assert (server.process.wait(PATIENCE), server.process.stderr.read()) == (128 + signal.SIGTERM, "")
