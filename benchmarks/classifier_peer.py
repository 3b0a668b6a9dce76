"""ONNX Runtime or CTranslate2 as a command, to be timed like ours: pairs in, the numbers of their labels out."""

import argparse
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

sys.modules["torch"] = sys.modules["transformers"] = None  # as in ctranslate2_peer.py

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("runtime", choices=["onnx", "ctranslate2"])
parser.add_argument("folder", type=Path)
parser.add_argument("--batch", type=int, default=32)
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--threads", type=int, default=1)
arguments = parser.parse_args()


def with_onnx():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    session = onnxruntime.InferenceSession(arguments.folder / "int8.onnx", options)

    def logits(batch):
        def padded(rows):
            return np.array([row + [0] * (len(batch[-1].ids) - len(row)) for row in rows])

        fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        return session.run(None, {name: padded(getattr(e, field) for e in batch) for name, field in fields.items()})[0]

    return logits


def with_ctranslate2():
    import ctranslate2

    threads = {"inter_threads": arguments.workers, "intra_threads": arguments.threads}
    encoder = ctranslate2.Encoder(str(arguments.folder / "ctranslate2"), compute_type="int8", **threads)
    weight, bias = np.load(arguments.folder / "head.npz").values()

    def logits(batch):
        found = encoder.forward_batch([e.ids for e in batch], token_type_ids=[e.type_ids for e in batch])
        return np.array(found.pooler_output) @ weight.T + bias

    return logits


def main():
    from concurrent.futures import ThreadPoolExecutor

    logits = with_onnx() if arguments.runtime == "onnx" else with_ctranslate2()
    tokenizer = Tokenizer.from_file(str(arguments.folder / "tokenizer.json"))
    tokenizer.no_padding()
    encoded = tokenizer.encode_batch([tuple(line.rstrip("\n").split("\t")) for line in sys.stdin])
    order = np.argsort([len(each.ids) for each in encoded], kind="stable")
    batches = [[encoded[n] for n in order[at : at + arguments.batch]] for at in range(0, len(order), arguments.batch)]
    labels = np.zeros(len(order), int)
    with ThreadPoolExecutor(arguments.workers) as pool:
        labels[order] = np.concatenate(list(pool.map(logits, batches))).argmax(1)
    print(*labels, sep="\n")


main()
