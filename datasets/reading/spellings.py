"""How files spell flags, numbers, lists and the ID before a basket. The evidence and the readers both go by these."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from miners.inputs.names import TOTAL

# A spreadsheet saves true and false in its own language.
_TRUE = ["1", "1.0", "1,0", "1.00", "1,00", "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"]
_FALSE = ["0", "0.0", "0,0", "0.00", "0,00", "false", "falsch", "faux", "falso", "onwaar"]
PLAIN_FLAGS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
# These may as well be a table's categories.
FLAGS = (
    PLAIN_FLAGS | {"no": False, "yes": True, "n": False, "y": True, "f": False, "t": True} | dict.fromkeys("x✓✔", True)
)

NUMBER = re.compile(r"[-+]?[$€£]?\s?(\d+|\d{1,3}([., ']\d{3})+)?([.,]\d+|(?<=\d))([eE][-+]?\d+)?\s?[$€£%]?")
PRICE = re.compile(r"([^\d\s]{1,3} |[^\w\s])\d[\d.,']*[.,]\d\d|\d[\d.,']*[.,]\d\d ?[^\d\s]{1,3}")  # in any currency
DATE_OR_TIME = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d(:\d\d)?")

# The patterns below are also run by Arrow, whose RE2 cannot look ahead or behind.
_NUMBERED_ID = r"[^:\d]*\d+(?:[-/_.]\d+)*"
ID_AND_COLON = rf"^(?P<id>[^:]*[^:\d]|{_NUMBERED_ID})\s*:\s*(?P<item>.*)$"  # `T1: tea`, `Ann: tea`, but not 10:30
ID_AND_GAP = (
    rf"^(?P<id>{_NUMBERED_ID})(?:\s*(?:[-=]>|[)=→]|- |-$)\s*|\.?(?:\s+|$))(?P<item>.*)$"  # `1. tea`, `T1 -> tea`
)
# What Python, NumPy, R, Spark, JSON and SQL print around a list.
LIST_BRACKETS = (
    r"(?s)^(?:(?:frozenset|set|array|list)\([\[{](.*?)[\]}](?:,\s*dtype=[^)]*)?\)"
    r"|\[(.*)\]|\{(.*)\}|(?:c|set|frozenset|list|WrappedArray|ArraySeq)?\((.*)\)|character\(0\))$"
)
_QUOTED = r"""(?:np\.str_\(|u)?(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)")\)?"""
_NO_ITEM = r"""nan|NaN|None|null|NA|<NA>|np\.float64\(nan\)|(?:'[^']*'|"[^"]*"):\s*0(?:\.0)?"""
_LITERALS = re.compile(r"(q(:\s*[\d.]+)?|nan|NaN|None|null|<?NA>?|np\.\w+\([\w.]+\)|[\d\s.,])*+")  # q for each quoted
_NESTED_LITERALS = re.compile(r"[q\d\s.,]*[\[({][q\d\s.,\[\](){}]*")
_LIST_MARKS = "|;,\n"


class ListStyle(NamedTuple):
    separator: str  # a space stands for any run of blanks
    has_brackets: bool
    has_literals: bool = False  # whether a program printed it, so that a bare None is no item and 'tea': 2 is an amount

    @property
    def entry(self) -> str:
        """A pattern for one item and what ends it. Of its three groups, one holds the item."""
        mark = r"\s" if self.separator == " " else re.escape(self.separator)
        if self.has_literals:
            item = rf"{_NO_ITEM}|{_QUOTED}(?::\s*[\d.]+)?|(?:np\.\w+\()?([^{mark})]*)\)?"
        else:
            item = rf"{_QUOTED}|([^{mark}]*)"
        return rf"\s*(?:{item})\s*(?:{mark}|$)"


def list_style(texts: Sequence[str]) -> ListStyle | None:
    """How these cells would be taken apart if they are lists. None if nothing in them looks like one.

    >>> tuple(list_style(["['tea' 'rye bread']", "[]"])), tuple(list_style(["nuts, salted|tea", "tea|jam"]))
    ((' ', True, True), ('|', False, False))
    """
    n_bracketed = sum(text[-1] in ")]}" and bool(re.match(LIST_BRACKETS, text)) for text in texts)
    has_brackets = 2 * n_bracketed > len(texts)  # R prints a list of one as its item
    bare = [re.sub(_QUOTED, "q", _inside_brackets(text)) for text in texts] if has_brackets else texts
    joined = "".join(bare)
    has_literals = has_brackets and bool(_LITERALS.fullmatch(joined))
    # NumPy breaks the lines of a long array.
    if marks := [mark for mark in _LIST_MARKS if mark in joined and not (has_brackets and mark == "\n")]:
        reach = {mark: sum(mark in text for text in bare) for mark in marks}
        separator = next(mark for mark in marks if 2 * reach[mark] >= max(reach.values()))
        return ListStyle(separator, has_brackets, has_literals)
    is_spaced = " " in joined and ":" not in joined and (has_literals or bool(re.fullmatch(r"[\d ]*", joined)))
    return ListStyle(" " if is_spaced else ",", has_brackets, has_literals) if is_spaced or has_brackets else None


def is_nested(text: str) -> bool:
    """Whether a printed list holds further lists, as ('t1', ['tea', 'jam']) does."""
    return bool(
        re.match(LIST_BRACKETS, text) and _NESTED_LITERALS.fullmatch(re.sub(_QUOTED, "q", _inside_brackets(text)))
    )


def split_list(text: str, style: ListStyle) -> list[str]:
    """
    >>> split_list("['nuts, salted', 'tea']", ListStyle(",", True))
    ['nuts, salted', 'tea']
    """
    entries = re.findall(style.entry, _inside_brackets(text) if style.has_brackets else text)
    return [item for groups in entries if (item := "".join(groups).strip())]


def _inside_brackets(text: str) -> str:
    match = re.match(LIST_BRACKETS, text)
    return "".join(match.groups("")) if match else text


def is_like_footer(texts: Sequence[str]) -> bool:
    """Whether a row is a word such as "Total" among figures, or a lone remark such as "Exported on Monday"."""
    words = [text for text in texts if text and not NUMBER.fullmatch(text)]
    is_remark = words == list(texts[:1]) and " " in texts[0] and not any(texts[1:])
    return is_remark or (len(words) == 1 and names_total(words[0]))


def names_total(text: str) -> bool:
    """As "Grand total", "Total sales" and pandas' "All" do."""
    return text == "All" or any(map(TOTAL.fullmatch, [text, *text.split()[:1]]))
