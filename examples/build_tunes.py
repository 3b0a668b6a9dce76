"""Count the tunes of 词 from a corpus, into nmtkit/verse/tables/tunes.json.

    python examples/build_tunes.py POETRY

POETRY holds ci/ci.song.*.json, whose editors put a full stop at each rhyme, and json/poet.tang.*.json, which has the
short forms of the Tang and the Five Dynasties.
"""

import re
import sys
from collections import Counter, defaultdict
from itertools import accumulate, combinations, pairwise
from pathlib import Path

from nmtkit import files
from nmtkit.data.poems import read_poems
from nmtkit.text.chinese import is_han
from nmtkit.verse.checking import check
from nmtkit.verse.forms import OPPOSITE, misfits
from nmtkit.verse.punctuation import clauses, without_notes
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, TABLES, rhyme_book
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import USUALLY_LEVEL, USUALLY_OBLIQUE, Tune, all_tunes, find_tune

BOOK = rhyme_book("cilin")
FEWEST_FOR_TUNE, FEWEST_FOR_VARIANT, FEWEST_FOR_NAME = 7, 4, 4
VARIANT = 0.03  # of a tune's poems; a rarer shape is often another tune's, misnamed
SMALL_TUNE = 50  # poems, among which a single one is enough to show a rare form
FEWEST_FOR_TONES = 4
SHORTEST, LONGEST_SHORT_TUNE = 20, 62  # characters
# Shares of a variant's poems. A tone that ends no foot is seldom a rule (一三五不论), so it needs more.
FIXED_TONE, FIXED_WEAK_TONE, OTHER_PATTERN = 0.95, 0.975, 0.01
FIXED_RHYME, OPTIONAL_RHYME, ECHO, REFRAIN = 0.7, 0.35, 0.7, 0.1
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


def read_early(folder):
    """By the first word of their titles. Poems of even lines share such titles, and are left out."""
    poems = defaultdict(list)
    for poem in (poem for path in sorted(folder.glob("poet.tang.*")) for poem in read_poems(str(path))):
        name, written = standard(poem.title).partition(" ")[0], clauses(without_notes(standard(poem.text)))
        if len(set(shape_of(written))) > 1 and is_han("".join(clause for clause, _ in written)):
            poems[name].append(written)
    return poems


def shape_of(poem):
    return tuple(len(clause) for clause, _ in poem)


def tone_symbols(tones, lengths, is_rare):
    """A tone is fixed by a dozen poems or more. A rare form's few may fix it too, if it is one that counts."""
    is_short = sum(lengths) <= LONGEST_SHORT_TUNE  # a long one has lines whose feet start after a leading character
    places = [(place % 2, place == length - 1) for length in lengths for place in range(length)]
    for column, (ends_foot, ends_line) in zip(zip(*tones, strict=True), places, strict=True):
        level, oblique = column.count(LEVEL), column.count(OBLIQUE)
        most, known = max(level, oblique), level + oblique
        is_fixed = most >= max((FIXED_TONE if ends_foot or ends_line else FIXED_WEAK_TONE) * known, 0.92 * (known + 1))
        if is_fixed or (is_rare and (ends_line or (ends_foot and is_short)) and most == known >= FEWEST_FOR_TONES):
            yield LEVEL if level > oblique else OBLIQUE
        else:
            yield USUALLY_LEVEL if level > oblique else USUALLY_OBLIQUE


def other_patterns(tones, symbols, lengths):
    """By line, the patterns that differ at several places together, as 平平仄平仄 does from 平平平仄仄."""
    for number, (end, length) in enumerate(zip(accumulate(lengths), lengths, strict=True)):
        usual = "".join(own if own in (LEVEL, OBLIQUE) else EITHER for own in symbols[end - length : end])
        for places, n in Counter(misfits(own[end - length : end], usual) for own in tones).items():
            if len(places) > 1 and length - 1 not in places and n >= max(3, OTHER_PATTERN * len(tones)):
                yield number, "".join(OPPOSITE[own] if place in places else own for place, own in enumerate(usual))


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


def variant(name, poems, is_rare=False):
    lengths, texts = shape_of(poems[0]), ["".join(clause for clause, _ in poem) for poem in poems]
    tones = ["".join(BOOK.tones(clause) for clause, _ in poem) for poem in poems]
    marks = [Counter(mark for _, mark in column).most_common(1)[0][0] for column in zip(*poems, strict=True)]
    ends = list(accumulate(lengths))
    symbols = list(tone_symbols(tones, lengths, is_rare))
    stops, others = ([end - 1 for end, mark in zip(ends, marks, strict=True) if mark == kind] for kind in "。，")
    # The Tang's editors put a full stop only after a run of rhymes.
    rhymes = rhyme_marks(texts, sorted(stops + others), []) if is_rare else rhyme_marks(texts, stops, others)
    if not rhymes:
        return None
    if len(poems) < FEWEST_FOR_TONES:  # a clause may have rhymed by chance
        rhymes = {place: mark if place in stops else mark.rstrip("?") + "?" for place, mark in rhymes.items()}
    for place in (place for place, mark in rhymes.items() if "?" not in mark):
        if any(own[place] in (LEVEL, OBLIQUE) for own in tones):
            symbols[place] = LEVEL if symbols[place] in (LEVEL, USUALLY_LEVEL) else OBLIQUE
    stanzas = stanza_breaks(name, lengths, rhymes)
    pattern = "".join(
        "".join(symbols[end - length : end]) + rhymes.get(end - 1, "") + mark + "/" * (end in stanzas)
        for length, end, mark in zip(lengths, ends, marks, strict=True)
    )
    echoes = {}
    for source, place in combinations(range(ends[-1]), 2) if len(poems) >= FEWEST_FOR_VARIANT else ():
        if place not in echoes and sum(text[source] == text[place] for text in texts) >= ECHO * len(texts):
            echoes[place] = source
    oblique = [text[place] for text in texts for place in rhymes if symbols[place] == OBLIQUE]
    entering = sum(any(group.tone == "入" for group in BOOK.groups_of(c)) for c in oblique) > len(oblique) / 2
    found = {"poems": len(poems), "pattern": pattern, "echoes": sorted(echoes.items()), "entering": entering}
    repeats = {place: sum(text[last] == text[place] for text in texts) for last, place in pairwise(sorted(rhymes))}
    refrains = [place for place, n in repeats.items() if n >= max(2, REFRAIN * len(texts)) and place not in echoes]
    licences = {"refrains": refrains, "others": list(other_patterns(tones, symbols, lengths))}
    return found | {key: own for key, own in licences.items() if own}


def grouped(poems):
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
    return list(merged.values())


def common_variants(name, poems):
    ranked = sorted(grouped(poems), key=lambda own: (sum(shape_of(own[0])) != BEST_KNOWN_SIZE.get(name), -len(own)))
    fewest = max(FEWEST_FOR_VARIANT, VARIANT * len(poems))
    return list(filter(None, (variant(name, own) for own in ranked if len(own) >= fewest)))


def rare_variants(tune, poems):
    """The other forms (又一体): those whose poems the common ones do not explain."""
    others = (form for other in all_tunes() if other.names != tune.names for form in other.common_forms)
    misnamed = {tuple(map(len, form.lines)) for form in others if not tune.of_size(form.size)}
    for own in sorted(grouped(poems), key=len, reverse=True):
        size = sum(shape_of(own[0]))
        may_be_damaged = any(abs(form.size - size) < 2 or form.size == 2 * size for form in tune.to_check)
        fewest = 3 if may_be_damaged else 2 if len(poems) > SMALL_TUNE else 1
        if size < SHORTEST or len(own) < fewest or shape_of(own[0]) in misnamed:
            continue
        # A slip or two is the poet's. Another form is far from every common one.
        faults = (check([clause for clause, _ in poem], tune).faults for poem in own[:20])
        unlike = [len(found) > 1 or any(fault.rule == "shape" for fault in found) for found in faults]
        if sum(unlike) > len(unlike) / 2 and (found := variant(tune.names[0], own, is_rare=True)):
            yield found | {"rare": True}


def count_tune(names, poems, early):
    common = common_variants(names[0], poems) if len(poems) >= FEWEST_FOR_TUNE else []
    if not common or common[0]["poems"] < FEWEST_FOR_TUNE:
        return None
    others = [*poems, *(poem for name in names for poem in early.get(name, ()))]
    return {"names": names, "variants": [*common, *rare_variants(Tune(names, common), others)]}


def names_of(name, names):
    return [name, *(other for other, n in names[name].most_common() if n >= FEWEST_FOR_NAME)]


def steadied(tune):
    """One corrected reading can tip a close count. So that writing does not change, a free place stays as it was."""
    free, table = USUALLY_LEVEL + USUALLY_OBLIQUE, find_tune(tune["names"][0])
    for own, old in zip(tune["variants"], table.variants if table else (), strict=False):
        parts, before = (re.split(f"([{LEVEL}{OBLIQUE}{free}])", each["pattern"]) for each in (own, old))
        if "rare" not in own and (own["poems"], len(parts)) == (old["poems"], len(before)):
            own["pattern"] = "".join(
                was if was and was in free else now for now, was in zip(parts, before, strict=True)
            )
    return tune


def main(folder):
    (poems, names), early = read_tunes(str(Path(folder, "ci"))), read_early(Path(folder, "json"))
    ranked = sorted(poems, key=lambda name: -len(poems[name]))
    counted = (count_tune(names_of(name, names), poems[name], early) for name in ranked)
    tunes = [steadied(tune) for tune in counted if tune]
    source = "counted from chinese-poetry's 宋词 and 全唐诗 (MIT)"
    files.write_json(TABLES / "tunes.json", {"source": source, "tunes": tunes})


if __name__ == "__main__":
    main(*sys.argv[1:])
