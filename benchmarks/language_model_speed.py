"""A language model on the engine against llama.cpp: the same weights, prompts and cores, whole processes, greedy.

    micromamba create -p llama -c conda-forge 'llama.cpp=*=cpu*'
    python benchmarks/language_model_speed.py DATA --llama-cpp llama/bin --llama-cpp ANOTHER/BUILD/bin
    python benchmarks/language_model_speed.py DATA --llama-cpp llama/bin --shape Qwen3-0.6B

Each build runs heats for its attention and cache, and then for its number of parallel sequences. conda-forge's has
no AVX in its own kernels, so race one that was compiled for the machine too. With --shape the weights are random,
and every reply has the same length.
"""

import json
import sys
from pathlib import Path

import harness
import language_model_shapes
import llama_cpp_peer

import nmtkit

SWITCHES = [("--flash-attn", attention, cache) for attention in ("on", "off") for cache in ("-kvu", "-no-kvu")]
SWITCHES += [(*SWITCHES[1], "-ctk", "f32", "-ctv", "f32")]  # for a build that converts halves slowly
QUANTIZATIONS = ("Q8_0", "Q4_0")
MOST_TOKENS, RANDOM_TOKENS = 100, 32


def quantized(source, name, programs, folder):
    paths = {kind: folder / f"{name}.{kind}.gguf" for kind in ("F16", *QUANTIZATIONS)}
    if not paths["F16"].exists():
        llama_cpp_peer.write_gguf(source, paths["F16"])
        for kind in QUANTIZATIONS:
            harness.run(programs / "llama-quantize", "--pure", paths["F16"], paths[kind], kind)
    return paths


def row(label, peer, mine, theirs):
    words = (len(" ".join(run.lines).split()) for run in (mine, theirs))
    pairs = f"{mine.seconds:.1f} / {theirs.seconds:.1f}", "{:,} / {:,}".format(*words)
    memory = f"{mine.megabytes:.0f} / {theirs.megabytes:.0f}".replace("nan / nan", "")
    print(label, peer, *pairs, file=sys.stderr, flush=True)
    return [label, peer, f"{theirs.seconds / mine.seconds:.2f}×", *pairs, memory]


def parse_arguments():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--llama-cpp", type=Path, action="append", required=True, help="a folder of its programs")
    parser.add_argument("--shape", choices=["Qwen3-0.6B"])
    parser.add_argument("--lines", type=int, default=200, help="lines in bulk; 0 for no such race")
    parser.add_argument("--alone", type=int, default=20, help="lines that are sent one at a time")
    parser.add_argument("--heat", type=int, default=64, help="lines in each heat")
    parser.add_argument("--parallel", type=int, nargs="+", default=[16, 32, 64, 8])
    parser.add_argument("--switches", type=int, nargs="+", default=range(len(SWITCHES)), help="which of them to try")
    parser.add_argument("--kinds", nargs="+", choices=QUANTIZATIONS, default=QUANTIZATIONS)
    parser.add_argument("--rounds", type=int, default=2, help="the quickest run of each counts")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    (folder := arguments.out / "language-models").mkdir(parents=True, exist_ok=True)
    shape, most = arguments.shape, RANDOM_TOKENS if arguments.shape else MOST_TOKENS
    source = language_model_shapes.random_folder(shape, folder) if shape else language_model_shapes.real_folder()
    files = quantized(source, shape or Path(language_model_shapes.REAL).name, arguments.llama_cpp[0], folder)
    lines = [
        english
        for english, _ in harness.news_pairs(arguments.data, "fr")[
            : max(arguments.lines, arguments.alone, arguments.heat)
        ]
    ]
    reader = nmtkit.Translator(source, source_lang="en", target_lang="fr").leg().reader
    prompts = [json.dumps(reader.segment(line).tokens) for line in lines]
    # The peer has no guard, and does not split lines.
    ours = [*harness.NMTKIT, "translate", "--model", reader.folder.path, "-s", "en", "-t", "fr", "--raw"]
    ours += ["--no-split-sentences", "--max-len", most, "--min-len", most if shape else 0]
    del reader
    harness.print_machine()

    def peer(programs, kind, parallel, switches):
        flags = ["--parallel", parallel, "--tokens", most, *(["--ignore-eos"] if shape else [])]
        return [
            sys.executable,
            llama_cpp_peer.__file__,
            programs / "llama-server",
            files[kind],
            *flags,
            "--",
            *switches,
        ]

    def quickest(programs, settings, heats):
        for own in settings:
            if settings[1:] and own not in heats:
                heats[own] = harness.bulk(peer(programs, "Q8_0", *own), prompts[: arguments.heat]).seconds
                print("heat:", programs, own, f"{heats[own]:.1f} s", file=sys.stderr, flush=True)
        return min(settings, key=lambda own: heats.get(own, 0))

    def race(measure, count, peers):
        entrants = [(ours, lines), *((command, prompts) for command in peers)]
        rounds = [[measure(command, own[:count]) for command, own in entrants] for _ in range(arguments.rounds)]
        return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]

    rows = []
    for programs in arguments.llama_cpp:
        heats, first = {}, arguments.parallel[0]
        _, switches = quickest(programs, [(first, SWITCHES[index]) for index in arguments.switches], heats)
        parallel, _ = quickest(programs, [(parallel, switches) for parallel in arguments.parallel], heats)
        print(f"the best of {programs}: --parallel {parallel}", *switches, flush=True)
        for label, measure, count, slots in (
            ("in bulk", harness.bulk, arguments.lines, parallel),
            ("one at a time", harness.one_at_a_time, arguments.alone, 1),
        ):
            if count:
                mine, *others = race(
                    measure, count, [peer(programs, kind, slots, switches) for kind in arguments.kinds]
                )
                runs = zip(arguments.kinds, others, strict=True)
                rows += [row(f"{count} {label}", f"{programs} {kind}", mine, run) for kind, run in runs]
    harness.print_table(["nmtkit / peer", "peer", "speed-up", "seconds", "words written", "peak MB"], rows)


if __name__ == "__main__":
    main()
