"""The `miners` command. Each subcommand imports its libraries in its own body, so that `--help` is instant."""

import atexit
import difflib
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from miners.errors import MinersError
from miners.experiments.cli.declaring import Command
from miners.experiments.cli.terminal import note, with_option_names

# The module of each command's function.
_MODULES = {
    "itemsets": "itemsets",
    "rules": "rules",
    "describe": "describe",
    "evaluate": "applying",
    "recommend": "applying",
    "reproduce": "reproduce",
    "compare": "compare",
    "diff": "diff",
    "study": "listing",
    "plot": "plot",
    "algorithms": "listing",
    "speed": "speed",
    "generate": "data",
    "fetch": "data",
    "compile": "compiling",
}


class Commands(click.Group):
    """Only the command that is run is imported."""

    def __init__(self) -> None:
        summary = "Mine itemsets and rules, compare algorithms and reproduce two papers."
        super().__init__(help=summary, context_settings={"max_content_width": 120})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> Command:
        if name not in _MODULES:
            close = difflib.get_close_matches(name, _MODULES, 1)
            ctx.fail(f"No such command {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        return Command(getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Click would cut each summary off at the end of its line."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, self.get_command(ctx, name).help or "") for name in _MODULES])


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Whatever a user can put right is reported in one line."""
    try:
        status = Commands().main(list(arguments) or ["--help"], "miners", standalone_mode=False)
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return 128 + signal.SIGINT
    except MinersError as error:
        cause, *details = error.lines()
        _fail(with_option_names(cause))
        for line in details:
            note(line)
        return 1
    except MemoryError:
        return _fail("the machine ran out of memory: raise the support, or lower --memory-budget")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    return status or 0


def _fail(message: str, status: int = 1) -> int:
    note(f"miners: {message}")
    return status


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and slow to start
    # Sweeping the libraries' objects for cycles, as they load and again at exit, takes a quarter of a small job.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A closed pipe then shows while Click can end quietly, and a label the terminal cannot show is escaped.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
