"""All that the harness can run behind one interface, and the names by which users ask for it.

base       the interface, `Contender`
ours       the algorithms of the registry
peers      other libraries
functions  a user's Python function
programs   a user's program
answers    what a plug-in may return
launching  a program's start and peak memory
importing  finding a user's function
forms      the data as each of them wants it
"""

import ast
import contextlib
import difflib
import inspect
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from miners.algorithms import ALGORITHMS, Family
from miners.errors import InputError
from miners.experiments.harness import sources
from miners.experiments.harness.contenders import forms, importing
from miners.experiments.harness.contenders.base import Contender
from miners.experiments.harness.contenders.functions import Function
from miners.experiments.harness.contenders.ours import Ours
from miners.experiments.harness.contenders.peers import PEERS
from miners.experiments.harness.contenders.programs import Program
from miners.experiments.harness.jobs import Job, Row, Spec

_PROGRAM_PREFIX = "fimi:"
_OPTIONS_OF_PROGRAM = re.compile(r"(?::[\w-]+=[^:\s]*)*:like=[\w-]+(?::[\w-]+=[^:\s]*)*$")

# The algorithms as published are slow by design, so no group has them.
_TUNED = {name: algorithm for name, algorithm in ALGORITHMS.items() if not algorithm.fixed.get("published")}

GROUPS = {
    "ours": [name for name, algorithm in _TUNED.items() if not algorithm.makes_rules],
    "frequent": [name for name, algorithm in _TUNED.items() if algorithm.family is Family.ALL],
    "peers": [name for name, peer in PEERS.items() if peer.family is Family.ALL],
    "pyfim": ["pyfim-apriori", "pyfim-eclat", "pyfim-fpgrowth"],
    "rusket": ["rusket-eclat", "rusket-fpgrowth"],
}
GROUPS["all"] = GROUPS["ours"] + GROUPS["peers"]


def resolve(spec: Spec, options: Mapping[str, Any] | None = None) -> Contender:
    """The contender for a callable, or for `name`, `module:function`, `file.py:function` or `fimi:command`.

    Each may be followed by `:option=value`, which wins over the same name in `options`. Since a command can hold
    colons of its own, it takes options only if `like` is among them. Nothing of the user's is imported here.
    """
    given = {name: value for name, value in (options or {}).items() if value is not None}
    if not isinstance(spec, str):
        return Function(getattr(spec, "__name__", type(spec).__name__), given, spec)
    if spec.startswith(_PROGRAM_PREFIX):
        command = _OPTIONS_OF_PROGRAM.sub("", spec)
        given |= dict(map(_option, spec.removeprefix(command).split(":")[1:]))
        return Program(spec, given, command.removeprefix(_PROGRAM_PREFIX))
    first, *rest = spec.split(":")
    name = ":".join([first, *(piece for piece in rest if "=" not in piece)])
    given |= dict(_option(piece) for piece in rest if "=" in piece)
    if name in ALGORITHMS:
        return Ours(spec, given, ALGORITHMS[name])
    if name in PEERS:
        return PEERS[name].adapter(spec, given, PEERS[name])
    if ":" in name:
        return Function(spec, given, name)
    if name.endswith(".py"):
        raise InputError(
            f"name the function too, as in {name}:mine, or run the file as '{_PROGRAM_PREFIX}python {name}'"
        )
    if "/" in name:
        return Program(spec, given, shlex.quote(name))
    near = "".join(f" (did you mean {match}?)" for match in difflib.get_close_matches(name, [*ALGORITHMS, *PEERS], 1))
    raise InputError(f"there is no algorithm {name!r}{near}; `miners algorithms` lists them")


def expand(specs: str | Iterable[Spec]) -> list[Spec]:
    """Split a text at its commas, put its members in place of each group, and drop repeats."""
    pieces = [piece.strip() for piece in specs.split(",")] if isinstance(specs, str) else specs
    members = [GROUPS.get(piece, [piece]) if isinstance(piece, str) else [piece] for piece in pieces if piece]
    return list(dict.fromkeys(member for group in members for member in group))


def _option(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    with contextlib.suppress(ValueError, SyntaxError):
        return name.replace("-", "_"), ast.literal_eval(value)
    return name.replace("-", "_"), value


def profile(job: Job) -> Row:
    """Refuse a job that cannot run, or say what its contender starts from and which code it runs.

    This imports a plug-in, so it is asked of the plug-in's own worker.
    """
    contender = resolve(job.algorithm, job.options)
    contender.validate(job)
    files, harness = contender.source_files(), [inspect.getfile(each) for each in (type(contender), Contender, forms)]
    helpers = [file for each in (job.setup, job.score) if each for file in importing.source_files(each)]
    code = sources.code_hash([*files, *helpers], [*map(Path, harness), Path(__file__).parents[1] / "timing.py"])
    commits = (sources.commit_of(file) for file in files if contender.is_plug_in)
    return {"start": contender.form(job), "code": code, "commit": next(filter(None, commits), "")}
