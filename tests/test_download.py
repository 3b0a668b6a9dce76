import http.server
import zipfile
from pathlib import Path

from samples import write

from nmtkit.data import download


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
    assert "404" in cli("download", "snli", *flags, code=1).err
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


def test_a_busy_server_is_tried_again(cli, server, monkeypatch):
    address, root = server
    serve_zip(root / "anki/fra-eng.zip", {"fra.txt": "Go.\tVa !\n"})
    refusals, waits, answer = [429, 503], [], http.server.SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler,
        "do_GET",
        lambda own: own.send_error(refusals.pop()) if refusals else answer(own),
    )
    monkeypatch.setattr(download.time, "sleep", waits.append)
    download.download("tatoeba-fra", "raw", address)
    assert (waits, Path("raw/fra.txt").read_text()) == ([1, 2], "Go.\tVa !\n")


def test_every_poem_file_has_a_checksum():
    assert {source.name for source in download.CORPORA["poems"].sources} <= download._checksums().keys()
