"""`nmtkit serve`: its throughput, its fairness and its memory.

    python benchmarks/serving.py DATA [throughput] [fairness] [memory] [--model MODEL]

throughput  32 clients that send single sentences, and one that sends them as a list, against `translate` in bulk
fairness    how long one sentence takes alone, and beside a request of 5,000 texts
memory      the server's size over 100,000 requests for short sentences

The clients share the cores with the server, so they are as light as can be. Loading counts for neither side.
"""

import json
import random
import re
import select
import selectors
import socket
import subprocess
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

import harness
import numpy as np

from nmtkit import Translator

CLIENTS, PARTS, PROBES = 32, 4, 25
HEADERS = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"


class Server:
    def __init__(self, process, target):
        self.process, self.target = process, target
        self.port = int(next(found[1] for line in process.stderr if (found := re.search(r"http://.*:(\d+)", line))))

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def send(self, client, text):
        body = json.dumps({"q": text, "source": "en", "target": self.target}).encode()
        client.sendall(f"{HEADERS}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    def translate(self, text):
        with self.connect() as client:
            self.send(client, text)
            return answer_of(client)

    def translate_each(self, lines):
        """Each client sends its next line as soon as it has an answer."""
        pending, answers = enumerate(lines), {}
        with selectors.DefaultSelector() as selector, ExitStack() as clients:
            ready = [clients.enter_context(self.connect()) for _ in range(CLIENTS)]
            asked = {}
            for client in ready:
                selector.register(client, selectors.EVENT_READ)
            while len(answers) < len(lines):
                for client, (number, line) in zip(ready, pending, strict=False):
                    self.send(client, line)
                    asked[client] = number
                ready = [key.fileobj for key, _ in selector.select()]
                answers |= {asked[client]: answer_of(client) for client in ready}
        return [answers[number] for number in range(len(lines))]

    def probe(self, text):
        time.sleep(0.05)
        return costs(lambda: self.seconds, self.translate, text)[1:]

    @property
    def seconds(self):
        """Of the processor."""
        return time.clock_gettime(~self.process.pid << 3 | 2)  # Linux's clock_getcpuclockid, which Python lacks

    @property
    def megabytes(self):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024


def answer_of(client):
    head, _, body = client.recv(65536).partition(b"\r\n\r\n")
    missing = int(re.search(rb"content-length: (\d+)", head)[1]) - len(body)
    return json.loads(body + client.recv(missing, socket.MSG_WAITALL) if missing else body)["translatedText"]


def costs(processor_time, work, argument):
    """The result, and the seconds by the clock and of the processor."""
    began, spent = time.perf_counter(), processor_time()
    return work(argument), time.perf_counter() - began, processor_time() - spent


def print_rounds(header, rows):
    named = [*enumerate(rows, 1), ("median", np.median(rows, axis=0))]
    harness.print_table(["round", *header], [[name, *(f"{value:.1f}" for value in row)] for name, row in named])


def throughput(server, translator, lines, rounds):
    """Each round has other lines. Processor time is the steadier figure on a machine that has other work."""
    rows = []
    for number in range(rounds):
        own = lines[number % PARTS :: PARTS]
        expected, *bulk = costs(time.process_time, lambda texts: [each.text for each in translator.stream(texts)], own)
        row = [len(own) / bulk[0]]
        for send in (server.translate_each, server.translate):
            found, *served = costs(lambda: server.seconds + time.process_time(), send, own)
            assert found == expected
            row += [100 * ours / theirs for ours, theirs in zip(bulk, served, strict=True)]
        rows.append(row)
    header = ["lines/s in bulk", "32 clients, % of that", "by processor time", "one list, %", "by processor time"]
    print_rounds(header, rows)


def fairness(server, translator, lines, rounds):
    """Each probe is another sentence, timed against itself alone. The long request is then abandoned."""
    # The numbers keep the engine from searching repeats only once.
    texts = [f"{line} ({number})" for number, line in enumerate(islice(cycle(lines), 5000))]
    generator, rows = random.Random(1), []
    for _ in range(rounds):
        probes = generator.sample(lines, PROBES)
        alone = np.array([server.probe(probe) for probe in probes])
        with server.connect() as client:
            server.send(client, texts)
            beside = np.array([server.probe(probe) for probe in probes])
            assert not select.select([client], [], [], 0)[0], "the long request ended before the probes did"
        left = server.seconds
        time.sleep(1)
        ratios, times = beside / alone, [1000 * np.median(own[:, 0]) for own in (alone, beside)]
        rows.append([*times, *np.median(ratios, axis=0), *ratios.max(axis=0), 1000 * (server.seconds - left)])
    ratios = ["median ratio", "by processor time", "worst ratio", "by processor time"]
    print_rounds(["ms alone", "ms beside", *ratios, "ms of work after leaving"], rows)


def memory(server, *_):
    rows = []
    for done in range(0, 100_000, 10_000):
        server.translate_each([f"Room {number}." for number in range(done, done + 10_000)])
        rows.append([f"{done + 10_000:,}", f"{server.megabytes:.1f}"])
    harness.print_table(["requests", "server MB"], rows)


def main():
    measures = {measure.__name__: measure for measure in (throughput, fairness, memory)}
    parser = harness.parser_for(__doc__)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--model")
    parser.add_argument("--target", default="fr")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    lines = [source for source, _ in harness.news_pairs(arguments.data, "fr")]
    translator = Translator(arguments.model, source_lang="en", target_lang=arguments.target)
    command = [*harness.NMTKIT, "serve", "--port", "0", *(["--model", arguments.model] if arguments.model else [])]
    harness.print_machine()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process, arguments.target)
            server.translate_each(lines[:64])
            translator.translate(lines[:64])
            for name in arguments.measures:
                measures[name](server, translator, lines, arguments.rounds)
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
