"""Whatever our own parsers are given, they end in a result or a one-line error. NMTKIT_FUZZ sets the examples."""

import json
import os
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from samples import LIKE_A_DREAM, STORK_TOWER, write

import nmtkit
import nmtkit.engine
from nmtkit.data.labelled import TableOptions, read_labelled
from nmtkit.data.parallel import read_pairs
from nmtkit.data.poems import read_poems
from nmtkit.verse.checking import check_text

fuzz = settings(max_examples=int(os.environ.get("NMTKIT_FUZZ", 80)), suppress_health_check=list(HealthCheck))
ODD = [
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\t",
    ",",
    ";",
    "|",
    '"',
    '""',
    " ",
    "\ufeff",
    "\0",
    "\u2028",
    "{",
    "}",
    "[",
    "]",
    ":",
    "1",
]
CELLS = [
    "en",
    "fr",
    "source",
    "target",
    "id",
    "text",
    "label",
    "premise",
    "hypothesis",
    "The cat.",
    "Le chat.",
    "CC-BY",
]
VERSE = [
    STORK_TOWER,
    LIKE_A_DREAM,
    "白日依山尽",
    "如梦令",
    "内容",
    "题目",
    "上联",
    "下联",
    "，",
    "。",
    "、",
    "（",
    "）",
    "□",
    "𠮷",
]
MARKED = [
    "The cat sees", "a ball.", "<b>", "</b>", "<a href='x'>", "**", "*", "`", "%s", "%", "{0}", "http://a.b/c", "-5",
    "3,000", "🎉", "É", "(", ")", "&amp;", "\\", "# ", "- ", "> ", "](", "\ue000", 'msgid "', 'msgstr "',
    "00:00:01,000 --> 00:00:02,000",
]  # fmt: skip
VALUES = (
    st.none()
    | st.booleans()
    | st.integers(-2, 70)
    | st.sampled_from([2**31, 2**63, 0.5, 1e308, "", "rms", "learned", [], {}])
)


def texts(pieces, most=30):
    return st.lists(st.sampled_from(pieces + ODD), max_size=most).map("".join)


@pytest.fixture
def ends_well():
    """Lets an input be refused in one line, but only while `share` of its kind, and at least one, is accepted."""
    tried, accepted, shares = Counter(), Counter(), {}

    @contextmanager
    def attempt(kind="inputs", share=0.25):
        tried[kind], shares[kind] = tried[kind] + 1, share
        try:
            yield
        except nmtkit.NmtkitError as error:
            assert 0 < len(str(error)) < 1000  # noqa: PT017
        else:
            accepted[kind] += 1

    yield attempt
    for kind, count in tried.items():
        assert accepted[kind] > shares[kind] * count, f"only {accepted[kind]} of {count} {kind} were accepted"


@fuzz
@example("premise\thypothesis\tlabel\nThe cat.\tLe chat.\tyes\n", "t.tsv")
@example("text,label\nThe cat.,yes\n", "t.csv")
@given(texts(CELLS), st.sampled_from(["t.tsv", "t.csv", "t.txt", "t.jsonl"]))
def test_tables(ends_well, text, name):
    path = write(Path(name), text)
    with ends_well("pairs", 0.05):
        assert all(len(pair) == 2 for pair in read_pairs(str(path), ("en", "fr"), "utf-8", Counter()))
    for paired in (False, True):
        with ends_well(f"labelled, {paired=}", 0.02):
            assert all(len(row.texts) == 1 + paired for row in read_labelled(path, paired, TableOptions()))


@fuzz
@given(texts(VERSE, 16), st.sampled_from(["p.txt", "p.csv", "p.json"]))
def test_poems(ends_well, text, name):
    with ends_well():
        for poem in read_poems(str(write(Path(name), text))):
            verdict = check_text(poem.text, poem.title)
            assert verdict.form or verdict.faults


@pytest.fixture(scope="module")
def poet(poem_model):
    return nmtkit.Poet(poem_model, threads=1)


@settings(fuzz, max_examples=fuzz.max_examples // 2)
@given(
    st.fixed_dictionaries(
        {},
        optional={
            **dict.fromkeys(
                ["acrostic", "start", "prefix", "about", "couplet"], st.text("春风长白日龘，。", max_size=8)
            ),
            "fill": st.lists(st.sampled_from(["_____", "_______", "白__长_", "_", "，", "。"]), max_size=8).map(
                "".join
            ),
            "tune": st.sampled_from(["如梦令", "菩萨蛮", "西江月"]),
            "form": st.sampled_from(["wujue", "qilv", "free"]),
            "rhyme": st.sampled_from("东月晓"),
            "rhyme_book": st.sampled_from(["pingshui", "cilin", "xinyun"]),
            "heads": st.sampled_from(["line", "couplet"]),
            "traditional": st.booleans(),
        },
    ).flatmap(lambda all_: st.permutations(list(all_.items())).map(lambda items: dict(items[:3])))
)
def test_requests_for_poems(ends_well, poet, options):
    with ends_well():
        (poem,) = poet.write(**options, candidates=2, seed=1)
        assert poem.lines
        assert "_" not in poem.text


@pytest.fixture(scope="module")
def translator(model):
    return nmtkit.Translator(model, threads=1)


@fuzz
@given(texts(MARKED, 14))
def test_masking(ends_well, translator, text):
    with ends_well(share=0.5):
        written = translator.translate(text, beam=1)[0].text
        assert [written.count(c) for c in "🎉\ue000"] == [text.count(c) for c in "🎉\ue000"]


@fuzz
@example("\0", "markdown")
@example("1\n00:00:01,000 --> 00:00:02,000\nThe cat sees 🎉\n", "srt")
@example("WEBVTT\n\n00:01.000 --> 00:02.000\nThe cat sees 🎉\n", "vtt")
@example('msgid "The cat sees 🎉"\nmsgstr ""\n', "po")
@given(texts(MARKED, 14), st.sampled_from(["markdown", "html", "srt", "vtt", "po", "paragraphs"]))
def test_documents(ends_well, translator, text, kind):
    with ends_well(kind, 0 if kind in ("srt", "vtt", "po") else 0.5):  # those are seldom valid by chance
        written = translator.translate_document(text, kind, beam=1)
        assert written.text.count("🎉") >= text.count("🎉")


@pytest.mark.skipif(not nmtkit.engine.is_built(), reason="needs the engine")
@fuzz
@given(st.data())
def test_the_engines_loader(ends_well, data):
    shutil.rmtree("m", ignore_errors=True)
    shutil.copytree(Path(__file__).parent / "fixtures/format-1/int8-model", "m")
    config, weights = json.loads(Path("m/config.json").read_text()), bytearray(Path("m/model.safetensors").read_bytes())
    if section := data.draw(st.sampled_from(["", "settings", "sizes"])):
        config[section][data.draw(st.sampled_from(sorted(config[section])))] = data.draw(VALUES)
    else:
        header = 8 + int.from_bytes(weights[:8], "little")
        for place in data.draw(st.lists(st.integers(0, header) | st.integers(0, len(weights) - 1), max_size=4)):
            weights[place] = data.draw(st.sampled_from(b"\x00\x7f\x80\xff0129"))
    write(Path("m/config.json"), json.dumps(config))
    Path("m/model.safetensors").write_bytes(weights)
    with ends_well(share=0):
        assert len(nmtkit.Translator("m", backend="engine", threads=1).translate("The cat sees.", max_len=5)) == 1
