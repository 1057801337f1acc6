"""Tables as Markdown, LaTeX and CSV, in each of which a user's text stays text."""

import math
import re
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from miners.datasets.files import atomic_write

_FIGURE = re.compile(r"[<>≥≤+−-]? ?\d[^a-z]*\w{0,5}( ?\(.*\))?")  # as in "1,200", "0.3 s", "> 30" or "2.1×"
_NOT_A_FIGURE = {"", "–", "timed out", "out of memory", "failed", "skipped"}
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<|$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|(?<=^\d)[.)](?= )")
_LATEX_SIGNS = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$", "±": r"$\pm$"}
    | {"–": r"\textendash{}", "`": r"\textasciigrave{}", "†": r"$^\dagger$", "≥": r"$\geq$", "≤": r"$\leq$"}
)


class Bold(str):
    """A cell that stands out. A frame must have the dtype object to keep it."""

    __slots__ = ()


class TableTexts(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    is_figures: list[bool]  # for each column


def number(value: float) -> str:
    """Three significant digits, or all those before the point, and never an exponent."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(float(f'{value:.3g}')))))}f}"


def cells(frame: pd.DataFrame) -> TableTexts:
    rows = [[_cell(value) for value in row] for row in frame.astype(object).to_numpy()]
    columns = [[row[index] for row in rows if row[index] not in _NOT_A_FIGURE] for index in range(frame.shape[1])]
    return TableTexts(
        [_cell(name) for name in frame.columns], rows, [all(map(_FIGURE.fullmatch, each)) for each in columns]
    )


def _cell(value: Any) -> str:
    if isinstance(value, Bold):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{value:,}" if isinstance(value, Integral) else number(float(value))
    return " ".join(str(value).split())


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def to_markdown(frame: pd.DataFrame) -> str:
    header, rows, is_figures = cells(frame)
    lines = [[_emphasized(cell, escape_markdown, "**{}**") for cell in row] for row in [header, *rows]]
    lines.insert(1, ["--:" if figures else "---" for figures in is_figures])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _emphasized(cell: str, escape: Callable[[str], str], bold: str) -> str:
    return bold.format(escape(cell)) if isinstance(cell, Bold) else escape(cell)


def escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_SIGNS))  # two hyphens would become a dash


def to_latex(frame: pd.DataFrame) -> str:
    """A tabular with the rules of the booktabs package."""
    header, rows, is_figures = cells(frame)
    lines = [[_emphasized(cell, escape_latex, r"\textbf{{{}}}") for cell in row] for row in [header, *rows]]
    first, *rest = [" & ".join(line) + r" \\" for line in lines]
    opening = r"\begin{tabular}{" + "".join("r" if figures else "l" for figures in is_figures) + "}"
    return "\n".join([opening, r"\toprule", first, r"\midrule", *rest, r"\bottomrule", r"\end{tabular}"])


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def guard(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    guarded = pd.DataFrame([list(map(guard, row)) for row in frame.astype(object).to_numpy()], dtype=object)
    header = [guard(str(name)) for name in frame.columns]
    write_text(
        path, guarded.reindex(columns=range(len(header))).to_csv(header=header, index=False, lineterminator="\n")
    )


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")
