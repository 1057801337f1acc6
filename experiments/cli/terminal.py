"""Text for the terminal. Results go to standard output, and remarks on them to standard error."""

import re
import shutil
import sys
from collections.abc import Sequence

from miners.core.display import printable

_LEAST_TEXT_WIDTH = 12
# The library's keywords that are also options, where they stand as words and not within a quoted name or a path.
_KEYWORD = re.compile(
    r"(?<![\w'\"/-])((?:min|max)_(?:support|count|len|confidence|similarity|relative_support|antecedent_len|"
    r"consequent_len)|(?:antecedent|consequent)(?:s_from|_has|_lacks)|common_support|lift_above|"
    r"rarest_item_below|(?:memory|time)_budget|n_tests)"
    r"(?![\w'\"/=]|\.\w)"
)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def with_option_names(message: str) -> str:
    """A message of the library, with its keywords spelled as options."""
    return _KEYWORD.sub(lambda match: option_name(match[1]), message)


def option_name(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def figure(value: float) -> str:
    """A count in full, and any other number to at least three significant digits."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:#.3g}"


def print_rows(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> None:
    """Print a table of text columns and then number columns. On a terminal the text wraps; in a pipe it never does."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    width = sys.maxsize
    if sys.stdout.isatty():
        headings = [heading.replace("_", "\n") for heading in headings]
        # Rich would cut numbers short to fit a narrow terminal.
        widths = [max(map(len, [*name.splitlines(), *cells])) for name, *cells in zip(headings, *rows, strict=True)]
        least = _LEAST_TEXT_WIDTH * text_columns + sum(widths[text_columns:]) + 2 * len(headings)
        width = max(shutil.get_terminal_size().columns, least)
    columns = [Column(name, overflow="fold") for name in headings[:text_columns]]
    columns += [Column(name, justify="right", no_wrap=True) for name in headings[text_columns:]]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)
