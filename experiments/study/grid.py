"""From a study to its curves: every data set, threshold, seed, size and option, crossed."""

import dataclasses
import itertools
import os
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from miners.core.display import counted, printable
from miners.errors import InputError
from miners.experiments.harness import Job, RunLimits
from miners.experiments.harness.contenders import expand, resolve
from miners.experiments.harness.jobs import THRESHOLDS, Form
from miners.experiments.study import data as study_data
from miners.experiments.study.curves import Curve
from miners.experiments.study.data import Loader
from miners.experiments.study.definition import Definition, StudyEntry, checked_overrides, definitions, overlaid
from miners.experiments.study.values import Keys, at
from miners.thresholds import minimum_count

DEFAULT_CONFIDENCE = 0.8

_AXIS_OF_KEY = {"supports": "support", "min_counts": "min_count", "seeds": "seed"}
_AXIS_KEYS = ["supports", "min_counts", "rows", "threads", "max_len", "min_confidence", "seeds"]
_JOB_KEYS = ["rule_counts", "score", "score_options", "check", "setup", "warm_up"]


def read_study(path: str | os.PathLike[str], **overrides: Any) -> "Study":
    """The study in a TOML file. The `overrides` are keys that win over those of its top, experiments and data sets."""
    file = Path(path).expanduser()
    try:
        tables = tomllib.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"there is no study file {path}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return Study(tables, file, overrides)


class Study:
    """Experiments, each of which crosses data sets with algorithms. docs/comparing.md lists the keys."""

    def __init__(
        self, tables: Mapping[str, Any], file: Path | None = None, overrides: Mapping[str, Any] | None = None
    ) -> None:
        top, found = definitions(tables, printable(file.name) if file else "")
        self.report: str = top.get("report", "compare")
        self.folder = file.absolute().parent if file else None
        _require_known_data(found)
        given = checked_overrides(overrides or {})
        self.experiments = {each.name: Experiment(each, given, self.folder) for each in found}

    def curves(self, loader: Loader | None = None) -> list[Curve]:
        loader = loader or Loader()
        return [curve for experiment in self.experiments.values() for curve in experiment.curves(loader)]


class Variant(NamedTuple):
    """An algorithm with one value of each option, but for the one on the x axis."""

    label: str
    entry: StudyEntry
    options: Keys
    threads: int | None


class Experiment:
    def __init__(self, definition: Definition, overrides: Keys, folder: Path | None) -> None:
        self.name, self._place, self._folder = definition.name, definition.place, folder
        self.keys = overlaid(definition.keys, overrides)
        shared = {key: value for key, value in definition.keys.items() if key != "name"}
        self.data = [StudyEntry(overlaid(shared, each.keys, overrides), each.place) for each in definition.data]
        self._algorithms = [
            StudyEntry(each.keys | {"run": run}, each.place)
            for each in definition.algorithms
            for run in expand([each.keys["run"]])
        ]
        self._x = self._chosen_x()
        self._variants = [variant for entry in self._algorithms for variant in self._variants_of(entry)]
        with at(self._place):
            if self.keys.get("task") == "itemsets" and any("min_confidence" in each.keys for each in self.data):
                raise InputError("min_confidence applies to rules, but the task is itemsets")
            has_quest = [each for each in self.data if each.keys.get("quest")]
            if (
                has_quest
                and not any(study_data.is_generated(each.keys) for each in has_quest)
                and "quest" not in overrides
            ):
                raise InputError("a QUEST parameter can be swept only on generated data, such as T10.I4.D100K.N1000")
            wishes = {key: self.keys[key] for key in ("title", "caption", "target") if key in self.keys}
            self._columns = wishes | self._baseline() | self._figure()

    def data_names(self) -> list[str]:
        return [each.keys["name"] for each in self.data if isinstance(each.keys["name"], str)]

    def curves(self, loader: Loader, only_data: Collection[str] | None = None) -> list[Curve]:
        points: dict[tuple[str, str, Any], list[tuple[Any, Job]]] = {}
        blank: dict[tuple[str, str, Any], Curve] = {}
        for entry in self.data:
            if not _is_chosen(entry, only_data, self.keys.get("not_data")):
                continue
            with at(entry.place):
                axes = self._with_thresholds(self._axes(entry), entry, loader)
                swept = next((axis for axis in THRESHOLDS if axis in axes), "") if self._x == "support" else self._x
                for place, variant in itertools.product(_places(axes), self._variants):
                    if not _is_chosen(entry, variant.entry.keys.get("data"), variant.entry.keys.get("not_data")):
                        continue
                    keys, panel = entry.keys | variant.entry.keys, self._panel(entry, axes, place, swept)
                    line = panel, variant.label, None if swept in ("seed", "data") else place["seed"]
                    columns = self._columns | {key: keys[key] for key in ("side", "group") if key in keys}
                    ends = {key: keys.get(key, False) for key in ("stop_at_cap", "foresee_cap")}
                    blank.setdefault(
                        line, Curve(self.name, variant.label, [], swept, panel=panel, columns=columns, **ends)
                    )
                    points.setdefault(line, []).extend(self._jobs(entry, variant, place, swept, loader))
        return [dataclasses.replace(blank[line], points=own) for line, own in points.items()]

    def _axes(self, entry: StudyEntry) -> dict[str, list[Any]]:
        """Each from its lightest value to its heaviest."""
        keys = entry.keys
        axes = {_AXIS_OF_KEY.get(key, key): keys[key] for key in _AXIS_KEYS if key in keys}
        if study_data.is_generated(keys):
            axes |= {f"QUEST {name}": values for name, values in keys.get("quest", {}).items()}
        axes = {axis: sorted(values, reverse=axis in (*THRESHOLDS, "min_confidence")) for axis, values in axes.items()}
        with at(entry.place):
            return axes | {"seed": axes.get("seed", [0]) if study_data.takes_seed(keys, self._folder) else [None]}

    def _chosen_x(self) -> str:
        """The threshold, of either kind, goes by "support" here."""
        axes = [self._axes(entry) for entry in self.data]
        if "x" not in self.keys:
            several = [axis for each in axes for axis, values in each.items() if values[1:] and axis != "seed"]
            is_shared = several and all(several[0] in each for each in axes) and not set(several) & set(THRESHOLDS)
            return several[0] if is_shared else "support"
        x = self.keys["x"].replace("quest.", "QUEST ")
        x = _AXIS_OF_KEY.get(x, f"QUEST {x}" if any(f"QUEST {x}" in each for each in axes) else x)
        on_all_data = [axis for axis in axes[0] if all(each.get(axis, [None]) != [None] for each in axes)]
        options = [name for entry in self._algorithms for name in entry.keys.get("options", {})]
        known = list(dict.fromkeys(["support", "data", *on_all_data, *options]))
        if x not in (*known, *THRESHOLDS):
            with at(self._place):
                raise InputError(f"'x' must be one of {', '.join(map(repr, known))}, not {self.keys['x']!r}")
        return "support" if x in THRESHOLDS else str(x)

    def _with_thresholds(self, axes: dict[str, list[Any]], entry: StudyEntry, loader: Loader) -> dict[str, list[Any]]:
        """Where none is given: a useful range if it is on the axis, and otherwise one that suits every point."""
        if axes.keys() & THRESHOLDS:
            return axes
        is_swept, task = (
            self._x == "support",
            "rules" if self._rules(entry.keys, {}) or "min_confidence" in axes else "itemsets",
        )
        shapes = {axis: values for axis, values in axes.items() if axis == "rows" or axis.startswith("QUEST ")}
        ranges = [
            study_data.useful_supports(
                loader.dataset(entry.keys, self._folder, place).transactions,
                study_data.MOST_ITEMSETS[task],
                2 if is_swept else study_data.STEADY_COUNT,
            )
            for place in _places(shapes | {"seed": axes["seed"][:1]})
        ]
        supports = max(ranges, key=lambda each: each[-1])
        return {"support": supports if is_swept else supports[-1:]} | axes

    def _variants_of(self, entry: StudyEntry) -> Iterator[Variant]:
        keys = entry.keys
        with at(entry.place):
            like = {"like": keys["like"]} if "like" in keys else {}
            contender = resolve(keys["run"], like)
            if like and not contender.is_plug_in:
                raise InputError(f"'like' is for your own functions and programs, and {contender.name} is not one")
        if keys.get("optional") and not contender.is_available:
            return
        grid = {name: values for name, values in keys.get("options", {}).items() if name != self._x}
        is_alone = Counter(repr(each.keys["run"]) for each in self._algorithms if "label" not in each.keys)
        is_told_by_options = "label" not in keys and is_alone[repr(keys["run"])] > 1
        for options, threads in itertools.product(_places(grid), keys.get("threads", [None])):
            label = keys.get("label", contender.name)
            for name, value in options.items():
                if f"{{{name}}}" in label:
                    label = label.replace(f"{{{name}}}", str(value))
                elif grid[name][1:] or is_told_by_options:
                    label += f", {name}={value}"
            label += f", {counted(threads, 'thread')}" if keys.get("threads", [])[1:] else ""
            yield Variant(printable(label), entry, options | like, threads)

    def _jobs(
        self, entry: StudyEntry, variant: Variant, place: Keys, swept: str, loader: Loader
    ) -> Iterator[tuple[Any, Job]]:
        own, keys = variant.entry.keys, entry.keys | variant.entry.keys
        data = loader.dataset(entry.keys, self._folder, place)
        threshold = _own_threshold(own, _names(entry)) or place
        rules, options = self._rules(keys, place), {"max_len": place["max_len"]} if "max_len" in place else {}
        if rules and "min_confidence" in resolve(own["run"], variant.options).defaults:
            options["min_confidence"] = rules["min_confidence"]
        limits = {field.name: keys[field.name] for field in dataclasses.fields(RunLimits) if field.name in keys}
        job = Job(
            own["run"],
            data,
            minimum_count(len(data.transactions), threshold.get("support"), threshold.get("min_count")),
            options | variant.options,
            variant.threads or place.get("threads"),
            keys.get("start", Form.BASKETS),
            rules,
            limits=RunLimits(**limits),
            environment={name: str(value) for name, value in keys.get("environment", {}).items()},
            folder=self._folder,
            **{key: keys[key] for key in _JOB_KEYS if key in keys},
        )
        if swept in own.get("options", {}):
            for value in _in_order(own["options"][swept]):
                yield _on_axis(value), dataclasses.replace(job, options={**job.options, swept: value})
        elif swept == "data" or swept in place:
            yield place.get(swept, data.name), job
        else:  # it lacks the option, so its one point stands at each value
            values = [value for each in self._algorithms for value in each.keys.get("options", {}).get(swept, [])]
            yield from dict.fromkeys(map(_on_axis, _in_order(values)), job).items()

    def _rules(self, keys: Keys, place: Keys) -> Keys | None:
        if "min_confidence" in place:
            return {**keys.get("rules", {}), "min_confidence": place["min_confidence"]}
        is_asked = keys.get("task") == "rules" or "rules" in keys
        return {"min_confidence": DEFAULT_CONFIDENCE, **keys.get("rules", {})} if is_asked else None

    def _panel(self, entry: StudyEntry, axes: dict[str, list[Any]], place: Keys, swept: str) -> str:
        """The data set, its group, and the values of the axes that have several, but for the x axis and the seeds."""
        name = entry.keys.get("label") or study_data.title_of(study_data.name_at(entry.keys, place))
        name = study_data.without_value(name, swept) if swept.startswith("QUEST ") else name
        is_named = {axis: axis.startswith("QUEST ") and "label" not in entry.keys and swept != "data" for axis in axes}
        others = [
            axis for axis, values in axes.items() if values[1:] and axis not in (swept, "seed") and not is_named[axis]
        ]
        names = [*[name] * (swept != "data"), *filter(None, [entry.keys.get("group")])]
        return ", ".join([*names, *(_value_text(axis, place[axis]) for axis in others)])

    def _baseline(self) -> Keys:
        """Named by its label or by what it runs. Of an algorithm with a grid of options, it is the first."""
        if (name := self.keys.get("baseline")) is None:
            return {}
        by_label = [each for each in self._variants if name in (each.label, each.entry.keys.get("label"))]
        if not (found := by_label or [each for each in self._variants if each.entry.keys["run"] == name]):
            labels = ", ".join(repr(each.label) for each in self._variants)
            raise InputError(f"'baseline' must be one of the algorithms ({labels}), not {name!r}")
        return {"baseline": found[0].label}

    def _figure(self) -> Keys:
        """A style file's settings go into the rows, so that `miners plot` needs nothing else."""
        figure = self.keys.get("figure", {})
        if "style" not in figure:
            return {"figure": figure} if figure else {}
        import matplotlib.style

        if (file := Path(self._folder or "", Path(figure["style"]).expanduser())).is_file():
            lines = [line.partition(":") for line in file.read_text("utf-8-sig").splitlines()]
            known = matplotlib.rc_params_from_file(file, use_default_template=False)
            return {
                "figure": figure | {"style": "\n".join("".join(line) for line in lines if line[0].strip() in known)}
            }
        if figure["style"] not in [*matplotlib.style.available, "default"]:
            raise InputError(f"'figure': 'style' is neither a file nor one of Matplotlib's: {figure['style']!r}")
        return {"figure": figure}


def _names(data: StudyEntry) -> list[str]:
    return [each for each in (data.keys["name"], data.keys.get("label")) if isinstance(each, str)]


def _is_chosen(data: StudyEntry, only: Collection[str] | None, excepted: Collection[str] | None) -> bool:
    names = set(_names(data))
    return (only is None or not names.isdisjoint(only)) and names.isdisjoint(excepted or ())


def _require_known_data(experiments: list[Definition]) -> None:
    """An optional algorithm may name data that a copy of its study no longer has."""
    known = {name for experiment in experiments for data in experiment.data for name in _names(data)}
    for algorithm in (each for experiment in experiments for each in experiment.algorithms):
        if not algorithm.keys.get("optional") and (unknown := set(algorithm.keys.get("data", [])) - known):
            raise InputError(f"{algorithm.place}: 'data' names {min(unknown)!r}, which is no [[data]] of this study")


def _own_threshold(algorithm: Keys, data_names: list[str]) -> Keys:
    """An algorithm may have one of its own, or a table of them by data set."""
    given = {key: algorithm[key] for key in THRESHOLDS if key in algorithm}
    by_data = {
        key: value if isinstance(value, dict) else dict.fromkeys(data_names, value) for key, value in given.items()
    }
    return {key: values[name] for key, values in by_data.items() for name in data_names if name in values}


def _places(axes: Mapping[str, list[Any]]) -> list[Keys]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _in_order(values: list[Any]) -> list[Any]:
    return sorted(values) if all(map(_is_number, values)) else values


def _on_axis(value: Any) -> Any:
    return value if _is_number(value) else str(value)


def _value_text(axis: str, value: Any) -> str:
    if axis in ("rows", "threads"):
        return counted(value, axis.removesuffix("s"))
    return f"support {100 * value:g}%" if axis == "support" else f"{axis.removeprefix('QUEST ')}={value}"
