import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import sentence_pairs, write

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.text.normalize import Normalizer
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.sentences import split_sentences, split_to_fit
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies
from nmtkit.text.vocabulary_learning import learn_vocabulary

SUBWORDS = learn_vocabulary([text for pair in sentence_pairs() for text in pair], VocabularyOptions())


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain", "é\n\nb\n".encode(), "utf-8"),
        ("windows", "\ufeffé\r\n\r\nb".encode(), "utf-8"),
        ("joined", "\ufeffé\n\n\ufeffb\n".encode(), "utf-8"),
        ("packed.gz", gzip.compress("é\n\nb\n".encode(), mtime=0), "utf-8"),
        ("wide", "é\r\n\r\nb\r\n".encode("utf-16"), "utf-16"),
        ("old", "é\n\nb\n".encode("cp1252"), "cp1252"),
    ],
)
def test_files_read_alike_however_they_were_saved(tmp_path, name, content, encoding):
    assert list(files.read_lines(write(tmp_path / name, content), encoding)) == ["é", "", "b"]


def test_only_lf_ends_a_line(tmp_path):
    assert list(files.read_lines(write(tmp_path / "f", "a\rb\u2028c\x85d\n"))) == ["a\rb\u2028c\x85d"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("latin", b"fine\ncaf\xe9\n", "line 2: not valid utf-8"),
        ("wide", "abc".encode("utf-16-le"), "--encoding"),
        ("cut.gz", gzip.compress(b"abc\n" * 99, mtime=0)[:20], "damaged gzip"),
        ("long", b"a" * (limits.LINE_CHARACTERS + 1), "line 1: longer than"),
    ],
    ids=["latin", "wide", "cut", "long"],
)
def test_unreadable_files_name_the_cause(tmp_path, name, content, cause):
    with pytest.raises(NmtkitError, match=cause):
        list(files.read_lines(write(tmp_path / name, content)))


@pytest.mark.parametrize("depth", [limits.JSON_DEPTH + 1, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(NmtkitError, match="nested deeper"):
        files.parse_json("[" * depth + "]" * depth, "f")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def lines():
        yield "new"
        raise OSError(28, "No space left on device")

    path = write(tmp_path / "folder" / "f", "old")
    with pytest.raises(NmtkitError, match="No space left"):
        files.write_lines(path, lines())
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("f", "old")]


@pytest.mark.parametrize(
    "spelling",
    [
        "It’s a ﬁne café.",
        "It´s\u00a0a  fine\u202fcafe\u0301.",
        "\u200bＩｔ's a fi\u00adne café．",
        "It`s\ta fine café. ",
    ],
)
def test_spellings_of_one_text_normalise_alike(spelling):
    assert Normalizer("marks")(spelling) == "It's a fine café."


def test_textbook_normalising_leaves_numbers_whole():
    assert Normalizer(lowercase=True, split_punctuation=True)("Pi is 3.14, Tom\u202f!") == "pi is 3.14 , tom !"


def test_a_target_keeps_its_own_punctuation():
    assert Normalizer("apostrophes")("他说：“好！” l’eau") == "他说：“好！” l'eau"


@given(st.text())
def test_any_text_round_trips_through_subwords(text):
    text = Normalizer()(text).replace("▁", "")
    ids = SUBWORDS.encode(text)
    assert SUBWORDS.decode(ids) == text
    assert min(ids, default=4) >= 4


@given(st.text())
def test_normalising_ignores_unicode_form(text):
    assert Normalizer("marks")(unicodedata.normalize("NFD", text)) == Normalizer("marks")(text)


@pytest.mark.parametrize("kind", ["bpe", "unigram", "word", "char"])
def test_special_tokens_in_a_corpus_stay_text(tmp_path, kind):
    text = "a <s> b <unk> c </s> <pad>"
    learnt = learn_vocabulary([text] * 5, VocabularyOptions(kind))
    Vocabularies(learnt, learnt).save(tmp_path)
    loaded = Vocabularies.load(tmp_path).source
    assert loaded.decode(loaded.encode(text)) == text
    assert min(loaded.encode(text)) >= 4


def test_chinese_is_cut_into_words_and_joined_without_spaces():
    vocabulary = learn_vocabulary(["我们喜欢北京。"], VocabularyOptions("word"))
    assert isinstance(vocabulary, ListVocabulary)
    assert vocabulary.spell("我们喜欢北京。") == ["我们", "喜欢", "北京", "。"]
    assert vocabulary.decode(vocabulary.encode("我们喜欢北京。")) == "我们喜欢北京。"


@pytest.mark.parametrize("language", ["en", "en_US", "xx", None])
def test_sentences_split_under_any_language_code(language):
    assert split_sentences("Mr. Li paid 3.14 euros. Why? No.", language) == ["Mr. Li paid 3.14 euros.", "Why?", "No."]


def test_a_very_long_line_loses_no_sentence():
    assert split_sentences("It is late. " * 5000, "en") == ["It is late."] * 5000


@given(st.text("ab ,;字", min_size=1), st.integers(1, 12))
def test_overlong_text_is_split_without_loss(text, longest):
    pieces = split_to_fit(text, lambda piece: len(piece) <= longest)
    assert all(len(piece) <= longest for piece in pieces)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
