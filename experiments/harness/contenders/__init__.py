"""All that the harness can run behind one interface, and the names by which users ask for it.

base       the interface, `Contender`
ours       the algorithms of the registry
peers      other libraries
functions  a user's Python function
programs   a user's program
forms      the data as each of them wants it
"""

import ast
import contextlib
import difflib
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from miners.algorithms import ALGORITHMS, Family
from miners.errors import InputError
from miners.experiments.harness.contenders.base import Contender
from miners.experiments.harness.contenders.functions import Function
from miners.experiments.harness.contenders.ours import Ours
from miners.experiments.harness.contenders.peers import PEERS
from miners.experiments.harness.contenders.programs import Program

Spec = str | Callable[..., Any]

_PROGRAM_PREFIX = "fimi:"

GROUPS = {
    "ours": [name for name, algorithm in ALGORITHMS.items() if not algorithm.makes_rules],
    "frequent": [name for name, algorithm in ALGORITHMS.items() if algorithm.family is Family.ALL],
    "peers": [name for name, peer in PEERS.items() if peer.family is Family.ALL],
    "pyfim": ["pyfim-apriori", "pyfim-eclat", "pyfim-fpgrowth"],
    "rusket": ["rusket-eclat", "rusket-fpgrowth"],
}
GROUPS["all"] = GROUPS["ours"] + GROUPS["peers"]


def resolve(spec: Spec, options: Mapping[str, Any] | None = None) -> Contender:
    """The contender for a callable, or for `name`, `module:function`, `file.py:function` or `fimi:command`.

    All but a command may be followed by `:option=value`, which wins over the same name in `options`.
    """
    given = {name: value for name, value in (options or {}).items() if value is not None}
    if not isinstance(spec, str):
        return Function(getattr(spec, "__name__", type(spec).__name__), given, spec)
    if spec.startswith(_PROGRAM_PREFIX):
        return Program(spec, given, spec.removeprefix(_PROGRAM_PREFIX))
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
