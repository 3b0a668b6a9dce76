"""Count the tunes of 词 from a corpus, into nmtkit/verse/tables/tunes.json.

    python examples/build_tunes.py CI

CI is the folder of ci.song.*.json files, whose editors put a full stop at each rhyme.
"""

import sys
from collections import Counter, defaultdict
from itertools import accumulate, combinations

from nmtkit import files
from nmtkit.data.poems import read_poems
from nmtkit.text.chinese import is_han
from nmtkit.verse.punctuation import clauses
from nmtkit.verse.rhymes import LEVEL, OBLIQUE, TABLES, rhyme_book
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import USUALLY_LEVEL, USUALLY_OBLIQUE

BOOK = rhyme_book("cilin")
FEWEST_FOR_TUNE, FEWEST_FOR_VARIANT, FEWEST_FOR_NAME = 7, 4, 4
VARIANT = 0.03  # of a tune's poems; a rarer shape is often another tune's, misnamed
FIXED_TONE, FIXED_RHYME, OPTIONAL_RHYME, ECHO = 0.92, 0.7, 0.35, 0.7  # of a variant's poems
UNTUNED = ("失调名", "乐语", "人娇", "红林擒近", "花舞", "渔夫舞")  # no tunes, or misspelt ones
# Other names, which the corpus lacks or takes for tunes of their own.
ALIASES = {
    "重叠金": "菩萨蛮", "忆仙姿": "如梦令", "思佳客": "鹧鸪天", "江南好": "忆江南", "梦江南": "忆江南",
    "浪淘沙令": "浪淘沙", "木兰花令": "玉楼春", "渔父": "渔歌子", "诉衷情令": "诉衷情", "六么令": "六幺令",
    "撷芳词": "钗头凤", "百字令": "念奴娇", "南徐好": "忆江南", "卖花声": "浪淘沙",
}  # fmt: skip
# The corpus does not mark stanzas. These are the breaks that `stanza_breaks` would get wrong.
BREAKS = {"水龙吟": [52], "瑞鹤仙": [52], "兰陵王": [48, 90], "调笑令": []}
# Song poets doubled this tune, but readers know it single.
BEST_KNOWN_SIZE = {"忆江南": 27}


def read_tunes(folder):
    """Each tune's poems as clauses, and its other names. The corpus heads a poem 别名・词牌."""
    poems, names = defaultdict(list), defaultdict(Counter)
    for poem in read_poems(folder):
        *others, name = standard(poem.tune).split("・")
        name, written = ALIASES.get(name, name), clauses(standard(poem.text))
        if name not in UNTUNED and is_han(name + "".join(clause for clause, _ in written)):
            poems[name].append(written)
            names[name].update(set(others) - {name})
    for alias, name in ALIASES.items():
        names[name][alias] += FEWEST_FOR_NAME
    return poems, names


def shape_of(poem):
    return tuple(len(clause) for clause, _ in poem)


def tone_symbol(tones):
    level, oblique = tones.count(LEVEL), tones.count(OBLIQUE)
    is_fixed = max(level, oblique) >= FIXED_TONE * (level + oblique + 1)
    if is_fixed:
        return LEVEL if level > oblique else OBLIQUE
    return USUALLY_LEVEL if level > oblique else USUALLY_OBLIQUE


def rhyming_share(texts, a, b):
    """A level and an oblique ending rhyme if their 部 is one."""
    parts = [[{group.name for group in BOOK.groups_of(text[place])} for text in texts] for place in (a, b)]
    return sum(not first.isdisjoint(second) for first, second in zip(*parts, strict=True)) / len(texts)


def rhyme_marks(texts, stops, others):
    """For each place that rhymes, the number of its set, with ? where many poets leave it unrhymed."""
    owner = {place: place for place in stops}
    for a, b in combinations(stops, 2):
        if rhyming_share(texts, a, b) >= 0.5:
            owner = {place: owner[a] if own == owner[b] else own for place, own in owner.items()}
    sets = [[place for place in stops if owner[place] == own] for own, n in Counter(owner.values()).items() if n > 1]
    marks = {}
    for place in (*stops, *others) if sets else ():
        shares = [max(rhyming_share(texts, place, other) for other in own if other != place) for own in sets]
        if max(shares) >= OPTIONAL_RHYME:
            marks[place] = f"{shares.index(max(shares))}" + "?" * (max(shares) < FIXED_RHYME)
    return marks


def stanza_breaks(name, lengths, rhymes):
    """After the rhyme at which the two halves end most alike. A short tune has one stanza."""
    ends = list(accumulate(lengths))

    def likeness(end):
        first, second = (
            {end - other for other in ends if other < end},
            {ends[-1] - other for other in ends if other > end},
        )
        return len(first & second) / len(first | second | {0}) - 3 * abs(end / ends[-1] - 0.49)

    return BREAKS.get(name, [max((place + 1 for place in rhymes), key=likeness)] * (ends[-1] >= 36))


def variant(name, poems):
    lengths, texts = shape_of(poems[0]), ["".join(clause for clause, _ in poem) for poem in poems]
    tones = ["".join(BOOK.tones(clause) for clause, _ in poem) for poem in poems]
    marks = [Counter(mark for _, mark in column).most_common(1)[0][0] for column in zip(*poems, strict=True)]
    ends = list(accumulate(lengths))
    symbols = list(map(tone_symbol, zip(*tones, strict=True)))
    stops, others = ([end - 1 for end, mark in zip(ends, marks, strict=True) if mark == kind] for kind in "。，")
    rhymes = rhyme_marks(texts, stops, others)
    if not rhymes:
        return None
    for place in (place for place, mark in rhymes.items() if "?" not in mark):
        symbols[place] = LEVEL if symbols[place] in (LEVEL, USUALLY_LEVEL) else OBLIQUE
    stanzas = stanza_breaks(name, lengths, rhymes)
    pattern = "".join(
        "".join(symbols[end - length : end]) + rhymes.get(end - 1, "") + mark + "/" * (end in stanzas)
        for length, end, mark in zip(lengths, ends, marks, strict=True)
    )
    echoes = {}
    for source, place in combinations(range(ends[-1]), 2):
        if place not in echoes and sum(text[source] == text[place] for text in texts) >= ECHO * len(texts):
            echoes[place] = source
    oblique = [text[place] for text in texts for place in rhymes if symbols[place] == OBLIQUE]
    entering = sum(any(group.tone == "入" for group in BOOK.groups_of(c)) for c in oblique) > len(oblique) / 2
    return {"poems": len(poems), "pattern": pattern, "echoes": sorted(echoes.items()), "entering": entering}


def variants(name, poems):
    """Poems of one shape and one tone of rhyme make a variant, as 满江红 has a level one."""
    kinds = defaultdict(list)
    for poem in poems:
        stops = Counter(BOOK.tones(clause)[-1] for clause, mark in poem if mark == "。")
        kinds[shape_of(poem), stops[LEVEL] > 3 * stops[OBLIQUE], stops[OBLIQUE] > 3 * stops[LEVEL]].append(poem)
    merged = defaultdict(list)
    for key, own in sorted(kinds.items(), key=lambda item: -len(item[1])):
        # Only all-level against all-oblique is another variant; the rest are poems with a doubtful rhyme or two.
        home = next(
            (
                other
                for other in merged
                if other[0] == key[0] and {other[1:], key[1:]} != {(True, False), (False, True)}
            ),
            key,
        )
        merged[home] += own
    ranked = sorted(merged.values(), key=lambda own: (sum(shape_of(own[0])) != BEST_KNOWN_SIZE.get(name), -len(own)))
    return list(
        filter(
            None, (variant(name, own) for own in ranked if len(own) >= max(FEWEST_FOR_VARIANT, VARIANT * len(poems)))
        )
    )


def main(folder):
    poems, names = read_tunes(folder)
    tunes = [
        {
            "names": [name, *(other for other, n in names[name].most_common() if n >= FEWEST_FOR_NAME)],
            "variants": variants(name, own),
        }
        for name, own in sorted(poems.items(), key=lambda item: -len(item[1]))
        if len(own) >= FEWEST_FOR_TUNE
    ]
    kept = [tune for tune in tunes if tune["variants"] and tune["variants"][0]["poems"] >= FEWEST_FOR_TUNE]
    files.write_json(TABLES / "tunes.json", {"source": "counted from chinese-poetry's 宋词 (MIT)", "tunes": kept})


if __name__ == "__main__":
    main(*sys.argv[1:])
