"""Corpora as they come: formats, columns, several files, weights, directions and synthetic pairs."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit.data.batches import Batcher
from nmtkit.data.parallel import read_pairs
from nmtkit.data.workfolder import WorkFolder
from nmtkit.preparation.encoding import Encoding
from nmtkit.store.folder import ModelFolder
from nmtkit.text.languages import language_code

PAIRS = [("The cat sleeps.", "Le chat dort."), ("Where is the station?", "Où est la gare ?")]
CHINESE = [("The cat sleeps.", "猫在睡觉，别吵。"), ("Where is the station?", "车站在哪里？")]
LANGUAGES = ("-s", "en", "-t", "fr", "--destdir", "work")
TMX = """<?xml version="1.0" encoding="{}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx version="1.4"><header/><body>
<tu><tuv xml:lang="fr-FR"><seg>Le <bpt i="1">&lt;b></bpt>chat<ept i="1">&lt;/b></ept> dort.</seg></tuv>
<tuv xml:lang="EN-US"><note>No.</note><seg>The <hi>cat</hi><!-- no --> sleeps.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone.</seg></tuv><tuv xml:lang="de"><seg>Allein.</seg></tuv></tu>
<tu><tuv lang="en"><seg>Where is the station?</seg></tuv><tuv lang="fr"><seg>O&#249; est la gare ?</seg></tuv></tu>
</body></tmx>"""
XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en" target-language="fr"><body>
<group><trans-unit><source>The <g id="1">cat</g> sleeps.</source><target>Le chat<x id="2"/> dort.</target>
<alt-trans><target>Non.</target></alt-trans></trans-unit></group>
<trans-unit><source>Later.</source></trans-unit>
<trans-unit><source>Where is the station?</source><target>Où est la gare ?</target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="fr" trgLang="en"><file><unit>
<segment><source>Le chat dort.</source><target>The cat sleeps.</target></segment>
<ignorable><source> </source></ignorable>
<segment><source>Où est la gare ?</source><target>Where is the station?</target></segment></unit></file></xliff>"""
PO = """msgid ""\nmsgstr "Language: fr_FR\\n"\n\nmsgctxt "pets"\nmsgid "The cat "\n"sleeps."\nmsgstr "Le chat dort."\n
#, fuzzy\nmsgid "Yes"\nmsgstr "Non"\n\nmsgid "Later"\nmsgstr ""\n
msgid "Where is the station?"\nmsgstr "Où est la gare ?"\n\n#~ msgid "Old"\n#~ msgstr "Vieux"\n"""


def examples(split="train"):
    return list(WorkFolder.open("work").examples(split))


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


READABLE = {
    "named.tsv": as_table([("id", "en_text", "fr_text"), *[("1", *pair) for pair in PAIRS]]),
    "pandas.csv": as_table([("", "English", "Français"), *[(str(n), *pair) for n, pair in enumerate(PAIRS)]], ","),
    "unnamed.csv": as_table([("", "0", "1"), *[(str(n), *pair) for n, pair in enumerate(PAIRS)]], ","),
    "numbered.tsv": as_table([(str(n), *pair) for n, pair in enumerate(PAIRS)]),
    "tagged.tsv": as_table([("eng", "fra", *PAIRS[0]), ("eng", "deu", "Yes.", "Ja."), ("fra", "eng", *PAIRS[1][::-1])]),
    "export.tsv": as_table([("11", source, "52", target) for source, target in PAIRS]),
    "links.tsv": as_table([("11", "eng", source, "52", "fra", target) for source, target in PAIRS]),
    "regions.tsv": as_table([("fr-FR", "en-US"), *[pair[::-1] for pair in PAIRS]]),
    "scored.tsv": as_table([(*pair, "0.97") for pair in PAIRS]),
    "three.tsv": as_table([(a, b, c) for (a, c), (_, b) in zip(PAIRS, CHINESE, strict=True)]),
    "tab-in-a-cell.tsv": as_table([("en", "fr"), ('"The cat\tsleeps."', PAIRS[0][1]), PAIRS[1]]),
    "memory.tmx": TMX.format("UTF-8"),
    "wide.tmx": TMX.format("UTF-16").encode("utf-16"),
    "no-suffix": TMX.format("UTF-8"),
    "one.xlf": XLIFF_1,
    "two.xliff": XLIFF_2,
    "fr.po": PO,
    "hub.jsonl": as_lines({"id": 1, "translation": {"fr": target, "en": source}} for source, target in PAIRS),
    "flat.json": json.dumps([{"target": target, "source": source} for source, target in PAIRS], indent=1),
}


@pytest.mark.parametrize("name", READABLE)
def test_every_format_gives_the_same_pairs(cli, name):
    cli("preprocess", "--train", write(Path(name), READABLE[name]), *LANGUAGES)
    assert examples() == PAIRS


def test_semicolons_win_over_commas_in_prose(cli):
    cli("preprocess", "--train", write(Path("c.csv"), "Hello, you;Salut\nYes, sir;Oui\n"), *LANGUAGES)
    assert examples() == [("Hello, you", "Salut"), ("Yes, sir", "Oui")]


@pytest.mark.parametrize("columns", [("question", "Reply"), (3, 2)])
def test_columns_can_be_chosen(cli, columns):
    rows = [("n", "reply", "question", "note"), *[("1", target, source, "Fine.") for source, target in PAIRS]]
    flags = ("--source-column", columns[0], "--target-column", columns[1])
    cli("preprocess", "--train", write(Path("c"), as_table(rows)), *flags, *LANGUAGES)
    assert examples() == PAIRS


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
UNIT = '<tmx><tu><tuv lang="en"><seg>{}</seg></tuv><tuv lang="fr"><seg>b</seg></tuv></tu></tmx>'
REFUSED = {
    "other.tsv": (as_table([("en", "de"), *PAIRS]), "header names en, de"),
    "turned.tsv": (as_table([pair[::-1] for pair in PAIRS]), "--swap"),
    "four.tsv": (as_table([(*pair, *pair) for pair in PAIRS]), "--source-column"),
    "marks.csv": ("a,b;c\nd,e;f\n", "both commas and semicolons"),
    "mac.tsv": ("a\tb\rc\td\r\n", "CR alone"),
    "other.xlf": (XLIFF_1.replace('"fr"', '"de"'), "holds en and de"),
    "other.po": (PO.replace("fr_FR", "de"), "holds de"),
    "broken.po": (PO + "nonsense\n", "not a valid PO"),
    "other.jsonl": ('{"translation": {"en": "a", "de": "b"}}', "no en and fr among"),
    "cut.tmx": (TMX.format("UTF-8")[:300], "not valid XML"),
    "laughs.tmx": (f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]>' + UNIT.format("&e9;"), "not valid XML"),
    "outside.tmx": ('<!DOCTYPE tmx [<!ENTITY e SYSTEM "outside.tmx">]>' + UNIT.format("&e;"), "not valid XML"),
    "deep.tmx": (UNIT.format("<hi>" * 5000 + "</hi>" * 5000), "not valid XML"),
    "page.xml": ("<html/>", "no TMX or XLIFF"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_right_is_refused(cli, name):
    content, cause = REFUSED[name]
    assert cause in cli("preprocess", "--train", write(Path(name), content), *LANGUAGES, code=1).err


def test_swap_reads_the_columns_the_other_way(cli):
    flags = ("--train", write(Path("cmn.txt"), as_table(CHINESE)), "-s", "zh", "-t", "en", "--destdir", "work")
    assert "--swap" in cli("preprocess", *flags, code=1).err
    cli("preprocess", *flags, "--swap")
    assert Path("work/train.en").read_text().splitlines() == [source for source, _ in CHINESE]


@pytest.mark.parametrize("name", ["zh", "zh-TW", "ZH_cn", "zho", "cmn", "Chinese", "中文"])
def test_a_language_has_many_names(name):
    assert language_code(name) == "zh"


def test_corpora_add_up_and_a_folder_is_its_files(cli):
    write(Path("more/a.tmx"), TMX.format("UTF-8")), write(Path("more/b"), "Yes.\tOui.\n")
    report = cli(
        "preprocess", "--train", f"{write(Path('c'), 'Non.' + chr(9) + 'No.')}:swap", "--train", "more", *LANGUAGES
    ).err
    assert examples() == [("No.", "Non."), *PAIRS, ("Yes.", "Oui.")]
    assert "dropped 1: a unit without both" in report


def test_weights_say_how_often_an_epoch_draws_a_pair():
    pairs = sentence_pairs()
    corpora = [
        f"{write(Path(name), as_table(own))}:weight={name}" for name, own in (("2.5", pairs[:20]), ("0.25", pairs[20:]))
    ]
    nmtkit.preprocess(corpora, "work", source_lang="en", target_lang="fr", valid_size=0)
    encoding = Encoding(WorkFolder.open("work"), Path("work"))
    vocabularies = encoding.vocabularies()
    batcher, seen = Batcher(encoding.binarize(vocabularies, shard_bytes=2000), 0, 500), Counter()
    for batch in (batch for epoch in range(40) for batch in batcher.epoch("train", 1, epoch)):
        seen.update(vocabularies.source.decode(row.tolist()) for row in batcher.arrays(batch)["source"])
    heavy, light = ([seen[source] / 40 for source, _ in own] for own in (pairs[:20], pairs[20:]))
    assert (sum(heavy) / 20, sum(light) / 80) == pytest.approx((2.5, 0.25), rel=0.1)
    assert min(light) > 0  # a low weight leaves no pair out for good
    assert batcher.shards.manifest.splits["train"].examples == 70


@pytest.mark.parametrize("step", [1, -1])
def test_synthetic_pairs_are_read_either_way_round_and_stay_out_of_validation(cli, step):
    real, made = sentence_pairs()[::2], sentence_pairs()[1::2]
    synthetic = write(Path("made"), as_table(pair[::step] for pair in made + real))
    cli(
        "preprocess",
        "--train",
        write(Path("c"), as_table(real)),
        "--synthetic",
        synthetic,
        "--valid-size",
        9,
        *LANGUAGES,
    )
    valid, train = set(examples("valid")), set(examples())
    assert (len(valid), valid <= set(real), train) == (9, True, set(real + made) - valid)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), min_size=30, max_size=60, unique=True))
def test_no_sentence_is_in_validation_and_in_training_in_any_direction(tmp_path_factory, numbers):
    folder = tmp_path_factory.mktemp("leak")
    first = write(folder / "ab.tsv", as_table([("aa", "bb"), *[(f"a{a}", f"b{b}") for a, b in numbers]]))
    second = write(folder / "cb.tsv", as_table([("cc", "bb"), *[(f"c{a}", f"b{b + 1}") for a, b in numbers]]))
    options = {"source_lang": "aa", "target_lang": "bb", "both_directions": True, "valid_size": 3}
    summary = nmtkit.preprocess([first, f"{second}:s=cc"], folder / "work", **options)
    work = WorkFolder.open(folder / "work")
    train, valid = ({text for example in work.examples(split) for text in example[:2]} for split in ("train", "valid"))
    assert (bool(valid), train & valid) == (True, set())
    assert sum(summary.kept.values()) + summary.dropped["train"]["shares a sentence with validation"] == 2 * len(
        numbers
    )


def test_one_model_translates_several_directions(cli):
    pairs = sentence_pairs()[::3]
    shouted = [(source, target.upper().replace(" ", " X ")) for source, target in pairs]
    corpora = [write(Path("fr"), as_table(pairs)), f"{write(Path('xx'), as_table(shouted))}:t=xx"]
    nmtkit.preprocess(corpora, "work", source_lang="en", target_lang="fr", both_directions=True, valid_size=0)
    nmtkit.train("work", "m", max_update=300, max_tokens=400, set={"width": 48, "dropout": 0}, device="cpu")
    assert ModelFolder.open(Path("m")).config.directions == (("en", "fr"), ("fr", "en"), ("en", "xx"), ("xx", "en"))
    english, french, other = (
        " ".join(pair[side] for pair in own[:2]) for own, side in ((pairs, 0), (pairs, 1), (shouted, 1))
    )

    def translate(line, *flags):
        return cli("translate", "--model", "m", *flags, stdin=line).lines

    assert translate(english) == translate(english, "-t", "French") == [french]
    assert translate(english, "-t", "xx") == [other]
    assert translate(french, "-s", "fra", "-t", "en", "--format", "tsv") == [f"{french}\t{english}"]
    assert "not fr to xx" in cli("translate", "--model", "m", "-s", "fr", "-t", "xx", code=2).err


def test_a_side_that_is_also_written_keeps_its_punctuation():
    corpus = write(Path("c"), as_table(CHINESE))
    nmtkit.preprocess(corpus, "work", source_lang="zh", target_lang="en", swap=True, both_directions=True)
    (there, _), (back, _), *_ = Encoding(WorkFolder.open("work"), Path("work")).examples("train")
    assert (there[:2], back[:2]) == (
        (">>en<< 猫在睡觉,别吵。", CHINESE[0][0]),
        (">>zh<< " + CHINESE[0][0], CHINESE[0][1]),
    )


def test_a_table_that_lacks_a_language_is_pointed_out(cli):
    corpus = write(Path("half.csv"), "id,fr\n1,Le chat dort.\n2,Le chien court.\n3,Il pleut.\n")
    assert "only numbers the rows" in cli("preprocess", "--train", corpus, *LANGUAGES).err


def test_a_cell_of_several_lines_between_tabs_is_named(cli):
    corpus = write(Path("lines.tsv"), as_table([PAIRS[0], ('"Where is\nthe station?"', PAIRS[1][1])]))
    assert "save the table as CSV" in cli("preprocess", "--train", corpus, *LANGUAGES, code=1).err


def _tuv(language, text):
    return f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>'


def _unit(source, target):
    return f"<trans-unit><source>{source}</source><target>{target}</target></trans-unit>"


def _plural(language, *forms):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "a file"\nmsgid_plural "files"\n'
    return header + "".join(f'msgstr[{index}] "{form}"\n' for index, form in enumerate(forms))


SCRIPTS = f"<tmx><tu>{_tuv('en', 'Book')}{_tuv('zh-TW', '書')}{_tuv('zh-CN', '书')}{_tuv('zh-HK', '書')}</tu></tmx>"
SEGMENT = "<unit><segment{}><source>The house</source><target>{}</target></segment></unit>"
UNFINISHED = (
    f"""<xliff srcLang="en" trgLang="fr"><file>{SEGMENT.format(' state="initial"', "TODO")}"""
    f"""<group translate="no">{SEGMENT.format("", "TODO")}</group>{SEGMENT.format("", "La maison")}</file></xliff>"""
)
BROKEN = 'The<x ctype="lb"/>house'
TWO_FILES = (
    f"""<xliff><file source-language="en" target-language="de">{_unit("The house", "Das Haus")}</file>"""
    f"""<file source-language="en" target-language="fr">{_unit(BROKEN, "La maison")}</file></xliff>"""
)
HOUSE = [("The house", "La maison")]


@pytest.mark.parametrize(
    ("name", "content", "target", "pairs", "left_out"),
    [
        ("a.tmx", SCRIPTS, "zh", [("Book", "书")], 0),
        ("a.tmx", SCRIPTS.replace("zh-TW", "ja"), "zh-Hant", [("Book", "書")], 0),
        ("a.xlf", UNFINISHED, "fr", HOUSE, 2),
        ("a.xlf", TWO_FILES, "fr", HOUSE, 1),
        (
            "a.po",
            _plural("ar", "none", "one", "two", "few", "many", "other"),
            "ar",
            [("a file", "one"), ("files", "few")],
            0,
        ),
        ("a.csv", "Exported on March 3, 2024\nen,fr\nThe house,La maison\n", "fr", HOUSE, 2),
        ("a.csv", '"Exported on March 3, 2024",\nEnglish,French\nThe house,La maison\n', "fr", HOUSE, 2),
    ],
    ids=range(7),
)
def test_only_real_pairs_are_read(name, content, target, pairs, left_out):
    skipped = Counter()
    assert list(read_pairs(str(write(Path(name), content)), ("en", target), "utf-8", skipped)) == pairs
    assert skipped.total() == left_out


def test_latvian_plurals_are_paired_by_the_files_own_rule():
    rule = "Plural-Forms: nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);"
    path = write(Path("a.po"), _plural(f"lv\\n{rule}", "one", "many", "none"))
    assert list(read_pairs(str(path), ("en", "lv"), "utf-8", Counter())) == [("a file", "one"), ("files", "many")]
