"""Small corpora written for these tests, and models made without training."""

import itertools
import json
import random
from dataclasses import asdict
from pathlib import Path

import torch

from nmtkit.architectures import Sizes
from nmtkit.inputs import settings
from nmtkit.models.building import build_network, export_weights
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.config import ModelConfig
from nmtkit.store.folder import ModelFolder
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies

DATA = Path(__file__).parents[2] / "shared" / "data"

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
SUBJECTS = {"The cat": "Le chat", "The dog": "Le chien", "My friend": "Mon ami", "A child": "Un enfant", "Léa": "Léa"}
VERBS = {"sees": "voit", "wants": "veut", "finds": "trouve", "draws": "dessine", "hides": "cache"}
OBJECTS = {"a ball": "une balle", "the house": "la maison", "3 books": "3 livres", "an apple": "une pomme"}

# Both are Tang poems, long in the public domain.
STORK_TOWER = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
SPRING_VIEW = "国破山河在，城春草木深。感时花溅泪，恨别鸟惊心。烽火连三月，家书抵万金。白头搔更短，浑欲不胜簪。"
LIKE_A_DREAM = "昨夜雨疏风骤。浓睡不消残酒。试问卷帘人，却道海棠依旧。知否。知否。应是绿肥红瘦。"
POEM_CHARACTERS = (
    "东风中空红同通宫阳光香长乡霜堂黄天年前烟边泉船川秋流楼舟愁游头洲山云花江春人心林"
    "家霞沙斜华涯茶鸦纱深音阴寻吟金琴禽发阙骨窟歇没越忽伐"
    "月水雨日雪色客远白落万一古夜海草玉酒石路鸟竹去上下里见望静晚绿暮梦树"
)


def sentence_pairs():
    triples = itertools.product(SUBJECTS.items(), VERBS.items(), OBJECTS.items())
    return [tuple(" ".join(side) + "." for side in zip(*triple, strict=True)) for triple in triples]


def reversal_pairs(count, seed=0):
    generator = random.Random(seed)
    strings = [generator.choices(WORDS, k=generator.randint(3, 5)) for _ in range(count)]
    return [(" ".join(words), " ".join(reversed(words))) for words in strings]


def entailment_rows():
    rows = []
    for subject, verb, thing in itertools.product(SUBJECTS, VERBS, OBJECTS):
        premise = f"{subject} {verb} {thing}."
        rows.append((premise, f"{subject} {verb} something.", "entailment"))
        rows.append((premise, f"{subject} {verb} nothing.", "contradiction"))
        rows.append((premise, f"{subject} {verb} {thing} today.", "neutral"))
    return rows


def nonsense_poems(count):
    generator = random.Random(0)

    def line(length):
        return "".join(generator.sample(POEM_CHARACTERS, length))

    shapes = [(generator.choice([2, 4]), generator.choice([5, 7])) for _ in range(count)]
    return [
        {
            "author": "甲乙"[n % 2],
            "title": "春日",
            "paragraphs": [f"{line(size)}，{line(size)}。" for _ in range(couplets)],
        }
        for n, (couplets, size) in enumerate(shapes)
    ]


def as_table(rows, delimiter="\t"):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def as_snli(rows):
    return "".join(json.dumps({"gold_label": c, "sentence1": a, "sentence2": b}) + "\n" for a, b, c in rows)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def untrained(path, arch="transformer", words=WORDS, joined=True, seed=0, vocabularies=None, **changes):
    """A saved model with random weights, none of them left at a telling 0 or 1."""
    entry = ARCHITECTURES[arch]
    chosen = settings.update(entry.settings, {"width": 32, "embedding": 0, "ffn": 0, **changes})
    target = ListVocabulary("word", words)
    source = target if joined else ListVocabulary("word", [*words, "extra"])
    source, target = vocabularies or (source, target)
    labels = ("a", "b", "c") if entry.family == "classification" else ()
    sizes = Sizes(len(source), len(labels or target), joined, paired=bool(labels))
    task = "nli" if labels else entry.family
    folder = ModelFolder(
        path, ModelConfig(task, arch, asdict(chosen), sizes, labels=labels), Vocabularies(source, target)
    )
    torch.manual_seed(seed)
    network = build_network(folder.config).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    folder.save_description()
    folder.save_weights(export_weights(network))
    return folder, network
