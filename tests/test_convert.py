import json
import os
import struct
from pathlib import Path

import pytest
import torch
from samples import DATA, entailment_rows, sentence_pairs, write

import nmtkit
from nmtkit.models.building import load_network

transformers = pytest.importorskip("transformers")
from foreign import save_marian, save_t5  # noqa: E402

SOURCE, TARGET = sentence_pairs()[7]


def compare_logits(reference, folder, source, target):
    vocabularies = folder.vocabularies
    source = torch.tensor([[*vocabularies.source.encode(source), vocabularies.source.specials.eos]])
    target = torch.tensor([[*vocabularies.target.encode(target), vocabularies.target.specials.eos]])
    network = load_network(folder)
    with torch.no_grad():
        expected = reference(input_ids=source, labels=target).logits
        found = network.logits(network.features(network.shifted(target), network.read(source)))
    if reference.config.model_type == "marian":  # Marian has no <pad>, so it must get no probability
        is_pad = torch.arange(found.shape[-1]) == reference.config.pad_token_id
        assert found.softmax(-1)[..., is_pad].max() < 1e-30
        found, expected = found[..., ~is_pad], expected[..., ~is_pad]
    torch.testing.assert_close(found, expected, atol=5e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "save", [save_t5, lambda folder: save_t5(folder, flan=True), save_marian], ids=["t5", "flan", "marian"]
)
def test_an_import_matches_transformers_and_is_an_ordinary_model(cli, work, save):
    reference = save(Path("hf"))
    compare_logits(reference, nmtkit.import_model("hf", "ours"), " ".join([SOURCE] * 15), " ".join([TARGET] * 9))
    exact, fast = (
        next(nmtkit.Translator("ours", backend=b, device="cpu").score([(SOURCE, TARGET)])) for b in ("torch", "auto")
    )
    assert fast.score == pytest.approx(exact.score, rel=0.03)
    assert (
        "<pad>"
        not in cli(
            "translate",
            "--model",
            "ours",
            "--format",
            "fairseq",
            "--search",
            "sample",
            "--temperature",
            9,
            stdin=SOURCE,
        ).out
    )
    cli("train", work, "--save-dir", "tuned", "--finetune-from-model", "ours", "--max-update", 20, "--lr", 0.01)
    assert next(nmtkit.Translator("tuned").score([(SOURCE, TARGET)])).score > exact.score


def test_marian_tokenises_like_transformers():
    save_marian(Path("hf"))
    theirs = transformers.MarianTokenizer("hf/source.spm", "hf/target.spm", "hf/vocab.json")
    ours = nmtkit.import_model("hf", "ours").vocabularies
    assert [*ours.source.encode(f">>fra<< {SOURCE}"), 0] == theirs(f">>fra<< {SOURCE}").input_ids
    assert [*ours.target.encode(TARGET), 0] == theirs(text_target=TARGET).input_ids
    assert ours.target.decode(ours.target.encode(TARGET)) == TARGET


@pytest.mark.parametrize("shared", [True, False], ids=["one table", "two tables"])
def test_marian_with_separate_vocabularies_writes_the_words_that_transformers_does(shared):
    reference = save_marian(Path("hf"), separate=True, shared=shared)
    theirs, folder = transformers.MarianTokenizer.from_pretrained("hf"), nmtkit.import_model("hf", "ours")
    assert [*folder.vocabularies.target.encode(TARGET), 0] == theirs(text_target=TARGET).input_ids
    compare_logits(reference, folder, SOURCE, TARGET)
    translator = nmtkit.Translator("ours", backend="torch", device="cpu", target_lang="fr")
    (ours,) = translator.translate(SOURCE, beam=1, max_len=8, raw=True)
    options = {"max_new_tokens": 9, "suppress_tokens": [reference.config.pad_token_id]}
    (written,) = reference.generate(**theirs(f">>fra<< {SOURCE}", return_tensors="pt"), **options)
    assert ours.text == theirs.decode(written, skip_special_tokens=True) != ""


def test_a_folder_is_converted_once_and_languages_find_the_prefix(cli):
    save_t5(Path("hf"))
    flags = ("translate", "--model", "hf", "--format", "jsonl", "--max-len", 5)
    first = cli(*flags, "-s", "en", "-t", "de", stdin=SOURCE)
    second = cli(*flags, "--source-prefix", "translate English to German: ", stdin=SOURCE)
    assert ("converting" in first.err, "converting" in second.err) == (True, False)
    assert (first.records[0]["source_lang"], second.records[0]["source_lang"]) == ("en", None)
    assert first.out == second.out.replace("null", '"en"', 1)
    assert first.records[0]["score"] != cli(*flags, stdin=SOURCE).records[0]["score"]
    assert "en-de" in cli(*flags, "-s", "en", "-t", "ja", code=2).err


def test_fine_tuning_keeps_the_task_prefix(cli):
    save_t5(Path("hf"))
    corpus = write(Path("c"), f"{SOURCE}\t{TARGET}\n")
    nmtkit.preprocess(corpus, "work", valid=corpus, source_lang="en", target_lang="de")
    progress = nmtkit.train("work", "tuned", finetune_from_model="hf", max_update=1, lr=0, device="cpu")
    told = nmtkit.Translator("hf", backend="torch", device="cpu", source_lang="en", target_lang="de")
    for translator in (told, nmtkit.Translator("tuned", backend="torch", device="cpu")):
        assert next(translator.score([(SOURCE, TARGET)])).score == pytest.approx(-progress.best, abs=1e-4)


@pytest.mark.parametrize(
    "change", [{"model_type": "pegasus"}, {"activation_function": "mish"}, {"normalize_before": True}]
)
def test_unsupported_settings_are_refused_by_name(cli, change):
    save_marian(Path("hf"))
    write(Path("hf/config.json"), json.dumps(json.loads(Path("hf/config.json").read_text()) | change))
    assert next(iter(change)) in cli("import", "hf", "--save-dir", "ours", code=1).err
    assert not Path("ours").exists()


def test_a_pickle_runs_no_code(cli):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    save_marian(Path("hf"))
    torch.save({"weight": MakesAFolder()}, "hf/pytorch_model.bin")
    assert "more than tensors" in cli("import", "hf", "--save-dir", "ours", code=1).err
    assert not Path("ran").exists()


def test_a_text_to_text_model_judges_by_its_first_token():
    reference, (premise, hypothesis, _) = save_t5(Path("hf"), flan=True), entailment_rows()[0]
    classifier = nmtkit.Classifier(
        "hf", backend="torch", device="cpu", prompt="{} so {}", label_words={"y": "yes", "n": "no"}
    )
    encode = classifier.folder.vocabularies.source.encode
    logits = reference(
        torch.tensor([[*encode(f"{premise} so {hypothesis}"), 1]]), decoder_input_ids=torch.tensor([[0]])
    ).logits
    expected = logits[0, 0, [encode("yes")[0], encode("no")[0]]].softmax(0).tolist()
    assert list(classifier.classify([(premise, hypothesis)])[0].probabilities.values()) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.data
@pytest.mark.hub
@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_real_models_match_transformers(name):
    tokenizer, reference = (
        transformers.AutoTokenizer.from_pretrained(name),
        transformers.T5ForConditionalGeneration.from_pretrained(name),
    )
    prefix = "translate English to German: "
    translator = nmtkit.Translator(name, backend="torch", device="cpu", source_prefix=prefix)
    lines = (DATA / "wmt/newstest2014.en-de.en").read_text().splitlines()[:8]
    compare_logits(reference, translator.folder, prefix + lines[1], "Zwei Anlagen, so nah beieinander.")
    for line, ours in zip(lines, translator.translate(lines, split_sentences=False), strict=True):
        theirs = reference.generate(**tokenizer(prefix + line, return_tensors="pt"), num_beams=5, max_new_tokens=200)
        assert list(ours.sentences[0][1].tokens) == theirs[0, 1:-1].tolist()


def test_binary_word2vec_reads_like_text_and_can_be_drawn(cli):
    vectors = {"king": (1, 1), "man": (1, 0), "$女$": (0, 0.5), "dog": (-1, 0)}
    write(Path("v.txt"), "".join(f"{word} {a} {b}\n" for word, (a, b) in vectors.items()))
    binary = b"4 2\n" + b"".join(
        f"{word} ".encode() + struct.pack("<2f", *row) + b"\n" for word, row in vectors.items()
    )
    assert (
        cli("vectors", write(Path("v.bin"), binary), "king", "--plot", "map.svg").out
        == cli("vectors", "v.txt", "king").out
    )
    assert all(f"<!-- {word} -->" in Path("map.svg").read_text() for word in vectors)
    assert "ends in word 4" in cli("vectors", write(Path("v.bin"), binary[:-3]), "king", code=1).err
