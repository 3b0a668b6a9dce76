"""`nmtkit serve` under 32 clients that send single sentences, against `translate` in bulk.

    python benchmarks/serving.py DATA [--model MODEL] [--lines 2000]

The clients share the cores with the server, so they are as light as can be. Loading counts for neither side.
"""

import asyncio
import json
import re
import socket
import subprocess
import time
from pathlib import Path

import harness

from nmtkit import Translator

CLIENTS = 32
HEADERS = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"


async def client(port, pending, answers, target):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for number, text in pending:
        body = json.dumps({"q": text, "source": "en", "target": target}).encode()
        writer.write(f"{HEADERS}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        size = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
        answers[number] = json.loads(await reader.readexactly(int(size)))["translatedText"]
    writer.close()


async def through_server(port, lines, target):
    pending, answers = enumerate(lines), [None] * len(lines)
    await asyncio.gather(*(client(port, pending, answers, target) for _ in range(CLIENTS)))
    return answers


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def wait_for(port, server):
    while server.poll() is None:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.1)
    raise SystemExit("the server did not start")


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model")
    parser.add_argument("--target", default="fr")
    parser.add_argument("--lines", type=int, default=2000)
    arguments = parser.parse_args()
    lines = [source for source, _ in harness.news_pairs(arguments.data, "fr")][: arguments.lines]
    translator = Translator(*filter(None, [arguments.model]), source_lang="en", target_lang=arguments.target)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        *harness.NMTKIT,
        "serve",
        "--port",
        str(port),
        *(["--model", arguments.model] if arguments.model else []),
    ]
    rows = []
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(port, server)
            for number in range(1, 5):
                expected, bulk = timed(lambda: [result.text for result in translator.stream(lines)])
                found, served = timed(lambda: asyncio.run(through_server(port, lines, arguments.target)))
                kilobytes = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
                speeds = f"{len(lines) / served:.0f} / {len(lines) / bulk:.0f}"
                rows.append([number, f"{bulk / served:.0%}", speeds, int(kilobytes) // 1024, found == expected])
        finally:
            server.terminate()
    harness.print_machine()
    harness.print_table(["round", "share of bulk", "lines/s, served / bulk", "server MB", "same output"], rows)


if __name__ == "__main__":
    main()
