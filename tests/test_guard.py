"""What must survive translation, whatever the model does."""

import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import untrained, write

from nmtkit import Translator
from nmtkit.text.glossary import Glossary
from nmtkit.text.normalize import Normalizer
from nmtkit.translation.guard import casing
from nmtkit.translation.guard.symptoms import loops
from nmtkit.translation.layout import with_matching_quotes

COPIED = [
    "https://example.org/a_(b)?x=1", "jo.doe@example.com", "/usr/local/src", "`make all`", "%s", "%(n)d", "{name}",
    "🎉", "👩‍🔬", "₿500", "10³", "Łódź", "北京", "snake_case", "--max-len", "0655500012", "<b>", "\U000f0001",
]  # fmt: skip
PROSE = ["The cat", "sees", "a ball", "THE DOG", "hello", ".", "?", ",", '"', "(", ")", "\t", "\n\n", "**", "-"]


@pytest.fixture(scope="module")
def bundled():
    return Translator("tatoeba-en-fr", source_lang="en", threads=1)


@pytest.fixture(scope="module", params=["bundled", "trained"])
def translator(request, bundled, model):
    return bundled if request.param == "bundled" else Translator(model, source_lang="en", threads=1)


@given(st.lists(st.sampled_from(COPIED + PROSE), max_size=10))
def test_what_must_be_copied_is_copied_once(translator, parts):
    (result,) = translator.translate(" ".join(parts))
    for span, count in Counter(part for part in [*parts, "\t", "\n\n"] if part in COPIED or part.isspace()).items():
        assert result.text.count(span) == count - span.isspace()
    assert not re.search("[⁇\ufffd]", result.text)


@given(st.text(max_size=40) | st.text("a1 %{}<>/*_`\\[]()\"'.-é中\n", max_size=40))
def test_any_text_gives_valid_text(translator, text):
    written = translator.translate(text)[0].text
    assert written.encode().count(b"\n") == text.count("\n")
    assert written.count("\ufffd") == text.count("\ufffd")


@pytest.mark.parametrize("line", ["7", "---", "👍", "https://example.org/news", "  12:30\t5 %  ", ""])
def test_a_line_with_nothing_to_translate_passes_through(translator, line):
    assert translator.translate(line)[0].text == line


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("I paid 95.45 euros.", r".* 95[.,]45 .*"),
        ("It is -5 degrees.", r".*-5\b.*"),
        ("Hello %s, you have %d messages.", r".*%s.*%d.*"),
        ("I am <b>very</b> tired.", r"Je suis <b>très</b> fatiguée?\."),
        ("This is **very** good.", r"C'est \*\*très\*\* b\w+\."),
        ("1. Open the door.", r"1\. Ouvre\w* la porte ?[.!]"),
        ("We won! 🎉 See you tomorrow.", r".*gagné.* 🎉 .*demain.*"),
        ("THE DOOR IS OPEN.", r"LA PORTE EST OUVERTE\."),
        ("I met Zyxq", r"J'ai rencontré Zyxq"),
        ("    Good morning\tGood night", r"    Bon[\w ]+\tBonne nuit"),
        ('"I am home. Where are you? I lost my ticket. Call me tomorrow."', r"« Je .*Où .*perdu.*demain ?[.!] »"),
        ("(I am home. Call me tomorrow.)", r"\(Je .*demain ?[.!]\)"),
        ("I am home.\n\nWhere are you?", r"Je [^\n]*\n\nOù [^\n]*"),
    ],
)
def test_marks_go_where_they_belong(bundled, line, pattern):
    assert re.fullmatch(pattern, bundled.translate(line)[0].text)


@pytest.mark.parametrize(("term_form", "text_form"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_glossary_finds_accents_however_they_are_stored(term_form, text_form):
    glossary = Glossary({normalize(term_form, "crème"): normalize(term_form, "crémé")}, Normalizer())
    text = normalize(text_form, "la crème fraîche")
    assert [(text[t.start : t.end], t.translation) for t in glossary.find(text)] == [(text.split()[1], "crémé")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\x1b[32mThe door is open.\x1b[0m", "\x1b[32mLa porte est ouverte.\x1b[0m"),
        ("He is \x1b[01;31m\x1b[Kvery\x1b[m\x1b[K tired.", "Il est \x1b[01;31m\x1b[Ktrès\x1b[m\x1b[K fatigué."),
        ("\x1b[2KThe door is open.", "\x1b[2KLa porte est ouverte."),
    ],
)
def test_a_terminal_s_colours_stay_around_their_words(bundled, source, expected):
    assert bundled.translate([source])[0].text == expected


def test_a_glossary_takes_the_longest_term_and_minds_acronyms(bundled):
    glossary = {"IT": "informatique", "card": "fiche", "credit card": "carte bleue"}
    rain, card = bundled.translate(["It is raining.", "I lost my credit card yesterday."], glossary=glossary)
    assert rain.text == bundled.translate("It is raining.")[0].text
    assert re.fullmatch(r"J'ai perdu m\w+ carte bleue,? hier\.", card.text)


@given(st.lists(st.sampled_from(["the", "cat", "Non,", "été"]), min_size=1, max_size=4), st.sampled_from(["", "So "]))
def test_a_loop_is_found_whatever_its_period(unit, opening):
    assert loops(opening + " ".join(unit * 3) + " again.", "A source.")
    assert not loops(opening + " ".join(dict.fromkeys(unit)) + " again.", "A source.")


def test_a_short_chinese_loop_is_found():
    assert loops("他被抢劫后被抢劫后被抢劫后", "He was robbed.")


def test_raw_output_is_the_models_own(bundled):
    (result,) = bundled.translate("  7", raw=True)
    assert result.text == bundled.folder.vocabularies.target.decode(result.sentences[0][1].tokens) != "  7"


def test_a_doubtful_line_is_named(cli, model):
    long = "The cat sees a ball and the dog wants the house and my friend finds an apple and a child draws."
    outcome = cli("translate", "--model", model, "--format", "jsonl", "--max-len", 3, stdin=f"\n{long}\n")
    assert "line 2: " in outcome.err
    assert any("far shorter" in warning for warning in outcome.records[1]["warnings"])


def test_unknown_words_are_reported(cli, tmp_path):
    folder, _ = untrained(tmp_path / "m")
    for flags in ([], ["--raw"]):
        report = cli("translate", "--model", folder.path, *flags, stdin="ant zebra bee\n").err
        assert "line 1: the model does not know 'zebra'" in report


def test_wmt_segments_keep_their_tags_and_are_not_scored(cli, model):
    line = '<seg id="1">The cat sees a ball.</seg>\n'
    assert cli("translate", "--model", model, stdin=line).out == '<seg id="1">Le chat voit une balle.</seg>\n'
    assert "<seg>" in cli("bleu", write(Path("ref"), line), stdin=line, code=1).err


@pytest.mark.parametrize(
    ("written", "mended"), [('Il dit «oui".', "Il dit «oui»."), ('«Il dit "oui"»', None), ("Er sagt „ja“.", None)]
)
def test_a_quotation_closes_as_it_opened(written, mended):
    assert with_matching_quotes(written) == (mended or written)


def test_a_word_that_was_given_a_capital_loses_it_again():
    alphabet = SimpleNamespace(
        is_cased=True,
        is_dictionary_word=lambda _: False,
        prefers_lowercase=lambda _: False,
        likeliest_case=lambda word: word.title() if len(word) > 4 else word,
    )
    typed = "we use numpy and astrology in england."
    shown, way_back = casing.present(typed, typed, alphabet, may_truecase=True)
    assert shown == "We use Numpy and Astrology in England."
    assert (
        way_back.restore("Avec Numpy et l'Astrologie en Angleterre.", shown, "fr")
        == "avec numpy et l'astrologie en Angleterre."
    )
    for german in ("de", "de-AT", "deu", "DE", "German"):
        assert way_back.restore("Mit Astrologie in England.", shown, german) == "Mit Astrologie in England."
