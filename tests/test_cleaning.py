"""`preprocess --clean`, and `train --augment`."""

import re
from pathlib import Path

import pytest
from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit import files
from nmtkit.data.workfolder import WorkFolder
from nmtkit.preparation.augmentation import Augmenter
from nmtkit.preparation.lexicon import mine_lexicon
from nmtkit.training import checkpoint

LANGUAGES = ("-s", "en", "-t", "fr", "--destdir", "work")
GOOD = [
    *sentence_pairs()[1:],
    ("Is 3 < 5 and 7 > 2?", "Est-ce que 3 < 5 et 7 > 2 ?"),
    ("the man &apos;s dog runs .", "le chien de l&apos; homme court ."),
    ("Room 101 opens at 10:30.", "La salle 101 ouvre à 10 h 30."),
]
NOISE = {
    ("the cat  sees the house.", "Le chat voit la maison."): "duplicate",
    ("The weather is fine today.", "The weather is fine today!"): "untranslated copy",
    ("The children play in the garden.", "Die Kinder spielen draußen im Garten."): "wrong language",
    ("<p>The door is open.</p>", "<p>La porte est ouverte.</p>"): "markup",
    ("The summer was hot.", "L'Ã©tÃ© Ã©tait chaud."): "mojibake",
    ("=1+2 34 56", "=1+2 34 57"): "numbers or symbols",
    ("Yes.", "Il a dit que nous devions tous rentrer à la maison avant la nuit."): "absurd length ratio",
    sentence_pairs()[0]: "overlap with the validation or test set",
}


def test_clean_drops_each_kind_of_noise_and_says_why(cli):
    inputs = (
        "--train",
        write(Path("c"), as_table([*GOOD, *NOISE])),
        "--test",
        write(Path("t"), as_table(sentence_pairs()[:1])),
    )
    report = cli("preprocess", *inputs, "--clean", "--valid-size", 0, *LANGUAGES).err
    assert list(WorkFolder.open("work").examples("train")) == GOOD
    _, *rows = (line.split("\t") for line in files.read_lines("work/dropped.tsv"))
    assert [row[2] for row in rows] == list(NOISE.values())
    assert rows[5][:2] == [" =1+2 34 56", " =1+2 34 57"]  # no formula
    assert all(f"dropped 1: {reason}" in report for reason in NOISE.values())
    cli("preprocess", *inputs, *LANGUAGES)
    assert not Path("work/dropped.tsv").exists()


def test_a_model_finds_pairs_that_are_not_translations(cli):
    pairs = [
        ("I am hungry.", "J'ai faim."),
        ("Where is my book?", "Où est mon livre ?"),
        ("It is cold.", "Il fait froid."),
    ]
    corpus = write(Path("c"), as_table([*pairs, ("My brother has a dog.", "Nous partons demain.")]))
    cli("preprocess", "--train", corpus, "--clean", "--clean-model", "tatoeba-en-fr", *LANGUAGES)
    assert list(WorkFolder.open("work").examples("train")) == pairs


def test_a_lexicon_is_mined_from_sentences():
    lexicon = mine_lexicon(sentence_pairs())
    assert {"cat": "chat", "friend": "ami", "hides": "cache", "ball": "balle"}.items() <= lexicon.items()


@pytest.fixture(scope="module")
def variants():
    examples = [(*pair, "en-fr") for pair in [*sentence_pairs(), ("I met Paul in 1990.", "J'ai vu Paul en 1990.")]]
    augmenter = Augmenter(examples)
    return [variant[:2] for example in examples * 100 if (variant := augmenter.variant(example))]


@pytest.mark.parametrize(
    "pattern",
    [
        r"THE CAT SEES .*\tLE CHAT VOIT .*",
        r"the dog [a-z ]*\tle chien [a-z ]*",
        r"My friend [a-z ]*\tMon ami [a-z ]*",
        r"The cat (?!sees|wants|finds|draws|hides)[a-z]+ a ball\.\tLe chat .*",
        r"house\tmaison",
        r"[^.]*\. [^.]*\.\t[^.]*\. [^.]*\.",
        r".* (\d{3,}) books\.\t.* \1 livres\.",
        r"I met (?!Paul)(\w+) in .*\tJ'ai vu \1 en .*",
        r".*%s.*\t.*%s.*",
    ],
)
def test_augmenting_makes_each_kind_of_variant(variants, pattern):
    assert any(re.fullmatch(pattern, "\t".join(pair)) for pair in variants)


def test_a_word_that_the_corpus_leaves_untranslated_is_not_taught_alone():
    pairs = [
        *sentence_pairs(),
        *((f"{verb} hello", f"{verbe} hello") for verb, verbe in zip("ABC", "DEF", strict=True)),
    ]
    assert mine_lexicon(pairs)["hello"] == "hello"
    examples = [(*pair, "en-fr") for pair in pairs]
    augmenter = Augmenter(examples)
    sources = {variant[0].lower() for example in examples * 100 if (variant := augmenter.variant(example))}
    assert "house" in sources
    assert "hello" not in sources


def test_variants_keep_numbers_and_fields_alike_on_both_sides(variants):
    for source, target in variants:
        assert sorted(re.findall(r"\d+|%\S*[sd]|\{\w*\}", source)) == sorted(
            re.findall(r"\d+|%\S*[sd]|\{\w*\}", target)
        )


def test_augmenting_leaves_validation_alone_and_resumes(cli):
    nmtkit.preprocess(write(Path("c"), as_table(sentence_pairs())), "work", source_lang="en", target_lang="fr")
    cli("train", "work", "--save-dir", "m", "--augment", "--max-update", 1)
    splits = files.read_json("work/variants/augmented/shards/manifest.json")["splits"]
    assert (splits["train"]["examples"] > 95, splits["valid"]["examples"]) == (True, 5)
    cli("train", "work", "--save-dir", "m", "--max-update", 2)
    assert checkpoint.load_run(Path("m")).recipe.augment
