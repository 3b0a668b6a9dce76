"""Amounts, dates and times keep their values. They are read back by a parser that shares no code with the package."""

import calendar
import random
import re
from decimal import Decimal

import cn2an
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtkit import Translator
from nmtkit.translation.guard.checks import Check
from nmtkit.translation.guard.figures import Figure, locate
from nmtkit.values.conventions import conventions
from nmtkit.values.kinds import Amount, Date, Time
from nmtkit.values.reading import find_values
from nmtkit.values.writing import write

MONTHS = {
    "en": list(calendar.month_name)[1:],
    "fr": [
        "janvier",
        "février",
        "mars",
        "avril",
        "mai",
        "juin",
        "juillet",
        "août",
        "septembre",
        "octobre",
        "novembre",
        "décembre",
    ],
}
WORDS = {
    "en": ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
    "fr": ["deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf", "dix"],
    "zh": list("两三四五六七八九十"),
}
SCALES = {
    "en": {" thousand": 10**3, " million": 10**6, " billion": 10**9, "k": 10**3, "bn": 10**9},
    "fr": {" mille": 10**3, " millions": 10**6, " milliards": 10**9},
    "zh": {"千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8},
}
PIECES = [
    *"015,.:-/%$€mkh   万亿千百十一两零多点半年月日元到",
    "2019",
    "million",
    "May",
    "p.m.",
    "two",
    "half a ",
    "下午",
]
SENTENCES = {
    "en": {
        "count": ["The city has {} inhabitants.", "They sold {} books last year.", "We need {} more samples."],
        "money": ["The project cost {}.", "She said that {} would not be enough.", "Can you lend me {}?"],
        "percent": ["Prices rose by {} last year.", "Only {} of the students passed."],
        "date": ["The meeting is on {}.", "On {}, the museum was closed.", "Please reply before {}."],
        "time": ["The train leaves at {}.", "I will call you at {} tomorrow.", "Is {} too late for you?"],
        "code": ["Please enter {} in the box.", "The screen shows {}."],
    },
    "fr": {
        "count": ["La ville compte {} habitants.", "Ils ont vendu {} livres.", "Il nous faut {} exemplaires."],
        "money": ["Le projet a coûté {}.", "Elle a dit que {} ne suffiraient pas.", "Peux-tu me prêter {} ?"],
        "percent": ["Les prix ont augmenté de {} l'an dernier.", "Seuls {} des étudiants ont réussi."],
        "date": ["La réunion a lieu le {}.", "Le {}, le musée était fermé.", "Merci de répondre avant le {}."],
        "time": ["Le train part à {}.", "Je t'appellerai demain à {}.", "On se retrouve vers {} ?"],
        "code": ["Saisissez {} dans la case.", "L'écran affiche {}."],
    },
    "zh": {
        "count": ["这个城市有{}人。", "他们去年卖了{}本书。", "这项研究还需要{}个样本。"],
        "money": ["这个项目花了{}。", "她说{}不够。", "你能借我{}吗？"],
        "percent": ["去年价格上涨了{}。", "只有{}的学生及格了。"],
        "date": ["会议在{}举行。", "{}，博物馆没有开门。", "请在{}之前回复。"],
        "time": ["火车{}出发。", "我明天{}给你打电话。", "我们{}见面好吗？"],
        "code": ["请在框里输入{}。", "屏幕上显示{}。"],
    },
}


def a_count(draw, language):
    """Its text, and its one or two numbers."""
    word, scale = draw.choice(list(SCALES[language].items()))
    small, whole = draw.randint(2, 8), draw.randint(13, 999)
    large, tenths = draw.randint(1001, 9_999_999), draw.randint(21, 999) | 1
    point, group = (",", " ") if language == "fr" else (".", ",")
    decimal = f"{tenths // 10}{point}{tenths % 10}"
    forms = [
        (str(whole), whole),
        (f"{large:,}".replace(",", group), large),
        (decimal, Decimal(tenths) / 10),
        (f"{whole}{word}", whole * scale),
        (f"{decimal}{word}", Decimal(tenths) / 10 * scale),
        (f"{small}-{small + 1}{word}", small * scale, (small + 1) * scale),
        (WORDS[language][small - 2], small),
    ]
    if word[0] == " " or language == "zh":
        forms.append((WORDS[language][small - 2] + word, small * scale))
    if language == "zh":
        forms += [(cn2an.an2cn(large), large), (f"{whole}多万", whole * 10**4)]
        forms.append((f"{small}万{1000 + whole}", small * 10**4 + 1000 + whole))
    text, *numbers = draw.choice(forms)
    return text, numbers


def a_value(draw, language, kind):
    """Its text, and what `read_back` should find."""
    if kind in ("count", "money"):
        text, numbers = a_count(draw, language)
        if kind == "count":
            return f"{text} de" if text.endswith(("ons", "rds")) else text, [("", n) for n in numbers]
        code = draw.choice(["USD", "EUR", "CNY"] if language == "zh" else ["USD", "EUR"])
        sign, name = {"USD": ("$", "dollars"), "EUR": ("€", "euros"), "CNY": ("", "")}[code]
        if language == "zh":
            text += {"USD": "美元", "EUR": "欧元", "CNY": "元"}[code]
        elif language == "en":
            text = sign + text.replace(" million", draw.choice("mM")) if text[0].isdigit() else f"{text} {name}"
        else:
            text += (
                (" de " + name).replace("de e", "d'e")
                if text.endswith(("ons", "rds"))
                else " " + draw.choice([sign, name])
            )
        return text, [(code, n) for n in numbers]
    if kind == "percent":
        tenths = draw.choice([draw.randint(2, 99) * 10, -draw.randint(2, 99) * 10, draw.randint(11, 999)])
        number = Decimal(tenths) / 10
        digits = f"{number:f}".replace(".", "," if language == "fr" else ".")
        forms = {"en": ["{}%", "{} percent"], "fr": ["{} %", "{} pour cent"], "zh": ["{}%"]}[language]
        spelt = ["百分之" + cn2an.an2cn(digits)] if language == "zh" and tenths > 0 else []
        return draw.choice([form.format(digits) for form in forms] + spelt), [("%", number)]
    if kind == "date":
        year, month, day = draw.choice([None, draw.randint(1900, 2040)]), draw.randint(1, 12), draw.randint(1, 28)
        if language == "zh":
            text = draw.choice(
                [f"{month}月{day}日", f"{month}月{day}号", f"{cn2an.an2cn(month)}月{cn2an.an2cn(day)}日"]
            )
            return f"{year}年{text}" if year else text, [(year, month, day)]
        name = MONTHS[language][month - 1]
        forms = [f"{day} {name}", f"{name} {day}", f"{name[:3]}. {day}"][: 3 if language == "en" else 1]
        text = draw.choice(forms)
        return f"{text}{',' if text[-1].isdigit() else ''} {year}" if year else text, [(year, month, day)]
    if kind == "time":
        hour, minute = draw.choice([*range(6, 12), *range(13, 23)]), draw.choice([0, 30, draw.randint(10, 59)])
        if language == "en":
            half = draw.choice([" a.m.", "am", " AM"] if hour < 12 else [" p.m.", "pm", " PM"])
            text = f"{hour % 12}:{minute}{half}" if minute else f"{hour % 12}{half}"
        elif language == "fr":
            text = draw.choice([f"{hour} h {minute}", f"{hour}h{minute}"]) if minute else f"{hour} h"
        else:
            digits = draw.choice([str, cn2an.an2cn])
            text = ("上午" if hour < 12 else "下午" if hour < 19 else "晚上") + digits(hour % 12) + "点"
            text += {0: "", 30: "半"}.get(minute, f"{digits(minute)}分")
        return text, [(hour, minute)]
    a, b, c = (draw.randint(1, 9) for _ in range(3))
    text = draw.choice([f"{a}:{b}", f"{a}.{b}.{c}", f"0{a}/0{b}/202{c}", f"00:0{a}:1{b}.{c}00", f"202{a}-0{b}-1{c}"])
    return text, [text]


def read_back(text, language, kind):
    text = " ".join(text.split())
    if kind == "code":
        return re.findall(r"\d[\d.:/-]*\d", text)
    if kind == "date":
        month = "|".join(MONTHS.get(language, ""))
        patterns = {
            "en": rf"(?P<m>{month}) (?P<d>\d+)(?:, (?P<y>\d{{4}}))?",
            "fr": rf"(?P<d>\d+)(?:er)? (?P<m>{month})(?: (?P<y>\d{{4}}))?",
            "zh": r"(?:(?P<y>\d{4})年)?(?P<m>\d+)月(?P<d>\d+)日",
        }
        return [
            (
                d["y"] and int(d["y"]),
                int(d["m"]) if language == "zh" else MONTHS[language].index(d["m"]) + 1,
                int(d["d"]),
            )
            for d in re.finditer(patterns[language], text)
        ]
    if kind == "time":
        clocks = re.findall(r"(下午|晚上)?(\d+)(?::| h ?|点)?(\d\d)?( p\.m)?", text)
        return [(int(hour) + 12 * bool(before or after), int(minute or 0)) for before, hour, minute, after in clocks]
    return list(amounts_in(text, language))


def amounts_in(text, language):
    text = re.sub("[二两三四五六七八九十][一二三四五六七八九十百千]+", lambda found: str(cn2an.cn2an(found[0])), text)
    for number, word in enumerate(WORDS[language], 2):
        text = re.sub(word if language == "zh" else rf"(?i)\b{word}\b", str(number), text)
    text = re.sub(r"(?<=\d) (?=\d{3})", "", text).replace(",", ".") if language == "fr" else text.replace(",", "")
    scales = {"万亿": 10**12, "万": 10**4, "亿": 10**8, " thousand": 10**3, " mille": 10**3, " million": 10**6}
    scales |= {" milliard": 10**9, " billion": 10**12 if language == "fr" else 10**9, " trillion": 10**12}
    figure = rf"(\d+(?:\.\d+)?)(?:({'|'.join(scales)})s?)?"
    units = {"%": "%|per ?cent|pour cent|百分之", "USD": r"\$|dollar|美元", "EUR": "€|euro|欧元", "CNY": "yuan"}
    unit_after = rf"(?: ?(?:de |d')?(?:{'|'.join(units.values())}))?"
    for found in re.finditer(rf"(-?)(?:[$€]|百分之)?(?:{figure}(?:-| à | to |到|至))?{figure}{unit_after}", text):
        sign, low, low_scale, high, scale = found.groups()
        unit = next((code for code, pattern in units.items() if re.search(pattern, found[0])), "")
        if low:
            yield unit, Decimal(low) * scales.get(low_scale or (scale if Decimal(low) < Decimal(high) else ""), 1)
        yield unit, Decimal(sign + high) * scales.get(scale, 1)


@pytest.fixture(scope="module")
def translator():
    return Translator(threads=1)


@pytest.mark.parametrize(("source", "target"), [("en", "fr"), ("fr", "en"), ("en", "zh"), ("zh", "en")])
def test_no_value_changes_in_500_sentences(translator, source, target):
    draw, cases = random.Random(f"{source}-{target}"), []
    for kind in draw.choices(["count", "count", "money", "money", "percent", "date", "time", "code"], k=500):
        text, expected = a_value(draw, source, kind)
        cases.append((draw.choice(SENTENCES[source][kind]).format(text).replace("..", "."), kind, expected))
    results = translator.between(source, target).translate([line for line, _, _ in cases], beam=2)
    changed = [
        (line, result.text)
        for (line, kind, expected), result in zip(cases, results, strict=True)
        if read_back(result.text, target, kind) != expected
    ]
    assert not changed, changed


@pytest.mark.parametrize(
    ("source", "text", "target", "expected"),
    [
        ("zh", "10多万人", "en", "over 100,000"),
        ("zh", "两万三千本", "en", "23,000"),
        ("zh", "三四万人", "en", "30,000-40,000"),
        ("zh", "从2到3万", "en", "20,000|30,000"),
        ("zh", "70亿元", "en", "7 billion yuan"),
        ("zh", "零下5度", "en", "-5"),
        ("zh", "周三十点半", "en", "10:30"),
        ("zh", "晚上8点到10点", "en", "8 p.m.|10 p.m."),
        ("zh", "二〇二五年十二月二十五日", "en", "December 25, 2025"),
        ("zh", "20世纪30年代", "en", "1930s"),
        ("zh", "5千克", "en", "5"),
        ("zh", "一起，万一，十分，千万别，三明治，十万火急，几十万，打八折，三分之一，这一点十分重要", "en", ""),
        ("en", "one of them, a cat, several hundred, the second, Channel Four", "fr", ""),
        ("fr", "un chat, une fois, un vélo neuf, des millions", "en", ""),
        ("en", "$5m, £3bn, 10k users, 5m tall", "zh", "500万美元|30亿英镑|1万|5"),
        ("en", "between 3 and 5 million, or two and a half million", "zh", "300万|500万|250万"),
        ("en", "$2.5M, 1,250 kg, half a million", "fr", "2,5 millions de dollars|1 250|500 000"),
        ("en", "from 11 to 1 p.m. on the first of March", "fr", "11 h|13 h|1er mars"),
        ("en", "Python 3.11 weighs 3.5 kg; 03/04/2025; 555-0123", "fr", "3.11|3,5|03/04/2025|555-0123"),
        ("en", "5 may be enough, on 4-6 May 2020", "zh", "5|2020年5月4-6日"),
        ("fr", "à 6 h, à 18 h 30, 2 h de route, dix pour cent, 1.250 kg", "en", "6:00|6:30 p.m.|2|10%|1.250"),
        ("en", "$2.5 billion on March 4, 2025 at 6 p.m.", "de", "2,5 Milliarden $|4. März 2025|18:00"),
        ("de", "1.250,5 km am 4. März 2025, drei Millionen", "ja", "1250.5|2025年3月4日|300万"),
        ("es", "el 4 de marzo de 2025, 3 mil millones", "ru", "4 марта 2025|3 миллиарда"),
    ],
)
def test_values_are_written_as_the_target_writes_them(source, text, target, expected):
    written = [write(mention.value, conventions(target)) for mention in find_values(text, conventions(source))]
    assert " ".join("|".join(written).split()) == expected


@pytest.mark.parametrize(
    ("shown", "right", "wrong"),
    [
        (Amount(5), ["5 cats", "five cats", "at 5:00"], ["5 million cats", "5% of cats", "15 cats", "5 or 5", "cats"]),
        (Amount(37, "USD"), ["$37", "37 dollars"], ["37 meta", "$37 million", "$3.7"]),
        (Date(2013, 6, 17), ["June 17, 2013", "17 June 2013"], ["17, 2013", "July 17, 2013", "June 17"]),
        (Amount(2, high=0), ["2-0", "2:0", "2 to 0"], ["2-0-0", "2-1"]),
        (Time(15, 41), ["3:41 p.m.", "15:41"], ["3 p.m.", "341"]),
        (Date(None, 3, None), ["in March"], ["in 3 months", "in May"]),
    ],
)
def test_a_changed_value_is_noticed(shown, right, wrong):
    figure = Figure(Check(0, 1, "number", "x", value=shown), shown, is_stand_in=False)
    assert [text for text in [*right, *wrong] if locate([figure], text, ("zh", "en"))[1]] == wrong


@pytest.mark.parametrize(
    ("source", "target", "line", "kept"),
    [
        ("en", "fr", "[00:00:01.000 --> 00:00:03.000] The door is open.", "[00:00:01.000 --> 00:00:03.000] "),
        ("en", "fr", "Connect to {host}:{port} now.", " {host}:{port}"),
        ("en", "fr", "The format is %H:%M by default.", " %H:%M"),
        ("en", "fr", "The door&nbsp;is open.", "&nbsp;"),
        ("en", "fr", "They won 3:1 yesterday.", " 3:1"),
        ("zh", "en", "请在GitHub上提交issue。", " GitHub"),
        ("zh", "en", "请在GitHub上提交issue。", " issue"),
        ("en", "fr", "The shop closes at 6 p.m.", " 18 h."),
        ("en", "zh", "It has <b>5</b> million users.", "500万"),
        ("en", "zh-TW", "It cost $3bn.", "30億美元"),
        ("en", "fr", "IT OPENS ON MARCH 4.", "4 MARS"),
        ("en", "zh", "I have 1,250 books.", "有1250"),
    ],
)
def test_values_and_copies_fit_their_sentence(translator, source, target, line, kept):
    assert kept in translator.between(source, target).translate(line)[0].text


@pytest.mark.parametrize(("line", "expected"), [("十二月二十五日", "December 25"), ("3万5000元", "35,000 yuan")])
def test_a_value_alone_is_written_by_rule(translator, line, expected):
    assert translator.between("zh", "en").translate(line)[0].text == expected


@given(st.lists(st.sampled_from(PIECES), max_size=9), st.permutations(["en", "fr", "zh", "de", "ja", "ar", "sw"]))
def test_any_jumble_of_figures_gives_spans_in_order(pieces, languages):
    text = "".join(pieces)
    mentions = find_values(text, conventions(languages[0]))
    edges = [edge for mention in mentions for edge in mention[:2]]
    assert edges == sorted(edges)
    assert all(write(mention.value, conventions(languages[1])) for mention in mentions)
