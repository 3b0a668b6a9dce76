"""Pretrained encoders as judges: ten minutes of fine-tuning, and then the engine against ONNX Runtime and CTranslate2.

    python benchmarks/classifiers.py DATA [--minutes 10] [--only SNLI]

The race is of whole processes over SNLI dev, all in int8, with the weights of the run named SNLI.
The peers get length-sorted batches, and their batch sizes and threads are swept.
"""

import json
import sys
import warnings
from pathlib import Path

import harness
import numpy as np
from harness import bulk

from nmtkit.data.labelled import NO_LABEL, TableOptions, read_labelled
from nmtkit.host.hardware import usable_cores
from nmtkit.store.folder import ModelFolder

RUNS = {
    "SNLI": ("all-MiniLM-L6-v2", "snli/snli_train_subset.tsv.gz", "snli/snli_1.0_dev.jsonl.gz"),
    "SNLI-L12": ("all-MiniLM-L12-v2", "snli/snli_train_subset.tsv.gz", "snli/snli_1.0_dev.jsonl.gz"),
    "OCNLI": ("paraphrase-multilingual-MiniLM-L12-v2", "ocnli/train.10k.json.gz", "ocnli/dev.json.gz"),
}
PEER = Path(__file__).with_name("classifier_peer.py")


def fine_tune(corpus, arguments):
    (parent, train, test), nli = RUNS[corpus], arguments.data / "nli"
    out, parent = harness.emptied(arguments.out / f"judge-{corpus}"), f"sentence-transformers/{parent}"
    harness.nmtkit("import", parent, "--save-dir", out / "parent")  # so that the download is not timed
    harness.nmtkit("preprocess", "--task", "nli", "--train", nli / train, "--destdir", out / "work")
    flags = ("--finetune-from-model", out / "parent", "--max-minutes", arguments.minutes, "--device", "cpu")
    trained = harness.nmtkit("train", out / "work", "--save-dir", out / "model", *flags)

    def accuracy(*flags):
        report = harness.nmtkit("nli-eval", nli / test, "--model", out / "model", "--format", "json", *flags).lines[0]
        return f"{json.loads(report)['accuracy']:.1%}"

    return [corpus, parent, f"{trained.seconds:.0f}", accuracy(), accuracy("--backend", "torch", "--device", "cpu")]


def as_transformers(folder, parent):
    """Our fine-tuned BERT's weights, under the names that transformers gives them."""
    import torch
    import transformers

    model = transformers.BertForSequenceClassification.from_pretrained(
        parent, num_labels=3, attn_implementation="eager"
    )
    ours, theirs = folder.weights(), {}
    names = {
        "encoder.embedding_norm": "bert.embeddings.LayerNorm",
        "head.hidden": "bert.pooler.dense",
        "head.output": "classifier",
    }
    names |= {
        "embedding": "bert.embeddings.word_embeddings",
        "encoder.positions": "bert.embeddings.position_embeddings",
    }
    names |= {"encoder.segments": "bert.embeddings.token_type_embeddings"}
    parts = {
        "attention.input": "attention.self",
        "attention.output": "attention.output.dense",
        "ffn.input": "intermediate.dense",
    }
    parts |= {
        "attention.norm": "attention.output.LayerNorm",
        "ffn.output": "output.dense",
        "ffn.norm": "output.LayerNorm",
    }
    for n in range(model.config.num_hidden_layers):
        names |= {f"encoder.layers.{n}.{own}": f"bert.encoder.layer.{n}.{other}" for own, other in parts.items()}
    for name, tensor in ours.items():
        module, kind = name.rsplit(".", 1)
        if module.endswith("attention.input"):
            thirds = zip(("query", "key", "value"), np.split(tensor, 3), strict=True)
            theirs |= {f"{names[module]}.{part}.{kind}": third for part, third in thirds}
        else:
            theirs[f"{names[module]}.{kind}"] = tensor
    model.load_state_dict({name: torch.tensor(tensor) for name, tensor in theirs.items()})
    return model.eval(), transformers.AutoTokenizer.from_pretrained(parent)


def export(folder, out):
    import ctranslate2
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model, tokenizer = as_transformers(folder, f"sentence-transformers/{RUNS['SNLI'][0]}")
    for each in (model.bert, tokenizer):
        each.save_pretrained(out)
    ctranslate2.converters.TransformersConverter(str(out)).convert(str(out / "ctranslate2"), quantization="int8")
    np.savez(out / "head.npz", *(tensor.detach().numpy() for tensor in model.classifier.parameters()))
    example = tokenizer(["a b c", "a"], ["d", "e"], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask", "token_type_ids"]
    with warnings.catch_warnings(action="ignore"):
        axes = {name: {0: "rows", 1: "tokens"} for name in names}
        torch.onnx.export(
            model, tuple(map(example.get, names)), out / "fp32.onnx", input_names=names, dynamic_axes=axes, dynamo=False
        )
    fused = optimize_model(str(out / "fp32.onnx"), "bert", model.config.num_attention_heads, model.config.hidden_size)
    fused.save_model_to_file(str(out / "fused.onnx"))
    # Without VNNI, full-range weights saturate.
    quantize_dynamic(
        out / "fused.onnx",
        out / "int8.onnx",
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": 1},
    )


def race(arguments):
    folder, exported = (
        ModelFolder.open(arguments.out / "judge-SNLI/model"),
        harness.emptied(arguments.out / "judge-peers"),
    )
    export(folder, exported)
    rows = [
        row
        for row in read_labelled(arguments.data / "nli" / RUNS["SNLI"][2], True, TableOptions())
        if row.label != NO_LABEL
    ]
    lines, cores = ["\t".join(row.texts) for row in rows], usable_cores()

    commands = {"nmtkit": [*harness.NMTKIT, "classify", "--model", folder.path]}
    for runtime in ("onnx", "ctranslate2"):
        shapes = [(kind, cores, "--batch", batch) for kind in ("--workers", "--threads") for batch in (4, 16, 64)]
        switches = harness.CTRANSLATE2_SWITCHES if runtime == "ctranslate2" else [[]]
        commands[runtime] = harness.tuned([sys.executable, PEER, runtime, exported], bulk, switches, shapes, lines[::5])
    runs = dict(zip(commands, harness.race(bulk, lines, 2, *commands.values()), strict=True))
    for name, run in runs.items():
        labels = run.lines if name == "nmtkit" else [folder.config.labels[int(n)] for n in run.lines]
        right = sum(label == row.label for label, row in zip(labels, rows, strict=True)) / len(rows)
        yield [
            name,
            f"{run.seconds:.1f}",
            f"{run.seconds / runs['nmtkit'].seconds:.2f}×",
            f"{right:.1%}",
            f"{run.megabytes:.0f}",
        ]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--only", choices=[*RUNS, "race"])
    arguments = parser.parse_args()
    harness.print_machine()
    rows = [fine_tune(corpus, arguments) for corpus in RUNS if arguments.only in (None, corpus)]
    harness.print_table(["corpus", "from", "seconds", "accuracy, int8", "fp32"], rows)
    if arguments.only in (None, "race"):
        harness.print_table(["runtime", "seconds", "nmtkit's lead", "accuracy", "peak MB"], list(race(arguments)))


if __name__ == "__main__":
    main()
