"""The `miners` command. Each subcommand imports its libraries in its own body, so that `--help` is instant."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from miners.errors import MinersError
from miners.experiments.cli import (
    applying,
    compare,
    compiling,
    data,
    describe,
    diff,
    itemsets,
    listing,
    plot,
    reproduce,
    rules,
    speed,
)
from miners.experiments.cli.options import Command
from miners.experiments.cli.terminal import note, with_option_names

COMMANDS: list[Command] = [
    itemsets.itemsets,
    rules.rules,
    describe.describe,
    applying.evaluate,
    applying.recommend,
    reproduce.reproduce,
    compare.compare,
    diff.diff,
    listing.study,
    plot.plot,
    listing.algorithms,
    speed.speed,
    data.generate,
    data.fetch,
    compiling.compile,
]

app = typer.Typer(help="Mine itemsets and rules, compare algorithms and reproduce two papers.", add_completion=False)
for command in COMMANDS:
    app.command()(command)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Whatever a user can put right is reported in one line."""
    group = typer.main.get_command(app)
    try:
        status = group.main(list(arguments) or ["--help"], "miners", standalone_mode=False)
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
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
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A closed pipe then shows while Typer can end quietly, and a label the terminal cannot show is escaped.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
