"""The keys of a study file. Every mistake is found here, or while the grid is laid out, and named by its key."""

import contextlib
import dataclasses
import difflib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

from miners.errors import InputError
from miners.experiments.harness.jobs import Form
from miners.runtime.settings import parse_size
from miners.runtime.threads import thread_count
from miners.thresholds import share, whole

Table = dict[str, Any]
Check = Callable[[Any, str], Any]  # from a value and its key to the value that is used

STARTS = [Form.ENCODED, Form.BASKETS, Form.ONEHOT, Form.SPARSE]
WIDTHS = {"column": 3.4, "page": 7.0}  # inches, as in two-column proceedings


@contextlib.contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in the file before the message of a mistake."""
    try:
        yield
    except InputError as error:
        if place:
            error.args = (f"{place}: {error}",)
        raise


def _of_type(kind: Any, words: str) -> Check:
    def check(value: Any, key: str) -> Any:
        if not isinstance(value, kind) or value == "":
            raise InputError(f"{key} must be {words}, not {value!r}")
        return value

    return check


_text, _flag, _mapping = _of_type(str, "a text"), _of_type(bool, "true or false"), _of_type(Mapping, "a table")


def _function(value: Any, key: str) -> Any:
    return value if callable(value) else _text(value, key)


def _function_or_false(value: Any, key: str) -> Any:
    """TOML has no null with which an algorithm could drop what the top of the file gives it."""
    return None if value is False else _function(value, key)


def _positive(value: Any, key: str, unit: str = "") -> Any:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{key} must be a positive number{unit}, not {value!r}")
    return value


def _seconds(value: Any, key: str) -> Any:
    return _positive(value, key, " of seconds")


def _number(value: Any, key: str) -> Any:
    return value if value == 0 and value is not False else _positive(value, key)


def _seed(value: Any, key: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise InputError(f"{key} must be whole numbers from 0, not {value!r}")
    return int(value)


def _support(value: Any, key: str) -> float:
    return float(share(value, key))


def _confidence(value: Any, key: str) -> Any:
    share(value, key, zero_allowed=True)
    return value


def _threads(value: Any, key: str) -> int:
    return thread_count(whole(value, key))


def _size(value: Any, key: str) -> int:
    with at(key):
        return parse_size(_of_type(str | Real, "a size such as 2GB")(value, "it"))


def _width(value: Any, key: str) -> float:
    return float(WIDTHS[_choice(WIDTHS)(value, key)] if isinstance(value, str) else _positive(value, key, " of inches"))


def _choice(choices: Iterable[str]) -> Check:
    def check(value: Any, key: str) -> Any:
        if value not in list(choices):
            raise InputError(f"{key} must be one of {', '.join(choices)}, not {value!r}")
        return next(each for each in choices if each == value)

    return check


def _several(check: Check) -> Check:
    """One value or a list of them, as a list without repeats."""

    def checked(values: Any, key: str) -> list[Any]:
        if not (given := listed(values)):
            raise InputError(f"{key} must have at least one value")
        return list(dict.fromkeys(check(value, key) for value in given))

    return checked


def _each(check: Check) -> Check:
    """A table whose keys the user chooses."""
    return lambda table, key: {name: check(value, _inner(key, name)) for name, value in _mapping(table, key).items()}


def _one_or_by_data(check: Check) -> Check:
    return lambda value, key: (_each(check) if isinstance(value, Mapping) else check)(value, key)


def _table(checks: Mapping[str, Check]) -> Check:
    def checked(table: Any, key: str) -> Table:
        with at(key):
            return _checked(_mapping(table, "it"), checks, quoted=True)

    return checked


def _grid(values: Any, key: str) -> list[Any]:
    if values == []:
        raise InputError(f"{key} must have at least one value; to pass an empty list, write [[]]")
    return values if isinstance(values, list) else [values]


def _inner(key: str, name: str) -> str:
    return f"{key[:-1]}.{name}'" if key.endswith("'") else f"{key} {name}"


def _as_it_is(value: Any, _key: str) -> Any:
    return value


def listed(values: Any) -> list[Any]:
    given = values if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else [values]
    return [value.item() if hasattr(value, "item") else value for value in given]


# Each may have several values, and then spans an axis of the grid.
AXES: dict[str, Check] = {
    "supports": _several(_support),
    "min_counts": _several(whole),
    "rows": _several(whole),
    "threads": _several(_threads),
    "max_len": _several(whole),
    "min_confidence": _several(_confidence),
    "seeds": _several(_seed),
    "quest": _each(_several(_number)),
}
# How a point is run. Each may stand at the top, or in an experiment, a data set or an algorithm: the last one wins.
_RUNNING: dict[str, Check] = {
    "start": _choice(STARTS),
    "time_cap": _seconds,
    "memory_cap": _size,
    "repeats": whole,
    "repeat_seconds": _seconds,
    "stop_at_cap": _flag,
    "foresee_cap": _flag,
    "warm_up": _flag,
    "check": _choice(["answer", "size", "none"]),
    "rules": _each(_as_it_is),
    "rule_counts": _each(_each(_as_it_is)),
    "setup": _function,
    "score": _function_or_false,
    "score_options": _each(_as_it_is),
}
_FIGURE = {"width": _width, "columns": whole, "black_and_white": _flag, "style": _text, "log": _flag}
_EXPERIMENT: dict[str, Check] = {
    **AXES,
    **_RUNNING,
    "name": _text,
    "title": _text,
    "caption": _text,
    "x": _text,
    "task": _choice(["itemsets", "rules"]),
    "baseline": _function,
    "figure": _table(_FIGURE),
    "target": _table(
        dict.fromkeys(["least", "mean", "from_seconds", "most", "seconds", "megabytes", "growth"], _positive)
    ),
    "data": _as_it_is,
    "not_data": _several(_text),
    "algorithm": _as_it_is,
}
_STUDY: dict[str, Check] = {**_EXPERIMENT, "report": _choice(["compare", "speed"]), "experiment": _as_it_is}
_DATA: dict[str, Check] = {**AXES, **_RUNNING, "name": _as_it_is, "label": _text, "group": _text, "make": _function}
_ALGORITHM: dict[str, Check] = {
    **_RUNNING,
    "run": _function,
    "label": _text,
    "like": _text,
    "options": _each(_grid),
    "threads": AXES["threads"],
    "support": _one_or_by_data(_support),
    "min_count": _one_or_by_data(whole),
    "data": _several(_text),
    "not_data": _several(_text),
    "environment": _each(_of_type(str | int, "a text")),
    "optional": _flag,
    "side": _choice(["ours", "peer"]),
}


@dataclasses.dataclass(frozen=True)
class Entry:
    """A data set or an algorithm."""

    keys: Table
    place: str  # in the file


@dataclasses.dataclass(frozen=True)
class Definition:
    """One experiment, with what it inherits from the top of its file."""

    name: str
    keys: Table
    data: list[Entry]
    algorithms: list[Entry]
    place: str


def reading_keys() -> list[str]:
    from miners.datasets.reading.options import ReadOptions

    return ["layout", *(field.name for field in dataclasses.fields(ReadOptions))]


def checked_overrides(overrides: Mapping[str, Any]) -> Table:
    return _checked(overrides, _EXPERIMENT, quoted=False)


def definitions(study: Mapping[str, Any], file: str = "") -> tuple[Table, list[Definition]]:
    """A study's own keys, and its experiments. Without a `file`, its keys were a call's keywords, and have no place."""

    def place(*parts: str) -> str:
        return ", ".join(filter(None, [file, *parts])) if file else ""

    def entries(table: Table, kind: str, within: str, checks: Mapping[str, Check], main_key: str) -> list[Entry]:
        given = table.get(kind, top.get(kind))
        within = within if kind in table else ""
        if not given:
            raise InputError(f"{place(within) or 'the study'} has no [[{kind}]]")
        found = []
        for number, each in enumerate(given if isinstance(given, list) else [given], 1):
            with at(where := place(within, f"[[{kind}]] {number}")):
                keys = _checked(each if isinstance(each, dict) else {main_key: each}, checks, bool(file))
                if main_key not in keys:
                    raise InputError(f"the key '{main_key}' is missing")
                if file:
                    _text(keys[main_key], f"'{main_key}'")
            found.append(Entry(keys, where))
        return found

    with at(file):
        top = _checked(study, _STUDY, bool(file))
        tables = _of_type(list, "written as [[experiment]]")(top.pop("experiment", None) or [None], "'experiment'")
    found: list[Definition] = []
    for number, table in enumerate(tables, 1):
        within, name = "" if table is None else f"[[experiment]] {number}", top.get("name", "compare")
        with at(place(within)):
            own = {} if table is None else _checked(_mapping(table, "it"), _EXPERIMENT, True)
            if table is not None and (name := f"{name}/{own.get('name', number)}") in [each.name for each in found]:
                raise InputError(f"'name' is that of an earlier experiment: {own.get('name')!r}")
        data = entries(own, "data", within, _DATA | dict.fromkeys(reading_keys(), _as_it_is), "name")
        algorithms = entries(own, "algorithm", within, _ALGORITHM, "run")
        found.append(Definition(name, overlaid(top, own), data, algorithms, place(within)))
    return top, found


def overlaid(*layers: Mapping[str, Any]) -> Table:
    """Later layers win. A threshold of one kind displaces the other kind; tables of settings are merged."""
    merged: Table = {}
    for layer in layers:
        if layer.keys() & {"supports", "min_counts"}:
            merged = {key: value for key, value in merged.items() if key not in ("supports", "min_counts")}
        merged |= dict(layer) | {
            key: merged[key] | layer[key] for key in ("quest", "figure") if key in merged.keys() & layer
        }
    return merged


def _checked(table: Mapping[str, Any], checks: Mapping[str, Check], quoted: bool) -> Table:
    given = {key: value for key, value in table.items() if value is not None}
    for key in given:
        if key not in checks:
            near = difflib.get_close_matches(key.replace("-", "_"), checks, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the keys here are {', '.join(map(repr, checks))}"
            if not near and key in _STUDY:
                hint = "it belongs at the top of the file, before the first [[table]]"
            raise InputError(f"there is no key {key!r}: {hint}")
    for pair in ({"supports", "min_counts"}, {"support", "min_count"}):
        if pair <= given.keys():
            raise InputError(
                "give {} or {}, not both".format(*map(repr if quoted else str, sorted(pair, reverse=True)))
            )
    return {key: checks[key](value, repr(key) if quoted else key) for key, value in given.items()}
