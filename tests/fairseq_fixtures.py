"""Has real fairseq write tests/fixtures/fairseq: two tiny translators, their data, and what it makes of some sentences.

micromamba create -p new -c conda-forge fairseq=0.12.3 "pytorch=*=cpu*" sacremoses && new/bin/pip install subword-nmt
micromamba create -p old -c conda-forge fairseq=0.10.2 "pytorch=*=cpu*" && old/bin/pip install sentencepiece
python tests/fairseq_fixtures.py new/bin old/bin
"""

import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures" / "fairseq"
OPENINGS = {"": "", "Today, ": "Aujourd'hui, ", "At night, ": "La nuit, "}
SUBJECTS = {"Anna": "Anna", "Tom's uncle": "l'oncle de Tom", "Mr. Ray": "M. Ray", "Jean-Luc": "Jean-Luc"}
VERBS = {"paints": "peint", "counts": "compte", "watches": "regarde", "doesn't sell": "ne vend pas"}
OBJECTS = {"the boats.": "les bateaux.", "12 windows.": "12 fenêtres.", 'the "old" trees!': 'les "vieux" arbres!'}
UNSEEN = ["Anna sells 21 old boats & trees.", "Tom's well-painted windows don't count, Ray!"]

TRAINING = """--arch transformer_iwslt_de_en --encoder-embed-dim 32 --decoder-embed-dim 32 --encoder-layers 1
--encoder-attention-heads 2 --decoder-attention-heads 2 --decoder-ffn-embed-dim 32 --dropout 0 --optimizer adam
--lr 0.01 --lr-scheduler inverse_sqrt --warmup-updates 30 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
--max-tokens 4096 --max-update 150 --validate-interval 150 --save-interval 150 --num-workers 0 --no-epoch-checkpoints
--no-save-optimizer-state""".replace("\n", " ")

# 0.12, as its IWSLT example goes, with an encoder that is wider inside, as those of its WMT19 models are.
CFG = f"""
for side in en fr; do
  for split in train valid; do sacremoses -q -l $side tokenize -a < $split.$side > $split.tok.$side; done
done
cat train.tok.* | subword-nmt learn-bpe -s 60 > merges.txt
for name in *.tok.*; do subword-nmt apply-bpe -c merges.txt < $name > ${{name/tok/bpe}}; done
fairseq-preprocess -s en -t fr --trainpref train.bpe --validpref valid.bpe --destdir data-bin
fairseq-train data-bin {TRAINING} --encoder-ffn-embed-dim 48 --decoder-layers 2 --share-decoder-input-output-embed
fairseq-interactive data-bin --path checkpoints/checkpoint_best.pt -s en -t fr --input test.en \\
  --tokenizer moses --bpe subword_nmt --bpe-codes merges.txt > log
"""

# 0.10, with every other choice made the other way, and saved as torch did before 1.6.
ARGS = f"""
python -c "import sentencepiece as s; s.SentencePieceTrainer.train('--input=train.en,train.fr --model_prefix=pieces \\
  --vocab_size=70 --normalization_rule_name=identity')"
for name in train.en train.fr valid.en valid.fr; do
  python -c "import sentencepiece as s, sys; p = s.SentencePieceProcessor('pieces.model')
for line in sys.stdin: print(*p.encode(line.strip(), out_type=str))" < $name > ${{name/./.bpe.}}
done
fairseq-preprocess -s en -t fr --trainpref train.bpe --validpref valid.bpe --destdir data-bin --joined-dictionary \\
  --dataset-impl lazy
fairseq-train data-bin {TRAINING} --encoder-ffn-embed-dim 32 --decoder-layers 1 --activation-fn gelu \\
  --encoder-normalize-before --decoder-normalize-before --encoder-learned-pos --layernorm-embedding \\
  --max-source-positions 48 --max-target-positions 64 --share-all-embeddings --dataset-impl lazy
python -c "import torch; p = 'checkpoints/checkpoint_best.pt'
torch.save(torch.load(p), p, _use_new_zipfile_serialization=False)"
fairseq-interactive data-bin --path checkpoints/checkpoint_best.pt -s en -t fr --input test.en \\
  --bpe sentencepiece --sentencepiece-model pieces.model > log
"""


def splits():
    parts = itertools.product(OPENINGS.items(), SUBJECTS.items(), VERBS.items(), OBJECTS.items())
    pairs = [[opening + " ".join(rest) for opening, *rest in zip(*each, strict=True)] for each in parts]
    random.Random(0).shuffle(pairs)
    return {"train": pairs[16:], "valid": pairs[8:16], "test": pairs[:8] + [[line, ""] for line in UNSEEN]}


def make(name, programs, script, subwords):
    with tempfile.TemporaryDirectory() as folder:
        for split, pairs in splits().items():
            for side, lines in zip(("en", "fr"), zip(*pairs, strict=True), strict=True):
                Path(folder, f"{split}.{side}").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        path = os.pathsep.join([os.path.abspath(programs), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "OMP_NUM_THREADS": "1"}
        subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)
        shutil.rmtree(FIXTURES / name, ignore_errors=True)
        shutil.copytree(f"{folder}/data-bin", FIXTURES / name / "data-bin", ignore=shutil.ignore_patterns("*.log"))
        for kept in ("checkpoints/checkpoint_best.pt", subwords):
            shutil.copy(Path(folder, kept), FIXTURES / name)
        printed = Path(folder, "log").read_text(encoding="utf-8").splitlines(keepends=True)
        answers = "".join(line for line in printed if line.startswith(("S-", "H-", "D-", "P-")))
        (FIXTURES / name / "interactive.txt").write_text(answers, encoding="utf-8")


if __name__ == "__main__":
    make("cfg", sys.argv[1], CFG, "merges.txt")
    make("args", sys.argv[2], ARGS, "pieces.model")
