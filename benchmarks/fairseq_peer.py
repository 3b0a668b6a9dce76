"""Real fairseq on Multi30k, German to English, prepared as its IWSLT example is. What it has made is kept."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import harness

from nmtkit.files import write_lines

SPLITS = {"train": "train", "valid": "val", "test": "test2016"}
IWSLT = shlex.split("""--arch transformer_iwslt_de_en --share-decoder-input-output-embed --optimizer adam
--adam-betas '(0.9, 0.98)' --clip-norm 0.0 --lr-scheduler inverse_sqrt --weight-decay 0.0001
--criterion label_smoothed_cross_entropy --label-smoothing 0.1""")
SMALL = [
    word
    for half in ("encoder", "decoder")
    for word in f"--{half}-layers 3 --{half}-embed-dim 128 --{half}-ffn-embed-dim 256".split()
]
BRIEFLY = ("--lr", 0.003, "--warmup-updates", 300, "--dropout", 0, "--max-tokens", 1024, "--max-update", 1500)
# Like nmtkit, it then keeps freed memory, and so does not fault it in again at every step.
_ENVIRONMENT = ("MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_MMAP_THRESHOLD_=33554432")


@dataclass(frozen=True)
class Fairseq:
    programs: Path
    multi30k: Path
    out: Path

    def command(self, program, *arguments):
        return ["env", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", *_ENVIRONMENT, self.programs / program, *arguments]

    def run(self, program, *arguments, lines=()):
        return harness.bulk(self.command(program, *arguments), lines).lines

    def text(self, split, language):
        return harness.lines_of(self.multi30k / f"raw/{SPLITS[split]}.{language}")

    def data_bin(self):
        folder, codes = self.out / "data-bin", self.out / "codes"
        if (folder / "test.de-en.en.idx").exists():
            return folder
        tokenised = {
            (split, side): self.run("sacremoses", "-q", "-l", side, "tokenize", "-a", lines=self.text(split, side))
            for split in SPLITS
            for side in ("de", "en")
        }
        both = tokenised["train", "de"] + tokenised["train", "en"]
        write_lines(codes, self.run("subword-nmt", "learn-bpe", "-s", 6000, lines=both))
        for (split, side), lines in tokenised.items():
            write_lines(self.out / f"{split}.{side}", self.run("subword-nmt", "apply-bpe", "-c", codes, lines=lines))
        prefixes = [word for split in SPLITS for word in (f"--{split}pref", self.out / split)]
        self.run("fairseq-preprocess", "-s", "de", "-t", "en", *prefixes, "--destdir", harness.emptied(folder))
        return folder

    def checkpoint(self):
        path = self.out / "checkpoints/checkpoint_best.pt"
        if not path.exists():
            saving = ("--save-dir", path.parent, "--save-interval", 100, "--validate-interval", 100, "--num-workers", 0)
            self.run("fairseq-train", self.data_bin(), *IWSLT, *SMALL, *BRIEFLY, *saving)
        return path

    def untrained_checkpoint(self):
        path = self.out / "untrained/checkpoint_last.pt"
        if not path.exists():
            once = ("--lr", 5e-4, "--max-tokens", 256, "--max-update", 1, "--disable-validation", "--num-workers", 0)
            self.run("fairseq-train", self.data_bin(), *IWSLT, *once, "--save-dir", path.parent)
        return path


def printed(lines, kind):
    """The last column of its S-, H-, D- or P- lines, in the order of the input."""
    rows = (line.split("\t") for line in lines if line.startswith(f"{kind}-"))
    return [row[-1] for row in sorted(rows, key=lambda row: int(row[0][2:]))]
