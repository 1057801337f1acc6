"""Telling what separates the cells of a text."""

import re
import statistics

from miners.errors import InputError

_CANDIDATES = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')
_ONLY_NUMBERS = re.compile(r"[\d \t-]*")


def find_separator(lines: list[str], format: str | None) -> str:
    """The separator of these lines, of which none is blank. A space stands for any run of spaces and tabs."""
    lines = _QUOTED.sub("q", "\n".join(lines)).split("\n")
    if all(map(_ONLY_NUMBERS.fullmatch, lines)) and any(" " in line.strip() for line in lines):
        return " "
    counts = {mark: [line.count(mark) for line in lines] for mark in _CANDIDATES}
    reach = {mark: sum(map(bool, per_line)) for mark, per_line in counts.items() if any(per_line)}
    has_phrases = 2 * sum(" " in line.strip() for line in lines) > len(lines)
    if format == "tsv" and ("\t" in reach or not reach):
        return "\t"
    if not reach and format is None:
        return " "
    if not reach and has_phrases:
        raise _unclear("its lines hold spaces and no commas", "space, or comma if each line is one item")
    if not reach:
        return ","

    # A mark that is rare beside another belongs to the names of items.
    rivals = [mark for mark in reach if 2 * reach[mark] > max(reach.values())]
    if format is None and has_phrases and 10 * max(reach.values()) < len(lines):
        rivals.append(" ")
    elif len(rivals) > 1:
        # Nobody types tabs into a name; otherwise only a true separator gives a header and its rows one width.
        even = [
            mark for mark in rivals if counts[mark].count(statistics.mode(counts[mark])) == reach[mark] == len(lines)
        ]
        rivals = ["\t"] if "\t" in rivals else even or rivals
    if len(rivals) > 1:
        raise _unclear(f"its lines hold both {rivals[0]!r} and {rivals[1]!r}", "with one of them")
    return rivals[0]


def _unclear(reason: str, advice: str) -> InputError:
    return InputError(f"the separator is unclear, as {reason}: give --separator {advice}")
