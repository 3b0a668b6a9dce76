"""Firefox's files: ours must run in its engines, and Mozilla's in ours."""

import gzip
import shutil
import struct
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import firefox_peers
import firefox_stand_ins
import numpy as np
import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import DATA, SUBJECTS, untrained, write
from students import REFERENCES, SOURCES

import nmtkit
from nmtkit.convert.firefox import configuration
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import Item, read_items, write_items
from nmtkit.convert.firefox.shortlist_file import read_shortlist, write_shortlist
from nmtkit.errors import NmtkitError
from nmtkit.runtime.loading import find_model
from nmtkit.tensors.quantization import PAIR_LIMIT, requantize_rows


@pytest.fixture
def copy(students):
    """Of the files with one vocabulary."""
    return Layout.find(shutil.copytree(students[True][1], Path("copy")))


def translated(model, lines=SOURCES, backend="auto", **options):
    return [result.text for result in nmtkit.Translator(model, backend=backend).translate(lines, **options)]


def by_peer(peer, folder, lines):
    if peer not in firefox_peers.installed():
        pytest.skip(f"needs {peer}; see benchmarks/firefox_peers.py")
    command = firefox_peers.command(peer, folder, "--workers", 0)
    return subprocess.check_output(command, input="\n".join(lines) + "\n", encoding="utf-8").splitlines()


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_a_student_and_its_export_translate_what_they_never_saw(students, joined, backend):
    for folder in students[joined]:
        assert translated(folder, backend=backend) == REFERENCES
    names = ["srcvocab.enfr.spm", "trgvocab.enfr.spm"] if not joined else ["vocab.enfr.spm"]
    assert sorted(path.name for path in folder.iterdir()) == [
        "lex.enfr.s2t.bin",
        "model.enfr.intgemm.alphas.bin",
        *names,
    ]


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize("peer", ["bergamot", "fxtranslate"])
def test_mozillas_engines_translate_with_our_export(students, joined, peer):
    assert by_peer(peer, students[joined][1], SOURCES) == REFERENCES


def test_an_exported_vocabulary_normalises_as_training_did(students, copy):
    student, exported = find_model(students[True][0]), sentencepiece.SentencePieceProcessor(str(copy.vocabularies[0]))
    text = "Le\u0301a’s  “ﬁne”\xa0ba\xadll… ３"
    assert exported.encode(text, out_type=str) == student.vocabularies.source.spell(
        student.config.source_normalizer(text)
    )
    assert (exported.eos_id(), exported.unk_id(), len(exported) % 8) == (0, 1, 0)


def test_a_learnt_shortlist_ranks_translations_first(students, monkeypatch):
    from nmtkit.data.shards import ShardSet
    from nmtkit.training import shortlisting

    for name, value in {"_COMMON": 2, "_BEST": 1, "_LINKS_AT_ONCE": 1500}.items():
        monkeypatch.setattr(shortlisting, name, value)
    student = find_model(students[False][0])
    shards, (source, target) = ShardSet.open(student.path.parent / "work/shards"), vars(student.vocabularies).values()
    shortlist = shortlisting.learn_shortlist(shards, student.config.sizes, None, None)
    for english, french in {"cat": "chat", "dog": "chien", "sees": "voit", "hides": "cache"}.items():
        listed = set(shortlist.candidates(source.encode(english), False).tolist()) - set(shortlist.common.tolist())
        assert listed & set(target.encode(french)), english


def test_gzipped_files_are_read_without_torch(copy):
    for path in Path("copy").iterdir():
        write(path.with_name(f"{path.name}.gz"), gzip.compress(path.read_bytes()))
        path.unlink()
    program = "import sys; sys.modules['torch'] = None; from nmtkit.cli.app import main; main()"
    command = [sys.executable, "-c", program, "translate", "--model", "copy", "-s", "en", "-t", "fr"]
    pytest.importorskip("nmtkit.engine._native")
    assert subprocess.check_output(command, input=SOURCES[0], encoding="utf-8") == f"{REFERENCES[0]}\n"


def test_an_import_can_be_tuned_and_exported_again(cli, students, copy):
    cli("import", "copy", "--save-dir", "imported")
    work = write(Path("pairs.txt"), "".join(f"{english}!\t{french}!\n" for english, french in SUBJECTS.items()))
    cli("preprocess", "--train", work, "-s", "en", "-t", "fr", "--valid-size", 0, "--destdir", "work")
    cli("train", "work", "--finetune-from-model", "imported", "--save-dir", "tuned", "--max-update", 2)
    assert len(cli("export", "tuned", "--to", "firefox", "--save-dir", "again").lines) == 3
    assert find_model("again").config.sizes == find_model("copy").config.sizes
    assert translated("again") == REFERENCES  # with words that the new corpus lacks


def test_unquantised_files_and_a_missing_shortlist(cli, copy):
    items = read_items(copy.model)
    for name, item in items.items():
        if item.values.dtype == np.int8:
            stored = item.values if "Wemb" in name else item.values.reshape(item.shape[::-1]).T.ravel()
            items[name] = Item(item.shape, np.float32(stored / item.multiplier))
    write_items(copy.model, items)
    copy.shortlist.unlink()
    outcome = cli("translate", "--model", "copy", stdin="\n".join(SOURCES))
    assert (outcome.lines, "no lex*.bin" in outcome.err) == (REFERENCES, True)


@given(st.integers(0, 999), st.integers(1, 40))
def test_requantising_touches_only_rows_that_would_saturate(seed, width):
    matrix = np.random.default_rng(seed).integers(-128, 128, (8, width)).astype(np.int8)
    matrix[:4] //= 2
    rows, scales = requantize_rows(matrix, 0.5)
    assert np.abs(rows[:, : width // 2 * 2].reshape(8, -1, 2).sum(axis=2, dtype=int)).max(initial=0) <= PAIR_LIMIT
    assert (np.abs(rows * scales[:, None] - matrix * 0.5) <= 0.501 * scales[:, None]).all()
    np.testing.assert_array_equal(rows[:4] * scales[:4, None], matrix[:4] * 0.5)


@pytest.mark.parametrize(
    ("name", "directions"),
    [("enes", "en>es"), ("enzh_hant", "en>zh-Hant"), ("hbsen", "bs>en hr>en sr>en"), ("intgemm", "")],
)
def test_the_languages_are_in_the_name(name, directions):
    assert " ".join(map(">".join, Layout(Path(f"model.{name}.alphas.bin.gz"), (), None).directions)) == directions


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arch": "transformer"}, "decoder=transformer, not ssru"),
        ({"arch": "firefox-tiny", "pre_norm": True}, "pre_norm=true"),
        ({"arch": "firefox-tiny"}, "multiples of 64"),
        ({"arch": "firefox-tiny", "width": 64}, "not of subwords"),
    ],
)
def test_what_firefox_cannot_express_is_refused(cli, changes, cause):
    untrained(Path("m"), **changes)
    error = cli("export", "m", "--to", "firefox", "--save-dir", "out", code=1).err
    assert (cause in error, "--arch firefox-tiny" in error, Path("out").exists()) == (True, True, False)


def test_an_export_needs_a_known_target_and_an_empty_folder(cli, students, copy):
    assert "did you mean firefox" in cli("export", students[True][0], "--to", "firefx", "--save-dir", "out", code=2).err
    assert (
        "not an empty folder" in cli("export", students[True][0], "--to", "firefox", "--save-dir", "copy", code=1).err
    )


def refusal(cli):
    tracemalloc.start()
    try:
        outcome = cli("translate", "--model", "copy", stdin=SOURCES[0], code=1)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()
    assert (outcome.out, len(outcome.err.splitlines())) == ("", 1)
    return outcome.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("dec-cell: ssru", "dec-cell: gru", "dec-cell: 'gru', and only 'ssru' is implemented"),
        ("transformer-decoder-autoreg: rnn", "", "transformer-decoder-autoreg"),
        ("transformer-preprocess: ''", "transformer-preprocess: n", "transformer-preprocess"),
        ("tied-embeddings-all: true", "", "not tied"),
        ("dim-emb: 64\nd", "dim-emb: 16384\nd", "configuration implies"),
        ("dim-emb: 64\nd", "dim-emb: 99999999999\nd", "width must be between"),
        ("dec-depth: 2", "dec-depth: 1", "has no place"),
        ("enc-depth: 1", "enc-depth: 128", "it lacks encoder_l2"),
        ("enc-depth: 1", "enc-depth: [1]", "whole number"),
        ("transformer-heads: 8", "transformer-heads: 7", "does not divide"),
        ("type: transformer", "type: !!python/object/apply:os.getcwd []", "type: []"),
        ("type: transformer", "type: [[", "not YAML"),
    ],
)
def test_a_configuration_that_we_do_not_implement_is_named(cli, copy, old, new, cause):
    items = read_items(copy.model)
    text = np.frombuffer(items[configuration.ITEM].values.tobytes().replace(old.encode(), new.encode()), np.uint8)
    write_items(copy.model, items | {configuration.ITEM: Item(text.shape, text)})
    assert cause in refusal(cli)


def overwritten(at, *numbers):
    return lambda content: content[:at] + struct.pack(f"<{len(numbers)}Q", *numbers) + content[at + 8 * len(numbers) :]


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("model*", lambda content: content[:-9], "truncated"),
        ("model*", lambda content: content + b"more", "past its end"),
        ("model*", lambda content: b"version https://git-lfs.github.com/spec/v1\n", "does not begin"),
        ("model*", overwritten(8, 1 << 60), "does not begin"),
        ("model*", overwritten(16, 1 << 40), "table of contents"),
        ("model*", overwritten(24, 0x4102), "type 0x4102"),
        ("model*", overwritten(40, 1 << 62), "limit of 512 MB"),
        ("model*", overwritten(40, 400 << 20), "does not match its shape"),
        ("lex*", lambda content: b"", "truncated"),
        ("lex*", lambda content: content[:-8] + b"\1" * 8, "checksum"),
        ("lex*", overwritten(32, 1 << 61), "limit of 64 MB"),
        ("lex*", overwritten(40, 15 << 20), "truncated"),
        ("vocab*", lambda content: content[:99], "vocab.enfr.spm"),
        ("vocab*", lambda content: content + b"\n\x05\n\x03new", "pieces, and the model needs"),
    ],
)
def test_a_damaged_file_is_named_in_one_line(cli, copy, pattern, damage, cause):
    (path,) = Path("copy").glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    error = refusal(cli)
    assert (cause in error, path.name in error) == (True, True)


def test_a_folder_must_hold_one_whole_model(cli, copy):
    packed = write(Path(f"{copy.model}.gz"), gzip.compress(copy.model.read_bytes())[:-5])
    other = shutil.copyfile(copy.model, "copy/model.fren.bin")
    assert "a folder of its own" in refusal(cli)
    Path(other).unlink()
    copy.model.unlink()
    assert f"{packed}: not a usable" in refusal(cli)
    copy.vocabularies[0].unlink()
    assert "needs vocab*.spm" in refusal(cli)


EDITS = st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=8)), min_size=1, max_size=3)


@settings(max_examples=100)
@given(kind=st.sampled_from(["model", "shortlist"]), span=st.sampled_from([64, 8000, -900, None]), edits=EDITS)
def test_fuzzed_files_are_refused_or_translate(students, kind, span, edits):
    """The edits fall in the header, the table, the tail or anywhere. A shortlist loses its checksum, to get further."""
    with tempfile.TemporaryDirectory() as scratch:
        path = getattr(Layout.find(shutil.copytree(students[True][1], Path(scratch, "copy"))), kind)
        content = bytearray(path.read_bytes())
        if kind == "shortlist":
            content[8:16] = bytes(8)
        for place, new in edits:
            at = int(place * (span or len(content))) % len(content)
            content[at : at + len(new)] = new
        path.write_bytes(content)
        try:
            nmtkit.import_model(path.parent, Path(scratch, "model"))
        except NmtkitError as error:
            message = str(error)
        else:  # what is accepted must run
            assert len(translated(Path(scratch, "model"), SOURCES[:1], raw=True, beam=1)) == 1
            return
    assert (path.name in message, "\n" in message) == (True, False)


@pytest.mark.data
def test_the_real_shortlist_is_read_and_written_back(tmp_path):
    real, vocabulary = DATA / "firefox/lex.50.50.enes.s2t.bin", DATA / "firefox/vocab.esen.spm"
    pieces, shortlist = sentencepiece.SentencePieceProcessor(str(vocabulary)), read_shortlist(real, 32_000, 32_000)
    assert {"▁agua", "▁casa"} <= set(
        pieces.id_to_piece(shortlist.candidates(pieces.encode("water house"), True).tolist())
    )
    write_shortlist(tmp_path / "lex.bin", read_shortlist(real, 31_999, 32_000))
    assert (tmp_path / "lex.bin").read_bytes() == real.read_bytes()


@pytest.mark.data
@pytest.mark.parametrize("name", firefox_stand_ins.CONFIGURATIONS)
def test_each_real_configuration_has_its_published_size_and_runs_as_in_fxtranslate(tmp_path, name):
    size = firefox_stand_ins.write_stand_in(DATA, name, tmp_path / name)
    assert Layout.find(tmp_path / name).model.stat().st_size == size
    theirs = by_peer("fxtranslate", tmp_path / name, SOURCES[:4])
    assert firefox_stand_ins.agreement(tmp_path / name, SOURCES[:4], theirs) > 0.8
