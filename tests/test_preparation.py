import gzip
from pathlib import Path

import numpy as np
import pytest
from samples import DATA, as_table, sentence_pairs, write

import nmtkit
from nmtkit.data.batches import Batcher
from nmtkit.data.shards import Ragged
from nmtkit.data.workfolder import WorkFolder
from nmtkit.preparation.encoding import Encoding

PAIRS = [("Hello, you.", "Salut, toi."), ('"Go," he said.', "« Va », dit-il.")]
LANGUAGES = ("-s", "en", "-t", "fr", "--destdir", "work")


def examples(split="train"):
    return list(WorkFolder.open("work").examples(split))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.txt", as_table(PAIRS)),
        ("credited.txt", "\ufeff" + as_table([(*pair, "CC-BY") for pair in PAIRS]).replace("\n", "\r\n") + "\r\n"),
        ("gaps.tsv", "\n\t\n" + as_table(PAIRS).replace("\n", "\t\t\n\n")),
        ("quoted.tsv", as_table([['"' + text.replace('"', '""') + '"' for text in pair] for pair in PAIRS])),
        ("coloured.txt", as_table([(f"\x1b[32m{a}\x1b[0m", b) for a, b in PAIRS])),
        ("headed.tsv", as_table([("id", "French", "English"), *[("1", b, a) for a, b in PAIRS]])),
        ("sheet.csv", 'source,target\n"Hello, you.","Salut, toi."\n"""Go,"" he said.","« Va », dit-il."\n'),
        ("sheet.csv", 'Hello, you.;Salut, toi.\n"""Go,"" he said.";« Va », dit-il.\n;\n'),
        ("packed.txt.gz", gzip.compress(as_table(PAIRS).encode(), mtime=0)),
        ("titled.tsv", "My pairs, 2024\t\n\n" + as_table([("en", "fr"), *PAIRS])),
        ("titled.txt", 'Pairs\nfr;en\nSalut, toi.;Hello, you.\n« Va », dit-il.;"""Go,"" he said."\n'),
    ],
    ids=range(11),
)
def test_pairs_as_users_save_them(cli, name, content):
    cli("preprocess", "--train", write(Path(name), content), *LANGUAGES)
    assert examples() == PAIRS


def test_a_pair_that_names_the_languages_is_no_header(cli):
    pairs = [("English, French", "Anglais, français"), ("English", "French")]
    cli("preprocess", "--train", write(Path("c"), as_table(pairs)), *LANGUAGES)
    assert examples() == pairs


def test_a_stray_third_column_is_not_dropped_in_silence(cli):
    corpus = write(Path("c"), "a\tb\nc\td\te\n")
    assert "c, line 2: a third column" in cli("preprocess", "--train", corpus, *LANGUAGES).err


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"c": "a\tb\nno tab\n"}, "c, line 2: no tab"),
        ({"c": b"a\tb\n\xff\tb\n"}, "c, line 2: not valid utf-8"),
        ({"c": "a\tb\rc\td\re\tf\r"}, "CR alone"),
        ({"c": "1\ta\tb\n2\tc\td\n"}, "first column holds numbers"),
        ({"c": "\n"}, "no usable examples"),
        ({"c.en": "a\nb\nc\n", "c.fr": "a\nb\n"}, "c.en has 3, c.fr has 2"),
        ({}, "found neither"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(cli, written, cause):
    cli("preprocess", "--train", write(Path("good"), as_table(PAIRS)), *LANGUAGES)
    for name, content in written.items():
        write(Path(name), content)
    assert cause in cli("preprocess", "--train", "c", *LANGUAGES, code=1).err
    assert examples() == PAIRS


def test_the_input_is_never_overwritten(cli):
    for language in ("en", "fr"):
        write(Path(f"work/train.{language}"), "RAW\n")
    assert "would overwrite" in cli("preprocess", "--train", "work/train", "--lowercase", *LANGUAGES, code=1).err
    assert Path("work/train.en").read_text() == "RAW\n"


def test_drops_are_counted_and_the_cap_is_exact(cli):
    rows = [("a", ""), ("a " * 9, "b"), ("a a a a", "b"), *[(f"s{n}", "t") for n in range(9)]]
    flags = ("--max-length", 8, "--max-ratio", 3, "--max-examples", 6)
    report = cli("preprocess", "--train", write(Path("c"), as_table(rows)), *flags, *LANGUAGES).err
    assert len(examples()) == 6
    for reason in ("empty text", "longer than --max-length", "lengths differ"):
        assert f"dropped 1: {reason}" in report


def test_validation_shares_no_source_with_training(cli):
    rows = [(spelling.format(n), f"t{n} {spelling}") for spelling in ("Go {}.", "go {}!") for n in range(100)]
    cli("preprocess", "--train", write(Path("c"), as_table(rows)), "--valid-size", 30, *LANGUAGES)
    train, valid = ({source[3:-1] for source, _ in examples(split)} for split in ("train", "valid"))
    assert (len(train), len(valid), train & valid) == (85, 15, set())


def test_stale_steps_are_redone_aloud(cli):
    cli("preprocess", "--train", write(Path("c"), as_table(PAIRS)), *LANGUAGES)
    cli("build-vocab", "work", "--type", "word", "--separate-dictionaries")
    cli("binarize", "work")
    cli("preprocess", "--train", write(Path("c"), as_table(sentence_pairs())), *LANGUAGES)
    report = cli("train", "work", "--save-dir", "m", "--max-update", 1).err
    assert "rebuilding" in report
    assert "binarizing again" in report
    assert "chien" in Path("m/target.vocab.json").read_text()


def test_a_vocabulary_can_come_from_a_model(cli, model):
    cli("preprocess", "--train", write(Path("c"), as_table(PAIRS)), *LANGUAGES)
    cli("build-vocab", "work", "--vocab-from", model)
    assert Path("work/vocab/joined.spm").read_bytes() == (model / "joined.spm").read_bytes()


@pytest.fixture
def many_shards():
    nmtkit.preprocess(
        write(Path("c"), as_table(sentence_pairs())), "work", source_lang="en", target_lang="fr", valid_size=0
    )
    encoding = Encoding(WorkFolder.open("work"), Path("work"))
    return encoding.vocabularies(), encoding.binarize(encoding.vocabularies(), shard_bytes=700)


@pytest.mark.parametrize("max_tokens", [1, 50, 10_000])
def test_an_epoch_holds_each_example_once_within_the_budget(many_shards, max_tokens):
    vocabularies, shards = many_shards
    assert shards.manifest.splits["train"].shards > 4
    batcher, seen = Batcher(shards, 0, max_tokens), []
    for batch in batcher.epoch("train", 1, 0):
        arrays = batcher.arrays(batch)
        assert len(batch.rows) == 1 or max(array.size for array in arrays.values()) <= max_tokens
        assert batch.units == (arrays["target"] != 0).sum()
        for row in zip(*arrays.values(), strict=True):
            seen.append(tuple(vocabularies.source.decode(side.tolist()) for side in row))
    assert sorted(seen) == sorted(sentence_pairs())


def test_cutting_keeps_eos():
    padded = Ragged.of([[5, 6, 7, 8, 3], [5, 3]]).padded(np.array([0, 1]), 0, longest=3)
    assert padded.tolist() == [[5, 6, 3], [5, 3, 0]]


@pytest.mark.parametrize("damage", ["truncate", "ids", "offsets", "pickle"])
def test_a_damaged_shard_is_refused(cli, many_shards, damage):
    for path in Path("work/shards").glob("*.npz"):
        with np.load(path) as stored:
            arrays = dict(stored)
        tokens = arrays["source_tokens"]
        arrays["source_tokens"] = {
            "ids": tokens.astype(int) + 9999,
            "offsets": tokens[1:],
            "pickle": tokens.astype(object),
        }.get(damage, tokens)
        np.savez(path, **arrays)
        if damage == "truncate":
            path.write_bytes(path.read_bytes()[:100])
    assert "damaged shard" in cli("train", "work", "--save-dir", "m", "--max-update", 1, code=1).err


@pytest.mark.data
def test_tatoeba_chinese_is_read_whole():
    summary = nmtkit.preprocess(DATA / "tatoeba/cmn.txt.gz", "work", source_lang="en", target_lang="zh", valid_size=0)
    assert summary.kept == {"train": 29_155}
