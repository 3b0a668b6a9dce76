"""Fine-tuning a translator on a domain, and what it keeps."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest
from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit.runtime.loading import find_model
from nmtkit.training import checkpoint, finishing

# The domain has its own word for a cat.
DOMAIN = [(english, french.replace("Le chat", "Le chaton")) for english, french in sentence_pairs() if "cat" in english]
GENERAL = [pair for pair in sentence_pairs() if "cat" not in pair[0]]


def prepare(pairs, source="en", target="fr"):
    corpus = write(Path("pairs"), as_table(pairs))
    nmtkit.preprocess(corpus, "domain", source_lang=source, target_lang=target, valid_size=0)


def mean_score(model, pairs):
    scores = [found.score for found in nmtkit.Translator(model, backend="torch", device="cpu").score(pairs)]
    return sum(scores) / len(scores)


def test_a_two_way_model_that_is_tuned_one_way_keeps_the_other(cli):
    prepare([pair[::-1] for pair in DOMAIN], "fr", "en")
    cli("train", "domain", "--save-dir", "m", "--finetune-from-model", "general-en-fr", "--max-update", 2)
    assert "cat" in cli("translate", "--model", "m", stdin="Le chat dort.").out
    assert "chat" in cli("translate", "--model", "m", "-s", "en", "-t", "fr", stdin="The cat sleeps.").out
    config, parent = find_model("m").config, find_model("general-en-fr").config
    assert config.length_penalties == {"en-fr": parent.length_penalties["en-fr"]}
    assert checkpoint.load_run(Path("m")).recipe.anchor > 0


def test_a_model_with_task_prefixes_keeps_them_all():
    foreign = pytest.importorskip("foreign")
    foreign.save_marian(Path("opus"))
    ids = json.loads(Path("opus/vocab.json").read_text())
    ids[">>deu<<"] = ids.pop(next(token for token in ids if "y" in token))  # which the domain lacks
    write(Path("opus/vocab.json"), json.dumps(ids))
    prepare(DOMAIN)
    nmtkit.train("domain", "m", finetune_from_model="opus", max_update=1, lr=0, device="cpu")
    tuned, parent = (
        next(nmtkit.Translator(own, backend="torch", target_lang="de").score(DOMAIN)) for own in ("m", "opus")
    )
    assert tuned.log_probs == pytest.approx(parent.log_probs, abs=1e-4)


def test_the_anchor_keeps_what_the_domain_would_wipe_out_and_survives_resuming(model):
    prepare(DOMAIN)
    options = {"finetune_from_model": model, "lr": 0.005, "warmup_updates": 5, "device": "cpu"}
    for name, anchor, updates in (("free", 0, 40), ("held", 0.2, 40), ("parts", 0.2, 15), ("parts", None, 40)):
        nmtkit.train("domain", name, anchor=anchor, max_update=updates, **options)
    assert mean_score("held", DOMAIN) > mean_score(model, DOMAIN) / 2
    assert mean_score("held", GENERAL) > mean_score("free", GENERAL) / 2
    assert Path("held/model.safetensors").read_bytes() == Path("parts/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("pairs", "target", "flags", "is_anchored"),
    [
        (DOMAIN, "fr", (), True),
        (DOMAIN, "fr", ("--anchor", 0), False),
        (sentence_pairs(), "fr", (), False),
        (DOMAIN, "ht", (), False),
    ],
    ids=["a domain", "told not to", "more training", "a new language"],
)
def test_only_a_small_corpus_in_the_model_s_own_languages_is_a_domain(cli, model, pairs, target, flags, is_anchored):
    prepare(pairs, target=target)
    cli("train", "domain", "--save-dir", "m", "--finetune-from-model", model, "--max-update", 1, *flags)
    recipe = checkpoint.load_run(Path("m")).recipe
    assert (recipe.anchor > 0, recipe.lr > 1e-4) == (is_anchored, is_anchored)


@pytest.mark.parametrize(("anchor", "is_previewed"), [(None, False), (0, True)])
def test_no_preview_is_fitted_on_a_domain_alone(model, monkeypatch, anchor, is_previewed):
    monkeypatch.setattr(finishing, "add_preview", add_preview := Mock())
    monkeypatch.setattr(finishing, "_FEWEST_UPDATES", 1)
    monkeypatch.setattr(finishing, "_on_engine", lambda _: True)
    prepare(DOMAIN)
    nmtkit.train("domain", "m", finetune_from_model=model, anchor=anchor, max_update=1, device="cpu")
    assert add_preview.called == is_previewed


def test_an_anchor_needs_a_model_to_hold_to(cli, work):
    assert "--finetune-from-model" in cli("train", work, "--save-dir", "m", "--anchor", 0.1, code=2).err
