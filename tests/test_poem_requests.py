"""What the poet makes of a request, its ranker, and the poems that it learnt from."""

import re
from pathlib import Path

import numpy as np
import pytest
from samples import write

import nmtkit
from nmtkit import files
from nmtkit.data.poems import read_poems
from nmtkit.data.workfolder import WorkFolder
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import outline_of, tune_named
from nmtkit.poetry.subjects import main_subject, unasked
from nmtkit.poetry.themes import theme_of
from nmtkit.tasks.lookup import task_for
from nmtkit.tasks.poetry.fingerprints import LineFingerprints, hash_rows
from nmtkit.tasks.poetry.prompts import plain_request
from nmtkit.verse.checking import check_text
from nmtkit.verse.diction import code_points
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.spelling import is_everyday, standard

CORPORA = Path(__file__).parents[1] / "corpora"


@pytest.fixture(scope="module")
def poet():
    return nmtkit.Poet(threads=1)


@pytest.fixture(scope="module")
def own_poems():
    return list(read_poems(str(CORPORA / "poems")))


def test_a_gift_is_cheerful_and_in_everyday_characters(poet):
    text = "".join("".join(poem.lines) for poem in poet.write(acrostic="恭喜发财", count=4, seed=1))
    assert set(text).isdisjoint("愁恨泪悲哀病死破消穷残")
    assert all(map(is_everyday, text))


@pytest.mark.parametrize(
    ("about", "words"),
    [("给妈妈的六十岁生日", "花甲 六十 寿"), ("咏猫", "猫 狸奴"), ("写一首关于大海的诗", "海"), ("蝴蝶", "蝶")],
)
def test_a_poem_names_its_subject(poet, about, words):
    (poem,) = poet.write(about=about, seed=1, title=True)
    assert any(word in "".join(poem.lines) for word in words.split())
    assert poem.text.startswith(poem.title + "\n" + poem.lines[0])


@pytest.mark.parametrize(
    ("about", "term"),
    [("祝同事新婚快乐", "新婚"), ("李老师退休", "退休"), ("邻居家的小花猫", "花猫"), ("请写一首关于瀑布的诗", "瀑布")],
)
def test_the_rest_of_a_request_is_only_a_hint(about, term):
    assert main_subject(about).term == term


def test_a_request_is_read_in_any_script_and_with_digits():
    assert plain_request("給 奶奶的８０歲生日 (2027)!") == "给奶奶的八十岁生日"


@pytest.mark.parametrize(
    ("about", "stated", "invented"),
    [
        ("奶奶八十大寿", "八十 奶", "七十 甲子 母 夏"),
        ("中秋团圆", "秋 中秋", "春酒 端午 父"),
        ("给妈妈", "母", "父 六十"),
    ],
)
def test_a_request_allows_only_its_own_particulars(about, stated, invented):
    banned = set(unasked(about))
    assert (banned & set(stated.split()), set(invented.split()) - banned) == (set(), set())


def test_no_particular_is_invented_even_by_an_untrained_model(poem_model):
    def text(**options):
        poems = nmtkit.Poet(poem_model).write(**options, form="qilv", count=6, seed=1, candidates=16, top_k=0, top_p=1)
        return "".join(poem.text for poem in poems)

    assert "秋" in text(about="秋")
    assert not re.search("秋|冬|夏", text(about="生日"))


@pytest.mark.parametrize(
    ("options", "mood"),
    [
        ({"about": "朋友結婚"}, "warm"),
        ({"acrostic": "王小明"}, "warm"),
        ({"acrostic": "王小明", "mood": "sad"}, "sad"),
        ({"start": "春江潮水"}, None),
        ({"couplet": "一帆风顺年年好"}, "warm"),
        ({"couplet": "感时花溅泪"}, None),
    ],
)
def test_a_request_sets_the_mood(options, mood):
    chosen = PoemOptions(**options)
    assert theme_of(chosen, outline_of(chosen, []), [], np.random.default_rng(0)).mood == mood


@pytest.mark.parametrize("options", [{"acrostic": "深度学习"}, {"about": "毕业", "rhyme": "风"}, {"start": "春江潮水"}])
def test_three_poems_share_no_line(poet, options):
    poems = poet.write(**options, count=3, seed=1)
    lines = [line for poem in poems for line in poem.lines[bool(options.get("start")) :]]
    assert len(set(lines)) == len(lines)
    assert poet.write(**options, seed=1) == poems[:1]


def test_a_model_learns_from_requests():
    write(Path("own.tsv"), "请求\t藏头\t内容\n妈妈60岁\t白欲\t白日依山尽，黄河入海流。欲穷千里目，更上一层楼。\n")
    nmtkit.preprocess("own.tsv", "work", task="poem")
    work, vocabularies = WorkFolder.open("work"), nmtkit.Poet().folder.vocabularies
    rows = task_for(work.corpus).encode(list(work.examples("train")), vocabularies, "train")["target"]
    assert re.match(
        "<today>.*<title>妈妈六十岁.*<couplet>白欲<wujue>", vocabularies.target.decode(rows.tokens.tolist())
    )


def test_the_projects_poems_keep_the_rules(own_poems):
    def faults(poem):
        text = poem.text.replace("\n", "；")
        return check_text(text, tune=tune_named(poem.tune) if poem.tune else None).faults

    assert len(own_poems) > 2000
    assert [poem.text for poem in own_poems if faults(poem)] == []


def test_the_projects_lines_are_banned_and_its_test_requests_unseen(poet, own_poems):
    corpus = LineFingerprints.load(poet.folder.path)
    texts = (standard(poem.text) for poem in own_poems if not poem.tune)
    lines = [line for text in texts for line in split_lines(text) if len(line) == 7]
    assert corpus.holds(hash_rows(code_points("".join(lines)).reshape(-1, 7))).all()
    tested = {tuple(line.split("\t")[:2]) for line in files.read_lines(CORPORA / "test/poem_requests.tsv")}
    assert tested.isdisjoint(poem.commission[:2] for poem in own_poems)
