"""Text for the terminal. Results go to standard output, and remarks on them to standard error."""

import re
import sys
from collections.abc import Sequence

from miners.display import printable as printable

_KEYWORDS = "min_support min_count max_support max_len min_confidence memory_budget lift_above"
_KEYWORD = re.compile(rf"(?<![\w'\"/-])({'|'.join(_KEYWORDS.split())})(?![\w'\"/=]|\.\w)")


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def with_option_names(message: str) -> str:
    """A message of the library, with its keywords spelled as options."""
    return _KEYWORD.sub(lambda match: "--" + match[1].replace("_", "-"), message)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_rows(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> None:
    """Print a table of text columns and then number columns. On a terminal the text wraps; in a pipe it never does."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(name, overflow="fold") for name in headings[:text_columns]]
    columns += [Column(name, justify="right", no_wrap=True) for name in headings[text_columns:]]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else sys.maxsize
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)
