"""QUEST's parameters, and names such as T10.I5.D250000.N500 that spell them."""

import dataclasses
import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any

from miners.errors import InputError

LETTERS = {
    "T": "record_length",
    "I": "pattern_length",
    "D": "records",
    "N": "items",
    "L": "patterns",
    "C": "correlation",
    "M": "corruption_mean",
    "V": "corruption_variance",
    "W": "weighted_items",
}
_ALWAYS_NAMED = "TIDN"
_WHOLE = "DNLW"
_RANGES = {"C": (0, 1), "M": (0, 1), "V": (0, 1), "W": (0, 1), "D": (1, 2**31 - 1)}
_USUAL_RANGE = (1, 100_000_000)
_MULTIPLES = {"": 1, "K": 1000, "M": 1_000_000}
_TERM = re.compile(r"([A-Z])(\d+(?:\.\d+)?)([KM]?)")
_NAME = re.compile(rf"(?=T){_TERM.pattern}(?:[.+]{_TERM.pattern})+")


@dataclasses.dataclass(frozen=True)
class Quest:
    """The parameters of one generated set. Both lengths are means. `str` gives its name."""

    record_length: float
    pattern_length: float
    records: int
    items: int = 1000
    patterns: int = 2000
    correlation: float = 0.5
    corruption_mean: float = 0.5
    corruption_variance: float = 0.1
    weighted_items: bool = False  # draw items by exponential weights, as IBM's program does, and not uniformly

    def __post_init__(self) -> None:
        for letter, field in LETTERS.items():
            value, (low, high) = getattr(self, field), _RANGES.get(letter, _USUAL_RANGE)
            is_whole = letter in _WHOLE
            if not isinstance(value, Real) or not low <= float(value) <= high or (is_whole and math.fmod(value, 1)):
                kind = "a whole number" if is_whole else "a number"
                raise InputError(f"QUEST's {letter} ({field}) must be {kind} from {low} to {high:,}, not {value}")
            object.__setattr__(self, field, math.floor(value) if is_whole else float(value))

    def __str__(self) -> str:
        return ".".join(
            f"{letter}{Decimal(str(getattr(self, field))).normalize():f}"
            for letter, field in LETTERS.items()
            if letter in _ALWAYS_NAMED or getattr(self, field) != getattr(Quest, field)
        )


def is_quest_name(name: str) -> bool:
    """Whether the text has the form of a QUEST name. Its values may still be refused."""
    return bool(_NAME.fullmatch(name.upper()))


def parse_quest(name: str) -> list[Quest]:
    """The parameters of each set that the name merges with `+`."""
    if not is_quest_name(name):
        raise InputError(f"{name!r} is not a QUEST name such as T10.I5.D1000.N500")
    return [_parse_one(one) for one in name.upper().split("+")]


def vary_quest(name: str, **changes: float) -> str:
    """The name with parameters, given by letter or in full, changed in each of its merged sets.

    >>> vary_quest("T10.I5.D250K.N20+T10.I5.D250K.N500", D=1000)
    'T10.I5.D1000.N20+T10.I5.D1000.N500'
    """
    fields: dict[str, Any] = {_field(key): value for key, value in changes.items()}
    return "+".join(str(dataclasses.replace(quest, **fields)) for quest in parse_quest(name))


def _field(key: str) -> str:
    field = LETTERS.get(key.upper(), key)
    if field not in LETTERS.values():
        raise InputError(f"QUEST has no parameter {key}; it has {', '.join(f'{a} ({b})' for a, b in LETTERS.items())}")
    return field


def _parse_one(name: str) -> Quest:
    terms = _TERM.findall(name)
    fields: dict[str, Any] = {_field(letter): float(Decimal(text) * _MULTIPLES[unit]) for letter, text, unit in terms}
    if len(fields) < len(terms) or not {LETTERS[letter] for letter in "TID"} <= fields.keys():
        raise InputError(f"a QUEST name needs T, I and D, and no letter twice: {name}")
    return Quest(**fields)
