"""Reading and checking verse."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import DATA, LIKE_A_DREAM, SPRING_VIEW, STORK_TOWER, nonsense_poems, write

import nmtkit
from nmtkit.data.poem_layout import passages
from nmtkit.data.poems import RawPoem
from nmtkit.data.workfolder import WorkFolder
from nmtkit.verse.checking import check_text
from nmtkit.verse.mending import with_suggestions
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.rhymes import groups_of, rhyme_book, tones_of
from nmtkit.verse.spelling import is_everyday, standard
from nmtkit.verse.stanzas import whole_poems
from nmtkit.verse.tunes import all_tunes

TRADITIONAL = ["白日依山盡，黃河入海流。", "欲窮千里目（一作「里眼」），更上一層樓。"]


def test_tones_are_the_old_ones():
    assert [tones_of(character) for character in "白竹学學天看啼"] == ["仄", "仄", "仄", "仄", "平", "平仄", "平"]
    assert [groups_of(character)[0].name for character in "啼沉迹樽炉堤桮"] == list("齐侵陌元虞齐灰")


def test_readings_that_the_source_table_lacks_are_restored():
    assert [tones_of(character) for character in "先槎着凭憑"] == ["平", "平", "仄", "平仄", "平仄"]
    assert [group.name for group in rhyme_book().groups if group not in groups_of(group.name)] == []


@pytest.mark.parametrize("book", ["pingshui", "cilin", "xinyun"])
def test_no_common_character_is_missing(book):
    common = (c for c in map(chr, range(0x4E00, 0x9FA6)) if is_everyday(c) and c.encode("gb2312") < b"\xd8")
    assert [c for c in common if not rhyme_book(book).groups_of(c)] == []


def test_variants_get_their_everyday_forms():
    assert standard("一桮沈沈，沈郎祇有鴈") == "一杯沉沉，沈郎只有雁"


@pytest.mark.parametrize(
    ("text", "form", "rhyme", "faults"),
    [
        (STORK_TOWER, "wujue", "尤", []),
        (SPRING_VIEW, "wulv", "侵", []),
        ("向晚意不适，驱车登古原。夕阳无限好，只是近黄昏。", "wujue", "元", []),  # the repair
        (STORK_TOWER.replace("千里", "、千里"), "wujue", "尤", []),
        ("白日依山尽、黄河入海流、欲穷千里目、更上一层楼", "wujue", "尤", []),
        (STORK_TOWER.replace("黄河入海", "黄海入河"), "wujue", "尤", [("tone", 2, "失对"), ("tone", 3, "失粘")]),
        ("渭城朝雨浥轻尘，客舍青青柳色新。劝君更尽一杯酒，西出阳关无故人。", "qijue", "真", [("tone", 3, "失粘")]),
        (STORK_TOWER.replace("黄河", "大河"), "wujue", "尤", [("tone", 2, "孤平")]),
        (STORK_TOWER.replace("依山", "依岭"), "wujue", "尤", [("tone", 1, "出律")]),
        (STORK_TOWER.replace("一层", "高层"), "wujue", "尤", [("tone", 4, "三平尾")]),
        (STORK_TOWER.replace("一层", "深山"), "wujue", "尤", [("tone", 4, "三平尾")]),
        (STORK_TOWER.replace("一层", "长江"), "wujue", "尤", [("tone", 4, "三平尾")]),
        (STORK_TOWER.replace("上一层楼", "听一莺啼"), "wujue", "尤", [("rhyme", 4, "出韵")]),
        (SPRING_VIEW.replace("万金", "万钱"), "wulv", "侵", [("rhyme", 6, "出韵")]),
        (STORK_TOWER.replace("楼", "流"), "wujue", "尤", [("rhyme", 4, "重韵")]),
        (STORK_TOWER.replace("千里目", "千里"), "wujue", "尤", [("shape", 3, None)]),
        ("千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江雪。", "gujue", "屑", []),
        ("千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江水。", "gujue", "屑", [("rhyme", 4, "出韵")]),
        (LIKE_A_DREAM, "如梦令", "第十二部", []),
        (LIKE_A_DREAM.replace("红瘦", "红少"), "如梦令", "第十二部", [("rhyme", 7, "出韵")]),
        (LIKE_A_DREAM.replace("浓睡", "浓眠"), "如梦令", "第十二部", [("tone", 2, "出律")]),
        ("海阔凭鱼跃，天高任鸟飞。", "couplet", None, []),
        ("清风竹里来，明月松间照；细雨花前过，斜阳柳外收。", "couplet", None, []),
        ("白日依山尽，黄河入海流；欲穷千里目，更上深山楼。", "wujue", "尤", [("tone", 4, "三平尾")]),
        ("海阔凭鱼跃，天远任鸟飞。", "couplet", None, [("tone", 2, "出律")]),
        ("床前，明月光光，疑是地上霜。", None, None, [("shape", None, None)]),
    ],
)
def test_the_checker_names_each_broken_rule(cli, text, form, rhyme, faults):
    (record,) = cli("poem", "--check", "--format", "jsonl", stdin=text, code=int(bool(faults))).records
    assert (record["form"], [(f["rule"], f["line"], f["name"]) for f in record["faults"]]) == (form, faults)
    assert (record["ok"], record["rules"]) == (not faults, [name for _, _, name in faults if name])
    assert record["rhyme"] == rhyme or not form


def test_the_rhyme_book_and_the_tune_can_be_named(cli):
    def rules(text, *flags, code=1):
        (record,) = cli("poem", "--check", "--format", "jsonl", *flags, stdin=text, code=code).records
        return [fault["name"] or fault["message"] for fault in record["faults"]]

    neighbours = "远岭晚霞红，归舟一水通。夜来山寺静，月下响疏钟。"  # 东 and 冬
    assert rules(neighbours, "--rhyme-book", "pingshui") == ["出韵"]
    assert [rules(neighbours, "--rhyme-book", book, code=0) for book in ("cilin", "xinyun")] == [[], []]
    entering = STORK_TOWER.replace("一层", "万层").replace("山尽", "山出")  # 出 is level today
    assert (rules(entering, code=0), "出韵" in rules(entering, "--rhyme-book", "xinyun")) == ([], True)
    assert rules(STORK_TOWER, "--tune", "如梦令") == ["20 characters, where 如梦令 has 33"]


@given(st.text("白日依山尽長啼a_，。、？ \n（）", max_size=60), st.sampled_from([None, *all_tunes()[:3]]))
def test_any_text_gets_a_verdict(text, tune):
    parts = [RawPoem(*passage, is_plain=True) for passage in passages(text.split("\n"))]
    for verdict in (check_text(text, tune=tune), *(verdict for _, verdict in whole_poems(parts, tune))):
        assert list(map(len, verdict.tones)) == list(map(len, verdict.lines))
        assert verdict.form or with_suggestions(verdict).faults


@pytest.mark.data
def test_counted_tunes_have_the_shapes_of_a_tune_book():
    with gzip.open(DATA / "poetry/ci/tunes.reference.json.gz") as file:
        book = json.load(file)
    for tune in all_tunes()[:50]:
        form = tune.to_write()
        tones = "".join(line.patterns[0] for line in form.lines)
        entries = [entry for entry in book if set(map(standard, entry["names"])) & set(tune.names)]
        alike = [own["tones"] for entry in entries for own in entry["variants"] if len(own["tones"]) == len(tones)]
        differences = [sum(a not in (b, "中") for a, b in zip(own, tones, strict=True)) for own in alike]
        assert min(differences) <= 4, tune.names


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", "\ufeff" + json.dumps([{"title": "登鸛雀樓", "paragraphs": TRADITIONAL}], indent=1)),
        ("p.jsonl", json.dumps({"Paragraphs": TRADITIONAL})),
        ("p.json", json.dumps([{"title": "登鸛雀樓", "para": TRADITIONAL}])),
        ("p.json", json.dumps({"content": [{"content": [{"chapter": "登鸛雀樓", "paragraphs": TRADITIONAL}]}]})),
        ("p.txt", f"登鹳雀楼\n王之涣〔唐代〕\n\n{STORK_TOWER}"),
        ("p.txt", "登鹳雀楼\r\n王之涣\r\n" + "\r\n".join(TRADITIONAL)),
        ("p.txt", "\n" + "\n".join(split_lines(STORK_TOWER)) + "\n\n"),
        ("p.txt", "登鹳雀楼:" + STORK_TOWER.replace("，", ", ").replace("。", "?")),
        ("p.csv", f"唐诗\r\n題目,朝代,作者,內容\r\n\r\n登鹳雀楼,唐,王之涣,{STORK_TOWER}\r\n"),
        ("p.txt", f'Title;Content\n登鹳雀楼;"{TRADITIONAL[0]}\n{TRADITIONAL[1]}"'),
        ("p.tsv", f"作者\t正文\n王之涣\t{STORK_TOWER}"),
    ],
    ids=range(11),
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


def test_a_table_gives_titles_and_is_never_guessed(cli):
    write(Path("p.csv"), f"题目,朝代,作者,内容\n登鹳雀楼,唐,王之涣,{STORK_TOWER}\n")
    assert cli("poem", "--check", "p.csv").lines[:2] == ["登鹳雀楼", "白日依山尽  仄仄平平仄"]
    write(Path("p.csv"), f"登鹳雀楼,唐,王之涣,{STORK_TOWER}\n")
    assert "which column" in cli("poem", "--check", "p.csv", code=1).err
