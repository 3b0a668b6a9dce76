"""Sentences that teach a dictionary's words. From bare glosses, a model does not learn to use a word in a sentence.

Each is a short real pair, in which one word and its translation gave way to an entry of the same part of speech.
wordfreq (`pip install wordfreq`) says which entries are common, and which of their senses.
"""

import random
import re
from collections import Counter, defaultdict
from typing import NamedTuple

import rjieba
from wordfreq import freq_to_zipf, get_frequency_dict

SEEN_ENOUGH = 150
MOST_SENTENCES = 40
LEAST_ZIPF = {"en": 2.9, "zh": 3.2}  # 3 is once in a million words
LONGEST_CARRIER = 110
PARTS = {"n": "noun", "nz": "noun", "vn": "noun", "a": "adjective", "b": "adjective", "d": "adverb", "ad": "adverb"}
ENDINGS = {"noun": ["", "s"], "verb": ["", "s", "ed", "ing"]}
WORD = re.compile("[A-Za-z]+")


class Entry(NamedTuple):
    english: str
    chinese: str
    part: str
    sense: int
    """Its place among the glosses of the Chinese word, of which the first is most often the usual one."""


def zipf(text, language):
    """The log of how often its rarest word comes in a billion."""
    return min(freq_to_zipf(get_frequency_dict(language).get(word, 1e-9)) for word in text.lower().split())


def part_of_speech(gloss, chinese):
    tags = [tag for _, tag in rjieba.tag(chinese)]
    if gloss.startswith("to "):
        return "verb"
    if gloss[0].isupper():
        if re.search("(ese|ish|an)$", gloss) and tags != ["nr"]:
            return None  # as often an adjective as a name
        return "person" if tags[0] in ("nr", "nrt") and " " not in gloss else "place"
    if gloss.endswith("ly"):
        return "adverb"
    if re.search("(ous|ful|less|ive|ic|able|ible|al|ed)$", gloss):
        return "adjective"
    return "noun" if re.search("(ion|ment|ness|ity|ist|ism|nce)$", gloss) else PARTS.get(tags[-1])


def entries_of(dictionary):
    senses = Counter()
    for gloss, chinese in dictionary:
        gloss = gloss.partition(",")[0] if gloss[0].isupper() else re.sub("^an? ", "", gloss)
        english = gloss.removeprefix("to ")
        is_plain = re.fullmatch("[A-Za-z]{3,}( [A-Za-z]{2,})?", english) and not re.search(r"\b(sb|sth|be)\b", english)
        if is_plain and len(chinese) > 1 and (part := part_of_speech(gloss, chinese)):
            yield Entry(english, chinese, part, senses[chinese])
        senses[chinese] += 1


def inflected(english, ending):
    """By the regular rules, in the spelling that is in use; None if there is none."""
    if not ending:
        return english
    words = english.split()
    at = -1 if ending == "s" and len(words) > 1 and len(words[1]) > 4 else 0
    word, suffix = words[at], {"s": "es"}.get(ending, ending)
    spellings = [word + ending, word + suffix]
    spellings += [word[:-1] + suffix] * (word[-1] == "e") + [word[:-1] + "i" + suffix] * (word[-1] == "y")
    spellings += [word + word[-1] + ending] * (ending != "s")
    words[at] = max(spellings, key=lambda spelling: zipf(spelling, "en"))
    return " ".join(words) if zipf(words[at], "en") > zipf(word, "en") - 1.3 else None


def carriers_of(pairs, entries):
    """For each part of speech: the two sentences cut at a word that the dictionary lists, and that word's ending."""
    forms = defaultdict(list)
    for entry in entries:
        if " " not in entry.english and 3.5 < zipf(entry.english, "en") < 5.5:
            for ending in ENDINGS.get(entry.part, [""]):
                forms[inflected(entry.english, ending), entry.chinese].append((entry.part, ending))
    carriers = defaultdict(list)
    for english, chinese in pairs:
        if not 15 < len(english) < LONGEST_CARRIER or english[-1] not in ".!?":
            continue
        chinese_words = rjieba.cut(chinese)
        for word in WORD.findall(english):
            for translation in chinese_words:
                uses = set(forms.get((word, translation), ()))
                if len(uses) == english.count(word) == chinese.count(translation) == 1:
                    part, ending = uses.pop()
                    carriers[part].append((english.split(word), chinese.split(translation), ending))
    return carriers


def lacking(entries, pairs, language):
    """The usual sense of each common word of `language` that `pairs` seldom show, and how many sentences it needs."""
    side, other = (0, "zh") if language == "en" else (1, "en")
    cut = (lambda text: WORD.findall(text.lower())) if language == "en" else rjieba.cut
    seen = Counter(word for pair in pairs for word in cut(pair[side]))
    senses = defaultdict(list)
    for entry in entries:
        senses[entry[side], entry.part if language == "en" else ""].append(entry)

    def usual(entry):
        phrase_penalty = 1.5 * entry.english.count(" ")  # a phrase is rarer than its words
        return min(5.0, zipf(entry[1 - side], other)) - 0.35 * entry.sense - phrase_penalty

    for (word, _), own in senses.items():
        frequency, best = zipf(word, language), max(own, key=usual)
        is_one_word = len(cut(word)) == 1 and zipf(best[1 - side], other) > 2
        if is_one_word and frequency >= LEAST_ZIPF[language] and seen[word.lower()] < SEEN_ENOUGH:
            yield best, min(MOST_SENTENCES, round(10 + 25 * (frequency - LEAST_ZIPF[language])))


def common_glosses(dictionary):
    """The first two glosses of each common word, where they are common too."""
    senses = Counter()
    for gloss, chinese in dictionary:
        senses[chinese] += 1
        english = gloss.removeprefix("to ")
        if senses[chinese] <= 2 and english.count(" ") < 2 and min(zipf(english, "en"), zipf(chinese, "zh")) > 3.5:
            yield english, chinese


def sentences_for(entry, count, carriers, generator):
    own = carriers[entry.part]
    for (before, after), around, ending in generator.choices(own, k=count) if own else []:
        if word := inflected(entry.english, ending):
            before = re.sub(r"\b([Aa])n? $", r"\1n " if word[0] in "aeiouAEIO" else r"\1 ", before)
            yield before + word + after, entry.chinese.join(around)


def dictionary_sentences(dictionary, pairs, carrier_pairs, languages):
    """Pairs of English and Chinese, for the words of `languages` that `pairs` lack."""
    entries = list(entries_of(dictionary))
    carriers = carriers_of(carrier_pairs, entries)
    for language in languages:
        generator = random.Random(0)
        for entry, count in lacking(entries, pairs, language):
            yield from sentences_for(entry, count, carriers, generator)
