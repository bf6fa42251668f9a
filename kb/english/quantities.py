"""The quantities in a wording, compared by value, sign and unit. Embeddings hardly see them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache


@dataclass(frozen=True)
class Unit:
    kind: str  # what it measures
    size: float = 1  # in the kind's base unit
    system: str = ""  # people round when they convert between systems: 350 °F is 180 °C
    zero: float = 0


# Each line has a kind, a system, and sizes with their names. A name may take a plural s.
_UNIT_TABLE = """
mass metric: 1e-6 mcg μg ug microgram, 1e-3 mg milligram milligramm, 1e3 kg kilo kilogram
mass metric: 1 g gr gram gramm gramme gramo grammi
mass us: 28.349523125 oz ounce, 453.59237 lb pound
volume metric: 1e-3 μl ul microliter microlitre, 1 ml cc milliliter millilitre, 10 cl, 100 dl
volume metric: 1e3 l liter litre litro litri
volume us: 5 tsp teaspoon, 15 tbsp tbs tablespoon, 30 floz, 240 cup, 480 pint, 960 quart
volume us: 3840 gal gallon
length metric: 1e-3 mm millimeter millimetre, 1e-2 cm centimeter centimetre, 1 m meter metre
length metric: 1e3 km kilometer kilometre
length us: 0.0254 inch inches, 0.3048 ft foot feet, 0.9144 yd yard, 1609.344 mile
time any: 1e-3 ms millisecond, 1 s sec second seconde sekunde sekunden segundo secondi
time any: 60 min minute minuten minuto minuti, 3600 h hr hour stunde stunden heure hora ora ore uur
time any: 86400 day tag tage jour día dia giorno giorni, 604800 week
months any: 1 month, 12 year
share any: 1 % percent prozent
data decimal: 1 byte, 1e3 kb kilobyte, 1e6 mb megabyte, 1e9 gb gigabyte, 1e12 tb terabyte
data binary: 1024 kib, 1048576 mib, 1073741824 gib, 1099511627776 tib
voltage any: 1e-3 mv millivolt, 1 v volt, 1e3 kv
current any: 1e-3 ma milliamp, 1 amp ampere
power any: 1 w watt, 1e3 kw kilowatt
frequency any: 1 hz, 1e3 khz, 1e6 mhz, 1e9 ghz
pressure metric: 1 kpa, 100 bar, 1e3 mpa
pressure us: 6.894757 psi
dollars any: 1 $ dollar usd
euros any: 1 € euro eur
"""
_CELSIUS = Unit("temperature", 1, "metric")
_FAHRENHEIT = Unit("temperature", 5 / 9, "us", 32)
_DEGREES = Unit("temperature")  # on a scale that is not named
_COUNT = Unit("count")  # "2 eggs", "floor 3"
_UNSAID = Unit("")  # "bake at 350"
_CLOCK = Unit("clock")  # in minutes after midnight
_NAMES = {
    name: Unit(kind, float(size), system)
    for kind, system, sizes in re.findall(r"(\w+) (\w+): (.+)", _UNIT_TABLE)
    for size, *names in map(str.split, sizes.split(","))
    for name in names
}
_UNITS = {f"{name}s": unit for name, unit in _NAMES.items() if name[1:]} | _NAMES
_ROUNDING = 0.06

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
}
_RANKS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)} | {"twice": 2}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
_PARTS = {"half": 2, "third": 3, "quarter": 4}


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


_UNIT = rf"(?:{_any(n for n in _NAMES if n[1:])}s?|{_any(n for n in _NAMES if not n[1:])})(?!\w)"
_BELOW_100 = rf"(?:{_any(_TENS.split())}[ -]{_any(_SMALL.split()[1:10])}|{_any(_WORDS)})\b"
_SPELT = (
    rf"(?:{_BELOW_100}|a(?= {_any(_MULTIPLES)}))"
    rf"(?: {_any(_MULTIPLES)}\b(?:(?: and)? {_BELOW_100})?){{0,3}}"
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:\.\d{3})+,\d+|\d+(?:[.,]\d+)*|\.\d+)"
_FRACTION = rf"(?:\d+[/⁄]\d+|(?:a|one|two|three)[ -]{_any(_PARTS)}s?\b)"
_NUMBER = (
    rf"(?:(?:(?:\d+|{_SPELT})(?: and |[ -]))?{_FRACTION}|{_DIGITS}|{_SPELT}|"
    rf"(?:half|quarter)(?=(?: of)?(?: an?)?[ -](?:{_UNIT}|dozen)))(?:(?: a)? dozen\b)?"
)
_SIGN = r"(?:[-+−–]|minus |negative |plus )"
_SCALE = r"(?:celsius|centigrade|fahrenheit|[cf])\b"
_MEASURE = (
    rf"(?:(?:°|(?:degrees?|deg|grad|grados|gradi|degrés)\b)(?: ?{_SCALE})?|{_SCALE}|"
    r"oc\b|(?<=\d)of\b|"  # `wording` makes an o of the º that people type for °
    rf"(?:fl\.? ?|fluid )(?:oz|ounces?)\b|{_UNIT})"
)
_AMOUNT = (
    rf"(?P<between>between )?(?P<sign>{_SIGN})?(?P<currency>[$€] ?)?"
    rf"(?P<low>{_NUMBER}|an?(?= (?:hour|day|week)\b| {_UNIT} of\b))"
    rf"(?:(?: ?(?P<first_unit>{_MEASURE}))?(?: ?[-–—] ?| to | or | bis |(?(between) and |(?!)))"
    rf"(?P<high_sign>{_SIGN})?(?P<high>{_NUMBER}))?"
    rf"(?:(?:(?<=[a-z])(?: of)? an?|(?<=\d) of an?)?[ -]?(?P<unit>{_MEASURE}))?"
    r"(?P<half> and a half\b)?(?P<below> below(?: zero|$))?"
)
_QUANTITY = (  # slow to compile, so that waits for a wording with a number
    r"(?<![\w.])(?:(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<noon>[ap])\.?m\b"
    r"|(?P<code>\d{14,}|\d+(?::\d+)+|\d+(?:[-/]\d+){2,}|"
    r"(?!\d{1,3}(?:\.\d{3})+\b)\d+(?:\.\d+){2,})"
    r"|(?P<name>[^\W\d]+)-?(?P<serial>\d+(?:\.\d+)*)"
    rf"|(?P<rank>(?<=the )(?:first|second)|{_any(list(_RANKS)[2:])})\b|{_AMOUNT})"
)
_ANY_NUMBER = re.compile(
    rf"\d|\b(?:{_any([*_WORDS, *_RANKS, *_MULTIPLES, *_PARTS])}s?|an? (?:hour|day|week|\S+ of))\b"
)
_NO_QUANTITY = re.compile(  # a step's number, and "one" as a pronoun
    r"^(?:step )?\d+[.):] |\bone (?:by one|another|at a time|more|of)\b|"
    rf"\b(?:the|an?|no|this|that|each|which|any|every|another)(?: [a-z]+)? "
    rf"one\b(?![ -]{_UNIT}| and)"
)
_BEFORE_A_SETTING = ("at ", "to ", "for ")


@dataclass(frozen=True)
class Quantity:
    """A number or a range as it was written, with its unit."""

    low: float
    high: float
    unit: Unit
    code: str = ""  # in place of a value, for a date, a version or the 12 of "gate b12"

    def is_comparable(self, other: "Quantity") -> bool:
        return self.unit.kind == other.unit.kind or _UNSAID in (self.unit, other.unit)

    def agrees(self, other: "Quantity") -> bool:
        """Say whether both can be one amount. A range agrees with all that it overlaps."""
        if self == other:
            return True
        if not self.is_comparable(other) or self.code != other.code:
            return False
        units = {self.unit, other.unit}
        if _UNSAID in units:
            return self.low <= other.high and other.low <= self.high
        if _DEGREES in units and len(units) > 1:
            vague, named = (self, other) if self.unit == _DEGREES else (other, self)
            return any(replace(vague, unit=unit).agrees(named) for unit in (_CELSIUS, _FAHRENHEIT))
        (low, high), (other_low, other_high) = self.in_base_unit(), other.in_base_unit()
        slack = _ROUNDING * abs(high) * (self.unit.system != other.unit.system)
        return low - slack <= other_high and other_low <= high + slack

    def in_base_unit(self) -> tuple[float, float]:
        low, high = ((end - self.unit.zero) * self.unit.size for end in (self.low, self.high))
        return float(f"{low:.14g}"), float(f"{high:.14g}")


Quantities = tuple[Quantity, ...]


@lru_cache(1 << 14)
def quantities(wording: str) -> Quantities:
    """Return the quantities that a wording gives."""
    return tuple(quantity for quantity, _, _ in _read(wording))


def differ(first: Quantities, second: Quantities) -> bool:
    """Say whether each gives an amount where the other gives another. Saying less is no conflict.

    >>> differ(quantities("give 0.5 g"), quantities("give 500 mg twice"))
    False
    >>> differ(quantities("set it to +20 degrees"), quantities("set it to −20 °c"))
    True
    """
    ours = [a for a in first if not any(map(a.agrees, second))]
    theirs = [b for b in second if not any(map(b.agrees, first))]
    return any(a.is_comparable(b) for a in ours for b in theirs)


def agreed_quantities(uses: Mapping[str, int]) -> Quantities:
    """Return the quantities that at least half of these steps give, and that none contradicts.

    `uses` counts the steps that have each wording.
    """
    given = Counter[Quantities]()
    for text, times in uses.items():
        given[quantities(text)] += times
    return tuple(
        quantity
        for quantity in dict.fromkeys(quantity for each in given for quantity in each)
        if not any(differ((quantity,), each) for each in given)
        and 2 * sum(given[each] for each in given if any(map(quantity.agrees, each)))
        >= given.total()
    )


@lru_cache(1 << 14)
def in_base_units(wording: str) -> str:
    """Return a key that is equal for wordings which differ only in how they write a measure.

    >>> in_base_units("wait half an hour") == in_base_units("wait 30 min")
    True
    """
    for quantity, start, end in reversed(_read(wording)):
        if quantity.unit.system:
            low, high = quantity.in_base_unit()
            wording = f"{wording[:start]}{low}..{high} {quantity.unit.kind}{wording[end:]}"
    return wording


def without_quantities(wording: str) -> str:
    """Return what is left of a wording when its quantities are taken out."""
    for _, start, end in reversed(_read(wording)):
        wording = wording[:start] + " " * (end - start) + wording[end:]
    return " ".join(wording.split())


@lru_cache(1 << 12)  # induction asks three things about each of a scenario's wordings
def _read(wording: str) -> list[tuple[Quantity, int, int]]:
    """Return each quantity with its start and end. "1 hour 30 minutes" is one."""
    if not _ANY_NUMBER.search(wording):  # most steps, and far quicker to see
        return []
    text = _NO_QUANTITY.sub(lambda found: " " * len(found[0]), wording)
    found: list[tuple[Quantity, int, int]] = []
    for match in re.finditer(_QUANTITY, text):
        for quantity in _quantities(match):
            start = match.start()
            if found and text[found[-1][2] : start] in (" ", " and "):
                larger, unit = found[-1][0], quantity.unit
                is_alike = (larger.unit.kind, larger.unit.system) == (unit.kind, unit.system)
                rest = quantity.high * unit.size / larger.unit.size
                if (
                    is_alike
                    and unit.kind in ("time", "length")
                    and unit != larger.unit
                    and rest < 1
                ):
                    quantity = Quantity(larger.low + rest, larger.high + rest, larger.unit)
                    start = found.pop()[1]
            found.append((quantity, start, match.end()))
    return found


def _quantities(match: re.Match[str]) -> list[Quantity]:
    """Return what one match of `_QUANTITY` gives: one quantity, or two that make no range."""
    if match["hour"]:
        hours = int(match["hour"]) % 12 + 12 * (match["noon"] == "p")
        minutes = 60 * hours + int(match["minute"] or 0)
        return [Quantity(minutes, minutes, _CLOCK)]
    if clock := re.fullmatch(r"(\d\d?):(\d\d)", match["code"] or ""):
        minutes = 60 * int(clock[1]) + int(clock[2])
        return [Quantity(minutes, minutes, _CLOCK)]
    if code := match["code"] or match["serial"]:
        return [Quantity(0, 0, Unit(f"code {match['name'] or ''}"), code)]
    if match["rank"]:
        return [Quantity(_RANKS[match["rank"]], _RANKS[match["rank"]], _COUNT)]

    if name := match["unit"] or match["currency"] or match["first_unit"]:
        unit = _unit(name.strip())
    else:
        is_last = not match.string[match.end() :][:2].strip().isalpha()
        is_setting = is_last and match.string.endswith(_BEFORE_A_SETTING, 0, match.start())
        unit = _UNSAID if is_setting else _COUNT
    low = _signed(match["sign"] or ("-" if match["below"] else ""), match["low"])
    high = _signed(match["high_sign"], match["high"]) if match["high"] else low
    first_unit = _unit(match["first_unit"]) if match["first_unit"] else unit
    is_change = match.string.endswith("from ", 0, match.start())
    if match["high"] and (high < low or first_unit != unit or is_change):
        return [Quantity(low, low, first_unit), Quantity(high, high, unit)]
    half = 0.5 * bool(match["half"])
    return [Quantity(low + half, high + half, unit)]


def _unit(name: str) -> Unit:
    if name in _UNITS:
        return _UNITS[name]
    if name.startswith("fl"):
        return _UNITS["floz"]
    if name.endswith(("f", "fahrenheit")):
        return _FAHRENHEIT
    return _CELSIUS if name.endswith(("c", "celsius", "centigrade")) else _DEGREES


def _signed(sign: str | None, number: str) -> float:
    return -_value(number) if sign and sign not in ("+", "plus ") else _value(number)


def _value(number: str) -> float:
    total, group, last = 0.0, 0.0, 0.0
    for word in re.findall(r"[\d.,/⁄]+|[a-z]+", number):
        if multiple := _MULTIPLES.get(word):
            group = (group or 1) * multiple
            if multiple >= 1000:
                total, group = total + group, 0
        elif part := _PARTS.get(word.removesuffix("s")):
            group += (last or 1) / part - last
        elif word not in ("a", "an", "and"):
            last = _WORDS[word] if word in _WORDS else _numeral(word)
            group += last
            continue
        last = 0
    return 1 if number in ("a", "an") else total + group


def _numeral(digits: str) -> float:
    """Return the value of "1,000", "0,5", "1.000,5" or "3/4"."""
    if fraction := re.fullmatch(r"(\d+)([/⁄])(\d+)", digits):
        above, slash, below = fraction.groups()
        if slash == "⁄" and len(above) > 1:  # `wording` makes "11⁄2" of "1½"
            return float(above[:-1]) + float(above[-1]) / (float(below) or 1)
        return float(above) / (float(below) or 1)
    if re.fullmatch(r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3}){2,})", digits):
        return float(re.sub("[.,]", "", digits))
    whole, point, decimals = digits.replace(",", ".").rpartition(".")
    return float(f"{whole.replace('.', '')}.{decimals}" if point else digits)
