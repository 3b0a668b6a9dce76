"""Small students in Firefox's shape."""

from samples import as_table, sentence_pairs, write

import nmtkit
from nmtkit.translation import trial

SMALL = {"width": 64, "ffn": 64, "encoder_layers": 1, "decoder_layers": 2, "dropout": 0}
SOURCES, REFERENCES = map(list, zip(*sentence_pairs()[::7], strict=True))
TAUGHT = [pair for pair in sentence_pairs() if pair[0] not in SOURCES]
TAUGHT += zip(trial.sentences()["en"], trial.sentences()["fr"], strict=True)


def train_student(folder, joined):
    """English to French. Returns its folder, and that of its export."""
    corpus = write(folder / "pairs.txt", as_table(TAUGHT))
    nmtkit.preprocess(corpus, folder / "work", source_lang="en", target_lang="fr", valid_size=0)
    if not joined:
        nmtkit.build_vocab(folder / "work", type="unigram", joined=False)
    recipe = {"max_update": 120, "max_tokens": 300, "lr": 0.01, "lr_scheduler": "linear", "device": "cpu"}
    nmtkit.train(folder / "work", folder / "student", arch="firefox-tiny", set=SMALL, **recipe)
    nmtkit.export_model(folder / "student", folder / "exported", to="firefox")
    return folder / "student", folder / "exported"
