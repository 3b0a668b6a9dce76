"""Reading amounts: a number with its sign, scale, range and unit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import pairwise
from math import prod

from nmtkit.text.chinese import HAN
from nmtkit.values.conventions import SPACE, Conventions, any_of, key_of
from nmtkit.values.kinds import DECADE, PERCENT, Amount, Mention

_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8, "兆": 10**12}
_HAN_SCALE = "(?:[十百千]?[万萬亿億]{1,2}|[百千](?![克米瓦卡分]))"  # but 千克 is a kilogram
_PERCENT = r"[%％]|p[a-z]{1,3} ?[cz]i?ent[oi]?\b"
_RANGE_WORD = re.compile(r" ?(?:to|and|or|à|et|ou|[到至或]) ?")
_DECADE = re.compile(
    r"(?<![\d.,])(?:(?P<century>\d\d) ?世纪 ?)?(?P<year>(?:1[0-9]|20)?\d0) ?年代|\b(?P<spelt>(?:1[0-9]|20)\d0)['’]?s\b"
)


def find_amounts(text: str, conventions: Conventions) -> list[Mention]:
    found = [_mention(each, conventions) for each in _grammar(conventions).finditer(text)]
    for index, (low, high) in enumerate(pairwise(found)):
        if _RANGE_WORD.fullmatch(text, low.end, high.start):
            found[index] = _with_shared_scale(low, high, text)
    return found


def find_decades(text: str, _: Conventions) -> Iterator[Mention]:
    for found in _DECADE.finditer(text):
        year = 100 * (int(found["century"] or 1) - 1) + int(found["year"] or found["spelt"])
        yield Mention.of(found.span(), Amount(Decimal(year), DECADE))


@cache
def _grammar(conventions: Conventions) -> re.Pattern[str]:
    group = SPACE if conventions.group.isspace() else re.escape(conventions.group)
    # Where the comma is the point, people still write 3.5. But there 1.250 could be either, and is left out.
    point = r"\.\d+" if conventions.decimal == "." else rf"(?:{re.escape(conventions.decimal)}\d+|\.(?!\d{{3}}\b)\d+)"
    number = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,6}}(?!\d)|\d{{1,20}})(?:{point})?(?![.,:/]?\d)"
    currency, more = f"(?i:{any_of(conventions.currencies)})", "[多余餘]"
    opening = r"\s(=:"  # what a sign may follow
    if conventions.counts_myriads:
        opening += f"（，：{HAN}"
        # 3万5000 and 10多万 are one number each. 元 also begins words, such as 元素.
        terms = rf"{SPACE}?{_HAN_SCALE}(?:{number}{_HAN_SCALE})*(?:\d{{1,4}}(?![\d.]))?"
        body = rf"{number}(?:{more}?{terms})?{more}?"
        joint, after = f"{SPACE}?", rf"(?:{currency}(?![素组旦宵A-Za-z])|块(?![{HAN}\d]))"
    else:
        word, short = any_of(conventions.scales), any_of(conventions.abbreviated_scales)
        joint, after = rf"(?:{SPACE}(?:de |d['’])?|-)?", rf"{currency}(?![^\W\d_])"
        scale = (
            rf"[ \u00a0\u202f-]?(?i:{word})\b|{SPACE}?(?:{short})(?(before)\b|(?={joint}{after}))|(?:k|{SPACE}?bn)\b"
        )
        body = rf"(?:{number}(?: and a half)?|(?i:half a)(?= (?:{word})))(?:{scale})?"
    return re.compile(
        rf"""(?P<minus>零下|负|(?<!\d )\b[Mm]inus{SPACE}|(?<![^{opening}])(?<!\d[{opening}])[-−+])?
        (?:(?P<before>百分之|(?<![A-Za-z])(?!元|[a-z]){currency}){SPACE}?)?
        (?(before)|(?<![A-Za-z\d])(?<!\d[.,:/]))
        (?P<core>(?:(?P<low>{number}){SPACE}?(?P<dash>[-–~～]){SPACE}?)?(?P<body>{body}))
        (?:{SPACE}?(?P<percent>{_PERCENT})|{joint}(?P<after>{after}))?""".replace("\n        ", "")
    )


def _mention(found: re.Match[str], conventions: Conventions) -> Mention:
    mantissa, number = _evaluate(found["body"], conventions)
    sign, name = found["minus"] or "", found["before"] or found["after"] or ""
    is_percent = found["percent"] or name == "百分之"
    amount = Amount(
        number,
        PERCENT if is_percent else name and conventions.currencies.get(key_of(name), "CNY"),
        "scaled" if number != mantissa else "grouped" if _is_grouped(found["body"], conventions) else "digits",
        is_more=bool(re.search("[多余餘]", found["body"])),
        is_named=name.isalpha() and not name.isupper(),
    )
    if found["low"]:
        low = _evaluate(found["low"], conventions)[0]
        amount = replace(amount, number=low * number / mantissa if 0 < low < mantissa else low, high=number)
    if sign and sign != "+":
        amount = replace(amount, number=-amount.number)
    start = found.start() + (sign == "+")  # which is left to the guard on symbols
    return Mention(start, found.end(), amount, (found.start("core") if found["before"] else start, found.end("core")))


def _evaluate(body: str, conventions: Conventions) -> tuple[Decimal, Decimal]:
    """Its first number as written, and the whole."""
    if body.isdigit():
        return Decimal(body), Decimal(body)
    body = re.sub("(?i)^half a", "0.5", body).replace(" and a half", ".5")
    terms = re.findall(r"(\d(?:[\d.,'’\s]*\d)?)(\D*)", body)
    numbers = [_decimal(digits, conventions) for digits, _ in terms]
    if not conventions.counts_myriads:
        word = " ".join(terms[0][1].strip("-").split())
        return numbers[0], numbers[0] * (
            conventions.abbreviated_scales.get(word) or conventions.scales.get(key_of(word), 1)
        )
    scales = [prod(_HAN_SCALES.get(character, 1) for character in word) for _, word in terms]
    if terms[1:] and len(terms[-1][0]) == scales[-1] == 1:  # 3万5 is 35,000
        scales[-1] = scales[-2] // 10
    return numbers[0], sum((own * scale for own, scale in zip(numbers, scales, strict=True)), Decimal())


def _decimal(digits: str, conventions: Conventions) -> Decimal:
    if _is_grouped(digits, conventions):
        digits = "".join(digits.replace(conventions.group, "").split())
    return Decimal(digits.replace(conventions.decimal, "."))


def _is_grouped(digits: str, conventions: Conventions) -> bool:
    return (
        not digits.isdigit() and re.search(rf"\d(?:\s|{re.escape(conventions.group)})\d{{3}}(?!\d)", digits) is not None
    )


def _with_shared_scale(low: Mention, high: Mention, text: str) -> Mention:
    """In "3 to 5 million", both ends are millions."""
    assert isinstance(low.value, Amount)
    assert isinstance(high.value, Amount)
    digits = re.match(r"\d+(?:[.,]\d+)?", text[slice(*high.core)])
    if not digits or high.value.form != "scaled" or low.value.form == "scaled":
        return low
    mantissa = Decimal(digits[0].replace(",", "."))
    if not 0 < low.value.number < mantissa:
        return low
    return low._replace(value=replace(low.value, number=low.value.number * high.value.number / mantissa, form="scaled"))
