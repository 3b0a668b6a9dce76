import hashlib
import http.server
import os
import random
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from samples import write

from nmtkit import NmtkitError
from nmtkit.data import download
from nmtkit.files.fetching import fetch


def serve_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_an_archive_lands_flat_in_the_destination_and_is_cached(cli, server):
    address, root = server
    serve_zip(root / "anki/deu-eng.zip", {"x/deu.txt": "a\tb\n", "../../out.txt": "c", "__MACOSX/._deu.txt": ""})
    assert cli("download", "tatoeba-deu", "--destdir", "a/raw", "--mirror", address).lines == [
        "a/raw/deu.txt",
        "a/raw/out.txt",
    ]
    (root / "anki/deu-eng.zip").unlink()
    assert "CC BY" in cli("download", "tatoeba-deu", "--destdir", "b", "--mirror", address).err
    assert Path("b/deu.txt").read_text() == "a\tb\n"


def test_failures_leave_nothing_behind(cli, server):
    address, root = server
    flags = ("--destdir", "raw", "--mirror", address)
    assert cli("download", "snli", *flags, code=1).err.endswith("the server says 404 File not found\n")
    serve_zip(root / "fra-eng.zip", {"fra.txt": "altered"})
    assert "checksum" in cli("download", "d2l-fra", *flags, code=1).err
    write(root / "data/glove.6B.zip", "<html>")
    assert "not a usable zip" in cli("download", "glove", *flags, code=1).err
    assert "did you mean multi30k" in cli("download", "multi30", *flags, code=2).err
    assert not Path("raw").exists()


def test_a_users_file_is_not_replaced(cli, server):
    address, root = server
    serve_zip(root / "anki/fra-eng.zip", {"fra.txt": "theirs"})
    write(Path("fra.txt"), "mine")
    assert "differs" in cli("download", "tatoeba-fra", "--mirror", address, code=1).err
    assert Path("fra.txt").read_text() == "mine"
    serve_zip(root / "anki/deu-eng.zip", {"deu.txt": "theirs", "README.txt": "theirs"})
    write(Path("README.txt"), "mine")
    assert cli("download", "tatoeba-deu", "--mirror", address).lines == ["deu.txt"]
    assert Path("README.txt").read_text() == "mine"


def test_a_busy_server_is_tried_again(cli, server, monkeypatch):
    address, root = server
    serve_zip(root / "anki/fra-eng.zip", {"fra.txt": "Go.\tVa !\n"})
    refusals, waits, answer = [429, 503], [], http.server.SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler,
        "do_GET",
        lambda own: own.send_error(refusals.pop()) if refusals else answer(own),
    )
    monkeypatch.setattr("time.sleep", waits.append)
    download.download("tatoeba-fra", "raw", address)
    assert (waits, Path("raw/fra.txt").read_text()) == ([2], "Go.\tVa !\n")


@dataclass
class Unsteady:
    """Serves one file, and breaks off its first answers, each at a byte of the file that `cuts` gives."""

    url: str
    content: bytes = random.Random(0).randbytes(1000)
    cuts: list[int] = field(default_factory=list)
    takes_ranges: bool = True
    starts: list[int] = field(default_factory=list)

    def answer(self, request):
        size, tag = len(self.content), f'"{hashlib.sha256(self.content).hexdigest()}"'
        is_range = self.takes_ranges and request.headers["If-Range"] == tag
        start = int(request.headers["Range"].removeprefix("bytes=").rstrip("-")) if is_range else 0
        self.starts.append(start)
        if start >= size:
            request.send_error(416)
            return
        request.send_response(206 if is_range else 200)
        request.send_header("ETag", tag)
        request.send_header("Content-Length", size - start)
        request.send_header("Accept-Ranges", "bytes" if self.takes_ranges else "none")
        if is_range:
            request.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        request.end_headers()
        request.wfile.write(self.content[start : self.cuts.pop(0) if self.cuts else size])


@pytest.fixture
def unsteady(server, monkeypatch):
    served = Unsteady(f"{server[0]}/file")
    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", lambda request: served.answer(request))
    monkeypatch.setattr("time.sleep", lambda _: None)
    return served


def test_a_cut_download_goes_on_in_this_run_or_the_next(unsteady):
    unsteady.cuts = [500, 900, 900, 900]
    checksum = f"sha256:{hashlib.sha256(unsteady.content).hexdigest()}"
    with pytest.raises(NmtkitError, match="goes on from byte 900"):
        fetch(unsteady.url, Path("to/file"), checksum)
    assert not Path("to/file").exists()
    for _ in range(2):
        assert fetch(unsteady.url, Path("to/file"), checksum).read_bytes() == unsteady.content
    assert unsteady.starts == [0, 500, 900, 900, 900]
    assert set(os.listdir("to")) <= {"file", ".file.lock"}


def test_a_file_that_changed_meanwhile_starts_again(unsteady):
    unsteady.cuts = [900] * 4
    with pytest.raises(NmtkitError):
        fetch(unsteady.url, Path("file"))
    unsteady.content = unsteady.content[::-1]
    assert fetch(unsteady.url, Path("file")).read_bytes() == unsteady.content


def test_a_part_that_was_whole_starts_again(unsteady):
    unsteady.cuts = [900] * 4
    with pytest.raises(NmtkitError):
        fetch(unsteady.url, Path("file"))
    write(Path(".file.part"), unsteady.content)
    assert fetch(unsteady.url, Path("file")).read_bytes() == unsteady.content


def test_no_resuming_is_promised_where_the_server_cannot(unsteady):
    unsteady.cuts, unsteady.takes_ranges = [900] * 5, False
    with pytest.raises(NmtkitError, match=r"keeps breaking$"):
        fetch(unsteady.url, Path("file"))
    assert fetch(unsteady.url, Path("file")).read_bytes() == unsteady.content


def test_every_poem_file_has_a_checksum():
    assert {source.name for source in download.CORPORA["poems"].sources} <= download._checksums().keys()
