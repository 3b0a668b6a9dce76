"""`poem --revise`, and the characters that the checker points at."""

import pytest
from samples import LIKE_A_DREAM, SPRING_VIEW, STORK_TOWER

import nmtkit
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.revising import Revision
from nmtkit.verse.checking import check_text

CLIMBING = (
    "风急天高猿啸哀，渚清沙白鸟飞回。无边落木萧萧下，不尽长江滚滚来。"
    "万里悲秋常作客，百年多病独登台。艰难苦恨繁霜鬓，潦倒新停浊酒杯。"
)
DAWN = "春眠不觉晓，处处闻啼鸟。\n夜来风雨声，花落知多少？"
COUPLET = "海阔凭鱼跃；天高任鸟飞"


@pytest.fixture(scope="module")
def poet():
    return nmtkit.Poet(threads=1)


def revised(poet, text, line, **options):
    (poem,) = poet.write(revise=text, line=line, seed=1, candidates=8, **options)
    return poem


@pytest.mark.parametrize(
    ("text", "line"),
    [
        *((STORK_TOWER, line) for line in (1, 2, 3, 4)),
        *((text, line) for text in (CLIMBING, DAWN, COUPLET, LIKE_A_DREAM) for line in (1, 2)),
        (SPRING_VIEW, 3),
        ("白日依山盡，黃河入海流。欲窮千里目，更上一層樓。", 4),
    ],
)
def test_only_the_line_changes_and_the_rules_hold(poet, text, line):
    poem, old = revised(poet, text, line), check_text(text)
    new = check_text(poem.text)
    assert poem.text == text.replace(old.lines[line - 1], new.lines[line - 1])
    assert all(one != other for one, other in zip(old.lines[line - 1][:-1], new.lines[line - 1], strict=False))
    assert (new.form, new.rhyme, new.rhyming, new.faults, new.remarks) == (old.form, old.rhyme, old.rhyming, [], [])
    assert (poem.form, poem.notes) == (old.form, [])


@pytest.mark.parametrize("line", [3, 4])
def test_a_doubled_word_is_answered_by_one(poet, line):
    new = revised(poet, CLIMBING, line).lines[line - 1]
    assert new[4] == new[5]


@pytest.mark.parametrize(
    ("text", "parallel"), [(STORK_TOWER, {1: 0}), ("打起黄莺儿，莫教枝上啼。啼时惊妾梦，不得到辽西。", {})]
)
def test_a_quatrain_is_held_parallel_where_it_was(text, parallel):
    assert Revision(PoemOptions(revise=text, line=1)).outline.forms[0].parallel == parallel


@pytest.mark.parametrize("faulty", ["更上深山峰", "更上一层高楼", "更上楼"])
def test_a_faulty_line_is_mended(poet, faulty):
    poem = revised(poet, STORK_TOWER.replace("更上一层楼", faulty), 4)
    assert (poem.text[:18], len(poem.text), poem.rhyme, poem.notes) == (STORK_TOWER[:18], 24, "尤", [])


def test_the_command_keeps_a_head_and_a_title(cli):
    flags = ["--line", 3, "--acrostic", "白欲", "--title", "--seed", 1, "-n", 2]
    title, first, _, _, second = cli("poem", "--revise", f"登鹳雀楼\n王之涣\n{STORK_TOWER}", *flags).lines
    assert (title, first[:13], first[17:]) == ("登鹳雀楼", STORK_TOWER[:13], STORK_TOWER[17:])
    assert len({first, second, STORK_TOWER}) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--revise", STORK_TOWER], "need each other"),
        (["--line", 2], "need each other"),
        (["--revise", STORK_TOWER, "--line", 0], "at least 1"),
        (["--revise", STORK_TOWER, "--line", 5], "only 4"),
        (["--revise", "poem.txt", "--line", 1], "must be Chinese"),
        (["--revise", "（注）", "--line", 1], "must be Chinese"),
        (["--revise", STORK_TOWER, "--line", 1, "--form", "qilv"], "do not apply"),
        (["--revise", STORK_TOWER, "--line", 1, "--tune", "如梦令"], "do not fit"),
        (["--revise", LIKE_A_DREAM, "--line", 5], "must repeat"),
        (["--revise", "春" * 33, "--line", 1], "limit"),
    ],
)
def test_a_wrong_call_is_named(cli, flags, cause):
    assert cause in cli("poem", *flags, code=2).err


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        (STORK_TOWER.replace("一层楼", "深山峰"), "深峰"),
        (STORK_TOWER.replace("欲穷千里目", "万里登高望"), "里上"),
        (LIKE_A_DREAM.replace("残酒", "残雪"), "雪"),
    ],
)
def test_faults_point_at_their_characters(text, marked):
    verdict = check_text(text)
    found = (verdict.lines[fault.line - 1][place - 1] for fault in verdict.faults for place in fault.places)
    assert "".join(dict.fromkeys(found)) == marked
