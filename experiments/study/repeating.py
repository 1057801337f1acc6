"""The command that repeats a comparison."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.jobs import Spec


def repeat_command(sources: list[Any], specs: list[Spec], keywords: dict[str, Any]) -> str:
    """A line for the shell or, where that cannot name the data or an algorithm, the Python call.

    A study file is a source with no `specs`.
    """
    given = {name: value for name, value in keywords.items() if value is not None and value not in ([], {})}
    paths = [os.fspath(each) for each in sources if isinstance(each, str | os.PathLike)]
    if len(paths) < len(sources) or not all(isinstance(spec, str) and "," not in spec for spec in specs):
        data = "data" if len(paths) < len(sources) else repr(paths if paths[1:] else paths[0])
        names = ", ".join(repr(spec) if isinstance(spec, str) else resolve(spec).name for spec in specs)
        pairs = (f"{name}={str(value) if name == 'out' else value!r}" for name, value in given.items())
        return f"experiments.compare({data}, [{names}], {', '.join(pairs)})"
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]  # or it is an option
    options = [word for name, value in given.items() for word in _option_words(name, value)]
    return " ".join(
        map(_quoted, ["miners", "compare", *paths, *["--algorithms", _joined(specs)] * bool(specs), *options])
    )


def _option_words(name: str, value: Any) -> list[str]:
    option = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    if isinstance(value, Mapping):
        value = [f"{key}={_joined(each)}" for key, each in value.items()]
    is_repeated = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
    return [word for each in (value if is_repeated else [_joined(value)]) for word in (f"--{option}", each)]


def _joined(values: Any) -> str:
    return ",".join(map(str, values)) if isinstance(values, list | tuple) else str(values)


def _quoted(word: str) -> str:
    """A tab or a stray byte would not survive being copied from a page, so it is spelled out, as in $'\\t'."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + repr(os.fsencode(word) + b'"')[2:-2] + "'"  # with a double quote in it, repr escapes single ones
