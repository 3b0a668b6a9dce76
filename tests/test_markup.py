"""HTML, Markdown's extensions, MDX, reStructuredText and subtitles, through translators whose answers are known."""

import re

import docutils.core
import docutils.nodes
import numpy as np
import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scripted import HOSTILE, mutated, shouting, through

from nmtkit.errors import NmtkitError
from nmtkit.text.passage import MARK
from nmtkit.translation.guard.alignment import place_spans
from nmtkit.translation.guard.masking import Masked, Span

# In these, each word in capitals is prose: the source has it in lower case, and a shouting translator restores it.
EXTENSIONS = """\
+++
title = "THE CAT"
slug = "the cat"
[extra]
title = "the dog"
+++
[TOC]

!!! warning "BE CAREFUL"

    THE CAT :tada: SEES ==A BALL==, AND ++ctrl+c++.

    ```
    the code
    ```

=== "THE TAB"
    THE DOG&nbsp;RUNS TO [THE HOUSE]({{ site.url }}/a b){ .button } AND [`a.b`][a.b].

/// note | THE TITLE
    type: the type

THE NOTE
///

:::tip[THE TIP]
THE TEXT
:::

::: the.module
    options:
      show: the source

{% if x > 1 %}
HELLO {{ user.name | default: "a friend" }} AND <%= user.name %>, SEE {{< ref "the page" >}}.
{% endif %}

{% highlight ruby %}
puts the cat

puts the dog
{% endhighlight %}

THE TERM
:   THE MEANING

> [!tip]- THE TITLE
> THE BODY

a) THE FIRST
#. THE SECOND

*[cpu]: THE PROCESSOR

<div translate="no">

the name

</div>

A <span translate="no">the *brand*</span> AND <abbr title="THE HINT">A WORD</abbr>.
"""
MDX = """\
---
title: THE CAT
id: the cat
---
import Tabs from '@theme/Tabs';
export const Note = ({children}) => {
  const text = 'the cat';

  return <b>{children}</b>;
};

# THE CAT {#the-cat}

<Tabs groupId="the group"
      values={[{label: 'a > b', value: 'the value'}]}>
  <TabItem value="the apple" label="THE APPLE">

    THE APPLE COSTS {props.price * 2} IN <Note color={"red"}>THE SHOP</Note>.

  </TabItem>
  <TabItem value="the pear">THE PEAR</TabItem>
</Tabs>

{/* the remark */}
"""
RST = """\
:orphan:

=======
THE CAT
=======

THE CAT *SEES* ``the code``, :func:`the.name` AND :ref:`THE PAGE <the-label>` [#]_ |version|.

- A BALL FROM `THE SHOP <https://a.b/the-shop>`__::

    the literal

.. note:: THE NOTE

   THE REST

.. code-block:: python
   :caption: THE CAPTION

   print("the cat")

.. include:: the-secret.txt

.. function:: find(the, cat)

   THE FUNCTION

   :param the: THE ARGUMENT
   :type the: a string

.. the remark

THE TERM : the type
   THE MEANING

+----------+-------+
| THE NAME | A DOG |
+==========+=======+
| THE WIDE CELL    |
+------------------+

.. [#] THE FOOTNOTE
"""
ASS = """\
[Script Info]
Title: the film

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,the remark
Dialogue: 0,0:00:01.00,0:00:02.00,Default,the name,0,0,0,,{\\an8}THE CAT, {\\i1}THE DOG{\\i0}.
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 10 0{\\p0}
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,- THE HOUSE?\\N- THE BALL.
"""
PAGE = """\
<html lang="en"><head><meta name="description" content="THE PAGE"><link title="the style">
{% if x > 1 %}<p {% if a %}class="b"{% endif %}>HELLO <%= user.name %>&nbsp;AND {{ a<b }} &copy;{% endif %}
<p><img src="the.png" alt='THE PICTURE'><input placeholder="THE NAME" value="the value">
<form><input type="button" value="THE BUTTON"><input type="submit" name="do" value="the action"></form>
<table><tr><td translate="no">the brand<tr><td>THE CELL</table>
<div translate="no" title="the hint">the name <p translate="yes">THE TEXT</p> the rest</div>
<p>A <span translate="no">the <b translate="yes">BIG</b> brand</span> AND <a lang="de">die Seite</a>
<p>A H<sub>2</sub>o DROP<svg><title>the icon</title></svg> FALLS<noscript><p>THE WARNING</p></noscript>
<textarea placeholder="THE HINT">the text</textarea>
"""
SAMPLES = {"markdown": EXTENSIONS, "mdx": MDX, "rst": RST, "ass": ASS, "html": PAGE}


def in_lower_case(sample):
    return re.sub(r"(?<![\\\w])(?<!\[(?=TOC))[A-Z]+\b(?!<sub)", lambda found: found[0].lower(), sample)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_the_prose_is_translated_and_nothing_else(kind, newline):
    sample = "\ufeff" + SAMPLES[kind].replace("\n", newline)
    assert through(shouting, in_lower_case(sample), kind, target_lang="en") == sample


@pytest.mark.parametrize("kind", SAMPLES)
@settings(max_examples=25)
@given(data=st.data())
def test_any_page_comes_back_unchanged_through_an_identity(kind, data):
    text = data.draw(mutated(in_lower_case(SAMPLES[kind])))
    try:
        assert through(str, text, kind) == text
        through(shouting, text, kind)
    except NmtkitError as error:
        assert kind == "ass"
        assert "the document" in str(error)  # noqa: PT017


def rst_tree(text):
    return docutils.core.publish_doctree(text, settings_overrides={"halt_level": 2, "doctitle_xform": False})


@settings(max_examples=25)
@given(HOSTILE)
def test_translated_text_stays_text(text):
    page = turbohtml.parse(through(lambda _: text, "<p title=word>word", "html"))
    (paragraph,) = page.select("body *")
    assert (paragraph.text, dict(paragraph.attrs)) == (text, {"title": text})
    for kind in ("html", "markdown", "mdx"):
        assert not re.search(r"\{[{%#]" if kind == "html" else r"[{<]", through(lambda _: text, "word", kind))
    for shape in ("word", "word\n====", "- word", "+------+\n| word |\n+------+"):
        before, after = rst_tree(shape), rst_tree(through(lambda _: text, shape, "rst"))
        assert [node.tagname for node in after.findall()] == [node.tagname for node in before.findall()]
        assert after.astext().split() == text.split()
    dialogues = through(lambda own: "".join(MARK.findall(own)) + text, ASS, "ass")
    assert [dialogues.count(mark) for mark in "{}\\\n"] == [ASS.count(mark) for mark in "{}\\\n"]


def test_escaped_markup_in_the_source_stays_escaped():
    assert through(shouting, "<p>a &lt;script&gt; &#123;{ b", "html") == "<p>A &lt;SCRIPT&gt; &#123;{ B"
    assert through(shouting, r"a \<b> \*c\*", "markdown") == r"A &lt;B> \*C\*"


@pytest.mark.parametrize("change", [lambda text: MARK.sub("", text), lambda text: text[::-1], lambda text: text * 2])
def test_a_translation_that_would_break_its_markup_is_not_written(change):
    warnings = []
    assert through(change, "<p>\n<p>a <b>cat</b>", "html", warnings=warnings) == "<p>\n<p>a <b>cat</b>"
    assert warnings == [(2, "left untranslated, as its markup would not have survived")]


def test_the_language_and_direction_of_a_page_are_set():
    assert through(shouting, "<html><p>a", "html", target_lang="zh_tw") == '<html lang="zh-TW"><p>A'
    assert through(shouting, "<html lang=en><p>a", "html", target_lang="Arabic") == '<html dir="rtl" lang=ar><p>A'


def test_an_option_sends_what_it_sent_before():
    written = through(shouting, '<select><option>red "a"<option value=b>blue</option></select>', "html")
    assert written == '<select><option value="red &quot;a&quot;">RED "A"<option value=b>BLUE</option></select>'


def test_a_sentence_is_whole_across_controls_and_ruby():
    seen = []
    page = (
        "<p>Press <button>go</button> or <label>this <input></label> in <ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>."
    )
    assert through(shouting, page, "html", seen).endswith("IN <ruby>東京<rt>とう</rt><rt>きょう</rt></ruby>.")
    assert seen == ["Press ·go· or ·this ·· in ·東京·."]


def test_a_declared_encoding_is_read_and_the_declaration_put_right():
    page = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<html><head><script src="a"/></head><p>café</p></html>'
    written = through(shouting, page.encode("latin-1"), "html").decode()
    assert written == page.replace("ISO-8859-1", "utf-8").replace("café", "CAFé").replace("<html", '<html lang="fr"')


def test_implied_end_tags_are_not_nesting():
    assert through(shouting, "<table>" + "<tr><td>a<td>b" * 1001, "html") == "<table>" + "<tr><td>A<td>B" * 1001


def test_a_link_to_a_translated_heading_resolves():
    page = "[Go](#getting-started), [again](#use-1)\n\n# Getting started\n\n# Use\n\n# Use\n"
    written = MarkdownIt().render(
        through(lambda text: text.replace("Getting started", "开始").replace("Use", "用"), page, "markdown")
    )
    assert re.findall("<h1>(.*)</h1>", written) == ['开始<a id="getting-started"></a>', "用", '用<a id="use-1"></a>']
    assert (
        through(lambda _: "开始", "# A & b\n", "markdown", anchors="html")
        == '# 开始<a id="a--b"></a><a id="a-b"></a>\n'
    )
    assert through(lambda _: "开始", "# A b\n", "markdown", anchors="attribute") == "# 开始 {#a-b}\n"


def test_rst_is_valid_in_chinese_with_its_links_titles_and_tables():
    page = (
        "The start\n=========\n\nSee `the start`_ or ``code`` in *it*.\n\n=== ===\nan  ox\n=== ===\nup  so\n=== ===\n"
    )
    tree = rst_tree(through(lambda text: re.sub("[A-Za-z]+ ?| ", "中文字", text), page, "rst"))
    (link,), (section,) = tree.findall(docutils.nodes.reference), tree.findall(docutils.nodes.section)
    assert (link["refid"] in section["ids"], link.astext(), section[0].astext()) == (True, *["中文字中文字"] * 2)
    assert [node.astext() for node in tree.findall(docutils.nodes.literal)] == ["code"]
    assert [node.astext() for node in tree.findall(docutils.nodes.entry)] == ["中文字"] * 4


def test_chinese_subtitles_break_between_words():
    cue = "1\n00:00:01,000 --> 00:00:02,000\nWe will go\nthere tomorrow.\n"
    assert through(lambda _: "我们明天出发", cue, "srt").split("\n")[2:4] == ["我们", "明天出发"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\n我在用iPhone。\nI am using\nan iPhone.\n"),
        ("ass", "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,,,0,0,0,,我在用iPhone。\\NI am using\\Nan iPhone.\n"),
    ],
)
def test_each_language_of_a_cue_is_a_passage_of_its_own(kind, text):
    seen = []
    written = through(lambda own: own if own.isascii() else "A phone.", text, kind, seen)
    assert (seen, written) == (["我在用iPhone。", "I am using an iPhone."], text.replace("我在用iPhone。", "A phone."))


def test_a_cue_may_start_with_a_space_and_keeps_its_times_in_order():
    cue = "WEBVTT\n\n00:01.000 --> 00:04.000\n \nred <00:02.000>big <00:03.000>car\n"
    written = through(lambda text: "auto {1}grande {0}rouge".format(*MARK.findall(text)), cue, "vtt")
    assert written.endswith("\n \nauto <00:02.000>grande <00:03.000>rouge\n")


@pytest.mark.parametrize(
    ("source", "written", "losses", "expected"),
    [
        ("I see the <cat>", "Je vois le chat", [0, 0, 3, 5], "Je vois le <chat>"),
        ("I see <the cat>", "Je vois le chat", [0, 0, 3, 5], "Je vois <le chat>"),
        ("我看见<猫>", "I see the cat", [0, 0, 3, 5], "I see the <cat>"),
        ("I like Java<Script>", "J'aime JavaScript", [0, 5], "J'aime Java<Script>"),
        ("<H>ello friend", "Bonjour ami", [5, 0], "<Bonjour> ami"),
    ],
)
def test_marks_take_in_neither_an_article_nor_more_of_a_word(source, written, losses, expected):
    masked = Masked(re.sub("[<>]", "", source), spans=[Span("<", ">", source.index("<"), source.index(">") - 1)])
    ends = [word.end() for word in re.finditer(r"\S+", written)]
    assert place_spans(masked, written, ends, [np.array(losses, np.float32)]) == expected
