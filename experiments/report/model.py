"""A report is a list of blocks. All text in them is plain: each rendering escapes it in its own way."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import jinja2
import pandas as pd

from miners.experiments.report import tables

# A table cell that reads so is coloured in HTML.
_TONES = {
    "good": ["agrees", "holds", "equal", "matches", "same", "met", "reproduced"],
    "bad": ["disagrees", "does not hold", "failed", "missed", "not reproduced"],
    "caution": ["differs", "too close to call", "unchecked", "timed out", "out of memory", "skipped", "inconclusive"],
}


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Text:
    text: str
    lead: str = ""  # opens the paragraph, in bold


@dataclass(frozen=True)
class Bullets:
    entries: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    """Whole numbers get thousands separators, other numbers three digits; columns of figures align right."""

    frame: pd.DataFrame
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    png: Path
    caption: str


Block = Heading | Text | Bullets | Code | Table | Picture


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]

    def write_markdown(self, path: Path) -> None:
        blocks = [Heading(self.title, 1), *self.blocks]
        tables.write_text(path, "\n\n".join(_markdown(block, path.parent) for block in blocks) + "\n")

    def write_html(self, path: Path) -> None:
        """One file that needs no other: the pictures are inside it."""
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        page = pages.get_template("report.html.jinja").render(
            report=self,
            blocks=[(type(block).__name__, block) for block in self.blocks],
            cells=tables.cells,
            is_bold=lambda cell: isinstance(cell, tables.Bold),
            tones={word: tone for tone, words in _TONES.items() for word in words},
            encode=lambda png: base64.b64encode(png.read_bytes()).decode(),
        )
        tables.write_text(path, page)


def _markdown(block: Block, folder: Path) -> str:
    escape = tables.escape_markdown
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Text(text, lead):
            return f"**{escape(lead)}** {escape(text)}".strip() if lead else escape(text)
        case Bullets(entries):
            return "\n".join(f"- {escape(entry)}" for entry in entries)
        case Code(text):
            fence = "```"
            while fence in text:
                fence += "`"
            return f"{fence}text\n{text}\n{fence}"
        case Table(frame, caption):
            return f"{escape(caption)}\n\n{tables.to_markdown(frame)}".strip()
        case Picture(png, caption):
            link = quote(Path(os.path.relpath(png, folder)).as_posix())
            return f"![{escape(caption.partition('. ')[0])}]({link})\n\n{escape(caption)}"
