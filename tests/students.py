"""Small students in Firefox's shape."""

from samples import as_table, write

import nmtkit

SMALL = {"width": 64, "ffn": 64, "encoder_layers": 1, "decoder_layers": 2, "dropout": 0}


def train_student(folder, pairs, languages=("en", "fr"), joined=True, updates=120):
    """Returns its folder, and that of its export."""
    corpus, (source, target) = write(folder / "pairs.txt", as_table(pairs)), languages
    nmtkit.preprocess(corpus, folder / "work", source_lang=source, target_lang=target, valid_size=0)
    if not joined:
        nmtkit.build_vocab(folder / "work", type="unigram", joined=False)
    recipe = {"max_update": updates, "max_tokens": 300, "lr": 0.01, "lr_scheduler": "linear", "device": "cpu"}
    nmtkit.train(folder / "work", folder / "student", arch="firefox-tiny", set=SMALL, **recipe)
    nmtkit.export_model(folder / "student", folder / "exported", to="firefox")
    return folder / "student", folder / "exported"
