import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import LIKE_A_DREAM, SPRING_VIEW, STORK_TOWER, write

import nmtkit
from nmtkit.data.workfolder import WorkFolder
from nmtkit.tasks.lookup import task_for
from nmtkit.tasks.poetry.fingerprints import LineFingerprints, hash_rows
from nmtkit.text.chinese import simplified
from nmtkit.verse.checking import check, check_text
from nmtkit.verse.forms import FORMS
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.rhymes import groups_of, is_listed, rhyme_book
from nmtkit.verse.traditional import is_traditional
from nmtkit.verse.tunes import all_tunes

HAN = st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5)


@pytest.fixture(scope="module")
def poet(poem_model):
    """All but untrained, so whatever holds of its poems holds by construction."""
    return nmtkit.Poet(poem_model)


@pytest.fixture(scope="module")
def poet_with_every_character():
    return nmtkit.Poet()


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
    remarks = [own for own in check(poem.lines).remarks if "对仗" not in own]  # parallelism takes a trained model
    assert (check(poem.lines).faults, remarks) == ([], [])


@pytest.mark.parametrize(
    ("start", "length", "broken"),
    [("春", 5, []), ("白日依山盡,黃河", 5, []), ("两个黄鹂鸣翠柳", 7, []), ("春眠不觉晓，处处闻啼鸟。", 5, [2])],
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


@settings(max_examples=25)
@given(st.sampled_from([STORK_TOWER, SPRING_VIEW]), st.randoms(), st.sampled_from("_＿"))
def test_any_characters_can_be_kept(poem_model, original, generator, blank):
    template = "".join(
        blank if c not in "，。" and (n == 1 or generator.random() < 0.6) else c for n, c in enumerate(original)
    )
    (poem,) = nmtkit.Poet(poem_model).write(fill=template, seed=1, candidates=4)
    assert re.fullmatch(template.replace(blank, "."), poem.text.replace("\n", ""))
    assert (check(poem.lines).faults, poem.notes) == ([], [])


def test_a_kept_line_that_breaks_a_rule_is_named(poet):
    (poem,) = poet.write(fill="_____，_____。_____，更上深山楼。", seed=1, candidates=4)
    assert (poem.lines[3], check(poem.lines).rules, len(poem.notes)) == ("更上深山楼", ["三平尾"], 1)


@pytest.mark.parametrize("tune", all_tunes()[:60], ids=range(60))
def test_every_common_tune_is_kept(poet_with_every_character, tune):
    (poem,) = poet_with_every_character.write(tune=tune.names[0], seed=1, candidates=1)
    verdict = check(poem.lines, tune)
    assert (verdict.form, verdict.faults, verdict.remarks, poem.notes) == (tune.names[0], [], [], [])
    assert len(poem.text.splitlines()) == 1 + len(tune.to_write().stanzas)


def test_tunes_change_rhyme_repeat_and_take_given_characters(poet_with_every_character):
    def write(**options):
        return poet_with_every_character.write(**options, seed=2, candidates=2)[0].lines

    book, ends = rhyme_book("cilin"), [line[-1] for line in write(tune="菩薩蠻")]
    shared = [set(book.groups_of(a)) & set(book.groups_of(b)) for a, b in zip(ends[::2], ends[1::2], strict=True)]
    assert [any(group.is_level == bool(n % 2) for group in own) for n, own in enumerate(shared)] == [True] * 4
    assert len(set().union(*shared)) >= 4
    assert write(tune="如梦令", fill="______。______。_____，______。__。知否。______。")[4:6] == ["知否"] * 2
    assert [line[0] for line in write(tune="浣溪沙", acrostic="祝你生日快乐")] == list("祝你生日快乐")


@pytest.mark.parametrize("first", ["海阔凭鱼跃", "风声雨声读书声，声声入耳", "秋月", "一帆风顺年年好"])
def test_a_couplet_answers_its_first_line(poet_with_every_character, first):
    (poem,) = poet_with_every_character.write(couplet=first, seed=1, candidates=4)
    given, match = poem.lines
    assert (given, len(match), set(given) & set(match)) == (first.replace("，", ""), len(given), set())
    assert list(map(match.index, match)) == list(map(given.index, given))
    assert (check_text(poem.text).form, check_text(poem.text).faults) == ("couplet", [])


def test_a_line_that_ends_level_is_taken_for_the_second(poet_with_every_character):
    (poem,) = poet_with_every_character.write(couplet="天高任鸟飞", seed=1, candidates=4)
    assert (check(poem.lines[::-1]).faults, "hang its match first" in poem.notes[0]) == ([], True)


def test_a_whole_couplet_needs_no_line(cli):
    (record,) = cli("poem", "--couplet", "--about", "新年", "--seed", 1, "--format", "jsonl").records
    assert (list(map(len, record["lines"])), check_text(record["text"]).faults) == ([7, 7], [])


@pytest.mark.parametrize("book", ["cilin", "xinyun"])
def test_another_rhyme_book_is_kept(poet_with_every_character, book):
    (poem,) = poet_with_every_character.write(form="qilv", rhyme_book=book, rhyme="啼", seed=1, candidates=2)
    assert (poem.rhyme, check(poem.lines, book=book).faults) == (rhyme_book(book).groups_of("啼")[0].name, [])


@pytest.mark.parametrize(
    ("options", "heads"), [({"acrostic": "余光中", "traditional": True}, "余光中"), ({"acrostic": "萬里"}, "萬里")]
)
def test_a_traditional_poem_keeps_its_heads_and_one_script(options, heads):
    (poem,) = nmtkit.Poet().write(**options, seed=1, candidates=8)
    assert "".join(row[0] for row in poem.text.splitlines()).startswith(heads)
    assert (is_traditional(poem.text), check(poem.lines).faults) == (True, [])


def test_a_model_learns_from_tunes_and_couplets():
    write(Path("ci.json"), json.dumps([{"rhythmic": "忆仙姿・如梦令", "paragraphs": [LIKE_A_DREAM]}]))
    write(Path("pairs.tsv"), "海阔凭鱼跃\t天高任鸟飞\n")
    nmtkit.preprocess(["ci.json", "pairs.tsv"], "work", task="poem")
    work, vocabularies = WorkFolder.open("work"), nmtkit.build_vocab("work", min_freq=1)
    rows = task_for(work.corpus).encode(list(work.examples("train")), vocabularies, "valid")["target"]
    text = vocabularies.target.decode(rows.tokens.tolist())
    assert "<ci><6><第十二部仄>昨夜雨疏风骤。" in text
    assert "<5>试问卷帘人，" in text
    assert "<pair><5>海阔凭鱼跃；<5>天高任鸟飞。" in text


def test_a_model_of_another_task_is_refused(cli, model, poem_model):
    assert "translation" in cli("poem", "--model", model, code=1).err
    assert "poem" in cli("translate", "--model", poem_model, stdin="Hello", code=1).err


def test_a_corpus_line_is_not_completed(poem_model):
    def first_line():
        options = {"start": "春风花月", "form": "free", "top_k": 1, "candidates": 1, "seed": 1}
        return nmtkit.Poet("copy").write(**options)[0].lines[0]

    shutil.copytree(poem_model, "copy")
    favourite = first_line()
    LineFingerprints.of([favourite]).save(Path("copy"))
    assert first_line() != favourite


def test_repeated_lines_take_no_room_in_the_fingerprints():
    lines = [f"{number:05}" for number in range(30_000)]
    assert LineFingerprints.of(lines * 3).bits.tolist() == LineFingerprints.of(lines).bits.tolist()


@given(st.lists(st.text(HAN, min_size=5, max_size=5), min_size=1))
def test_fingerprints_miss_no_line(lines):
    assert LineFingerprints.of(lines).holds(hash_rows(np.array([list(map(ord, line)) for line in lines]))).all()


@pytest.mark.parametrize("count", [10, 100_000])
def test_fingerprints_keep_an_inherited_line(count):
    old = ["白日依山尽", "黄河入海流"]
    extended = LineFingerprints.of((f"{number:05}" for number in range(count)), LineFingerprints.of(old))
    points = np.array([list(map(ord, line)) for line in [*old, "00007"]])
    assert extended.holds(hash_rows(points)).all()


@pytest.mark.parametrize(
    ("flags", "quoted"),
    [
        (("--acrostic", "deep"), "deep"),
        (("--acrostic", "一二三四五", "--form", "wujue"), "一二三四五"),
        (("--acrostic", "春风", "--start", "秋"), "秋"),
        (("--rhyme", "月"), "月"),
        (("--acrostic", "好" * 200), "limit"),
        (("--about", "deep learning"), "deep learning"),
        (("--fill", "白日依山尽，____。"), "line 2"),
        (("--fill", "白日依山尽"), "no _"),
        (("--tune", "如梦今"), "如梦令"),
        (("--tune", "如梦令", "--fill", "___"), "6 6 5 6 2 2 6"),
        (("--tune", "如梦令", "--form", "wujue"), "--form"),
        (("--couplet", "好" * 200), "limit"),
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
