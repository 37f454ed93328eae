"""Numbers in text, compared by value whichever way a country writes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

_SCALES = {
    name: Decimal(10) ** power
    for power, names in {
        2: "hundred honderd",
        3: "thousand duizend tausend mille k 千",
        4: "万 萬",
        5: "lakh",
        6: "million millions miljoen millionen millones milioni mio mln mn m",
        7: "crore",
        8: "亿 億",
        9: "billion billions miljard milliard milliards milliarde milliarden mld mrd bln bn b",
        12: "trillion biljoen trn tn",
    }.items()
    for name in names.split()
}
_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty",
    "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    "nul één twee drie vier vijf zes zeven acht negen tien elf twaalf",
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for words in _SMALL_WORDS for n, word in enumerate(words.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}

_SPACES = " \u00a0\u202f\u2009"
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_SCALE = "|".join(sorted((s for s in _SCALES if s.isascii()), key=len, reverse=True))
_NUMBER = re.compile(
    rf"(?=\d)(?P<digits>\d{{1,3}}(?:[{_SPACES}'’]\d{{3}}(?!\d)){{1,8}}(?:[.,]\d+)?"
    r"|\d+(?:[.,]\d+)*)"
    rf"(?:[{_SPACES}-]?(?P<scale>(?i:{_SCALE})(?![{_LETTER}\d²³])|[千万萬亿億]))?"
)
_AMOUNT_IN_WORDS = re.compile(
    rf"\b(?:a|{_SMALL_WORDS[0].replace(' ', '|')}|{_TENS.replace(' ', '|')})"
    r"[ -](?:hundred|thousand|[mb]illion|trillion|per ?cent)\b",
    re.IGNORECASE,
)
_GROUPED = {
    mark: re.compile(rf"(?!0)\d{{1,3}}(?:[{mark}]\d{{3}})+|(?!0)\d\d?(?:[{mark}]\d\d)+,\d{{3}}")
    for mark in ".,"
}
_CURRENCY = r"(?:EUR|USD|GBP|CHF|JPY|CNY|RMB|INR|AUD|CAD|Rs|FY)"
_NAME_BEFORE = re.compile(rf"(?:[{_LETTER}_]|[A-Z]{{2}}-)\Z")
_CURRENCY_BEFORE = re.compile(rf"(?<![{_LETTER}]){_CURRENCY}\Z")
_NAME_AFTER = re.compile(rf"[DG](?![{_LETTER}])|[{_LETTER}]{{2,}}\d{{2}}|FA\b")
_RANGE = re.compile(r"\s?(?:[-–—]|to|and|or|tot|en|à)\s?[$€£]?")
_SHORT_YEARS = re.compile(r"(?=\d)(\d\d)\d\d[-–/](\d\d)(?![-/\d])")
_MAX_DIGITS = 40


@dataclass(frozen=True, slots=True)
class Number:
    start: int
    end: int
    text: str
    values: frozenset[Decimal]
    """Every reading that it can have: 1.200 is a little over one, or twelve hundred."""


def find_numbers(text: str) -> list[Number]:
    """The digits that stand as numbers, without their signs; not those in B2B or COVID-19."""
    matches = [match for match in _NUMBER.finditer(text) if _stands_alone(match)]
    return [number for match in matches for number in _numbers_of(match)]


def has_number(text: str) -> bool:
    """In digits, or as an amount in words. A word alone, as in "one of them", is too often none."""
    in_digits = any(_stands_alone(match) for match in _NUMBER.finditer(text))
    return in_digits or bool(_AMOUNT_IN_WORDS.search(text))


def missing_numbers(claim: str, page: str) -> list[Number]:
    """The claim's numbers that the page lacks, in digits and in words."""
    # Reading all of a long page takes a tenth of a second, so the cheap checks come first.
    return [
        number
        for number in find_numbers(claim)
        if not _is_written_alike(number, page)
        and not _is_among(number, _values_in_digits(page))
        and not (_is_short_in_words(number) and _is_among(number, _values_in_words(page)))
    ]


def _is_written_alike(number: Number, page: str) -> bool:
    for found in re.finditer(re.escape(number.text), page):
        start = found.start()
        whole = _NUMBER.match(page, start)
        if whole and whole[0] == number.text and (start == 0 or page[start - 1] in " \n($€£"):
            return True
    return False


def _is_short_in_words(number: Number) -> bool:
    return any(value < 100 or int(value) % 100 == 0 for value in number.values)


def _is_among(number: Number, present: frozenset[Decimal]) -> bool:
    # "On May 5 200 people came" holds two numbers that look like one.
    parts = number.text.split(" ")
    return not number.values.isdisjoint(present) or (
        len(parts) > 1 and all(part.isdecimal() and Decimal(part) in present for part in parts)
    )


def _stands_alone(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    if _NAME_BEFORE.search(text, max(0, start - 3), start):
        return bool(_CURRENCY_BEFORE.search(text, max(0, start - 3), start))
    return not _NAME_AFTER.match(text, match.end(), match.end() + 12)


def _numbers_of(match: re.Match[str]) -> Iterator[Number]:
    if values := _values(match["digits"], match["scale"]) | _borrowed_values(match):
        yield Number(match.start(), match.end(), match[0], values)
        return
    # No country writes a number so: it is a date, a version or a list.
    for part in re.finditer(r"\d+", match["digits"]):
        if values := _readings(part[0]):
            yield Number(match.start() + part.start(), match.start() + part.end(), part[0], values)


def _borrowed_values(match: re.Match[str]) -> frozenset[Decimal]:
    """Readings that depend on a neighbour: "2 to 3 million", the season "2019-20", ".5"."""
    text, start, digits = match.string, match.start(), match["digits"]
    if not match["scale"] and (link := _RANGE.match(text, match.end())):
        upper = _NUMBER.match(text, link.end())
        if upper and upper["scale"]:
            return _values(digits, upper["scale"])
    if len(digits) == 2 and start >= 5 and (years := _SHORT_YEARS.match(text, start - 5)):
        return _readings(years[1] + years[2])
    if text[start - 1 : start] == "." and not text[max(0, start - 2) : start - 1].strip(" $(€£"):
        return _values(f"0.{digits}", match["scale"])
    return frozenset()


def _values(digits: str, scale: str | None) -> frozenset[Decimal]:
    readings = _readings(digits)
    if not scale:
        return readings
    scaled = frozenset(reading * _SCALES[scale.casefold()] for reading in readings)
    # One letter may be a unit: 5m is five million or five metres.
    return scaled | readings if len(scale) == 1 and scale.isascii() else scaled


def _readings(digits: str) -> frozenset[Decimal]:
    if len(digits) > _MAX_DIGITS:
        return frozenset()
    if digits.isdecimal():
        return frozenset([Decimal(digits)])
    digits = re.sub(f"[{_SPACES}'’]", "", digits)
    readings = set()
    for thousands, point in (",.", ".,"):
        whole, _, fraction = digits.partition(point)
        if (whole.isdecimal() or _GROUPED[thousands].fullmatch(whole)) and (
            not fraction or fraction.isdecimal()
        ):
            readings.add(Decimal(f"{whole.replace(thousands, '')}.{fraction or 0}"))
    return frozenset(readings)


@lru_cache(maxsize=8)
def _values_in_digits(page: str) -> frozenset[Decimal]:
    """Generous, because a page's text is untidy: cells run together, and words touch digits."""
    values: set[Decimal] = set()
    seen: set[str] = set()
    for match in _NUMBER.finditer(page):
        if (written := page[max(0, match.start() - 1) : match.end() + 1]) in seen and not (
            _RANGE.match(page, match.end()) or written[0] in "-–/."
        ):
            continue
        seen.add(written)
        for number in _numbers_of(match):
            values |= number.values
        if " " in match["digits"]:
            *cells, last = match["digits"].split(" ")
            values.update(*map(_readings, cells), _values(last, match["scale"]))
    return frozenset(values)


@lru_cache(maxsize=8)
def _values_in_words(page: str) -> frozenset[Decimal]:
    values: set[Decimal] = set()
    total = Decimal(0)
    for word in re.findall(r"\w+|[.,;:\n]", page.casefold()):
        if word in _WORDS:
            follows_tens = total >= 20 and total % 10 == 0
            total = total + _WORDS[word] if follows_tens else Decimal(_WORDS[word])
            values.update((total, Decimal(_WORDS[word])))
        elif word == "a":
            total = Decimal(1)
        elif total and total < 1000 and len(word) > 3 and word in _SCALES:
            total *= _SCALES[word]
            values.add(total)
        elif total:
            total = Decimal(0)
    return frozenset(values)
