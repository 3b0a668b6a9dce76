"""Language models against transformers in fp32, on news and its translation, with the memory that importing takes.

    python benchmarks/language_model_proof.py DATA
    python benchmarks/language_model_proof.py DATA --shape Hy-MT2-1.8B --lines 2

With --shape, the weights are random, in the real model's shape.
"""

import harness
import language_model_shapes
import numpy as np
import torch
import transformers

import nmtkit
from nmtkit.store.folder import INT8_WEIGHTS

PROMPT = "Translate into {target}: {text}"


@torch.no_grad()
def reference_scores(source, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    for text, translation in pairs:
        message = {"role": "user", "content": PROMPT.format(target="French", text=text)}
        prompt = tokenizer.apply_chat_template([message], add_generation_prompt=True)["input_ids"]
        reply = [*tokenizer.encode(translation), tokenizer.eos_token_id]
        logits = model(torch.tensor([prompt + reply[:-1]]), logits_to_keep=len(reply)).logits[0]
        yield logits.log_softmax(-1)[range(len(reply)), reply].numpy()


def our_scores(folder, backend, pairs):
    translator = nmtkit.Translator(
        folder, backend=backend, device="cpu", source_lang="en", target_lang="fr", prompt=PROMPT
    )
    return np.concatenate([pair.log_probs for pair in translator.score(pairs)])


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--shape", choices=language_model_shapes.SHAPES)
    parser.add_argument("--layers", type=int, help="fewer than the shape has")
    parser.add_argument("--lines", type=int, default=100)
    parser.add_argument("--torch-lines", type=int, default=10, help="how many of them torch scores too")
    arguments = parser.parse_args()
    (parent := arguments.out / "language-models").mkdir(parents=True, exist_ok=True)
    shape = arguments.shape
    source = (
        language_model_shapes.random_folder(shape, parent, arguments.layers)
        if shape
        else language_model_shapes.real_folder()
    )
    imported = harness.nmtkit("import", source, "--save-dir", folder := harness.emptied(parent / "imported"))
    print(f"importing: {imported.megabytes:.0f} MB for {(folder / INT8_WEIGHTS).stat().st_size / 2**20:.0f} MB of int8")
    news = harness.news_pairs(arguments.data, "fr")
    pairs = [tuple(" ".join(text.split()) for text in pair) for pair in news[:: len(news) // arguments.lines]]
    pairs = pairs[: arguments.lines]
    expected, rows = np.concatenate(list(reference_scores(source, pairs))), []
    for backend, count in (("torch", arguments.torch_lines), ("engine", len(pairs))):
        found = our_scores(folder, backend, pairs[:count])
        errors = found - (theirs := expected[: len(found)])
        perplexities = f"{np.exp(-found.mean()):.3f} / {np.exp(-theirs.mean()):.3f}"
        spread = [f"{measure(np.abs(errors)):.5f}" for measure in (np.mean, np.max)]
        rows.append([backend, len(found), perplexities, f"{np.expm1(-errors.mean()):+.2%}", *spread])
    harness.print_table(["ours / fp32", "tokens", "perplexity", "change", "mean error in nats", "largest"], rows)


if __name__ == "__main__":
    main()
