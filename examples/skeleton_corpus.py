"""Make the work folder for hierarchical search's helper: each target cut down to its key words.

    python examples/skeleton_corpus.py WORK KEY_WORDS_WORK

A key word is one that is not among the commonest of the target language.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import nmtkit
from nmtkit import files
from nmtkit.data.workfolder import WorkFolder
from nmtkit.preparation.encoding import Encoding

COMMON_SHARE = 0.6  # of the running text; the words that make it up are left for the second search

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("work", help="the main model's work folder")
parser.add_argument("destination", type=Path)
arguments = parser.parse_args()

work = WorkFolder.open(arguments.work)
counts = Counter(word for _, target in work.examples("train") for word in target.split())
common, covered = set(), 0
for word, count in counts.most_common():
    if (covered := covered + count) > COMMON_SHARE * counts.total():
        break
    common.add(word)

with tempfile.NamedTemporaryFile() as pairs:
    skeletons = (
        (source, [word for word in target.split() if word not in common]) for source, target in work.examples("train")
    )
    files.write_lines(pairs.name, (f"{source}\t{' '.join(words)}" for source, words in skeletons))
    corpus = work.corpus
    nmtkit.preprocess(pairs.name, arguments.destination, source_lang=corpus.source_lang, target_lang=corpus.target_lang)
# The two searches pass tokens between them, so both models need one vocabulary.
Encoding(WorkFolder.open(arguments.destination), arguments.destination).adopt(
    Encoding(work, work.path).vocabularies(), chosen=True
)
