"""flan-t5-base as a judge of SNLI dev: its accuracy on the engine, and its speed against transformers.

    python benchmarks/pretrained_judge.py DATA [--every 1] [--timed 128]

Speed leaves loading out, for both. The peer gets length-sorted batches, in each precision that the CPU has.
"""

import time
import warnings

import harness
import torch
import transformers

from nmtkit import Classifier
from nmtkit.classification.judges import NLI_PROMPT, NLI_WORDS
from nmtkit.data.labelled import NO_LABEL, TableOptions, read_labelled
from nmtkit.metrics.classification import wilson_interval
from nmtkit.models.devices import has_native_bf16

MODEL = "google/flan-t5-base"


@torch.inference_mode()
def peer_labels(model, tokenizer, pairs, batch=16):
    prompts = [NLI_PROMPT.format(*pair) for pair in pairs]
    firsts = [tokenizer(word).input_ids[0] for word in NLI_WORDS.values()]
    order, labels = sorted(range(len(pairs)), key=lambda index: len(tokenizer(prompts[index]).input_ids)), {}
    for start in range(0, len(order), batch):
        rows = order[start : start + batch]
        inputs = tokenizer([prompts[row] for row in rows], padding=True, return_tensors="pt")
        logits = model(**inputs, decoder_input_ids=torch.zeros(len(rows), 1, dtype=torch.long), use_cache=False).logits
        labels.update(zip(rows, logits[:, 0, firsts].argmax(1).tolist(), strict=True))
    return [list(NLI_WORDS)[labels[row]] for row in range(len(pairs))]


def peers():
    model = transformers.T5ForConditionalGeneration.from_pretrained(MODEL).eval()
    yield "fp32", model
    with warnings.catch_warnings(action="ignore"):
        yield "dynamic int8", torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    if has_native_bf16(torch.device("cpu")):
        yield "bf16", model.bfloat16()


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--every", type=int, default=1, help="score every Nth pair")
    parser.add_argument("--timed", type=int, default=128, help="pairs in the race; 0 for none")
    arguments = parser.parse_args()
    rows = [
        row
        for row in read_labelled(arguments.data / "nli/snli/snli_1.0_dev.jsonl.gz", True, TableOptions())
        if row.label != NO_LABEL
    ]
    classifier = Classifier(MODEL, backend="engine")

    def ours(pairs):
        return [prediction.label for prediction in classifier.stream(pairs)]

    def race(label, examples):
        began = time.perf_counter()
        found = label([row.texts for row in examples])
        return len(examples) / (time.perf_counter() - began), sum(
            a == row.label for a, row in zip(found, examples, strict=True)
        )

    harness.print_machine()
    if arguments.timed:
        sample, tokenizer = rows[:: len(rows) // arguments.timed], transformers.AutoTokenizer.from_pretrained(MODEL)
        results = {"nmtkit, int8": race(ours, sample)}
        for name, model in peers():
            results[f"transformers, {name}"] = race(
                lambda pairs, model=model: peer_labels(model, tokenizer, pairs), sample
            )
        table = [
            [name, f"{speed:.1f}", f"{results['nmtkit, int8'][0] / speed:.2f}×", right]
            for name, (speed, right) in results.items()
        ]
        harness.print_table(["judge", "pairs/s", "nmtkit's lead", f"right of {len(sample)}"], table)
    scored = rows[:: arguments.every]
    _, right = race(ours, scored)
    low, high = wilson_interval(right, len(scored))
    print(f"accuracy {right / len(scored):.2%} ({low:.1%} to {high:.1%}) on {len(scored):,} pairs")


if __name__ == "__main__":
    main()
