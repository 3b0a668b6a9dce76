"""Learn how requests are understood, from the project's own poems: subjects.tsv and particulars.tsv.

python examples/build_subjects.py
"""

from collections import Counter, defaultdict
from itertools import product

from poem_corpora import own_poems

from nmtkit import files
from nmtkit.poetry.subjects import PARTICULARS, SUBJECTS, in_verse, terms_of
from nmtkit.tasks.poetry.briefs import mood_of
from nmtkit.tasks.poetry.prompts import plain_request
from nmtkit.text.chinese import tagged_words
from nmtkit.verse.punctuation import split_lines

FEWEST_REQUESTS = 4  # for a term to have a row of its own
ROUNDS, UNKNOWN_TAG = 12, 0.05
OWN_WORD_PRIOR = 1.0  # requests' worth of belief that a term is written as itself
MOST_WORDS, LEAST_SHARE = 6, 0.05
FEWEST_POEMS, FEWEST_CUED = 4, 3
LEAST_CHANCE, LEAST_LIFT, OF_THE_BEST = 0.12, 8, 0.45  # what makes a cue
EXPLAINED = 0.8  # the share of a particular's uses that have one
# Ages, years, seasons and relations need a cue, however freely the corpus uses them. 春 alone is a figure of speech.
CLOSED_CLASSES = {
    *map("".join, product("二三四五六七八九", "十旬秩")),
    *("甲乙丙丁戊己庚辛壬癸"[n % 10] + "子丑寅卯辰巳午未申酉戌亥"[n % 12] for n in range(60)),
    *(animal + "年" for animal in "鼠牛虎兔龙蛇马羊猴鸡狗猪"),
    *"夏秋冬", *("春" + own for own in "日天夜雨酒"), *(own + "春" for own in "新初早暮"),
    *"父母爸妈爹娘爷奶婆叔舅姑姨妻姐妹哥弟",
}  # fmt: skip


def learn_subjects(poems):
    """IBM Model 1 with a learnt prior: one term of a request, drawn by salience, gives the poem its keyword."""
    requests = [plain_request(poem.commission.about) for poem in poems]
    counts = Counter(word for request in requests for word, _ in set(tagged_words(request)))
    listed = {word for word, count in counts.items() if count >= FEWEST_REQUESTS}
    rows = [
        (dict(terms_of(request, listed)), poem.commission.subject)
        for request, poem in zip(requests, poems, strict=True)
    ]
    uses = Counter(term for terms, _ in rows for term in terms)
    salience, won, words = defaultdict(lambda: 1.0), Counter(), defaultdict(Counter)

    def key(term, tag):
        return term if uses[term] >= FEWEST_REQUESTS else tag

    def chance(word, term, tag, own_share):
        """By the other requests alone, or a rare term would explain whatever came with it."""
        is_own = bool(set(word) & set(term)) or word in in_verse(term)
        seen, wins = (words[term][word] - own_share, won[term] - own_share) if key(term, tag) == term else (0, 0)
        return (max(seen, 0) + 1e-3 + 0.5 * OWN_WORD_PRIOR * is_own) / (max(wins, 0) + OWN_WORD_PRIOR)

    shares = [Counter() for _ in rows]
    for _ in range(ROUNDS):
        wins, contests, found = Counter(), Counter(), defaultdict(Counter)
        for (terms, word), share in zip(rows, shares, strict=True):
            odds = {
                term: salience[key(term, tag)] * chance(word, term, tag, share[term]) for term, tag in terms.items()
            }
            for term, tag in terms.items():
                share[term] = odds[term] / sum(odds.values())
                wins[key(term, tag)] += share[term]
                found[term][word] += share[term]
                contests[key(term, tag)] += 1 / sum(salience[key(*own)] for own in terms.items())
        salience.update({own: (wins[own] + 0.3) / (contests[own] + 2) for own in contests})
        won, words = wins, found
    poems_on = defaultdict(list)
    for (terms, _), poem in zip(rows, poems, strict=True):
        for term in terms:
            poems_on[term] += split_lines(poem.text)
    for term, own in sorted({**salience, "x": UNKNOWN_TAG}.items()):
        common = words[term].most_common(MOST_WORDS)
        usual = [word for word, count in common if count >= max(LEAST_SHARE * won[term], 0 if word in term else 2.2)]
        mood = "calm" if term.isascii() else mood_of(poems_on[term])
        yield f"{term}\t{own:.3f}\t{mood}\t{' '.join(usual)}"


def runs(texts):
    return {text[start : start + size] for text in texts for size in (1, 2) for start in range(len(text) - size + 1)}


def learn_particulars(poems):
    """The words that poems hardly use unless their requests give a cue, each with its cues."""
    asked = [runs([*plain_request(poem.commission.about).split("，"), poem.commission.heads]) for poem in poems]
    askers, users = defaultdict(list), defaultdict(list)
    for cues, poem in zip(asked, poems, strict=True):
        for cue in cues:
            askers[cue].append(cues)
        # A word that begins with a head is there for the head's sake.
        for word in runs(line[line[0] in poem.commission.heads :] for line in split_lines(poem.text)):
            users[word].append(cues)
    for word in sorted(CLOSED_CLASSES | {word for word, own in users.items() if len(own) >= FEWEST_POEMS}):
        own = users[word]
        together = Counter(cue for cues in own for cue in cues)
        chances = {cue: n / (len(askers[cue]) + 2) for cue, n in together.items() if n >= FEWEST_CUED}
        least = max(LEAST_CHANCE, LEAST_LIFT * len(own) / len(poems), OF_THE_BEST * max(chances.values(), default=0))
        found = {cue for cue, chance in chances.items() if chance >= least}
        pairs = {cue for cue in found if len(cue) == 2}
        for cue in found - pairs:  # 七 is no cue to 七夕, if it is none outside 七夕
            longer = {pair for pair in pairs if cue in pair}
            alone = sum(longer.isdisjoint(cues) for cues in askers[cue])
            if sum(cue in cues and longer.isdisjoint(cues) for cues in own) + 1 < least * alone:
                found.remove(cue)
        explained = sum(word in cues or not found.isdisjoint(cues) for cues in own)
        if word in CLOSED_CLASSES or explained >= EXPLAINED * len(own):
            yield f"{word}\t{' '.join(sorted(cue for cue in found if len(cue) == 1 or found.isdisjoint(cue)))}"


def main():
    poems = own_poems()
    files.write_lines(SUBJECTS, learn_subjects([poem for poem in poems if poem.commission.subject]))
    files.write_lines(PARTICULARS, learn_particulars(poems))


if __name__ == "__main__":
    main()
