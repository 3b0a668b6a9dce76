"""BART's and BERT's families, and real OPUS-MT vocabularies, against transformers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
from samples import DATA, as_snli, as_table, entailment_rows, sentence_pairs, write

import nmtkit
from nmtkit import files
from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.convert.tokenizers import read_tokenizer
from nmtkit.engine import _native
from nmtkit.engine.loading import load_model
from nmtkit.models.building import build_network
from nmtkit.runtime.loading import find_model
from nmtkit.text.languages import best_match

transformers = pytest.importorskip("transformers")
from foreign import _pieces, save_bart, save_classifier, save_marian, save_t5, save_tokenizer  # noqa: E402

SOURCE, TARGET = sentence_pairs()[7]
HF = Path("hf")
# A kind, its language tokens and changes to its config; then the tokens around a source, and the decoder's first.
TRANSLATORS = {
    "bart": ("Bart", [], {}, "<s> _ </s>", "</s>"),
    "mbart50": ("MBart", ["en_XX", "fr_XX"], {"scale_embedding": True}, "en_XX _ </s>", "</s> fr_XX"),
    "mbart": ("MBart", ["en_XX", "fr_XX"], {"decoder_start_token_id": 91}, "_ </s> en_XX", "fr_XX"),
    "nllb": ("M2M100", ["eng_Latn", "fra_Latn"], {}, "eng_Latn _ </s>", "</s> fra_Latn"),
}


def framed(tokenizer, frame, text=""):
    own = tokenizer.encode(text, add_special_tokens=False).ids
    return [index for part in frame.split() for index in (own if part == "_" else [tokenizer.token_to_id(part)])]


@torch.no_grad()
def reference_scores(model, source, start, target):
    logits = model(torch.tensor([source]), decoder_input_ids=torch.tensor([[*start, *target[:-1]]])).logits[0]
    return logits.log_softmax(-1)[len(start) - 1 :].gather(1, torch.tensor(target)[:, None])[:, 0].tolist()


@pytest.mark.parametrize("family", TRANSLATORS)
def test_a_translator_scores_writes_and_is_fine_tuned_in_its_own_frame(family):
    kind, languages, changes, frame, start = TRANSLATORS[family]
    model, tokenizer = save_bart(HF, kind, languages=languages, **changes)
    source, start = framed(tokenizer, frame, SOURCE), framed(tokenizer, start)
    expected = reference_scores(model, source, start, framed(tokenizer, "_ </s>", TARGET))
    exact, fast = (nmtkit.Translator(HF, backend=b, source_lang="en", target_lang="French") for b in ("torch", "auto"))
    assert next(exact.score([(SOURCE, TARGET)])).log_probs == pytest.approx(expected, abs=1e-3)
    assert next(fast.score([(SOURCE, TARGET)])).log_prob == pytest.approx(sum(expected), rel=0.03)
    (result,) = exact.translate(SOURCE, beam=1, max_len=8, raw=True)
    found = result.sentences[0][1]
    assert found.log_probs == pytest.approx(reference_scores(model, source, start, [*found.tokens, 2]), abs=1e-3)
    assert exact.attention(result)[0].weights.shape == (len(found.log_probs), len(framed(tokenizer, "_ </s>", SOURCE)))

    corpus = write(Path("c"), f"{SOURCE}\t{TARGET}\n")
    nmtkit.preprocess(corpus, "work", valid=corpus, source_lang="en", target_lang="fr")
    progress = nmtkit.train("work", "tuned", finetune_from_model=HF, max_update=1, lr=0, device="cpu")
    tuned = next(nmtkit.Translator("tuned", backend="torch").score([(SOURCE, TARGET)]))
    assert (-progress.best, tuned.score) == pytest.approx([np.mean(expected)] * 2, abs=1e-3)


def test_m2m100_numbers_its_pieces_and_languages_like_transformers(cli):
    pieces = write(HF / "sentencepiece.bpe.model", _pieces(0))
    import sentencepiece

    spelt = sentencepiece.SentencePieceProcessor(str(pieces)).id_to_piece(list(range(3, 40)))
    write(HF / "vocab.json", json.dumps({t: n for n, t in enumerate(["<s>", "<pad>", "</s>", "<unk>", *spelt[::-1]])}))
    save_bart(HF, "M2M100", languages=[f"spare{n}" for n in range(59)])
    (HF / "tokenizer.json").unlink()
    theirs = transformers.M2M100Tokenizer(str(HF / "vocab.json"), str(pieces), src_lang="de")
    ours = nmtkit.Translator(HF, source_lang="deu", target_lang="ja")
    assert ours.translate(SOURCE, raw=True, max_len=1)[0].sentences[0][0].tokens == theirs(SOURCE).input_ids
    assert ours.folder.config.framing.frame("de", "ja").prompt == (theirs.get_lang_id("ja"),)
    assert "-s and -t" in cli("translate", "--model", HF, code=2).err
    assert "does not know eu" in cli("translate", "--model", HF, "-s", "eu", "-t", "en", code=2).err


def test_mt5_and_a_t5_with_only_a_tokenizer_json():
    tokenizer = save_tokenizer(HF, ["<pad>", "</s>", "<unk>"], "$A </s>", "$A </s> $B </s>")
    config = transformers.MT5Config(vocab_size=96, d_model=32, d_kv=12, d_ff=48, num_layers=2, num_heads=3)
    model = transformers.MT5ForConditionalGeneration(config).eval()
    model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn(96, 32))
    model.save_pretrained(HF)
    expected = reference_scores(model, tokenizer.encode(SOURCE).ids, [0], tokenizer.encode(TARGET).ids)
    assert next(nmtkit.Translator(HF, backend="torch").score([(SOURCE, TARGET)])).log_probs == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("lowercase", [True, False])
def test_berts_word_list_reads_as_the_library_reads_it(lowercase):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "cafe", "café", "##s", ".", "猫"]
    write(HF / "config.json", "{}")
    write(HF / "tokenizer_config.json", json.dumps({"do_lower_case": lowercase}))
    theirs = tokenizers.BertWordPieceTokenizer(str(write(HF / "vocab.txt", "\n".join(tokens))), lowercase=lowercase)
    ours, pair = read_tokenizer(Checkpoint(HF, "hf")), ("The cafés.", "猫猫 dog")
    ((first, second),), expected = ours.encode_examples([pair]), theirs.encode(*pair)
    assert (first + second, len(first)) == (expected.ids, expected.type_ids.count(0))
    assert ours.decode(first) == theirs.decode(first)


def test_a_mask_token_without_an_embedding_is_left_out():
    _, tokenizer = save_bart(HF, "Bart")
    tokenizer.add_special_tokens([f"<mask{n}>" for n in range(8)])
    tokenizer.save(str(HF / "tokenizer.json"))
    folder = nmtkit.import_model(HF, "ours")
    assert tokenizer.get_vocab_size() > len(folder.vocabularies.source) == folder.config.sizes.source


def test_a_stale_output_layer_is_ignored():
    weights = save_marian(HF).state_dict()
    torch.save(weights | {"lm_head.weight": torch.randn_like(weights["lm_head.weight"])}, HF / "pytorch_model.bin")
    assert "output_weight" not in nmtkit.import_model(HF, "ours").weights()


@pytest.mark.parametrize("kind", ["Bert", "Roberta", "XLMRoberta", "DistilBert", "Bart"])
def test_a_classifier_matches_transformers(kind, monkeypatch):
    model, tokenizer = save_classifier(HF, kind)
    pairs, expected = [row[:2] for row in entailment_rows()], []
    for encoded in tokenizer.encode_batch(pairs):
        types = {"token_type_ids": torch.tensor([encoded.type_ids])} if kind == "Bert" else {}
        expected.append(model(torch.tensor([encoded.ids]), **types).logits[0].softmax(0).tolist())
    kernels = _native.kernels()
    for backend, kernel, tolerance in [("torch", "", 1e-4), *(("auto", kernel, 0.06) for kernel in kernels)]:
        monkeypatch.setenv("NMTKIT_KERNEL", kernel)
        classifier = nmtkit.Classifier(HF, backend=backend, device="cpu")
        found = classifier.classify(pairs)
        assert classifier.labels == ("contradiction", "neutral", "entailment")
        np.testing.assert_allclose([list(each.probabilities.values()) for each in found], expected, atol=tolerance)
        if kernel:  # only the engine rounds alike in every batch
            assert found[1:2] == classifier.classify(pairs[1:2])


@pytest.mark.parametrize(("kind", "head"), [("Bert", "Model"), ("Roberta", "ForMaskedLM"), ("Bart", "")])
def test_an_encoder_is_fine_tuned_into_a_judge(cli, kind, head):
    save_classifier(HF, kind, head)
    labelled = write(Path("rows.jsonl"), as_snli(entailment_rows()))
    if head:
        assert "--finetune-from-model" in cli("nli-eval", labelled, "--model", HF, code=1).err
    nmtkit.preprocess(labelled, "work", task="nli", keep_case=True)
    command = ("train", "work", "--save-dir", "judge", "--finetune-from-model", HF, "--lr", 0.003, "--max-tokens", 200)
    cli(*command, "--max-update", 40, "--dropout", 0)
    assert "resuming" in cli(*command, "--max-update", 120).err
    assert cli("nli-eval", labelled, "--model", "judge", "--format", "json").records[0]["accuracy"] > 0.95


def test_fine_tuning_keeps_each_label_with_its_weights():
    save_classifier(HF, "Bert")
    nmtkit.preprocess(write(Path("rows.jsonl"), as_snli(entailment_rows())), "work", task="nli")
    nmtkit.train("work", "judge", finetune_from_model=HF, max_update=1, lr=0)
    before, after = (
        nmtkit.Classifier(name, backend="torch").classify([("a cat", "a dog")])[0] for name in (HF, "judge")
    )
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)


def test_labels_that_were_never_learnt(cli):
    save_classifier(HF, "Bert")
    (found,) = cli("classify", "--model", HF, "--labels", "cat, dog，ball", "--format", "jsonl", stdin=SOURCE).records
    assert list(found["probabilities"]) == ["cat", "dog", "ball"]
    judge, hypotheses = (
        nmtkit.Classifier(HF)._judge,
        [(SOURCE, f"This example is {w}.") for w in found["probabilities"]],
    )
    odds = np.exp(judge.logits(hypotheses)[:, 2])
    assert list(found["probabilities"].values()) == pytest.approx(odds / odds.sum(), abs=1e-5)
    save_classifier(Path("moods"), "Bert", labels=("sad", "glad"))
    assert "entailment" in cli("classify", "--model", "moods", "--labels", "a,b", code=2).err


def test_text_that_a_model_cannot_take_is_reported(cli):
    save_classifier(HF, "Bert")
    assert "reads 64 tokens" in cli("classify", "--model", HF, stdin=f"{SOURCE * 30}\t{SOURCE}\n").err
    save_t5(Path("t5"), flan=True)
    for name in (HF, "t5"):
        assert "cannot read" in cli("classify", "--model", name, stdin="他在跑步\t他在睡觉\n").err


def test_classify_reads_the_tables_that_nli_eval_does(cli, judge):
    rows = [(a, b, c.replace("contradiction", "contradictory")) for a, b, c in entailment_rows()[:6]]
    table = write(Path("t.csv"), as_table([("premise", "hypothesis", "label"), *rows], ","))
    assert cli("classify", table, "--model", judge).lines == [row[2] for row in entailment_rows()[:6]]
    assert cli("nli-eval", table, "--model", judge, "--format", "json").records[0]["accuracy"] == 1


def test_labels_written_as_floats_are_the_same_labels():
    table = write(Path("t.csv"), "text,label\n" + "a,1\nb,1.0\nc,0\n" * 9)
    nmtkit.preprocess(table, "work", task="classify")
    assert files.read_json("work/work.json")["labels"] == ["0", "1"]


@pytest.mark.parametrize(
    ("asked", "codes", "expected"),
    [
        ("pt", "pob por", "por"),
        ("pt-BR", "pob por", "pob"),
        ("zh", "cmn cmn_bopo cmn_hans cmn_hant lzh yue_hans", "cmn_hans"),
        ("zh-TW", "cmn cmn_hans cmn_hant yue_hant", "cmn_hant"),
        ("zh-TW", "en_XX zh_CN", "zh_CN"),
        ("Chinese", "yue_Hant zho_Hans zho_Hant", "zho_Hans"),
        ("ar", "acm_Arab arb_Arab arb_Latn", "arb_Arab"),
        ("no", "dan nno nob", "nob"),
        ("fa", "hin pes prs", "pes"),
        ("id", "ind zsm_latn", "ind"),
        ("sk", "ces", None),
        ("nonsense", "ces", None),
    ],
)
def test_a_language_finds_the_models_own_code(asked, codes, expected):
    assert best_match(asked, codes.split()) == expected


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "languages", "tag", "line"),
    [
        ("zh-en", ("zh", "en"), "", "我是一个学生，今年20岁。"),
        ("en-mg", ("en", "mg"), "", "I don’t know “why” — do you?"),
        ("tc-big-en-pt", ("en", "pt"), ">>por<< ", "The committee met on 3 May."),
    ],
)
def test_real_opus_mt_files_match_transformers_token_for_token(cli, name, languages, tag, line):
    shutil.copytree(DATA / f"opus-mt/opus-mt-{name}", HF, copy_function=shutil.copyfile)
    small = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.5}
    torch.manual_seed(0)
    model = transformers.MarianMTModel(transformers.MarianConfig.from_pretrained(HF, **small)).eval()
    model.save_pretrained(HF)
    translator = nmtkit.Translator(HF, backend="torch", device="cpu")
    (result,) = translator.translate(line, beam=1, max_len=12, raw=True)
    (segment, found), tokenizer = result.sentences[0], transformers.MarianTokenizer.from_pretrained(HF)
    assert ((result.source_lang, result.target_lang), tokenizer.unk_token_id in segment.tokens) == (languages, False)
    inputs = tokenizer(tag + (segment.text if name == "en-mg" else line), return_tensors="pt")
    assert segment.tokens == inputs.input_ids[0].tolist()
    banned = [[model.config.pad_token_id]]
    theirs = model.generate(**inputs, num_beams=1, max_new_tokens=13, renormalize_logits=True, bad_words_ids=banned)
    assert list(found.tokens) == theirs[0, 1:13].tolist()
    assert "not de" in cli("translate", "--model", HF, "-s", "de", "-t", languages[1], code=2).err


@pytest.mark.hub
@pytest.mark.parametrize(
    "name", ["facebook/bart-large-mnli", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"]
)
def test_a_real_classifier_matches_transformers(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    examples = [row[: 1 + ("mnli" in name)] for row in entailment_rows()[::41]]
    expected = [model(**tokenizer(*texts, return_tensors="pt")).logits[0].softmax(0).tolist() for texts in examples]
    for backend, tolerance in (("torch", 1e-3), ("engine", 0.15)):
        found = nmtkit.Classifier(name, backend=backend, device="cpu").classify(examples)
        np.testing.assert_allclose([list(each.probabilities.values()) for each in found], expected, atol=tolerance)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_a_real_encoder_matches_transformers(name):
    texts = ["Zoë paid €12.50 at the café.", "她在咖啡馆付了钱。"]
    inputs = transformers.AutoTokenizer.from_pretrained(name)(*texts, return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(name)(**inputs).last_hidden_state[0, 0].detach().numpy()
    folder = find_model(name)
    first, second = folder.vocabularies.source.encode_examples([texts])[0]
    assert first + second == inputs.input_ids[0].tolist()
    found = load_model(folder, 1, None)[0].encoder_states([first + second], [len(first)], False).ravel()
    assert np.corrcoef(found, expected)[0, 1] > 0.98
    network, ids = build_network(folder.config).eval(), inputs.input_ids
    weights = {name: torch.tensor(weight) for name, weight in folder.weights().items()}
    network.load_state_dict({n: w for n, w in weights.items() if not n.startswith("head.")}, strict=False)
    with torch.no_grad():
        exact = network._encode(ids, torch.zeros_like(ids), ids != folder.config.sizes.pad)[0, 0]
    np.testing.assert_allclose(exact, expected, atol=2e-3)


@pytest.mark.hub
def test_a_real_summariser_matches_transformers():
    name, text = "facebook/bart-large-cnn", " ".join(source for source, _ in sentence_pairs()[::4])
    tokenizer, model = (
        kind.from_pretrained(name) for kind in (transformers.AutoTokenizer, transformers.AutoModelForSeq2SeqLM)
    )
    inputs = tokenizer(text, return_tensors="pt")
    theirs = model.generate(**inputs, num_beams=1, min_length=0, max_new_tokens=22, forced_eos_token_id=None)[0]
    (ours,) = nmtkit.Translator(name, backend="torch", device="cpu").translate(
        text, beam=1, min_len=0, max_len=21, raw=True
    )
    assert ours.text == tokenizer.decode(theirs, skip_special_tokens=True).strip()
