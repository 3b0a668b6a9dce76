"""Each language's Plural-Forms, as gettext's users have them. CLDR counts more forms for French and Spanish."""

from nmtkit.text.languages import language_code

_ONE, _FEW = "n%10==1 && n%100!=11", "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_RULES = {
    "zh ja ko vi th id ms": (1, "0"),
    "fr fa": (2, "(n > 1)"),
    "ru uk be sr hr bs": (3, f"({_ONE} ? 0 : {_FEW} ? 1 : 2)"),
    "pl": (3, f"(n==1 ? 0 : {_FEW} ? 1 : 2)"),
    "cs sk": (3, "(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2)"),
    "lt": (3, f"({_ONE} ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)"),
    "lv": (3, f"({_ONE} ? 0 : n != 0 ? 1 : 2)"),
    "ro": (3, "(n==1 ? 0 : n==0 || (n%100 > 0 && n%100 < 20) ? 1 : 2)"),
    "sl": (4, "(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)"),
    "ar": (6, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5)"),
}


def plural_forms(language: str) -> str:
    rules = (rule for languages, rule in _RULES.items() if language_code(language) in languages.split())
    count, choice = next(rules, (2, "(n != 1)"))
    return f"nplurals={count}; plural={choice};"
