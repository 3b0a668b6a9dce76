import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SPRING_VIEW, STORK_TOWER, nonsense_poems, write

import nmtkit
from nmtkit.data.workfolder import WorkFolder
from nmtkit.poetry import moods
from nmtkit.text.chinese import simplified
from nmtkit.verse.checking import check
from nmtkit.verse.fingerprints import LineFingerprints, hash_rows
from nmtkit.verse.forms import FORMS, split_lines
from nmtkit.verse.rhymes import groups_of, is_listed, tones_of

HAN = st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5)
TRADITIONAL = ["白日依山盡，黃河入海流。", "欲窮千里目（一作「里眼」），更上一層樓。"]


@pytest.fixture(scope="module")
def poet(poem_model):
    """All but untrained, so whatever holds of its poems holds by construction."""
    return nmtkit.Poet(poem_model)


def test_tones_are_the_old_ones():
    assert [tones_of(character) for character in "白竹学學天看啼"] == ["仄", "仄", "仄", "仄", "平", "平仄", "平仄"]


@pytest.mark.parametrize(
    ("text", "form", "rhyme", "faults"),
    [
        (STORK_TOWER, "wujue", "尤", []),
        (SPRING_VIEW, "wulv", "侵", []),
        ("向晚意不适，驱车登古原。夕阳无限好，只是近黄昏。", "wujue", "元", []),  # the repair
        (STORK_TOWER.replace("黄河入海", "黄海入河"), "wujue", "尤", [("tone", 2)]),
        (STORK_TOWER.replace("黄河", "大河"), "wujue", "尤", [("tone", 2)]),  # 孤平
        (STORK_TOWER.replace("一层", "高层"), "wujue", "尤", [("tone", 4)]),  # 三平尾
        (SPRING_VIEW.replace("万金", "万钱"), "wulv", "侵", [("rhyme", 6)]),
        (STORK_TOWER.replace("楼", "流"), "wujue", "尤", [("rhyme", 4)]),
        (STORK_TOWER.replace("千里目", "千里"), "wujue", "尤", [("shape", 3)]),
    ],
)
def test_the_checker_finds_each_broken_rule(cli, text, form, rhyme, faults):
    (record,) = cli("poem", "--check", "--format", "jsonl", stdin=text).records
    assert (record["form"], record["rhyme"], [(f["rule"], f["line"]) for f in record["faults"]]) == (
        form,
        rhyme,
        faults,
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", "\ufeff" + json.dumps([{"title": "登鸛雀樓", "paragraphs": TRADITIONAL}], indent=1)),
        ("p.jsonl", json.dumps({"Paragraphs": TRADITIONAL})),
        ("p.txt", "登鹳雀楼\r\n王之涣\r\n" + "\r\n".join(TRADITIONAL)),
        ("p.txt", "\n" + "\n".join(split_lines(STORK_TOWER)) + "\n\n"),
        ("p.txt", "登鹳雀楼:" + STORK_TOWER.replace("，", ", ").replace("。", "?")),
    ],
    ids=range(5),
)
def test_poems_as_users_have_them(name, content):
    nmtkit.preprocess(write(Path(name), content), "work", task="poem")
    assert [example[0] for example in WorkFolder.open("work").examples("train")] == [STORK_TOWER]


def test_an_endless_poem_is_refused(cli):
    assert "poem 1: longer than 100,000" in cli("poem", "--check", stdin="白日依山尽，\n" * 20_000, code=1).err


def test_filters_damage_and_duplicates_are_counted():
    poems = nonsense_poems(20)
    damaged = {"author": "甲", "paragraphs": ["白日□山尽，黄河入海流。", TRADITIONAL[1]]}
    write(Path("raw/poet.tang.0.json"), json.dumps([*poems, poems[0], damaged]))
    write(Path("raw/poet.song.0.json"), json.dumps(poems[:3]))
    write(Path("raw/authors.tang.json"), "[1]")
    summary = nmtkit.preprocess("raw", "work", task="poem", authors=["甲"], dynasty="tang", valid_size=0)
    assert summary.kept == {"train": 10}
    assert sorted(summary.dropped["train"].values()) == [1, 1, 3, 10]


def test_tang_npz_is_read_but_runs_no_code(cli):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    words = ["</s>", "<START>", "<EOP>", *set(STORK_TOWER)]
    data = np.array([[0, 0, 1, *map(words.index, STORK_TOWER), 2]])
    np.savez("tang.npz", data=data, ix2word={np.int32(i): word for i, word in enumerate(words)}, word2ix={})
    cli("preprocess", "--task", "poem", "--train", "tang.npz", "--destdir", "work")
    assert Path("work/train.txt").read_text() == STORK_TOWER + "\n"
    np.savez("tang.npz", data=data, ix2word={0: MakesAFolder()}, word2ix={})
    assert "mkdir" in cli("preprocess", "--task", "poem", "--train", "tang.npz", "--destdir", "work", code=1).err
    assert not Path("ran").exists()


@settings(max_examples=25)
@given(st.text(HAN, min_size=1, max_size=4), st.sampled_from(sorted(FORMS)), st.integers(0, 99), st.booleans())
def test_even_an_untrained_model_keeps_every_rule(poem_model, heads, form, seed, beam):
    (poem,) = nmtkit.Poet(poem_model).write(
        acrostic=heads, form=form, seed=seed, candidates=4, beam=2 if beam else None
    )
    count, length = FORMS[form]
    assert [len(line) for line in poem.lines] == [length] * count
    assert "".join(line[0] for line in poem.lines[:: 2 if 2 * len(heads) <= count else 1]).startswith(heads)
    assert check(poem.lines).faults == []


@pytest.mark.parametrize(
    ("options", "count", "length", "step"),
    [
        ({"acrostic": "深度学习"}, 8, 5, 2),
        ({"acrostic": "我爱甦美"}, 8, 5, 2),
        ({"acrostic": "王小明"}, 8, 5, 2),
        ({"acrostic": "深度学习", "heads": "line"}, 4, 5, 1),
        ({"acrostic": "深度学习", "form": "qijue"}, 4, 7, 1),
        ({"acrostic": "祝你生日快乐"}, 8, 5, 1),
        ({"acrostic": "祝你生日快乐万事如意哦"}, 12, 5, 1),
        ({"acrostic": "龘𠮷", "prefix": "两个黄鹂鸣翠柳,一行白鹭上青天."}, 4, 7, 2),
    ],
)
def test_acrostics_take_the_shape_that_fits(poet, options, count, length, step):
    (poem,) = poet.write(**options, seed=1, candidates=8)
    assert [len(line) for line in poem.lines] == [length] * count
    assert "".join(line[0] for line in poem.lines[::step]).startswith(options["acrostic"])
    assert "".join(line[0] for line in poem.text.splitlines()).startswith(options["acrostic"])
    assert all(is_listed(character) for line in poem.lines for character in line[1:])
    assert (check(poem.lines).faults, check(poem.lines).remarks) == ([], [])


@pytest.mark.parametrize(
    ("start", "length", "broken"),
    [("春", 5, []), ("白日依山盡,黃河", 5, []), ("朝辞白帝彩云间", 7, []), ("春眠不觉晓，处处闻啼鸟。", 5, [2])],
)
def test_an_opening_relaxes_only_what_it_breaks(poet, start, length, broken):
    (poem,) = poet.write(start=start, seed=1, candidates=8)
    assert "".join(poem.lines).startswith("".join(split_lines(start)))
    assert {len(line) for line in poem.lines} == {length}
    assert sorted({fault.line for fault in check(poem.lines).faults}) == broken
    assert bool(poem.notes) == bool(broken)


def test_rhyme_script_and_free_verse(poet):
    (poem,) = poet.write(rhyme="花", form="qilv", traditional=True, seed=1, candidates=8)
    assert (poem.rhyme, check(poem.lines).faults, simplified(poem.text) != poem.text) == ("麻", [], True)
    free = poet.write(form="free", rhyme="月", count=4, seed=1, candidates=4)
    assert all(len(poem.lines) in range(4, 17, 2) for poem in free)
    assert all("月" in [group.name for group in groups_of(line[-1])] for poem in free for line in poem.lines[1::2])


def test_a_seed_repeats_a_poem_and_none_gives_a_new_one(cli, poem_model):
    def run(*flags):
        return cli("poem", "--model", poem_model, "--candidates", 8, *flags).out

    assert run("--seed", 5) == run("--seed", 5)
    assert run() != run()


def test_the_bundled_model_writes_an_acrostic_without_torch():
    command = [sys.executable, "-X", "importtime", "-m", "nmtkit", "poem", "--acrostic", "深度学习"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "".join(line[0] for line in done.stdout.split()) == "深度学习"
    assert check(split_lines(done.stdout)).faults == []
    assert (" torch\n" in done.stderr) == (not nmtkit.engine.is_built())


def test_an_acrostic_is_cheerful_and_in_characters_that_fonts_have():
    text = "".join("".join(poem.lines) for poem in nmtkit.Poet().write(acrostic="生日快乐", count=4, seed=1))
    assert sum(character in moods.GLOOM for character in text) <= 1
    assert all("\u4e00" <= character <= "\u9fa5" for character in text)


@pytest.mark.parametrize(
    ("written", "cheerful", "discouraged"),
    [
        ("", False, ""),
        ("春", False, "秋"),
        ("春秋", False, ""),
        ("白", False, ""),
        ("白", True, "发愁"),
        ("白云", True, "愁"),
    ],
)
def test_a_mood_discourages_a_second_season_and_gloom(written, cheerful, discouraged):
    vocabulary = "春秋白发云愁"
    bias = np.zeros((1, len(vocabulary) + 1), np.float32)  # the last is for every other character
    moods.Mood(vocabulary.find, cheerful).restrict(np.array([list(map(vocabulary.find, written))], dtype=int), bias)
    assert "".join(c for c, own in zip(vocabulary, bias[0], strict=False) if own < 0) == discouraged


def test_an_occasion_sets_the_theme():
    assert (moods.themes_for("中秋快乐"), "春日" in moods.themes_for("深度学习")) == (("中秋月",), True)


def test_a_model_of_another_task_is_refused(cli, model, poem_model):
    assert "translation" in cli("poem", "--model", model, code=1).err
    assert "poem" in cli("translate", "--model", poem_model, stdin="Hello", code=1).err


def test_a_corpus_line_is_not_completed(poem_model):
    def first_line():
        options = {"start": "春风花月", "form": "free", "top_k": 1, "candidates": 1, "seed": 1}
        return nmtkit.Poet("copy").write(**options)[0].lines[0]

    shutil.copytree(poem_model, "copy")
    favourite = first_line()
    LineFingerprints.of([favourite], 1).save(Path("copy"))
    assert first_line() != favourite


@given(st.lists(st.text(HAN, min_size=5, max_size=5), min_size=1))
def test_fingerprints_miss_no_line(lines):
    assert (
        LineFingerprints.of(lines, len(lines))
        .holds(hash_rows(np.array([list(map(ord, line)) for line in lines])))
        .all()
    )


@pytest.mark.parametrize(
    ("flags", "quoted"),
    [
        (("--acrostic", "deep"), "deep"),
        (("--acrostic", "一二三四五", "--form", "wujue"), "一二三四五"),
        (("--acrostic", "春风", "--start", "秋"), "秋"),
        (("--rhyme", "月"), "月"),
        (("--acrostic", "好" * 200), "limit"),
    ],
)
def test_impossible_requests_are_quoted(cli, poem_model, flags, quoted):
    assert quoted in cli("poem", "--model", poem_model, *flags, code=2).err


@pytest.mark.parametrize("arch", ["transformer", "char-lstm"])
def test_a_language_model_continues_its_prompt(cli, arch):
    write(Path("text"), "KING:\nWho goes there?\n\n" * 200)
    cli("preprocess", "--task", "lm", "--train", "text", "--destdir", "work", "--valid-size", 0)
    cli("build-vocab", "work", "--type", "char")
    flags = ("--set", "width=32", "--batch-size", 2, "--lr", 0.02, "--max-update", 120, "--dropout", 0)
    assert "sample:" in cli("train", "work", "--save-dir", "m", "--arch", arch, *flags).err
    written = cli("generate", "--model", "m", "--prompt", "KING:\nWho", "--search", "greedy", "--max-len", 300).out
    assert written.startswith("KING:\nWho goes there?\n\nKING:")
    assert len(written) == len("KING:\nWho\n") + 300
