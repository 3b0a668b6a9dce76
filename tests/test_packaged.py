"""Word's and PowerPoint's files, EPUB and PDF."""

import io
import resource
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from archives import docx, epub, members_of, paragraph, pdf, pptx, run, zipped
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from samples import write
from scripted import HOSTILE, shouting, through

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits

BOLD = "<w:b/>"


def field(instruction, shown):
    marks = [f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")]
    return f"{marks[0]}<w:r><w:instrText>{instruction}</w:instrText></w:r>{marks[1]}{run(shown)}{marks[2]}"


REPORT = docx(
    paragraph(
        '<w:pPr><w:jc w:val="center"/></w:pPr>',
        run("The c"),
        '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="0" w:name="_GoBack"/><w:bookmarkEnd w:id="0"/>',
        run("at sees ", '<w:lang w:val="en-GB"/>'),
        run("a ball ", BOLD),
        f'<w:hyperlink w:anchor="top">{run("in the house")}</w:hyperlink>',
        '<w:r><w:footnoteReference w:id="1"/></w:r><w:del><w:r><w:delText>the past</w:delText></w:r></w:del>',
    )
    + "<w:tbl><w:tr><w:tc>"
    + paragraph(run("See "), field("HYPERLINK a", "the dog"), run(" in "), field("DATE", "May"))
    + "</w:tc></w:tr></w:tbl>"
    + paragraph(run("Water is H"), run("2", '<w:vertAlign w:val="subscript"/>'), run("O"))
    + paragraph(f"<w:r><w:pict><w:txbxContent>{paragraph(run('The box'))}</w:txbxContent></w:pict></w:r>"),
    header=paragraph(run("The header")),
    footnotes=f"<w:footnote>{paragraph(run('The note'))}</w:footnote>",
)
SLIDES = pptx(
    '<a:p><a:r><a:rPr lang="en-US"/><a:t>The c</a:t></a:r><a:r><a:rPr lang="en-US" err="1"/><a:t>at </a:t></a:r>'
    '<a:r><a:rPr b="1"/><a:t>runs</a:t></a:r><a:br/><a:fld type="slidenum"><a:t>one</a:t></a:fld><a:endParaRPr/></a:p>'
)


def runs_of(content, member):
    """The text of each run, in stars if it is bold."""
    found = etree.fromstring(members_of(content)[member].encode()).iterfind(".//{*}t")
    is_bold = etree.XPath("../*/*[local-name()='b'] | ../*[@b]")
    return [f"*{each.text}*" if is_bold(each) else each.text for each in found]


def test_docx_has_whole_sentences_translated_with_their_styles_links_and_fields():
    seen = []
    written = through(shouting, REPORT, "docx", seen)
    assert seen[:3] == ["The cat sees ·a ball· ·in the house···", "See ·the dog· in ·", "Water is ·"]
    assert runs_of(written, "word/document.xml") == [
        "THE CAT SEES ", "*A BALL*", " ", "IN THE HOUSE", "SEE ", "THE DOG", " IN ", "May",
        "WATER IS H", "2", "O", "THE BOX",
    ]  # fmt: skip
    assert [runs_of(written, f"word/{own}.xml") for own in ("header", "footnotes")] == [["THE HEADER"], ["THE NOTE"]]
    before, after = members_of(REPORT), members_of(written)
    assert list(after) == list(before)
    assert [name for name in before if before[name] != after[name]] == [name for name in before if "word/" in name]
    for kept in (
        "<w:jc ",
        "bookmarkStart",
        "bookmarkEnd",
        "<w:hyperlink",
        "footnoteReference",
        "the past",
        "<w:fldChar",
    ):
        assert after["word/document.xml"].count(kept) == before["word/document.xml"].count(kept)


def test_pptx_is_translated_likewise():
    written = through(shouting, SLIDES, "pptx")
    assert runs_of(written, "ppt/slides/slide1.xml") == ["THE CAT ", "*RUNS*", "one"]
    assert 'lang="fr"' in members_of(written)["ppt/slides/slide1.xml"]


def test_epub_has_its_pages_contents_title_and_language_translated():
    written = through(shouting, epub('<p>The <a id="a"/>cat<br/></p>'), "epub")
    members, first = members_of(written), zipfile.ZipFile(io.BytesIO(written)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
    assert "THE BOOK</dc:title><dc:creator>The author</dc:creator><dc:language>fr<" in members["book/a.opf"]
    assert "THE START" in members["book/toc.ncx"]
    assert (
        members["book/a b.xhtml"]
        == '<html xml:lang="fr"><head><title/></head><body><p>THE <a id="a"/>CAT<br/></p></body></html>'
    )


@given(HOSTILE)
def test_an_identity_changes_no_part_and_any_text_stays_text(text):
    for kind, member, made in (
        ("docx", "word/document.xml", lambda own: docx(paragraph(run(own)))),
        ("pptx", "ppt/slides/slide1.xml", lambda own: pptx(f"<a:p><a:r><a:t>{own}</a:t></a:r></a:p>")),
        ("epub", "book/a b.xhtml", lambda own: epub(f"<p>{own}</p>")),
    ):
        source = made(escape(f"word {text}"))
        assert members_of(through(str, source, kind)) == members_of(source)
        written = members_of(through(lambda _: text + "\1", made("word"), kind))[member]
        assert "".join(etree.fromstring(written.encode()).itertext()) == text


@given(st.sampled_from([("docx", REPORT), ("epub", epub("<p>a</p>"))]), st.integers(0, 1500), st.binary(max_size=4))
def test_a_damaged_archive_is_read_or_refused(sample, at, junk):
    kind, content = sample
    try:
        assert zipfile.ZipFile(
            io.BytesIO(through(shouting, content[: -at - 4] + junk + content[-at:], kind))
        ).namelist()
    except NmtkitError as error:
        assert "the document" in str(error)  # noqa: PT017


LOCK = '<encryption><CipherReference URI="book/a%20b.xhtml"/></encryption>'


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("docx", b"The cat.", "not what its name says"),
        ("docx", b"\xd0\xcf\x11\xe0", "password"),
        ("docx", epub(""), "it has no .Content_Types"),
        ("docx", docx("<w:p>"), "word/document.xml, line 2: not valid XML"),
        ("epub", epub("", encryption=LOCK), "DRM"),
        ("epub", zipped({str(n): "" for n in range(30)}), "more than 20 members"),
        ("epub", zipped({"a": " " * 3_000_000}), "unpacks to more than 2 MB"),
        ("pdf", b"The cat.", "not a PDF"),
        ("pdf", pdf([], []), "no text, as in a scan"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(kind, content, cause, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 20)
    monkeypatch.setattr(limits, "FILE_BYTES", 2 << 20)
    with pytest.raises(NmtkitError, match=cause):
        through(str, content, kind)


def test_a_pdf_becomes_paragraphs_and_headings():
    first = [(24, 700, "The cat"), (10, 660, "The cat sees a ball in the house, and the dog wants an ap-")]
    first += [
        (10, 648, "ple that my friend finds."),
        (10, 620, "# A <b> is *text*, and it goes on over the"),
        (10, 40, "1"),
    ]
    content, warnings = pdf(first, [(10, 700, "page."), (10, 40, "2")], []), []
    assert through(shouting, content, "pdf", warnings=warnings).decode().split("\n\n") == [
        "# THE CAT",
        "THE CAT SEES A BALL IN THE HOUSE, AND THE DOG WANTS AN APPLE THAT MY FRIEND FINDS.",
        "\\# A &lt;B> IS \\*TEXT\\*, AND IT GOES ON OVER THE PAGE.\n",
    ]
    assert warnings == ["paragraph 1: these pages have no text, and may be scans: 3"]
    assert through(str, content, "pdf", output_name="a.txt").startswith(b"The cat\n\nThe cat sees")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")
def test_a_pdf_cannot_take_all_memory(monkeypatch):
    monkeypatch.setattr(limits, "PDF_MEMORY_BYTES", 200 << 20)
    with pytest.raises(NmtkitError, match="needs more than"):
        through(str, pdf(zlib.compress(b"BT /F 9 Tf " + b"(a) Tj " * 2_000_000, 1)), "pdf")


CAPPED = """
import sys
from scripted import shouting, through
from archives import docx
from nmtkit.errors import NmtkitError

laughs = "".join(f'<!ENTITY a{n + 1} "&a{n};&a{n};">' for n in range(40))
lying = bytearray(docx(" " * 30_000_000))
lying[-22 - 17 - 22 : -22 - 17 - 18] = (100).to_bytes(4, "little")  # the size that the last member declares
cases = [("html", "a " + opening * 30_000) for opening in ("<!--", "{{", "<%", "<a ", "{% comment %}")]
cases += [("markdown", "a " + "<!--" * 30_000)]
cases += [("android", f'<!DOCTYPE a [<!ENTITY a0 "a">{laughs}]><resources>&a40;</resources>'), ("docx", bytes(lying))]
cases += [("html", "<b>" * 30_000 + "<p>a" * 30_000), ("yaml", "[" * 1_000_000), ("mdx", "a {<a " * 2_000)]
cases += [("rst", "a" + " `a *a |a" * 3_000), ("json", '["' + "{n, plural, other {" * 10_000 + '"]')]
for kind, content in cases:
    try:
        through(shouting, content, kind)
    except NmtkitError as error:
        print(kind, error)
"""


def test_hostile_files_are_read_or_refused_under_a_cap_on_memory_and_processor_time():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    done = subprocess.run(
        [sys.executable, "-c", CAPPED], cwd=Path(__file__).parent, preexec_fn=cap, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert [line.split()[0] for line in done.stdout.decode().splitlines()] == ["android", "docx", "html", "yaml"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_a_translation(tmp_path):
    source = members_of(docx(paragraph(run("The c"), run("at "), run("runs", BOLD))))
    write(
        Path("a.docx"), through(shouting, zipped({name: source[name] for name in source if ".." not in name}), "docx")
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "txt:Text", "a.docx"], check=True)
    assert Path("a.txt").read_text("utf-8-sig").strip() == "THE CAT RUNS"
