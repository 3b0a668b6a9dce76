"""The translators that serve when no model is named."""

import re
from pathlib import Path

import pytest
from samples import write

from nmtkit import Translator
from nmtkit.runtime.loading import BUNDLED, bundled_models
from nmtkit.translation.routes import BUNDLED_TRANSLATORS


@pytest.mark.parametrize(
    ("flags", "line", "pattern"),
    [
        ("", "I am a student.", r"Je suis (une? )?étudiante?\."),
        ("", "The elephant is big.", r"L'éléphant est (grand|gros)\."),
        ("", "question", "question"),
        ("", "i can read chinese.", r"(?i)je (peux|sais) lire (le |en )?chinois\."),
        ("", "SHE LIVES IN SCOTLAND.", r"ELLE (VIT|HABITE) EN ÉCOSSE\."),
        ("", "THE EU AND THE UK WILL MEET.", "L'UE ET LE ROYAUME-UNI .*"),
        ("-s fr", "Bonjour", "Hello|Good morning"),
        ("-s fr", "Où est la gare ?", r"Where('s| is) the (train )?station\?"),
        ("-t Chinese", "I am a student.", "我是一?个?学生。"),
        ("-t zh-TW", "I am a student.", "我是一?個?學生。"),
        ("-s cmn -t en", "我是一个学生。", r"I('m| am) a student\."),
        ("-t en", "我是一個學生。", r"I('m| am) a student\."),
        ("-t en", "Je suis étudiant.", r"I('m| am) a student\."),
        ("", "slowly", "lentement"),
        ("", "Window", "Fenêtre"),
        ("", "hello", "bonjour|salut"),
        ("", "water", "eau"),
        ("", "Water", "Eau"),
        ("", "WATER", "EAU"),
        ("", "NASA", "NASA"),
        ("", "Kubernetes", "Kubernetes"),
        ("-t zh", "cat", "猫"),
        ("", "Thank you", "Merci|Je vous remercie"),
        ("-t zh", "hello", "你好"),
        ("-t zh", "Thank you", "谢谢你?|感谢[你您]"),
        ("-t zh", "slowly", "慢慢地?|缓慢地?|慢点"),
        ("-s zh", "你好", "(?i)hello|hi"),
        ("-s zh", "再见", "(?i)(good)?bye|see you"),
        ("-s zh", "谢谢", "(?i)thank(s| you)"),
        ("-s fr", "« Je suis étudiant. »", r'"I(\'m| am) a student\."'),
        ("-t zh", '"I am a student."', "“我是一?个?学生。”"),
        ("-s zh", "有3万人。", r".*\b30,000\b.*"),
    ],
)
def test_each_direction_works_offline(cli, monkeypatch, flags, line, pattern):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    outcome = cli("translate", *flags.split(), stdin=line)
    assert (bool(re.fullmatch(pattern, outcome.lines[0])), outcome.err) == (True, ""), outcome.out


@pytest.mark.parametrize("line", ["J'ai vu Ïzdemir.", "Ïzdemir est ici.", "ÏZDEMIR EST ICI."])
def test_a_capital_that_the_model_lacks_never_reaches_it(line):
    translator = Translator(source_lang="fr", target_lang="en")
    (result,), vocabulary = translator.translate(line), translator.folder.vocabularies.source
    assert "<0x" in "".join(vocabulary.spell("Ï"))
    assert "<0x" not in "".join(vocabulary.spell("ï"))
    assert "Ï" not in result.sentences[0][0].text
    assert line.isupper() or "Ïzdemir" in result.text


@pytest.mark.parametrize(("line", "language"), [("Go.", "en"), ("你好。", "zh")])
def test_a_named_model_takes_the_direction_that_suits_the_text(cli, line, language):
    (record,) = cli("translate", "--model", "general-en-zh", "--format", "jsonl", stdin=line).records
    assert (record["source_lang"], record["text"].isascii()) == (language, language == "zh")


def test_markup_goes_around_whole_chinese_words(cli):
    written = cli("translate", write(Path("a.md"), "I am a **student**.\n"), "-t", "zh").out
    assert re.fullmatch(r"我是一?个?\*\*学生\*\*。\n", written)


def test_every_model_has_a_card_and_the_translators_are_small():
    assert all("| Licence |" in (BUNDLED / name / "README.md").read_text("utf-8") for name in bundled_models())
    assert sum(file.stat().st_size for name in BUNDLED_TRANSLATORS for file in (BUNDLED / name).iterdir()) < 40e6


@pytest.mark.parametrize("flags", ["-s fr", "-s zh"])
def test_a_script_that_the_model_never_read_is_reported(cli, flags):
    assert "Cyrillic script" in cli("translate", *flags.split(), stdin="Кошка спит на столе.").err
