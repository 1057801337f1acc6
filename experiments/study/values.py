"""Checks of the values in a study file. Each takes a value and its key, and returns the value that is used."""

import contextlib
import difflib
import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

from miners.errors import InputError
from miners.runtime.settings import parse_size
from miners.runtime.threads import thread_count
from miners.thresholds import share, whole

Keys = dict[str, Any]  # a table of the file
Validator = Callable[[Any, str], Any]

_WIDTHS = {"column": 3.4, "page": 7.0}  # inches, as in two-column proceedings


@contextlib.contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in the file before the message of a mistake."""
    try:
        yield
    except InputError as error:
        if place:
            error.args = (f"{place}: {error}",)
        raise


def of_type(kind: Any, words: str) -> Validator:
    def check(value: Any, key: str) -> Any:
        if not isinstance(value, kind) or value == "":
            raise InputError(f"{key} must be {words}, not {value!r}")
        return value

    return check


text, flag, mapping = of_type(str, "a text"), of_type(bool, "true or false"), of_type(Mapping, "a table")


def function(value: Any, key: str) -> Any:
    return value if callable(value) else text(value, key)


def function_or_false(value: Any, key: str) -> Any:
    """TOML has no null with which an algorithm could drop what the top of the file gives it."""
    return None if value is False else function(value, key)


def positive(value: Any, key: str, unit: str = "") -> Any:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{key} must be a positive number{unit}, not {value!r}")
    return value


def seconds(value: Any, key: str) -> Any:
    return positive(value, key, " of seconds")


def number(value: Any, key: str) -> Any:
    return value if value == 0 and value is not False else positive(value, key)


def seed(value: Any, key: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise InputError(f"{key} takes whole numbers from 0, not {value!r}")
    return int(value)


def support(value: Any, key: str) -> float:
    return float(share(value, key))


def confidence(value: Any, key: str) -> Any:
    share(value, key, zero_allowed=True)
    return value


def threads(value: Any, key: str) -> int:
    return thread_count(whole(value, key))


def size(value: Any, key: str) -> int:
    with at(key):
        return parse_size(of_type(str | Real, "a size such as 2GB")(value, "it"))


def width(value: Any, key: str) -> float:
    return float(_WIDTHS[choice(_WIDTHS)(value, key)] if isinstance(value, str) else positive(value, key, " of inches"))


def choice(choices: Iterable[str]) -> Validator:
    def check(value: Any, key: str) -> Any:
        if value not in list(choices):
            raise InputError(f"{key} must be one of {', '.join(choices)}, not {value!r}")
        return next(each for each in choices if each == value)

    return check


def several(check: Validator) -> Validator:
    """One value or a list of them, as a list without repeats."""

    def checked(values: Any, key: str) -> list[Any]:
        if not (given := listed(values)):
            raise InputError(f"{key} must have at least one value")
        return list(dict.fromkeys(check(value, key) for value in given))

    return checked


def each_value(check: Validator) -> Validator:
    """A table whose keys the user chooses."""
    return lambda table, key: {name: check(value, _inner(key, name)) for name, value in mapping(table, key).items()}


def one_or_by_data(check: Validator) -> Validator:
    return lambda value, key: (each_value(check) if isinstance(value, Mapping) else check)(value, key)


def table_of(checks: Mapping[str, Validator]) -> Validator:
    def checked(table: Any, key: str) -> Keys:
        with at(key):
            return checked_table(mapping(table, "it"), checks, quoted=True)

    return checked


def grid(values: Any, key: str) -> list[Any]:
    if values == []:
        raise InputError(f"{key} must have at least one value; to pass an empty list, write [[]]")
    return values if isinstance(values, list) else [values]


def _inner(key: str, name: str) -> str:
    return f"{key[:-1]}.{name}'" if key.endswith("'") else f"{key} {name}"


def as_it_is(value: Any, _key: str) -> Any:
    return value


def listed(values: Any) -> list[Any]:
    given = values if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else [values]
    return [value.item() if hasattr(value, "item") else value for value in given]


def checked_table(
    table: Mapping[str, Any], checks: Mapping[str, Validator], quoted: bool, top_keys: Container[str] = ()
) -> Keys:
    given = {key: value for key, value in table.items() if value is not None}
    for key in given:
        if key not in checks:
            near = difflib.get_close_matches(key.replace("-", "_"), checks, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the keys here are {', '.join(map(repr, checks))}"
            if not near and key in top_keys:
                hint = "it belongs at the top of the file, before the first [[table]]"
            raise InputError(f"there is no key {key!r}: {hint}")
    for pair in ({"supports", "min_counts"}, {"support", "min_count"}):
        if pair <= given.keys():
            raise InputError(
                "give {} or {}, not both".format(*map(repr if quoted else str, sorted(pair, reverse=True)))
            )
    return {key: checks[key](value, repr(key) if quoted else key) for key, value in given.items()}
