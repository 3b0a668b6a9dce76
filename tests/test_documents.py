"""Documents, through translators whose every answer is known."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import lxml.html
import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from samples import write
from scripted import HOSTILE, mutated, shouting, through

from nmtkit import Translator
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.text.passage import MARK

MARKDOWN = """\
---
title: the cat
---
# The cat #

The cat *sees* a [red
ball](http://a.b/c "the title") and `the code`, &amp; \\*more\\*.

> [!NOTE]
> The dog wants
> the house.

- [x] My friend[^1]
  1. finds <b>an apple</b>

| the name | the size |
|---|--:|
| a \\| b | ![the picture](p.png) small |

```sh
echo the cat
```

<p align="center">A child <!-- a remark --> draws</p>

See [the manual] or <http://a.b>.  
The end.

[the manual]: http://a.b/manual
[^1]: The note.
"""  # noqa: W291
HTML = """\
<!DOCTYPE html>
<html lang=en><head><title>The cat</title><style>p { color: red }</style></head>
<BODY class='the body'><!-- the remark -->
<p>The cat <a href="x?a=1&amp;b=2" title="the title">sees
   a <i>ball</i></a> &amp; <code>the &lt;code&gt;</code>.<br/>The dog
<p translate="no">My friend<p>finds <span class="notranslate">an <b>apple</b></span> today
<pre>the text</pre><script>let the = "<p>cat</p>"</script>
"""
SRT = """\
1
00:00:01,000 --> 00:00:02,500
<i>The cat sees</i>

2
00:00:02,600 --> 00:00:04,000  X1:10
<i>a ball in the house.</i>

3
00:00:05,000 --> 00:00:06,000
{\\an8}- The dog?
- My friend.
"""
VTT = """\
WEBVTT the title

NOTE the remark

the name
00:01.000 --> 00:02.000 align:start
<v Léa>The cat &amp; the
dog.
"""
PO = r"""# The remark.
msgid ""
msgstr ""
"Project-Id-Version: x\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
#, c-format
msgctxt "the context"
msgid "The cat sees %d ball.\n"
msgid_plural "The cat sees %d balls.\n"
msgstr[0] ""
msgstr[1] ""

msgid "The dog"
msgstr "Le   chien"

#. The hint.
msgid ""
"_Open the \"house\""
msgstr ""

#~ msgid "The past"
#~ msgstr ""
"""
CSV = 'The title\n\nid;Text;note\n1;"The cat; ""the dog""\nsees";the note\n2;My friend;"the note"\n3;=the(sum);\n'
MAIL = """\
From: lea@example.org
Subject: Re: The cat

Dear Léa,

The cat sees a ball in the house, and the dog wants an apple that
My friend finds today.

> The child draws the house with three books and an apple, and then
> hides it.

- a ball
- an apple
"""
SAMPLES = {"markdown": MARKDOWN, "html": HTML, "srt": SRT, "vtt": VTT, "po": PO, "csv": CSV, "paragraphs": MAIL}


@pytest.mark.parametrize("kind", SAMPLES)
@given(data=st.data())
def test_any_document_comes_back_unchanged_through_an_identity_or_is_refused(kind, data):
    text = data.draw(mutated(SAMPLES[kind]))
    try:
        text = through(str, text, kind) if kind == "po" else text  # which fills its empty messages once
        assert through(str, text, kind) == text
        through(shouting, text, kind)
    except NmtkitError as error:
        assert "the document" in str(error)  # noqa: PT017


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_bom_and_other_line_ends_are_kept(kind, newline):
    def as_saved(text):
        return "\ufeff" + text.replace("\n", newline)

    assert through(shouting, as_saved(SAMPLES[kind]), kind) == as_saved(through(shouting, SAMPLES[kind], kind))


def test_markdown_keeps_all_but_its_prose():
    seen = []
    written = through(shouting, MARKDOWN, "markdown", seen)
    assert "The cat ·sees· a ·red ball· and ·, & *more*." in seen
    for kept in (
        "title: THE CAT\n---\n# THE CAT #\n",
        'THE CAT *SEES* A [RED BALL](http://a.b/c "THE TITLE")\nAND `the code`',
        r"\*MORE\*",
        "> [!NOTE]\n> THE DOG WANTS THE HOUSE.\n",
        "- [x] MY FRIEND[^1]\n  1. FINDS <b>AN APPLE</b>\n",
        "| THE NAME | THE SIZE |\n|---|--:|\n| A \\| B | ![THE PICTURE](p.png) SMALL |",
        "echo the cat",
        '<p align="center">A CHILD <!-- a remark --> DRAWS</p>',
        "SEE [THE MANUAL][the manual] OR <http://a.b>.  \nTHE END.",
        "[the manual]: http://a.b/manual\n[^1]: THE NOTE.\n",
    ):
        assert kept in written


def test_html_keeps_all_but_its_prose():
    expected = HTML.replace("The cat", "THE CAT").replace("sees\n   a <i>ball", "SEES A <i>BALL")
    expected = expected.replace("The dog", "THE DOG").replace("finds", "FINDS").replace("today", "TODAY")
    expected = expected.replace("the title", "THE TITLE").replace("lang=en", "lang=fr")
    assert through(shouting, HTML, "html") == expected


def test_a_sentence_over_two_cues_is_translated_whole_and_shared_again():
    seen = []
    written = through(shouting, SRT, "srt", seen)
    assert seen == ["The cat sees a ball in the house.", "·- The dog?", "- My friend."]
    assert written == shouting(SRT).replace("I>", "i>").replace("AN8", "an8")
    assert through(shouting, VTT, "vtt") == VTT.replace("The cat &amp; the\ndog", "THE CAT &amp;\nTHE DOG")


def test_every_cue_keeps_some_text():
    assert through(lambda _: "Oui.", SRT, "srt").count("<i>Oui.</i>") == 2


def test_po_keeps_what_it_had_and_marks_the_rest_fuzzy():
    written = through(shouting, PO, "po")
    plural, old, label, obsolete = catalogue = polib.pofile(written)
    assert (plural.msgctxt, plural.flags) == ("the context", ["fuzzy", "c-format"])
    assert plural.msgstr_plural == {0: "THE CAT SEES %d BALL.\n", 1: "THE CAT SEES %d BALLS.\n"}
    assert (old.msgstr, old.fuzzy, obsolete.msgstr) == ("Le   chien", False, "")
    assert (label.msgstr, label.fuzzy, label.comment) == ('_OPEN THE "HOUSE"', True, "The hint.")
    assert (catalogue.metadata["Language"], "(n > 1)" in catalogue.metadata["Plural-Forms"]) == ("fr", True)
    chinese = polib.pofile(through(lambda text: "打开%d" if "%" in text else "打开", PO, "po", target_lang="zh"))
    assert (chinese[0].msgstr_plural, chinese[2].msgstr) == ({0: "打开%d\n"}, "打开(_O)")


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("change", [shouting, lambda text: text + " 5 %"])
def test_po_passes_msgfmt(change):
    path = write(Path("out.po"), through(change, PO, "po"))
    assert subprocess.run(["msgfmt", "--check", "--use-fuzzy", path]).returncode == 0


def test_a_po_file_of_another_language_is_refused():
    with pytest.raises(NmtkitError, match="into de, not fr"):
        through(str, PO.replace("Language: ", "Language: de"), "po")


def test_a_table_changes_only_in_its_column():
    expected = CSV.replace('The cat; ""the dog""\nsees', 'THE CAT; ""THE DOG""\nSEES').replace("My friend", "MY FRIEND")
    assert through(shouting, CSV, "csv") == expected
    assert through(shouting, 'a\t"b\nc\td\n', "tsv", columns=["2"]) == 'a\t"B\nc\tD\n'
    with pytest.raises(NmtkitError, match="one of: id, Text, note"):
        through(str, CSV, "csv", columns=[])


def test_mail_is_unwrapped_and_wrapped_again():
    seen = []
    written = through(shouting, MAIL, "paragraphs", seen)
    assert [len(text.split()) for text in seen] == [2, 2, 19, 15, 2, 2]
    assert written == "From: lea@example.org\nSubject: Re: " + shouting(MAIL.partition("Re: ")[2])


@given(HOSTILE)
def test_translated_text_stays_text(text):
    def as_read(html):
        tree = lxml.html.fromstring(f"<div>{html}</div>")
        return [node.tag for node in tree.iter()], tree.text_content().split()

    render = MarkdownIt().enable(["table", "strikethrough"]).render
    for shape in ("word", "# word", "- word", "| word |\n|---|", "<p>word</p>"):
        tags, words = as_read(render(through(lambda _: text, shape, "markdown")))
        assert (tags, words) == (
            as_read(render(shape))[0],
            text.split(),
        )
    (_, (cell, other)) = csv.reader(io.StringIO(through(lambda _: text, "text,n\nword,1\n", "csv")))
    assert (cell, other) == ("'" * (text[0] in "=+-@") + text, "1")
    assert polib.pofile(through(lambda _: text, 'msgid "word"\nmsgstr ""\n', "po"))[0].msgstr == text
    for sample, kind in ((SRT, "srt"), (VTT, "vtt")):
        assert through(lambda _: text, sample, kind).count("-->") == sample.count("-->")


def test_emphasis_that_markdown_cannot_say_is_written_in_html():
    written = through(lambda text: "{}你好，{}世界".format(*MARK.findall(text)), "**Hello,** world", "markdown")
    assert written == "<strong>你好，</strong>世界"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "1\n00:00:01,000 -> 00:00:02,000\nThe cat.\n", "line 2"),
        ("a.srt", "The cat.\n", "no subtitles"),
        ("a.po", 'msgid "a"\nnonsense\n', "not a valid PO"),
        ("a.html", "<div>" * 3000, "nested deeper"),
        ("a.md", ">" * 200 + " a", "nested deeper"),
        ("a.md", b"caf\xe9", "--encoding"),
        ("a.md", "a" * 20_001, "longer than 20,000"),
    ],
    ids=range(7),
)
def test_a_bad_document_leaves_the_old_output(cli, model, monkeypatch, name, content, cause):
    monkeypatch.setattr(limits, "TRANSLATED_CHARACTERS", 20_000)
    out = write(Path("out"), "earlier")
    assert cause in cli("translate", write(Path(name), content), "-o", out, "--model", model, code=1).err
    assert out.read_text() == "earlier"


def test_the_command_translates_a_document_by_its_suffix(cli, model):
    source = write(Path("a.MD"), "# The cat sees a ball.\n\nThe dog wants\nthe house.\n")
    cli("translate", source, "-o", "out.md", "--model", model)
    assert Path("out.md").read_text() == "# Le chat voit une balle.\n\nLe chien veut la maison.\n"
    assert len(cli("translate", source, "--model", model, "--input-format", "lines").lines) == 4
    assert "original" in cli("translate", source, "-o", source, code=2).err


def test_a_file_is_translated_from_bytes_to_bytes(model):
    done = Translator(model).translate_file(b"# The cat sees a ball.\r\n", "../notes/a.md")
    assert (done.content, done.name) == (b"# Le chat voit une balle.\r\n", "a.fr.md")
    assert (done.media_type, done.warnings) == ("text/markdown", [])


def test_a_passage_in_another_language_is_named_by_its_own_line():
    text = "```\ncode\n```\n\nThis is the house where we live.\n\n"
    text += "Ich habe meinen Schlüssel verloren und kann nicht nach Hause.\n"
    with pytest.raises(NmtkitError, match=r"^a\.md, line 7 is in German"):
        Translator(target_lang="fr").translate_file(text.encode(), "a.md")
