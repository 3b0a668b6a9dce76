"""Telling a text's language, and routing it."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from samples import DATA, write

from nmtkit import NmtkitError, Translator
from nmtkit.text.detection import Detector, identify

EXPECTED = ["en", "fr", "zh"]
GERMAN = "Ich habe meinen Schlüssel verloren."
TMX = """<tmx><body><tu>
<tuv xml:lang="fr"><seg>minou</seg></tuv><tuv xml:lang="en"><seg>cat</seg></tuv>
</tu></body></tmx>"""


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        (
            "en",
            ["Print", "Sign in", "Los Angeles", "OK", "%s: %d", "x = foo(la, de)", "π", "The word 你好 means hello."],
        ),
        ("fr", ["Bonjour", "Merci beaucoup", "J’ai faim.", "LE TRAIN PART À 6 H."]),
        ("zh", ["否", "我是一個學生。", "请在GitHub上提交issue。", "不能行走。", "用 Visual Studio Code 打开"]),
        ("de", [GERMAN, "Guten Morgen"]),
        ("es", ["Hola, ¿cómo estás?"]),
        ("ja", ["東京に行く"]),
        ("ko", ["안녕하세요"]),
        ("ru", ["Кошка спит на столе."]),
        ("sw", ["Habari za asubuhi, rafiki yangu mpendwa, karibu nyumbani."]),
    ],
)
def test_a_line_alone(language, lines):
    assert [identify(line, EXPECTED)[0] for line in lines] == [language] * len(lines)


def test_a_short_line_takes_its_neighbours_language_and_a_different_one_its_own():
    lines = ["Table", "Nous sommes arrivés hier soir.", "", "Image", "Il pleuvait sur toute la ville.", "你好"]
    lines += ["This is the only line that is not in French.", "Elle est partie sans rien dire.", "Orange"]
    expected = ["fr"] * 5 + ["zh", "en", "fr", "fr"]
    assert Detector(EXPECTED).detect(lines) == expected
    piped = Detector(EXPECTED)
    assert [piped.detect([line])[0] for line in lines][1:] == expected[1:]


def test_a_name_on_many_lines_is_no_language():
    lines = ["Choose a keyboard layout.", *(f"Filipino (layout {n})" for n in range(50))]
    assert set(Detector(EXPECTED).detect(lines)) == {"en"}


@pytest.mark.data
def test_short_english_is_seldom_taken_for_anything_else():
    with gzip.open(DATA / "tatoeba/fra.txt.gz", "rt", encoding="utf-8") as file:
        lines = sorted({line.split("\t")[0] for line in file}, key=len)[:4000]
    assert sum(identify(line, EXPECTED)[0] != "en" for line in lines) < len(lines) / 200


@pytest.mark.parametrize(
    ("flags", "text", "source", "models"),
    [
        ("", "Where is the station?", "en", "general-en-fr"),
        ("", "Où est la gare ?", "fr", "general-en-fr"),
        ("-s auto", "车站在哪里？", "zh", "general-en-zh"),
        ("-t zh", "Où est la gare ?", "fr", "general-en-fr,general-en-zh"),
        ("-s zh -t fr", "车站在哪里？", "zh", "general-en-zh,general-en-fr"),
        ("-t en", "Where  is the station?", "en", None),
    ],
)
def test_each_text_finds_its_way(cli, flags, text, source, models):
    (record,) = cli("translate", *flags.split(), "--text", text, "--format", "jsonl").records
    assert (record["source_lang"], record["model"], record["text"] == text) == (source, models, not models)
    assert 0 < record["confidence"] <= 1
    assert any(word in record["text"] for word in ("station", "gare", "站"))


def test_a_mixed_file_goes_to_one_language():
    lines = [
        "我是一个学生，我住在北京。",
        "This line is in English already.",
        "Je suis étudiant et j'habite à Paris.",
        "我很累。",
    ]
    results = Translator().translate([*lines, "今天天气很好，我们去公园吧。"])
    assert [(own.source_lang, own.target_lang) for own in results[:4]] == [(s, "en") for s in ("zh", "en", "fr", "zh")]
    assert (results[1].text, all(own.text.isascii() for own in results)) == (lines[1], True)


def test_chinese_gets_the_script_that_was_asked_for():
    assert Translator(target_lang="zh-TW").translate("我是一个学生。")[0].text == "我是一個學生。"


def test_a_language_with_no_model_is_named_after_the_lines_before_it(cli):
    outcome = cli("translate", "-t", "en", stdin=f"Je suis étudiant.\n{GERMAN}\n", code=1)
    assert (len(outcome.lines), "line 2 is in German" in outcome.err, "-s de" in outcome.err) == (1, True, True)
    with pytest.raises(NmtkitError, match="German, which general-en-fr does not translate"):
        Translator("general-en-fr").translate(GERMAN)


def test_documents_and_glossaries_go_through_english(cli):
    page, terms = (
        write(Path("a.md"), "# 我的猫\n\n我喜欢**熊猫**和`x = 1`。\n"),
        write(Path("g.tsv"), "熊猫\tpanda géant\n"),
    )
    heading, _, paragraph = cli("translate", page, "-t", "fr", "--glossary", terms).lines
    assert (heading[:2], "chat" in heading.lower()) == ("# ", True)
    assert ("panda géant" in paragraph, paragraph.count("**"), "`x = 1`" in paragraph) == (True, 2, True)


def test_a_pipe_is_answered_at_once_in_any_language():
    command = [sys.executable, "-m", "nmtkit", "translate", "-t", "en"]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in ("Je suis étudiant.", "我是学生。"):
            process.stdin.write(f"{line}\n".encode())
            assert b"student" in process.stdout.readline()
        process.stdin.close()


@pytest.mark.parametrize(
    ("name", "content", "text", "term"),
    [
        ("g.tsv", "fr\ten\nminou\tcat\n", "I see the cat.", "minou"),
        ("g.tsv", "en\tzh\nAiluropoda\t熊猫\n", "我喜欢熊猫。", "Ailuropoda"),
        ("g.tmx", TMX, "I see the cat.", "minou"),
        ("g.tmx", TMX, "Je vois le minou dans le jardin.", "cat"),
    ],
)
def test_a_glossary_is_read_from_the_detected_language(cli, name, content, text, term):
    assert term in cli("translate", "--text", text, "--glossary", write(Path(name), content)).out
