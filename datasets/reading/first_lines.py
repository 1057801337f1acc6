"""What the first lines of delimited text say before they are split: what to skip, the format, and the separator."""

import itertools
import re
from typing import NamedTuple

from miners.datasets.reading.evidence.separators import is_numbered, possible_dialects
from miners.datasets.reading.options import ReadOptions
from miners.datasets.reading.splitting import Dialect
from miners.datasets.reading.text import TextBlocks
from miners.errors import InputError

FIRST_LOOK_BYTES, FEWEST_LINES = 1 << 13, 30

_MOST_LINES = 100
_EXCELS_HINT = re.compile(r'"?sep=([ -~\t])"?')
_COMMENT = re.compile(r"#+(\s.*|[;,|]*)")  # "#1 seller" is an item
_JSON_OBJECT = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_LIST_OF_LISTS = re.compile(r"""\s*\[\s*\[\s*["'\d]""")
_IBM_LINE = re.compile(r"( [ \d]{9}\d|[ \d]{9}\d)( [ \d]{9}\d){2}\s*")
_SPMF_MARKS = ("@CONVERTED_FROM", "@ITEM=")


class FirstLines(NamedTuple):
    format: str | None
    dialects: list[Dialect]  # several if they are equally likely
    is_numbered: bool
    n_comments: int

    def has_numbers(self, dialect: Dialect) -> bool:
        """Whether the text, split in this way, is the field's own: item numbers, and perhaps comments."""
        return self.is_numbered and dialect.separator == ord(" ")


def look_at(text: TextBlocks, format: str | None, options: ReadOptions) -> FirstLines:
    """Moves `text` on past Excel's hint and the comments at the top."""
    hint = _EXCELS_HINT.fullmatch(_lines(text)[0])
    text.skip(bool(hint))
    n_comments = _count_comments(lines := _lines(text))
    if options.skip is not None or not any(lines[n_comments:]):
        n_comments = 0
    text.skip(n_comments)

    lines = list(itertools.islice(filter(str.strip, _lines(text)), _MOST_LINES))
    if lines and lines[0].startswith("```"):
        raise InputError("the file starts with a Markdown code fence; remove the fences")
    if lines and options.separator is None and _JSON_OBJECT.match(lines[0]):
        raise InputError("this looks like JSON; if it has one object a line, give --format jsonl")
    if lines and options.separator is None and _LIST_OF_LISTS.match("".join(lines[:2])):
        raise InputError("this looks like one list of all the baskets; save one basket a line, or load it in Python")
    format = format or _own_format(lines)
    dialects = possible_dialects(lines, format, options.separator or (hint[1] if hint else None))
    return FirstLines(format, dialects, is_numbered(lines, format), n_comments)


def _lines(text: TextBlocks) -> list[str]:
    return text.first_lines(FIRST_LOOK_BYTES, FEWEST_LINES).decode().split("\n")


def _count_comments(lines: list[str]) -> int:
    """The last is a row if it is parted into cells, as the header "# of items,tea" is. Prose has spaced commas."""
    comments = list(itertools.takewhile(_COMMENT.fullmatch, lines))
    if not comments or len(comments) == len(lines):
        return len(comments)
    last, below = comments[-1].rstrip("\t;,|"), lines[len(comments)]
    fits_row_below = last.count(", ") == below.count(", ") > 0
    return len(comments) - bool(below and (re.search(r"[\t;,|]\S", last) or fits_row_below))


def _own_format(lines: list[str]) -> str | None:
    if lines and lines[0].startswith(_SPMF_MARKS):
        return "spmf"
    return "ibm" if lines and all(map(_IBM_LINE.fullmatch, lines)) else None
