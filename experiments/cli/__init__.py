"""The `miners` command. Each subcommand imports its libraries in its own body, so that `--help` is instant."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from miners.errors import MinersError
from miners.experiments.cli.data import fetch, generate
from miners.experiments.cli.terminal import note, with_option_names

COMMANDS = [generate, fetch]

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
        return _fail(with_option_names(str(error)))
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
    sys.exit(run(sys.argv[1:]))
