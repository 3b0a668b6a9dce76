"""Folders, several targets, updating and the memory."""

import json
import random
import re
from pathlib import Path

import polib
import pytest
import yaml
from archives import docx, epub, members_of, paragraph, run, zipped
from samples import write
from scripted import Scripted, shouting, through

from nmtkit import NmtkitError, UsageError, translate_files

CAT, DOG, BALL, HOUSE = (
    "The cat sleeps on the sofa all day.",
    "The dog wants to go for a walk.",
    "A red ball lies in the garden.",
    "My friend is painting the house.",
)


def update(source, output, change=shouting, **options):
    """The report, with what was translated."""
    translator = Scripted(change)
    report = translate_files(source, output, translator=translator, **{"update": True} | options)
    report.seen = translator.seen
    return report


def page(*blocks):
    return "\n\n".join(blocks) + "\n"


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write(Path(name), content)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_folder_is_translated_for_each_target_and_the_rest_is_copied():
    copied = {
        "img/a.png": b"\x89PNG\0", "a.css": b"p { color: red }", "requirements.txt": b"requests\nrich>=13\n",
        "mkdocs.yml": b"site_name: The site\ntheme: material\nnav: [index.md]\n", "data.csv": b"the cat,1\n",
        "package.json": b'{"name": "site", "version": "1.0.0", "scripts": {"build": "vite build"}}', ".a/b.md": b"kept",
    }  # fmt: skip
    prose = {"index.md": page(CAT), "guide/b.txt": page(DOG), "locales/en.json": '["save"]', "c.yml": "a: Open a file"}
    for name, content in (copied | prose | {".git/HEAD": "a"}).items():
        put(f"docs/{name}", content)
    for _ in range(2):  # the translations lie within the source
        update("docs", "docs/site/{lang}", target_lang="zh,fr", update=False)
        for target in ("zh", "fr"):
            written = {name: own for name, own in tree(f"docs/site/{target}").items() if ".nmtkit" not in name}
            assert written == copied | {name: shouting(own).replace("A:", "a:").encode() for name, own in prose.items()}


def test_batches_are_filled_across_files_and_a_repeated_passage_is_translated_once():
    for number in range(9):
        put(f"docs/{number}.md", page(CAT, f"Page {number}"))
    translator = Scripted()
    assert str(translate_files("docs", "out", translator=translator)).startswith("18 translated, 0 kept, 0 edited")
    assert (translator.batches, translator.seen.count(CAT)) == ([4, 4, 2], 1)


def test_a_bad_file_is_named_and_the_others_are_done():
    def failing(text):
        if text == "Die Katze":
            raise NmtkitError("line 7 is in German")
        return shouting(text)

    for name, text in {
        "a.md": CAT,
        "b.md": page(DOG, "Die Katze", BALL),
        "c.md": page(BALL, HOUSE),
        "en.json": "{",
    }.items():
        put(f"docs/{name}", text)
    failures = update("docs", "out", failing).failures
    assert sorted(each.partition(" (")[0] for each in failures) == [
        "docs/b.md, line 3 is in German", "docs/en.json, line 1: not valid JSON",
    ]  # fmt: skip
    assert [path.read_text() for path in sorted(Path("out").glob("*.md"))] == [
        shouting(CAT),
        shouting(page(BALL, HOUSE)),
    ]


def test_links_lead_neither_out_of_the_source_nor_out_of_the_output():
    put("docs/sub/a.md", CAT), put("secret.md", DOG), Path("elsewhere").mkdir(), Path("out").mkdir()
    Path("docs/b.md").symlink_to("../secret.md")
    Path("out/sub").symlink_to("../elsewhere")
    assert len(update("docs", "out").failures) == 2
    assert (tree("elsewhere"), list(Path("out").iterdir())) == ({}, [Path("out/sub")])


def test_a_link_to_a_heading_in_another_file_resolves():
    put("docs/a.md", "[Go](b.md#getting-started)\n"), put("docs/b.md", "# Getting started\n")
    update("docs", "out", lambda text: text.replace("Getting started", "开始"))
    assert Path("out/b.md").read_text() == '# 开始<a id="getting-started"></a>\n'


def test_a_second_run_translates_only_what_changed_and_keeps_corrections():
    source = put("a.md", page("# The title", CAT, DOG, "```\n# the code\n```", BALL, "The end."))
    update(source, "b.md")
    edit("b.md", shouting(CAT), "Le chat dort.\n\nToute la journée.")
    edit("b.md", shouting(DOG), "Le chien veut sortir.")
    edit("b.md", "# the code", "# le code")
    edit("b.md", shouting(BALL), f"{shouting(BALL)}\n\n> Note du traducteur.")
    corrected = Path("b.md").read_text()
    assert (update(source, "b.md").seen, Path("b.md").read_text()) == ([], corrected)
    put(source, page("# The title", BALL, HOUSE, "```\n# the code\n```", DOG, "- A list.", CAT, "The very end."))
    report = update(source, "b.md")
    assert (report.seen, report.translated, report.kept) == ([HOUSE, "A list.", "The very end."], 3, 4)
    assert Path("b.md").read_text() == page(
        "# THE TITLE", shouting(BALL), "> Note du traducteur.", shouting(HOUSE), "```\n# le code\n```",
        "Le chien veut sortir.", "- A LIST.", "Le chat dort.\n\nToute la journée.", "THE VERY END.",
    )  # fmt: skip


SHAPES = {
    "md": lambda texts: page(*texts),
    "markdown": lambda texts: "".join(f"{number}. {text}\n" for number, text in enumerate(texts, 1)),
    "html": lambda texts: "<div>" + "".join(f"<p>{text}</p>" for text in texts) + "</div>",
    "txt": lambda texts: "\r\n".join(texts),
    "rst": lambda texts: page(*texts),
}


@pytest.mark.parametrize("suffix", SHAPES)
@pytest.mark.parametrize("seed", range(4))
def test_corrections_follow_their_passages_through_any_edits(suffix, seed):
    chance, words = random.Random(seed), re.findall("[a-z]{2,}", CAT + DOG + BALL + HOUSE)

    def sentence():
        return " ".join(chance.choices(words, k=chance.randint(4, 12))) + "."

    sources, corrections = [sentence() for _ in range(10)], {}
    for _ in range(4):
        update(put(f"a.{suffix}", SHAPES[suffix](sources)), output := Path(f"b.{suffix}"))
        assert output.read_bytes().decode() == SHAPES[suffix]([corrections.get(own, shouting(own)) for own in sources])
        corrections |= {own: sentence().title() for own in chance.sample(sources, chance.choice([1, 3, 10]))}
        put(output, SHAPES[suffix]([corrections.get(own, shouting(own)) for own in sources]))
        sources.insert(chance.randint(0, 9), sources.pop(chance.randint(0, 9)))
        sources.insert(chance.randint(0, 10), sentence())


def test_a_correction_whose_source_changed_stays_and_is_reported_until_it_is_revised():
    source = put("a.md", page(CAT, DOG, BALL))
    update(source, "b.md")
    edit("b.md", shouting(DOG), "Le chien veut sortir.")
    put(source, page(CAT, HOUSE, DOG.replace("walk", "long walk"), BALL))
    for _ in range(2):
        assert update(source, "b.md").stale == ["b.md, line 5"]
        assert Path("b.md").read_text() == page(shouting(CAT), shouting(HOUSE), "Le chien veut sortir.", shouting(BALL))
    edit("b.md", "sortir", "sortir longtemps")
    assert update(source, "b.md").stale == []
    edit(source, "long walk", "short walk")
    assert update(source, "b.md").stale == ["b.md, line 5"]
    edit("b.md", "Le chien veut sortir longtemps.\n\n", "")
    assert update(source, "b.md").stale == []
    assert Path("b.md").read_text() == shouting(source.read_text())


def test_a_correction_whose_source_is_gone_is_kept_in_the_record_until_that_comes_back(caplog):
    source = put("a.md", page(CAT, DOG))
    update(source, "b.md")
    edit("b.md", shouting(DOG), "Le chien.")
    update(put(source, page(CAT)), "b.md")
    assert (Path("b.md").read_text(), ".nmtkit/b.md.record" in caplog.text) == (page(shouting(CAT)), True)
    assert Path(".nmtkit/b.md.record").read_text().endswith(' "Le chien."\n')
    update(put(source, page(DOG, CAT)), "b.md")
    assert Path("b.md").read_text() == page("Le chien.", shouting(CAT))


def test_the_record_changes_by_a_line_for_a_passage_and_is_checked():
    source, record = put("a.md", page(CAT, DOG, BALL)), Path(".nmtkit/b.md.record")
    update(source, "b.md")
    before = record.read_text().split("\n")
    update(put(source, page(CAT, HOUSE, DOG, BALL)), "b.md")
    added = [line.split()[0] for line in record.read_text().split("\n") if line not in before]
    assert (before[0], added[:2], len(added)) == ("nmtkit record 1", ["source", "output"], 3)
    for old, new, cause in (("part\n", "part\n<<<<<<< HEAD\n", "line 5: damaged"), ("record 1", "record 2", "newer")):
        edit(record, old, new)
        with pytest.raises(NmtkitError, match=cause):
            update(source, "b.md")


def test_without_a_record_nothing_is_overwritten(caplog):
    for name in ("a.md", "a.png"):
        put(f"docs/{name}", CAT), put(f"out/{name}", "Le chat.")
    update("docs", "out")
    assert (set(tree("out").values()), caplog.text.count("is left as it is")) == ({b"Le chat."}, 2)
    with pytest.raises(NmtkitError, match="no record"):
        update("docs/a.md", "out/a.md")
    with pytest.raises(UsageError, match="also an input"):
        update("docs", "docs")
    with pytest.raises(UsageError, match="only PO and XLIFF"):
        update("docs/a.md", "docs/a.md")


def test_a_catalogue_keeps_what_it_has_with_its_order_and_indents():
    source = put(
        "en.json",
        json.dumps({"new": "first", "menu": {"a": "open", "b": "close"}, "c": "quit", "e": "empty"}, indent=2),
    )
    put("fr.json", json.dumps({"c": "Quitter", "menu": {"a": "Ouvrir"}, "own": "À nous", "e": ""}, indent=4))
    assert update(source, "fr.json").seen == ["first", "close", "empty"]
    expected = {"new": "FIRST", "c": "Quitter", "menu": {"a": "Ouvrir", "b": "CLOSE"}, "own": "À nous", "e": "EMPTY"}
    assert Path("fr.json").read_text() == json.dumps(expected, indent=4)
    put(
        source,
        json.dumps({"menu": {"a": "open", "b": "shut"}, "c": "leave", "e": "empty", "f": {"g": "more"}}, indent=2),
    )
    report = update(source, "fr.json")
    assert (report.seen, report.kept, report.stale) == (["shut", "more"], 2, ["fr.json, line 2"])
    expected = {"c": "Quitter", "menu": {"a": "Ouvrir", "b": "SHUT"}, "own": "À nous", "e": "EMPTY", "f": {"g": "MORE"}}
    assert Path("fr.json").read_text() == json.dumps(expected, indent=4)


def test_yaml_and_android_keep_their_comments_and_gain_their_plurals():
    put("en.yml", "en:\n  a: open\n  # the hint\n  b:\n    one: a book\n    other: '%{count} books'\n  c: quit\n")
    put("fr.yml", "# Le nôtre\nfr:\n    a: Ouvrir  # vu\n    c: Quitter\n")
    update("en.yml", "fr.yml")
    assert Path("fr.yml").read_text().startswith("# Le nôtre\nfr:\n    a: Ouvrir  # vu\n    # the hint\n    b:\n")
    books = {"one": "A BOOK", "many": "%{count} BOOKS", "other": "%{count} BOOKS"}
    assert yaml.safe_load(Path("fr.yml").read_text()) == {"fr": {"a": "Ouvrir", "b": books, "c": "Quitter"}}
    assert update("en.yml", "fr.yml").seen == []
    put("en.xml", '<resources>\n <string name="a">open</string>\n <string name="b">quit</string>\n</resources>')
    put("fr.xml", old := '<resources>\n\t<!-- vu -->\n\t<string name="a">Ouvrir</string>\n</resources>')
    update("en.xml", "fr.xml")
    assert Path("fr.xml").read_text() == old.replace("\n</", '\n\t<string name="b">QUIT</string>\n</')


def test_po_is_updated_in_place_or_from_its_template():
    header = 'msgid ""\nmsgstr "Language: zh_TW\\n"\n\n'
    put("zh.po", header + '# Vu.\nmsgid "open"\nmsgstr "開啟"\n\nmsgid "quit"\nmsgstr ""\n')
    assert translate_files("zh.po", translator=Scripted(languages=("en", None)), update=True).translated == 1
    put("a.pot", 'msgid ""\nmsgstr ""\n\n#: a.c:1\nmsgid "new"\nmsgstr ""\n\nmsgid "open"\nmsgstr ""\n')
    assert update("a.pot", "zh.po", target_lang="zh").seen == ["new"]
    entries = [(each.msgid, each.msgstr, each.tcomment, each.occurrences) for each in polib.pofile("zh.po")]
    assert entries == [("new", "NEW", "", [("a.c", "1")]), ("open", "開啟", "Vu.", []), ("quit", "QUIT", "", [])]


def test_a_document_that_word_saved_again_keeps_its_corrections_and_a_copy():
    def report(*texts):
        return docx("".join(paragraph(run(text), run(" now", "<w:b/>")) for text in texts))

    update(source := put("a.docx", report(CAT, DOG)), "b.docx")
    members = members_of(Path("b.docx").read_bytes())
    resaved = members["word/document.xml"].replace(shouting(DOG), "Le chien.").replace("<w:p>", '<w:p w:rsidR="1">')
    put("b.docx", edited := zipped(members | {"word/document.xml": resaved}))
    assert (update(source, "b.docx").kept, Path("b.docx").read_bytes()) == (2, edited)
    assert update(put(source, report(BALL, DOG, CAT)), "b.docx").seen == [f"{BALL} ·now·"]
    expected = through(
        lambda text: shouting(text.replace(DOG, "\1")).replace("\1", "Le chien."), source.read_bytes(), "docx"
    )
    assert members_of(Path("b.docx").read_bytes()) == members_of(expected)
    assert [path.read_bytes() for path in Path(".nmtkit").glob("*.docx")] == [edited]


def test_a_book_is_updated_page_by_page():
    update(put("a.epub", epub(f"<p>{CAT}</p>")), "b.epub")
    assert update(source := put("a.epub", epub(f"<p>{DOG}</p><p>{CAT}</p>")), "b.epub").seen == [DOG]
    assert members_of(Path("b.epub").read_bytes()) == members_of(through(shouting, source.read_bytes(), "epub"))


def test_the_memory_gives_passages_and_sentences_as_they_are():
    put("approved.fr.tsv", f"en\tfr\n{CAT}\tLe *chat* dort.\n{DOG}\tLe chien.\nRun `it` now\tLancez `it`\n")
    source = put("a.md", page(f"# **{CAT}**", f"{BALL} {DOG}", "Run `it` now", HOUSE))
    update(source, "b.md")
    report = update(source, "b.md", memory="approved.{lang}.tsv")
    assert Path("b.md").read_text() == page(
        r"# **Le \*chat\* dort.**", f"{shouting(BALL)} Le chien.", "Lancez `it`", shouting(HOUSE)
    )
    assert report.seen == [BALL]


def test_the_command_takes_folders_and_counts_and_names_what_failed(cli, model):
    put("docs/a.md", "The cat sees a ball.\n"), put("docs/b.srt", "The cat.")
    done = cli("translate", "docs", "-t", "fr", "-o", "site/{lang}", "--model", model, code=1)
    assert Path("site/fr/a.md").read_text() == "Le chat voit une balle.\n"
    assert done.err.splitlines()[-2] == "1 translated, 0 kept, 0 edited by hand while their source changed"
    assert "docs/b.srt, line 1: no subtitles" in done.err.splitlines()[-1]
    put("m.tsv", "en\tfr\nThe dog.\tUn toutou.\n")
    assert cli("translate", "--memory", "m.tsv", "--model", model, stdin="The dog.\n").out == "Un toutou.\n"
    assert "also an input" in cli("translate", "docs/a.md", "--memory", "m.tsv", "-o", "m.tsv", code=2).err
    assert "{lang}" in cli("translate", "docs", "-t", "fr,zh", "-o", "site", code=2).err
    assert "-o" in cli("translate", "docs", code=2).err


@pytest.mark.parametrize(("name", "content"), [("a.toml", "a = 1"), ("a.xml", "<svg/>"), ("a.bin", b"PK\3\4")])
def test_a_structured_file_that_cannot_be_read_is_refused_by_name(cli, model, name, content):
    error = cli("translate", put(name, content), "--model", model, code=1).err
    assert (name in error, "docx, pptx, epub" in error) == (True, True)
    assert len(cli("translate", name, "--model", model, "--input-format", "lines").lines) == 1


def test_a_list_without_keys_is_updated_by_place():
    source = put("en.json", json.dumps([CAT, DOG]))
    put("fr.json", '["Le chat."]')
    with pytest.raises(NmtkitError, match="no record"):
        update(source, "fr.json")
    update(source, "de.json")
    edit("de.json", shouting(DOG), "Der Hund.")
    update(put(source, json.dumps([DOG, BALL, CAT])), "de.json")
    assert json.loads(Path("de.json").read_text()) == ["Der Hund.", shouting(BALL), shouting(CAT)]


def test_the_language_at_the_root_of_a_catalogue_stays_its_own():
    update(put("en.yml", "en:\n  a: open\n  b: quit\n"), put("zh.yml", "zh-CN:\n  a: 打开\n"), target_lang="zh")
    assert Path("zh.yml").read_text() == "zh-CN:\n  a: 打开\n  b: QUIT\n"
