"""The forms that a place's name takes after "in", "from" and "to", where it is spoken of in an inflecting language.

Each line is `pattern: replacements`, on a word in lower case. Every rule that fits is applied, so many results are
not words. One that happens to be an everyday word is discounted like any other such name. Model-labelled.
"""

import re
from collections.abc import Iterator
from itertools import product

_SOUTH_SLAVIC = """
(?<=[b-df-hj-np-tv-zčćđšž])$: a u
a([ckr])$: \\1a \\1u
ec$: ca cu
a$: e i u oj
ka$: ci
[oe]$: a u
[io]$: a ima om og ih em
"""
_CYRILLIC = """
(?<=[бвгджзклмнпрстфхцчшщ])$: а е у і
а$: ы и е у і ој
[ья]$: и і е я ю
о$: е а у
[иыо]й$|ое$|ее$|и$: ом ем ого его ому
ая$: ой ую
[іє]в$: ові ова
їв$: єві єва
ец$: це ца
ы$: ах
"""
_POLISH = """
(?<=[b-df-hj-np-tv-z])$: a u ia iu ie y
ów$: owa owie
[ńź]$: nia niu zi
ek$: ka ku
iec$: ca cu
a$: y i ie ej e
ra$: rze
ka$: ce
[oe]$: a u ie
[eiy]$: ach ym im
"""
_CZECH_AND_SLOVAK = """
(?<=[b-df-hj-np-tv-zčřšž])$: a e i u
e([cň])$: \\1i \\1e
a$: y e i u
ha$: ze
o$: a e
[ey]$: ich iach ech och
[áý]$: e em om ej
"""
# A stem, and then each of the local cases. Accents are ignored in matching, so "ssa" is also "ssä".
_FINNISH_STEMS = {"": "", "(?<=[b-df-hj-np-tv-x])": "i", "nki": "ngi", "ku": "u", "hti": "hde", "ere": "eree"}
_FINNISH_STEMS |= {"nta": "nna", "ki": "e", "(?<=[mv])i": "e", "kka": "ka", "tti": "ti"}
_FINNISH = "\n".join(
    f"{ending}$: {' '.join(stem + case for case in ('n', 'ssa', 'sta', 'lla', 'lta', 'lle'))}"
    for ending, stem in _FINNISH_STEMS.items()
)
_RULES = {
    "BA HR ME SI": _SOUTH_SLAVIC,
    "RS": _SOUTH_SLAVIC + _CYRILLIC,
    "BY KZ RU UA": _CYRILLIC,
    "PL": _POLISH,
    "CZ SK": _CZECH_AND_SLOVAK,
    "FI": _FINNISH,
    "HU": "(?<=[a-z])$: on en ban ben ra re rol bol",
    "TR": "(?<=[a-zçşı])$: da de ta te dan den tan ten dayim deyim",
    "IL": "^(?=[א-ת]): ב מ ל",
    "AE BH EG IQ JO KW LB OM QA SA": "^(?=ال): ب\n^ال: لل",
}
RULES = {
    country: [(re.compile(pattern), forms.split()) for pattern, forms in re.findall(r"(.+): (.+)", lines)]
    for countries, lines in _RULES.items()
    for country in countries.split()
}
_MOST_WORDS, _LEAST_LETTERS = 2, 3


def inflected(name: str, country: str) -> Iterator[str]:
    words = name.lower().split()
    if country in RULES and len(words) <= _MOST_WORDS and len(name) >= _LEAST_LETTERS:
        forms = product(*(_forms(word, country) for word in words))
        yield from (" ".join(form) for form in forms if list(form) != words)


def _forms(word: str, country: str) -> set[str]:
    return {word, *(pattern.sub(form, word, count=1) for pattern, forms in RULES[country] for form in forms)}
