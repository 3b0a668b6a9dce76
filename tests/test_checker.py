"""Poems as people paste them, the licences that poets take, and what the checker advises."""

import random

import pytest
from samples import LIKE_A_DREAM, SPRING_VIEW, STORK_TOWER

from nmtkit.data.poem_layout import passages
from nmtkit.data.poems import RawPoem
from nmtkit.verse.checking import check, check_text
from nmtkit.verse.mending import with_suggestions
from nmtkit.verse.parallelism import parallelism
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.stanzas import whole_poems
from nmtkit.verse.tunes import all_tunes, find_tune

BEAUTY = (
    "春花秋月何时了？往事知多少。小楼昨夜又东风，故国不堪回首月明中。",
    "雕栏玉砌应犹在，只是朱颜改。问君能有几多愁？恰似一江春水向东流。",
)
SOUTH = (
    "江南好，风景旧曾谙。日出江花红胜火，春来江水绿如蓝。能不忆江南？",
    "江南忆，最忆是杭州。山寺月中寻桂子，郡亭枕上看潮头。何日更重游？",
)
LANTERNS = ("去年元夜时，花市灯如昼。月上柳梢头，人约黄昏后。", "今年元夜时，月与灯依旧。不见去年人，泪湿春衫袖。")
GRASS = "离离原上草，一岁一枯荣。野火烧不尽，春风吹又生。远芳侵古道，晴翠接荒城。又送王孙去，萋萋满别情。"
COUPLETS = ("海阔凭鱼跃，天高任鸟飞。", "明月松间照，清泉石上流。")


def pasted(text, tune=None):
    parts = (RawPoem(*passage, is_plain=True) for passage in passages(text.split("\n")))
    return list(whole_poems(parts, find_tune(tune or "")))


def rows(text, gap="\n"):
    return text.replace("。", "。" + gap)


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(("heading", "tune"), [("", None), ("", "虞美人"), ("虞美人·感旧\n", None), ("感旧\n\n", None)])
def test_stanzas_make_one_poem_and_keep_its_faults(gap, heading, tune):
    text = heading + gap.join(BEAUTY)
    unpunctuated = heading + gap.join("\n".join(split_lines(stanza)) for stanza in BEAUTY)
    for own, faults in (
        (text, []),
        (unpunctuated, []),
        (text.replace("朱颜改", "朱颜换"), [("rhyme", 6)]),
        (text.replace("朱颜", "颜"), [("shape", 6)]),
    ):
        for copies in (1, 2):
            found = [verdict for _, verdict in pasted("\n\n".join([own] * copies), tune)]
            described = [(one.form, [(fault.rule, fault.line) for fault in one.faults]) for one in found]
            assert described == [("虞美人", faults)] * copies, own


@pytest.mark.parametrize(
    ("heading", "title", "author"),
    [
        ("草\n白居易〔唐代〕\n\n", "草", "白居易〔唐代〕"),
        ("# 《草》\n\n【唐】白居易\n", "《草》", "【唐】白居易"),
        ("唐·白居易\n草\n", "草", "唐·白居易"),
        ("1. 草\n\n作者：白居易\n\n", "草", "作者：白居易"),
        ("赋得古原草\n白居易\n", "赋得古原草", "白居易"),
        ("草\n白居易\n唐代\n", "草", "白居易 唐代"),
    ],
)
def test_a_title_and_an_author_are_no_verse(heading, title, author):
    bare = "\n".join(split_lines(GRASS))
    for verse in (GRASS, rows(GRASS), rows(GRASS, "\n\n"), f"{GRASS[:24]}\n\n{GRASS[24:]}", bare, rows(GRASS, "①\n")):
        ((poem, verdict),) = pasted(heading + verse)
        assert (poem.title, poem.author, verdict.lines, verdict.faults) == (title, author, split_lines(GRASS), [])


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        (f"{STORK_TOWER}\n{STORK_TOWER}\n{LIKE_A_DREAM}\n{SPRING_VIEW}", ["wujue", "wujue", "如梦令", "wulv"]),
        (f"登楼\n{rows(STORK_TOWER)}春望\n杜甫\n{rows(SPRING_VIEW)}\n——杜工部", ["wujue", "wulv"]),
        ("春联\n" + "\n\n".join(COUPLETS), ["couplet", "couplet"]),
        ("上联：海阔凭鱼跃\n下联：天高任鸟飞\n横批：自由自在", ["couplet"]),
        ("\n\n".join(split_lines(STORK_TOWER)), ["wujue"]),
        ("忆江南\n" + "\n\n".join(SOUTH), ["忆江南", "忆江南"]),
        ("生查子\n" + "\n\n".join(LANTERNS), ["生查子"]),
        ("虞美人\n\n丙辰中秋，作此篇。\n\n" + "\n".join(BEAUTY), ["虞美人"]),
        ("如梦令\n李清照\n" + "\n".join(split_lines(LIKE_A_DREAM)), ["如梦令"]),
    ],
    ids=range(9),
)
def test_poems_are_neither_run_together_nor_cut_up(text, forms):
    assert [(verdict.form, verdict.faults) for _, verdict in pasted(text)] == [(form, []) for form in forms]


@pytest.mark.parametrize(
    ("tune", "text", "rhyme"),
    [
        (
            "应天长",
            "绿槐阴里黄莺语，深院无人春昼午。画帘垂，金凤舞，寂寞绣屏香一炷。"
            "碧天云，无定处，空有梦魂来去。夜夜绿窗风雨，断肠君信否。",
            "舞",
        ),
        ("南乡子", "乘彩舫，过莲塘，棹歌惊起睡鸳鸯。游女带香偎伴笑，争窈窕，竞折团荷遮晚照。", "鸯"),
        ("南歌子", "手里金鹦鹉，胸前绣凤凰。偷眼暗形相。不如从嫁与，作鸳鸯。", "凰"),
        ("长相思", "汴水流，泗水流，流到瓜洲古渡头。吴山点点愁。思悠悠，恨悠悠，恨到归时方始休。月明人倚楼。", "头"),
    ],
)
def test_other_forms_pass_and_still_have_rules(tune, text, rhyme):
    assert [(verdict.form, verdict.faults) for verdict in (check_text(text, tune), check_text(text))] == [
        (tune, [])
    ] * 2
    assert "出韵" in check_text(text.replace(rhyme, "山"), tune).rules


def test_a_rare_form_is_never_written():
    for tune in all_tunes():
        assert all(tune.to_write(form.size).size in {own.size for own in tune.common_forms} for form in tune.to_check)


@pytest.mark.parametrize(
    ("text", "remarks"),
    [
        ("鏡中看明月，江上生白髮。老去不知春，山花還自發。", 0),
        ("镜中看明月，江上生白发。老去不知春，山花还自发。", 0),
        (STORK_TOWER.replace("黄河", "沈沈"), 0),
        ("沈沈山外月，淡淡水边云。", 0),
        (STORK_TOWER.replace("更上一层", "独凭最高"), 0),
        (STORK_TOWER.replace("白日", "烟笼"), 1),
        (STORK_TOWER.replace("一层", "那堪"), 1),
    ],
)
def test_other_readings_are_accepted_and_a_rare_one_is_noted(text, remarks):
    verdict = check_text(text)
    assert (verdict.faults, sum("rarer reading" in remark for remark in verdict.remarks)) == ([], remarks)


def test_a_tune_may_rhyme_as_the_song_did_unless_a_book_is_named():
    text = SOUTH[0].replace("蓝", "烟")
    assert (check_text(text).faults, "通押" in check_text(text).remarks[0]) == ([], True)
    assert check_text(text, book="cilin").rules == check_text(SOUTH[0].replace("蓝", "苔")).rules == ["出韵"]


def test_lines_that_should_be_parallel_are_remarked_on():
    assert [check_text(text).remarks for text in (SPRING_VIEW, *COUPLETS)] == [[], [], []]
    (remark,) = check_text(SPRING_VIEW.replace("恨别鸟惊", "我也很伤")).remarks
    assert remark.startswith("lines 3 and 4 do not seem parallel (对仗)")
    assert "对仗" in check_text("感时花溅泪，我也很伤心").remarks[0]
    assert parallelism("兩個黃鸝鳴翠柳", "一行白鷺上青天") > 1 > 0 > parallelism("两个黄鹂鸣翠柳", "不知何处是他乡")


def test_what_is_not_verse_is_a_fault(cli):
    outcome = cli("poem", "--check", stdin="hello world", code=1)
    assert "✗ not a poem" in outcome.out
    assert [(own.line, own.places) for own in check_text(STORK_TOWER.replace("千里", "10")).faults] == [(3, (3, 4))]
    assert "only 1 of 2" in cli("poem", "--check", stdin=f"{STORK_TOWER}\n\nhello world", code=1).err


@pytest.mark.parametrize(
    "text", [SPRING_VIEW, "".join(BEAUTY), COUPLETS[0], "白日依山盡，黃河入海流。欲窮千里目，更上一層樓。"]
)
def test_every_suggestion_mends_its_place(text):
    generator, sound, mended = random.Random(0), check_text(text), 0
    tune = find_tune(sound.form)

    def changed(lines, index, place, character):
        return [*lines[:index], lines[index][:place] + character + lines[index][place + 1 :], *lines[index + 1 :]]

    for index, line in enumerate(sound.lines):
        for place in range(len(line)):
            lines = changed(
                sound.lines, index, place, generator.choice("窗灯" if sound.tones[index][place] == "仄" else "雪岸")
            )
            for fault in with_suggestions(check(lines, tune)).faults:
                for own in (own for own in fault.suggestions if (fault.line, own.place) == (index + 1, place + 1)):
                    assert [c for c in own.characters if check(changed(lines, index, place, c), tune).faults] == []
                    mended += 1
    assert mended >= len(sound.lines)
