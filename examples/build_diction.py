"""Learn the tables by which poems are judged and requests understood: diction.npz and classical.tsv.

    python examples/build_diction.py DATA

DATA holds poetry/json, poetry/ci, and CC-CEDICT's glosses as parallel/en-zh/lexicon-cedict.tsv.gz.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from nmtkit import files
from nmtkit.data.poems import read_poems
from nmtkit.poetry.subjects import CLASSICAL
from nmtkit.text.chinese import is_han
from nmtkit.verse import diction
from nmtkit.verse.punctuation import clauses, without_notes
from nmtkit.verse.spelling import is_everyday, standard

GLAD = re.compile("寿(?![州春昌阳安宁圣寺院])|生[日朝辰]|^[贺庆喜]|帖子|及第|登第|乐语|口号|新晴|春游")
SAD = re.compile("[挽哭悼哀伤悲愁怨恨病叹乱墓葬祭吊贬谪]|[落下]第|感[怀事旧愤]|有感|怀古|[书遣]闷")
COURT = re.compile(
    "应制|奉和|帖子|乐章|[皇圣御帝]|丞相|相公|太[师守]|侍郎|尚书|枢密|参政|知府|[帅守漕宪](?:生|寿|$)|^代"
)
ADDRESSEE = re.compile(r"^(?:次韵|奉|再|戏)?[寄和酬赠送呈答谢简]([^\W\d]{2,5})")
PERSON = re.compile(r"\((?:c\. ?)?\d+(?: ?BC)?-")  # a gloss with dates
FEWEST_USES = 5
PRIOR_USES = 12  # a word's cheer leans on its characters' until it has about this many uses
NAME_SHARE = 0.3
COURTLY_ODDS = 1.4
LEAST_FOR_SUBJECT = 8


def read_corpus(data):
    for folder in ("poetry/json", "poetry/ci"):
        for poem in read_poems(str(data / folder)):
            lines = [clause for clause, _ in clauses(without_notes(standard(poem.text)))]
            if lines and all(map(is_han, lines)):
                yield standard(poem.title), list(map(sys.intern, [*"".join(lines), *diction.words_of(lines)]))


def read_glosses(data):
    glosses = defaultdict(list)
    for line in files.read_lines(data / "parallel/en-zh/lexicon-cedict.tsv.gz"):
        gloss, word = line.split("\t")
        if is_han(word):
            glosses[word].append(gloss)
    return glosses


def log_odds(words, poems, some, others):
    """Naive Bayes, for two sets of poems. Each poem is rows of `words`."""
    first, second = (
        np.bincount(np.concatenate([poems[n] for n in own]), minlength=len(words)) for own in (some, others)
    )
    first, second = (own * (first.sum() + second.sum()) / 2 / own.sum() for own in (first, second))

    def leaning_on(prior):
        share = 1 / (1 + np.exp(-prior))
        return np.log((first + PRIOR_USES * share) / (second + PRIOR_USES * (1 - share)))

    alone = dict(zip(words, leaning_on(0.0), strict=True))
    return leaning_on(np.array([0.7 * sum(alone.get(c, 0) for c in word) * (len(word) == 2) for word in words]))


def learn_cheer(words, poems, titles):
    """Titles label a few poems. What they teach labels the most marked fifth at each end, and those teach again."""
    sad = [n for n, title in enumerate(titles) if SAD.search(title)]
    glad = [n for n, title in enumerate(titles) if GLAD.search(title) and not SAD.search(title)]
    by_title = log_odds(words, poems, glad, sad)
    ranked = np.argsort([by_title[poem].mean() for poem in poems])
    by_text = log_odds(words, poems, ranked[-len(poems) // 5 :], ranked[: len(poems) // 5])
    return (2 * by_title + by_text) / 3


def find_names(corpus, counts, glosses):
    """What titles address more than verse uses, and the given names of the dictionary's people."""
    addressed = Counter()
    for found in filter(None, (ADDRESSEE.match(title) for title, _ in corpus)):
        addressed.update([found[1][0], *(found[1][n : n + 2] for n in range(len(found[1]) - 1))])
    names = {
        word for word, n in addressed.items() if n >= max(FEWEST_USES, NAME_SHARE * counts[word] / (3 - len(word)) ** 2)
    }
    surnames = {word for word in names if len(word) == 1}
    people = {word[-2:] for word, own in glosses.items() if 1 < len(word) < 4 and any(map(PERSON.search, own))}
    likely = people | {word for word in counts if len(word) == 2 and (word[0] in surnames or word[1] in "公侯郎氏")}
    common = {word for word, own in glosses.items() if any(gloss.islower() for gloss in own)}
    return (names - surnames) | {word for word in likely - common if counts[word] < 1000}


def save_diction(corpus, counts, glosses):
    names = find_names(corpus, counts, glosses)
    modern = {word for word, own in glosses.items() if len(word) == 2 and any(gloss.islower() for gloss in own)}
    modern |= {
        c for c in counts if len(c) == 1 and is_everyday(c) and (c.encode("gb2312") < b"\xd8" or counts[c] > 1500)
    }
    known = {word for word, count in counts.items() if count >= FEWEST_USES} | modern
    words = ["\0", *sorted(word for word in known if max(word) < "\uffff")]
    points = diction.code_points("".join(word.ljust(2, "\0") for word in words))
    rows, titles = {word: row for row, word in enumerate(words)}, [title for title, _ in corpus]
    poems = [np.array([rows.get(word, 0) for word in own]) for _, own in corpus]
    at_court = np.array([bool(COURT.search(title)) for title in titles])
    pomp = log_odds(words, poems, np.flatnonzero(at_court), np.flatnonzero(~at_court))
    flags = np.array([diction.NAME * (word in names) + diction.MODERN * (word in modern) for word in words])
    flags += diction.COURTLY * (pomp > COURTLY_ODDS)
    cheer = learn_cheer(words, poems, titles)
    flags[0] = cheer[0] = 0
    np.savez_compressed(
        diction.TABLE,
        steps=np.diff(diction.word_codes(points[::2], points[1::2]), prepend=0).astype(np.uint32),
        counts=np.array([min(counts[word], 0xFFFF) for word in words], np.uint16),
        cheer=(cheer / diction.CHEER_UNIT).round().clip(-127, 127).astype(np.int8),
        flags=flags.astype(np.uint8),
    )
    return names


def senses(glosses):
    """Glosses without articles or qualifiers, so that `the moon` meets `moon`."""
    plain = (re.sub(r"\(.*?\)|^(?:the|a|an) ", "", gloss).strip() for gloss in glosses)
    return list(dict.fromkeys(gloss for gloss in plain if gloss.islower() and gloss.count(" ") < 3))


def save_classical(counts, glosses, names):
    """For each modern word, the words of verse that share a sense with it. Its own characters come first."""
    meaning = defaultdict(list)
    for word, own in glosses.items():
        if len(word) < 3 and counts[word] >= LEAST_FOR_SUBJECT and word not in names and all(map(is_everyday, word)):
            for rank, sense in enumerate(senses(own)):
                meaning[sense].append((word, rank))
    rows = []
    for word, own in sorted(glosses.items()):
        merits = Counter()
        for order, sense in enumerate(senses(own)[:3] if len(word) < 4 and all(map(is_everyday, word)) else ()):
            for other, rank in meaning[sense]:
                merit = min(math.log(counts[other]), 7) + 3 * bool(set(other) & set(word)) - 2 * order - 1.5 * rank
                merits[other] = max(merits[other], merit)
        if best := [other for other, merit in merits.most_common(2) if merit > 2.5 and other != word]:
            rows.append(f"{word}\t{' '.join(best)}")
    files.write_lines(CLASSICAL, rows)


def main(data):
    corpus, glosses = list(read_corpus(Path(data))), read_glosses(Path(data))
    counts = Counter(word for _, words in corpus for word in words)
    save_classical(counts, glosses, save_diction(corpus, counts, glosses))


if __name__ == "__main__":
    main(*sys.argv[1:])
