"""Catalogues of messages: JSON, YAML, Android, XLIFF and PO, with their plurals."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import polib
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from samples import write
from scripted import HOSTILE, mutated, shouting, through

from nmtkit.documents.formats import FORMATS
from nmtkit.documents.request import Request
from nmtkit.errors import NmtkitError

# Each word in capitals is prose: the source has it in lower case, and a shouting translator restores it.
JSON = r"""{
  "@@locale": "en",  // the remark
  "title": "THE \"CAT\"\nSEES {{name}}, $t(the.key) AND <1>A {thing}</1>",
  "@title": {"description": "the hint"},
  "menu": {"open": {"message": "OPEN", "description": "the hint"}, "items": ["THE DOG", 2, true, null]},
  "icon": "img/the-cat.png", "flag": "true", "date": "dd/mm/yyyy",
  "books_one": "{{count}} BOOK",
  "books_other": "{{count}} BOOKS",
  "who": "{g, select, she {{n, plural, =0 {NONE} one {# BOOK} other {# BOOKS}}} other {NOBODY}}"
}
"""
YAML = """\
# the remark
en:
  plain: THE CAT  # the hint
  quoted: &name 'THE DOG''S %{thing}'
  again: *name
  flags: [yes, 1.5, ~, THE BALL]
  tagged: !!binary dghl
  block: |
    THE FIRST LINE
    THE SECOND
  books:
    one: ONE BOOK
    other: "%{count} BOOKS"
"""
ANDROID = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- the remark -->
    <string name="app" translatable="false">the brand</string>
    <string name="same">@string/app</string>
    <string name="hello">THE CAT\'S <b>BALL</b> &amp; <xliff:g id="who">%1$s</xliff:g>\nNEXT</string>
    <string name="rich"><![CDATA[THE <a href=\"x\">DOG</a>]]></string>
    <string-array name="list"><item>THE HOUSE</item></string-array>
    <plurals name="books">
        <item quantity="one">ONE BOOK</item>
        <item quantity="other">%d BOOKS</item>
    </plurals>
</resources>
"""
XLIFF = """\
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file source-language="en" original="a"><body>
    <trans-unit id="1">
      <source>The <g id="1">cat</g> sees <x id="2"/></source>
    </trans-unit>
    <trans-unit id="2"><source>The dog</source><target state="final">Le chien</target></trans-unit>
    <trans-unit id="3"><source>{n, plural, one {a book} other {{{n}} books}}</source><target/></trans-unit>
    <group translate="no"><trans-unit id="4"><source>The brand</source></trans-unit></group>
  </body></file>
</xliff>
"""
XLIFF_2 = """\
<xliff version="2.0" srcLang="en" trgLang="zh-TW" xmlns="urn:oasis:names:tc:xliff:document:2.0"><file id="a">
<unit id="1"><segment state="initial"><source>The <pc id="1">cat</pc></source></segment></unit></file></xliff>
"""
PO = r"""msgid ""
msgstr ""
"X-Source-Language: en\n"
"Project-Id-Version: a\nPO-Revision-Date: 2024-01-01 00:00+0000\nLast-Translator: a\nLanguage-Team: a\n"
"MIME-Version: 1.0\nContent-Transfer-Encoding: 8bit\n"

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, java-format
msgid "The user {0}"
msgstr ""

msgid "\033[1mBold"
msgstr ""
"""
SAMPLES = {"json": JSON, "yaml": YAML, "android": ANDROID}


def in_lower_case(sample):
    return re.sub(r"(?:(?<=\\n)|\b)(?!CDATA)[A-Z]+\b", lambda found: found[0].lower(), sample)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_the_messages_are_translated_and_nothing_else(kind, newline):
    sample = "\ufeff" + SAMPLES[kind].replace("\n", newline)
    assert through(shouting, in_lower_case(sample), kind, target_lang="en") == sample


@pytest.mark.parametrize("kind", [*SAMPLES, "xliff"])
@given(data=st.data())
def test_any_catalogue_comes_back_unchanged_through_an_identity_or_is_refused(kind, data):
    text = data.draw(mutated(in_lower_case(SAMPLES.get(kind, XLIFF))))
    try:
        text = through(str, text, kind, target_lang="en") if kind == "xliff" else text  # which fills its targets once
        assert through(str, text, kind, target_lang="en") == text
        through(shouting, text, kind, target_lang="ru")
    except NmtkitError as error:
        assert "the document" in str(error)  # noqa: PT017


@given(HOSTILE)
def test_translated_text_stays_text(text):
    def as_read(written):
        """Syntax of messages is written in look-alikes."""
        return written.translate(str.maketrans("｛｝｜‹", "{}|<"))

    value = json.loads(through(lambda _: text, '{"a": "word"}', "json"))["a"]
    assert (as_read(value), re.search("[{}|]|<[a-z]", value)) == (text, None)
    for shape in ("a: word", "a: 'word'", "a: [word]", "a: >-\n  word\n", "a: |-\n  word\n"):
        assert yaml.safe_load(through(lambda _: text, shape, "yaml"))["a"] in (value, [value])
    for shape in ("word", "<![CDATA[word]]>"):
        (string,) = etree.fromstring(
            through(lambda _: text, f"<resources><string>{shape}</string></resources>", "android")
        )
        assert re.sub(r"\\(.)", r"\1", string.text) == value
        assert not re.search(r"""^[@?]|['"]""", re.sub(r"\\.", "_", string.text))
    unit = "<xliff><file><trans-unit><source>word</source></trans-unit></file></xliff>"
    assert etree.fromstring(through(lambda _: text, unit, "xliff")).findtext(".//target") == value
    plural = json.loads(through(lambda _: text, '["{n, plural, other {word}}"]', "json", target_lang="zh"))[0]
    assert re.fullmatch(r"\{n, plural, other \{[^{}#']+\}\}", plural)


def in_russian(text):
    """Each number takes its own form of the word."""
    return re.sub(r"(\d+) (?:book|file)s?", lambda n: f"{n[1]} {dict(zip('125', 'ABC', strict=True))[n[1]]}", text)


def test_icu_gets_the_targets_forms_each_as_a_whole_sentence():
    message = json.dumps(["Take {n, plural, =0 {nothing} one {# book} other {# books}} now"])
    assert json.loads(through(in_russian, message, "json", target_lang="ru")) == [
        "{n, plural, =0 {Take nothing now} one {Take # A now} few {Take # B now} many {Take # C now} "
        "other {Take # books now}}"
    ]
    assert (
        through(shouting, message, "json", target_lang="zh")
        == '["{n, plural, =0 {TAKE NOTHING NOW} other {TAKE # BOOKS NOW}}"]'
    )


def test_an_apostrophe_does_not_quote_the_field_after_it():
    assert through(lambda text: text.replace("the ", "l'"), '["the {item}"]', "json") == '["l’{item}"]'
    assert through(shouting, """["a '{item}' b"]""", "json") == """["A '{item}' B"]"""


def test_a_message_that_is_not_valid_icu_is_left_and_named():
    warnings, text = [], '{\n"a": "{n, plural, one {a book}}"}'
    assert through(shouting, text, "json", warnings=warnings) == text
    assert warnings == [(2, "left untranslated, as it is not valid ICU: its plural is not closed, or has no `other`")]


def test_plurals_under_keys_get_the_targets_forms():
    i18next = '{"a_one": "{{count}} book", "a_other": "{{count}} books", "@@locale": "en"}'
    assert json.loads(through(in_russian, i18next, "json", target_lang="ru")) == {
        "a_one": "{{count}} A", "a_few": "{{count}} B", "a_many": "{{count}} C", "a_other": "{{count}} books",
        "@@locale": "ru",
    }  # fmt: skip
    assert json.loads(through(shouting, i18next, "json", target_lang="zh")).keys() == {"a_other", "@@locale"}
    rails = yaml.safe_load(through(in_russian, in_lower_case(YAML), "yaml", target_lang="ru"))["ru"]["books"]
    assert rails == {"one": "%{count} A", "few": "%{count} B", "many": "%{count} C", "other": "%{count} books"}
    assert list(yaml.safe_load(through(shouting, in_lower_case(YAML), "yaml", target_lang="no"))) == ["no"]
    russian = {"one": "%d A", "few": "%d B", "many": "%d C", "other": "%d books"}
    for target, change, items in (("ru", in_russian, russian), ("zh", shouting, {"other": "%d BOOKS"})):
        root = etree.fromstring(through(change, in_lower_case(ANDROID), "android", target_lang=target).encode())
        assert {item.get("quantity"): item.text for item in root.find("plurals")} == items


def test_xliff_fills_what_lacks_a_translation():
    root = etree.fromstring(through(shouting, XLIFF, "xliff", target_lang="zh"))
    targets = [(own.get("state"), "".join(own.itertext()), len(own)) for own in root.iterfind(".//{*}target")]
    assert targets == [
        ("needs-review-translation", "THE CAT SEES ", 2),
        ("final", "Le chien", 0),
        ("needs-review-translation", "{n, plural, other {{{n}} BOOKS}}", 0),
    ]
    assert root[0].get("target-language") == "zh"
    written = through(shouting, XLIFF_2, "xliff", target_lang="zh")
    assert '"translated"><source>The <pc id="1">cat</pc></source><target>THE <pc id="1">CAT</pc></target>' in written
    with pytest.raises(NmtkitError, match="into zh-TW, not fr"):
        through(str, XLIFF_2, "xliff")


def test_po_gets_valid_plurals_quotes_escapes_and_header():
    written = through(lambda text: in_russian(text).replace("The user", "L'utilisateur"), PO, "po", target_lang="ru")
    catalogue = polib.pofile(written)
    assert (catalogue[0].msgstr_plural, catalogue[1].msgstr) == (
        {0: "%d A", 1: "%d B", 2: "%d C"},
        "L''utilisateur {0}",
    )
    assert (catalogue.metadata["Language"], catalogue.metadata["X-Source-Language"]) == ("ru", "en")
    assert written.endswith('msgstr "\\033[1mBold"\n')


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("target", ["ru", "ar", "lv", "zh", "fr", "sl"])
def test_po_passes_msgfmt_in_any_language(target):
    path = write(Path("out.po"), through(lambda text: f"L'{text}", PO, "po", target_lang=target))
    assert subprocess.run(["msgfmt", "--check", "--use-fuzzy", path]).returncode == 0


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("json", '{"a":\n"b",}', "line 2: not valid JSON"),
        ("json", "[" * 100 + "]" * 100, "nested deeper"),
        ("yaml", "a: b\nc: [d\n", "line 3: not valid YAML"),
        ("yaml", "[" * 100, "nested deeper"),
        ("android", "<resources>\n<string>a & b</string></resources>", "line 2: not valid XML"),
        ("android", "<a>" * 300, "nested deeper"),
        ("android", '<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]><resources>&b;</resources>', "the entity b"),
        ("xliff", '<!DOCTYPE a SYSTEM "a.dtd"><xliff>&b;</xliff>', "the entity b"),
        ("xliff", "<tmx/>", "not XLIFF"),
    ],
    ids=range(9),
)
def test_a_bad_catalogue_is_refused_with_its_cause(kind, text, cause):
    with pytest.raises(NmtkitError, match=cause):
        through(str, text, kind)


def test_yaml_builds_no_objects_and_expands_no_aliases():
    aliases = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(200))
    text = f"a: !!python/object/apply:os.mkdir [made.dir]\nk0: &k0 word\n{aliases}"
    assert through(shouting, text, "yaml") == text.replace("word", "WORD")
    assert not Path("made.dir").exists()


def test_a_po_file_is_translated_into_its_own_script():
    draft = FORMATS["po"].read(PO.replace("X-Source-Language: en", "Language: zh_TW"), Request("a.po", "zh"))
    assert draft.target_lang == "zh-TW"


def test_messages_in_any_script_are_prose():
    assert through(lambda _: "a", '["打开", "第1页", "Открыть", "v1.2"]', "json") == '["a", "a", "a", "v1.2"]'
