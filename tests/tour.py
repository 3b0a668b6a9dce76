"""Uses each command and each family of pretrained models once, in the current folder. `.ci/newest` runs it.

`tour.py prepare`, with the pinned versions, saves tiny models and their answers. `tour.py` must then find the same.
"""

import functools
import http.server
import io
import json
import shlex
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import requests
import samples
import torch
from samples import write

import nmtkit
from nmtkit.cli import app

TRANSLATORS = ("t5", "resaved-t5", "marian", "Bart", "MBart", "M2M100", "Qwen3")
CLASSIFIERS = ("Bert", "Roberta", "XLMRoberta", "DistilBert", "Bart")
ANSWERS = Path("answers.json")
TOUR = """
list
download tatoeba-fra --mirror {mirror}
preprocess --train fra.txt -s en -t fr --clean --destdir work --length-plot lengths.png
build-vocab work
binarize work
train work --save-dir model --max-update 2 --set width=32
translate -m model text.txt -o translated.txt --max-len 5
translate page.md -t zh
translate page.html -t fr
translate messages.po -t fr
train work --save-dir student --arch firefox-tiny --max-update 2 --set width=64 --set ffn=64 --set encoder_layers=1
export student --to firefox --save-dir exported
translate -m exported text.txt --max-len 5
export model --to ctranslate2 --quantization int8 --save-dir for-ctranslate2
export translators/marian --to transformers --save-dir for-transformers
score text.txt translated.txt
bleu text.txt --sys text.txt
vectors model ▁a
poem --acrostic 深度学习 --seed 1 --candidates 4
preprocess --task lm --train fra.txt --destdir lm-work
train lm-work --save-dir lm --max-update 2 --set width=32
generate -m lm --prompt The --max-len 5
import classifiers/Bert --save-dir judge
import fairseq/checkpoint_best.pt --data fairseq/data-bin --bpe-codes fairseq/merges.txt --save-dir imported
translate -m imported text.txt --max-len 5
classify -m judge pair.txt
nli-eval -m judge pairs.jsonl
"""


def save_models():
    import foreign

    for name in ("t5", "resaved-t5"):
        foreign.save_t5(Path("translators", name))
    Path("translators/resaved-t5/spiece.model").unlink()
    foreign.save_tokenizer(Path("translators/resaved-t5"), ["<pad>", "</s>", "<unk>"], "$A </s>", "$A </s> $B </s>")
    foreign.save_marian(Path("translators/marian"))
    for kind, languages in {"Bart": [], "MBart": ["en_XX", "fr_XX"], "M2M100": ["eng_Latn", "fra_Latn"]}.items():
        foreign.save_bart(Path("translators", kind), kind, languages=languages)
    foreign.save_language_model(Path("translators/Qwen3"), "Qwen3", head_dim=16, dtype=torch.bfloat16)
    for kind in CLASSIFIERS:
        _, tokenizer = foreign.save_classifier(Path("classifiers", kind), kind)
        if kind == "DistilBert":  # as older models are published
            Path("classifiers", kind, "tokenizer.json").unlink()
            tokens = map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))
            write(Path("classifiers", kind, "vocab.txt"), "\n".join(token.lstrip("▁") or token for token in tokens))


def answers():
    pair, found = ("The cat sees </s> a [SEP] <think> ball.", "Le chat voit une balle."), {}
    for name in TRANSLATORS:
        prefix = None if name == "Qwen3" else ""
        translator = nmtkit.Translator(f"translators/{name}", source_lang="en", target_lang="fr", source_prefix=prefix)
        (written,) = translator.translate(pair[0], beam=1, max_len=5, raw=True)
        found[f"{name} translator"] = written.text, next(translator.score([pair])).log_probs
    for name in CLASSIFIERS:
        (judged,) = nmtkit.Classifier(f"classifiers/{name}").classify([pair])
        found[f"{name} classifier"] = judged.label, list(judged.probabilities.values())
    return found


def check_answers():
    expected = json.loads(ANSWERS.read_text())
    for name, (text, numbers) in answers().items():
        assert text == expected[name][0], name
        np.testing.assert_allclose(numbers, expected[name][1], atol=1e-3, err_msg=name)


def write_inputs():
    shutil.copytree(Path(__file__).parent / "fixtures/fairseq/cfg", "fairseq", dirs_exist_ok=True)
    write(Path("text.txt"), "The cat sees a ball.\n")
    write(Path("page.md"), "# The cat\n\nIt sees [a ball](ball.md).\n")
    write(Path("page.html"), "<p>I am a <b>student</b>.</p>")
    write(Path("messages.po"), 'msgid "I am home."\nmsgstr ""\n')
    write(Path("pair.txt"), "A dog runs.\tAn animal moves.\n")
    write(Path("pairs.jsonl"), samples.as_snli(samples.entailment_rows()))
    with zipfile.ZipFile(write(Path("mirror/anki/fra-eng.zip"), ""), "w") as archive:
        archive.writestr("fra.txt", samples.as_table(samples.sentence_pairs()))


def check_commands():
    lines = TOUR.strip().splitlines()
    assert {line.split()[0] for line in lines} | {"serve"} == set(app.COMMANDS), "each command needs a line in TOUR"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="mirror")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        for line in lines:
            with redirect_stdout(io.StringIO()) as printed:
                assert app.run(shlex.split(line.format(mirror=f"http://127.0.0.1:{mirror.server_port}"))) == 0, line
            is_silent = line.startswith(("preprocess", "build-vocab", "binarize", "train", "import")) or " -o " in line
            assert is_silent or printed.getvalue(), line
        mirror.shutdown()


def check_server():
    command = [Path(sys.executable).with_name("nmtkit"), "serve", "--port", "0", "-s", "en", "-t", "fr"]
    with subprocess.Popen([*command, "--backend", "engine"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "listening on" in line).split()[-1]
            asked = {"q": "I am home.", "source": "en", "target": "fr"}
            assert "Je suis" in requests.post(f"{address}/translate", asked, timeout=60).json()["translatedText"]
            assert requests.get(f"{address}/page/main.js", timeout=60).ok
        finally:
            server.terminate()


if __name__ == "__main__":
    torch.set_num_threads(1)
    if sys.argv[1:] == ["prepare"]:
        save_models()
        write(ANSWERS, json.dumps(answers()))
    else:
        assert Path(nmtkit.__file__).is_relative_to(sys.prefix), "this is not the installed package"
        check_answers()
        write_inputs()
        check_commands()
        check_server()
        print("the installed package works")
