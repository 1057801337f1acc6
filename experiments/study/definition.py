"""The keys of a study file. Every mistake is found here, or while the grid is laid out, and named by its key."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from miners.errors import InputError
from miners.experiments.harness.jobs import Form
from miners.experiments.study import values
from miners.experiments.study.values import Keys, Validator, at
from miners.thresholds import whole

_STARTS = [Form.ENCODED, Form.BASKETS, Form.ONEHOT, Form.SPARSE]

# Each may have several values, and then spans an axis of the grid.
AXES: dict[str, Validator] = {
    "supports": values.several(values.support),
    "min_counts": values.several(whole),
    "rows": values.several(whole),
    "threads": values.several(values.threads),
    "max_len": values.several(whole),
    "min_confidence": values.several(values.confidence),
    "seeds": values.several(values.seed),
    "quest": values.each_value(values.several(values.number)),
}
# How a point is run. Each may stand at the top, or in an experiment, a data set or an algorithm: the last one wins.
_RUNNING: dict[str, Validator] = {
    "start": values.choice(_STARTS),
    "time_cap": values.seconds,
    "memory_cap": values.size,
    "repeats": whole,
    "repeat_seconds": values.seconds,
    "stop_at_cap": values.flag,
    "foresee_cap": values.flag,
    "warm_up": values.flag,
    "check": values.choice(["answer", "size", "none"]),
    "rules": values.each_value(values.as_it_is),
    "rule_counts": values.each_value(values.each_value(values.as_it_is)),
    "setup": values.function,
    "score": values.function_or_false,
    "score_options": values.each_value(values.as_it_is),
}
_FIGURE = {
    "width": values.width,
    "columns": whole,
    "black_and_white": values.flag,
    "style": values.text,
    "log": values.flag,
}
_EXPERIMENT: dict[str, Validator] = {
    **AXES,
    **_RUNNING,
    "name": values.text,
    "title": values.text,
    "caption": values.text,
    "x": values.text,
    "task": values.choice(["itemsets", "rules"]),
    "baseline": values.function,
    "figure": values.table_of(_FIGURE),
    "target": values.table_of(
        dict.fromkeys(["least", "mean", "from_seconds", "most", "seconds", "megabytes", "growth"], values.positive)
    ),
    "data": values.as_it_is,
    "not_data": values.several(values.text),
    "algorithm": values.as_it_is,
}
_STUDY: dict[str, Validator] = {
    **_EXPERIMENT,
    "report": values.choice(["compare", "speed"]),
    "experiment": values.as_it_is,
}
_DATA: dict[str, Validator] = {
    **AXES,
    **_RUNNING,
    "name": values.as_it_is,
    "label": values.text,
    "group": values.text,
    "make": values.function,
}
_ALGORITHM: dict[str, Validator] = {
    **_RUNNING,
    "run": values.function,
    "label": values.text,
    "like": values.text,
    "options": values.each_value(values.grid),
    "threads": AXES["threads"],
    "support": values.one_or_by_data(values.support),
    "min_count": values.one_or_by_data(whole),
    "data": values.several(values.text),
    "not_data": values.several(values.text),
    "environment": values.each_value(values.of_type(str | int, "a text")),
    "optional": values.flag,
    "side": values.choice(["ours", "peer"]),
}


@dataclasses.dataclass(frozen=True)
class StudyEntry:
    """A data set or an algorithm."""

    keys: Keys
    place: str  # in the file


@dataclasses.dataclass(frozen=True)
class Definition:
    """One experiment, with what it inherits from the top of its file."""

    name: str
    keys: Keys
    data: list[StudyEntry]
    algorithms: list[StudyEntry]
    place: str


def reading_keys() -> list[str]:
    from miners.datasets.reading.options import ReadOptions

    return ["layout", *(field.name for field in dataclasses.fields(ReadOptions))]


def checked_overrides(overrides: Mapping[str, Any]) -> Keys:
    return values.checked_table(overrides, _EXPERIMENT, quoted=False)


def definitions(study: Mapping[str, Any], file: str = "") -> tuple[Keys, list[Definition]]:
    """A study's own keys, and its experiments. Without a `file`, its keys were a call's keywords, and have no place."""

    def place(*parts: str) -> str:
        return ", ".join(filter(None, [file, *parts])) if file else ""

    def entries(table: Keys, kind: str, within: str, known: Mapping[str, Validator], main_key: str) -> list[StudyEntry]:
        given = table.get(kind, top.get(kind))
        within = within if kind in table else ""
        if not given:
            raise InputError(f"{place(within) or 'the study'} has no [[{kind}]]")
        found = []
        for number, each in enumerate(given if isinstance(given, list) else [given], 1):
            with at(where := place(within, f"[[{kind}]] {number}")):
                keys = values.checked_table(
                    each if isinstance(each, dict) else {main_key: each}, known, bool(file), _STUDY
                )
                if main_key not in keys:
                    raise InputError(f"the key '{main_key}' is missing")
                if file:
                    values.text(keys[main_key], f"'{main_key}'")
            found.append(StudyEntry(keys, where))
        return found

    with at(file):
        top = values.checked_table(study, _STUDY, bool(file))
        tables = values.of_type(list, "written as [[experiment]]")(
            top.pop("experiment", None) or [None], "'experiment'"
        )
    found: list[Definition] = []
    for number, table in enumerate(tables, 1):
        within, name = "" if table is None else f"[[experiment]] {number}", top.get("name", "compare")
        with at(place(within)):
            own = {} if table is None else values.checked_table(values.mapping(table, "it"), _EXPERIMENT, True, _STUDY)
            if table is not None and (name := f"{name}/{own.get('name', number)}") in [each.name for each in found]:
                raise InputError(f"'name' is that of an earlier experiment: {own.get('name')!r}")
        data = entries(own, "data", within, _DATA | dict.fromkeys(reading_keys(), values.as_it_is), "name")
        algorithms = entries(own, "algorithm", within, _ALGORITHM, "run")
        found.append(Definition(name, overlaid(top, own), data, algorithms, place(within)))
    return top, found


def overlaid(*layers: Mapping[str, Any]) -> Keys:
    """Later layers win. A threshold of one kind displaces the other kind; tables of settings are merged."""
    merged: Keys = {}
    for layer in layers:
        if layer.keys() & {"supports", "min_counts"}:
            merged = {key: value for key, value in merged.items() if key not in ("supports", "min_counts")}
        merged |= dict(layer) | {
            key: merged[key] | layer[key] for key in ("quest", "figure") if key in merged.keys() & layer
        }
    return merged
