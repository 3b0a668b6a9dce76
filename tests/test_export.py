"""Each export is loaded by the real library, which must score as we do."""

import math
import re
import warnings
from contextlib import chdir
from pathlib import Path

import pytest
import sentencepiece
import torch
from fairseq_fixtures import FIXTURES
from samples import as_table, sentence_pairs, untrained, write

import nmtkit
from nmtkit.runtime.loading import LoadedModel, find_model
from nmtkit.runtime.options import Runtime
from nmtkit.search.scoring import score_targets
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary_learning import learn_vocabulary
from nmtkit.translation import trial

ctranslate2, transformers = pytest.importorskip("ctranslate2"), pytest.importorskip("transformers")
import foreign  # noqa: E402

# Of several lengths, so that a batch has padding, and positions run past the near buckets.
PAIRS = [sentence_pairs()[7], tuple(" ".join(side) for side in zip(*sentence_pairs()[20:60:5], strict=True))]
TYPOGRAPHY = ("Léa  sees “the ﬁrst” ball… 猫", "Léa voit l’ami 猫.")
T5 = {"positions": "relative", "norm": "rms", "scale_embedding": False, "head_width": 12}


@pytest.fixture(scope="module")
def pieces():
    """For both languages, and for the source alone."""
    texts = [text for pair in sentence_pairs() for text in pair]
    return [learn_vocabulary(own, VocabularyOptions("bpe", size)) for own, size in ((texts, 330), (texts[::2], 310))]


def random_model(pieces, joined=True, **changes):
    untrained(Path("m"), joined=joined, vocabularies=(pieces[not joined], pieces[0]), **changes)
    return "m"


def our_scores(model, pairs, **languages):
    translator = nmtkit.Translator(model, backend="torch", device="cpu", **languages)
    return [found.log_probs for found in translator.score(pairs)]


def ctranslate2_scores(pairs, prefix=""):
    source, target = (sentencepiece.SentencePieceProcessor(f"out/{side}.spm") for side in ("source", "target"))
    sources = [prefix.split() + source.encode(text, out_type=str) for text, _ in pairs]
    found = ctranslate2.Translator("out", intra_threads=1).score_batch(
        sources, [target.encode(text, out_type=str) for _, text in pairs]
    )
    return [each.log_probs for each in found]


def transformers_scores(pairs, prefix="", folder="out"):
    with warnings.catch_warnings(action="ignore"):  # it recommends sacremoses, and never calls it
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    sources, targets = zip(*pairs, strict=True)
    batch = tokenizer([prefix + text for text in sources], text_target=targets, padding=True, return_tensors="pt")
    with torch.no_grad():
        log_probs = model(**batch).logits.log_softmax(-1).gather(2, batch["labels"][..., None])[..., 0]
    return [row[labels != tokenizer.pad_token_id].tolist() for row, labels in zip(log_probs, batch.labels, strict=True)]


def assert_alike(theirs, ours, tolerance=1e-3):
    torch.testing.assert_close([list(map(float, row)) for row in theirs], ours, atol=tolerance, rtol=1e-4)


def run_card(capsys):
    """What the program in an export's README prints."""
    (program,) = re.findall(r"```python\n(.*?)```", Path("out/README.md").read_text(encoding="utf-8"), re.DOTALL)
    capsys.readouterr()
    with chdir("out"):
        exec(program, {})
    return capsys.readouterr().out.strip()


@pytest.mark.parametrize(
    "changes",
    [
        {"output_bias": True},
        {"pre_norm": False, "bias": True, "activation": "gelu"},
        {"positions": "rotary", "gated": True, "bias": True, "activation": "silu", "head_width": 12},
        {"positions": "learned", "embedding_norm": True, "tie_output": False, "norm_epsilon": 0.01, "joined": False},
        {"positions": "tensor2tensor", "embedding": 20, "activation": "gelu_tanh"},
        {"arch": "marian", "joined": False},
        T5,
    ],
    ids=str,
)
def test_ctranslate2_scores_as_we_do(pieces, changes):
    nmtkit.export_model(random_model(pieces, **changes), "out", to="ctranslate2")
    assert_alike(ctranslate2_scores(PAIRS), our_scores("m", PAIRS))
    # Searching takes another path through it, a step at a time.
    translator, source = ctranslate2.Translator("out", intra_threads=1), [pieces[0].spell(PAIRS[0][0])]
    options = {"min_decoding_length": 6, "max_decoding_length": 6, "length_penalty": 0, "return_scores": True}
    (found,) = translator.translate_batch(source, beam_size=2, **options)
    (scored,) = translator.score_batch(source, found.hypotheses)
    assert found.scores[0] == pytest.approx(sum(scored.log_probs[:-1]), abs=0.05)


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"arch": "marian", "output_bias": True}, "Marian"),
        ({"arch": "marian", "joined": False}, "Marian"),
        ({"arch": "marian", "embedding": 20, "zero_start": False}, "Marian"),
        ({"positions": "sinusoidal", "output_bias": True}, "Pegasus"),
        ({"positions": "learned", "tie_output": False, "zero_start": True, "activation": "gelu_tanh"}, "Pegasus"),
        ({"positions": "learned", "embedding_norm": True, "pre_norm": False, "scale_embedding": False}, "Bart"),
        (T5, "T5"),
        (T5 | {"gated": True, "activation": "gelu", "tie_output": False}, "T5"),
    ],
    ids=str,
)
def test_transformers_scores_as_we_do_even_after_saving_it_again(pieces, changes, kind):
    nmtkit.export_model(random_model(pieces, **changes), "out", to="transformers")
    expected = our_scores("m", PAIRS)
    assert_alike(transformers_scores(PAIRS), expected)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained("out")
    model.save_pretrained("out")
    assert type(model).__name__.startswith(kind)
    assert_alike(transformers_scores(PAIRS), expected)


def test_a_two_way_marian_goes_out_with_its_tags_and_normalising_and_comes_back(cli, capsys):
    corpus = write(Path("pairs"), as_table(sentence_pairs()))
    nmtkit.preprocess(corpus, "work", source_lang="en", target_lang="fr", both_directions=True, valid_size=0)
    nmtkit.train("work", "m", arch="marian", max_update=40, max_tokens=200, set={"width": 32}, device="cpu")
    pairs, languages = [*PAIRS, TYPOGRAPHY], {"source_lang": "en", "target_lang": "fr"}
    expected = our_scores("m", pairs, **languages)
    assert "out/README.md" in cli("export", "m", "--to", "transformers", "--save-dir", "out").lines
    assert_alike(transformers_scores(pairs, ">>fr<< "), expected)
    assert_alike(our_scores("out", pairs, **languages), expected)
    assert run_card(capsys).endswith(".")


@pytest.mark.parametrize(
    ("model", "source", "target", "pair"),
    [
        ("general-en-fr", "en", "fr", TYPOGRAPHY),
        ("general-en-zh", "zh", "en", ("車站在哪裡？", "Where is the station?")),
        ("tatoeba-en-fr", "en", "fr", TYPOGRAPHY),
    ],
)
def test_the_bundled_translators_run_in_ctranslate2_as_their_cards_say(capsys, model, source, target, pair):
    nmtkit.export_model(model, "out", to="ctranslate2")
    prefix = (find_model(model).config.prefix_for(source, target) or "").replace(">>", "▁>>")
    assert_alike(ctranslate2_scores([pair], prefix), our_scores(model, [pair], source_lang=source, target_lang=target))
    assert re.search("famille|家", run_card(capsys))
    assert "CC BY" in (card := Path("out/README.md").read_text(encoding="utf-8"))
    assert "Tatoeba" in card


def test_int8_is_smaller_and_nearly_the_same(cli, model):
    cli("export", model, "--to", "ctranslate2", "--save-dir", "exact")
    cli("export", model, "--to", "ctranslate2", "--save-dir", "out", "--quantization", "int8")
    assert_alike(ctranslate2_scores(PAIRS[:1]), our_scores(model, PAIRS[:1]), 0.05)
    assert Path("out/model.bin").stat().st_size < 0.75 * Path("exact/model.bin").stat().st_size
    cli("export", model, "--to", "transformers", "--save-dir", "no", "--quantization", "int8", code=2)


def assert_generator_scores_alike(model, text):
    nmtkit.export_model(model, "out", to="ctranslate2")
    folder = find_model(model)
    vocabulary = folder.vocabularies.target
    ids = [*vocabulary.encode(text), vocabulary.specials.eos]
    (ours,) = score_targets(LoadedModel(folder, Runtime("torch", "cpu")).decoder(), [[]], [[ids]])
    (theirs,) = ctranslate2.Generator("out", intra_threads=1).score_batch([["<s>", *vocabulary.spell_ids(ids)]])
    assert_alike([theirs.log_probs], ours)


def test_the_poet_runs_in_ctranslate2s_generator(capsys):
    assert_generator_scores_alike("tang-song-poems", "白日依山尽，黄河入海流。")
    assert "'，'" in run_card(capsys)


@pytest.mark.parametrize(
    "changes",
    [{"kv_heads": 1}, {"kv_heads": 2, "head_norm": "before", "attention_bias": True, "rotary_base": 50}],
    ids=str,
)
def test_a_llama_that_we_train_runs_in_ctranslate2s_generator(pieces, capsys, changes):
    assert_generator_scores_alike(random_model(pieces, arch="llama", **changes), PAIRS[1][0])
    ctranslate2.set_random_seed(1)
    assert run_card(capsys)


def test_imported_models_go_out_again():
    foreign.save_marian(Path("opus"), separate=True)
    expected = our_scores("opus", PAIRS, target_lang="fr")
    nmtkit.export_model("opus", "again", to="transformers")
    assert_alike(transformers_scores(PAIRS, ">>fra<< ", "again"), expected)
    nmtkit.export_model("opus", "out", to="ctranslate2")
    assert_alike(ctranslate2_scores(PAIRS, ">>fra<<"), expected)


def test_a_fairseq_checkpoint_scores_in_ctranslate2_as_it_did_in_fairseq(capsys):
    fixture = FIXTURES / "cfg"
    folder = nmtkit.import_model(
        fixture / "checkpoint_best.pt", "m", fixture / "data-bin", bpe_codes=fixture / "merges.txt"
    )
    nmtkit.export_model("m", "out", to="ctranslate2")
    lines = (fixture / "interactive.txt").read_text(encoding="utf-8").splitlines()
    sources, targets, bits = ([line.split("\t")[-1] for line in lines if line[0] == kind] for kind in "SHP")
    tokens = [folder.vocabularies.source.spell(line) for line in sources], [line.split() for line in targets]
    found = ctranslate2.Translator("out", intra_threads=1).score_batch(*tokens)
    assert_alike([each.log_probs for each in found], [[math.log(2) * float(b) for b in row.split()] for row in bits])
    assert (run_card(capsys)[:2], Path("out/source.codes").exists()) == ("['", True)
    assert "Moses" in Path("out/README.md").read_text(encoding="utf-8")


def test_the_card_gives_a_model_its_language_tokens(capsys):
    foreign.save_bart(Path("nllb"), "M2M100", languages=["eng_Latn", "fra_Latn"])
    nmtkit.export_model("nllb", "out", to="ctranslate2")
    (tokens,) = re.findall("tokens = (.*)", Path("out/README.md").read_text(encoding="utf-8"))
    target = ["fra_Latn", *find_model("nllb").vocabularies.target.spell(PAIRS[0][1])]
    (theirs,) = ctranslate2.Translator("out", intra_threads=1).score_batch([eval(tokens)], [target])
    pair = trial.sentences()["en"][0], PAIRS[0][1]
    assert_alike([theirs.log_probs[1:]], our_scores("nllb", [pair], source_lang="en", target_lang="fr"))
    assert run_card(capsys).startswith("['")


@pytest.mark.parametrize(
    ("to", "changes", "cause"),
    [
        ("ctranslate2", {"arch": "firefox-tiny"}, "decoder=ssru, not transformer"),
        ("ctranslate2", {"arch": "lstm"}, "encoder=lstm"),
        ("ctranslate2", {"arch": "esim"}, "its architecture is esim"),
        ("ctranslate2", {"arch": "llama", "head_norm": "after"}, "head_norm=after"),
        ("ctranslate2", {"right_to_left": True}, "backwards"),
        ("transformers", {}, "positions=both, not sinusoidal; it runs what `train --arch marian`"),
        ("transformers", {"arch": "transformer-lm"}, "no translator"),
        ("transformers", {"arch": "marian", "head_width": 4}, "heads"),
        ("transformers", {"positions": "sinusoidal", "joined": False}, "for each language"),
        ("transformers", {"arch": "marian"}, "SentencePiece"),
        ("firefox", {"arch": "transformer-lm"}, "encoder=none"),
    ],
)  # fmt: skip
def test_what_a_target_cannot_express_is_refused(cli, to, changes, cause):
    untrained(Path("m"), **changes)
    assert cause in cli("export", "m", "--to", to, "--save-dir", "out", code=1).err
    assert not Path("out").exists()
