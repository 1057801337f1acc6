"""What may separate the cells of a text."""

import re
import statistics

from miners.datasets.reading.splitting import Dialect

COMMENT_MARKS = ("#", "%", "@")  # among numbers

_MARKS = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')
_LIST = re.compile(r"(?:^|(?<=[\t;,|: ]))(?:\[[^\]\n]*\]|\{[^}\n]*\}|\([^)\n]*\))(?=[\t ]*(?:[\t;,|]|$))", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"\d,\d\d(?![\d,])")
_ONLY_NUMBERS = re.compile(r"[\d \t-]*")
# Also SPMF's sequences and utilities. A minus can match in only one way, or a near miss would take exponential time.
_SPACED_NUMBERS = re.compile(r"\s*\d+ (?:[\d :]| -(?!\d)|-\d)*(?: -)?\d\s*|\d+(:\d+){2}\s*")


def possible_dialects(lines: list[str], format: str | None, given: str | None) -> list[Dialect]:
    """The ways to split these lines, of which none is blank. There are several only where they are equally likely."""
    text = _QUOTED.sub("q", "\n".join(lines))
    without_lists, n_lists = _LIST.subn("q", text) if any(bracket in text for bracket in "[{(") else (text, 0)
    has_lists = n_lists >= 0.6 * len(lines) > 0 and any(mark in "".join(_LIST.findall(text)) for mark in ", ;|")
    separators = [given] if given else _separators((without_lists if has_lists else text).split("\n"), format)
    return [Dialect(ord(separator), has_lists) for separator in separators]


def is_numbered(lines: list[str], format: str | None) -> bool:
    """Whether the lines are numbers between spaces, whatever a comment among them holds."""
    data = [line for line in lines if not line.startswith(COMMENT_MARKS)]
    return format in ("spmf", "ibm") or 2 * sum(map(bool, map(_SPACED_NUMBERS.fullmatch, data))) > len(data)


def _separators(lines: list[str], format: str | None) -> list[str]:
    if format == "fimi" or is_numbered(lines, format):
        return [" "]
    if all(map(_ONLY_NUMBERS.fullmatch, lines)) and any(" " in line.strip() for line in lines):
        return [" "]
    if 2 * sum(";" in line for line in lines) > len(lines) and "," not in _DECIMAL_COMMA.sub("", "\n".join(lines)):
        lines = [line.replace(",", "") for line in lines]
    counts = {mark: [line.count(mark) for line in lines] for mark in _MARKS}
    reach = {mark: sum(map(bool, per_line)) for mark, per_line in counts.items() if any(per_line)}
    has_phrases = 2 * sum(" " in line.strip() for line in lines) > len(lines)
    if format == "tsv" and ("\t" in reach or not reach):
        return ["\t"]
    if not reach:
        return [" "] if format is None else [" ", ","] if has_phrases else [","]

    # A mark that is rare beside another belongs to the names of items.
    rivals = [mark for mark in reach if 2 * reach[mark] > max(reach.values())]
    if format is None and has_phrases and 10 * max(reach.values()) < len(lines):
        return [*rivals, " "]
    # Nobody types tabs into a name; otherwise only a true separator gives a header and its rows one width.
    even = [mark for mark in rivals if counts[mark].count(statistics.mode(counts[mark])) >= 0.9 * len(lines)]
    return ["\t"] if "\t" in rivals else [mark for mark in even if reach[mark] >= 0.9 * len(lines)] or rivals
