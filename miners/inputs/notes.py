"""What is said about how data was taken. The command prints it all, and Python warns of what may be a surprise."""

import re
import sys
import unicodedata
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

_MOST_LABELS_COMPARED = 20_000
_ROUNDED = re.compile(r"\0(\d[.,]\d{1,6}E\+\d\d)\0")


class DataWarning(UserWarning):
    """Rows or columns were left out, numbers were binned, or items look as if they were not meant."""


@dataclass
class Notes:
    texts: list[str] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)  # those of the texts that the user did not ask for

    def add(self, text: str, is_surprise: bool = True) -> None:
        self.texts.append(text)
        self.surprises += [text] * is_surprise

    def extend(self, other: "Notes") -> None:
        self.texts += other.texts
        self.surprises += other.surprises

    def add_on_labels(self, labels: Sequence[Hashable]) -> None:
        """Items are taken as written, so point out what was probably not meant."""
        texts = [label for label in labels[:_MOST_LABELS_COMPARED] if isinstance(label, str)]
        plain = unicodedata.normalize("NFKC", "\0".join([*texts, ""])).casefold().replace(".\0", "\0").split("\0")[:-1]
        seen: dict[str, str] = {}
        for text, key in zip(texts, plain, strict=True) if len(set(plain)) < len(plain) == len(texts) else ():
            if (other := seen.setdefault(key, text)) != text:
                self.add(f"{listed([other])} and {listed([text])} are different items")
                break
        if rounded := rounded_number(texts):
            self.add(f"a spreadsheet has rounded items such as {rounded}, which can merge several")

    def warn(self, source: str = "") -> None:
        """Warn at the line of the user's own code."""
        if self.surprises:
            level, caller = 1, sys._getframe()
            while caller.f_back and caller.f_globals.get("__name__", "").startswith("miners."):
                level, caller = level + 1, caller.f_back
            warnings.warn(f"{source}: " * bool(source) + "; ".join(self.surprises), DataWarning, stacklevel=level)


def rounded_number(values: Sequence[Hashable]) -> str | None:
    """The first text such as 4.00638E+12, which is what a spreadsheet makes of a long ID or bar code."""
    joined = "\0".join(["", *[value for value in values if isinstance(value, str)], ""])
    found = _ROUNDED.search(joined) if "E+" in joined else None
    return found[1] if found else None


def listed(values: Sequence[object], most: int = 8) -> str:
    """The first few values, quoted so that a message stays one line of plain text."""
    shown = ", ".join(repr(value[:40] if isinstance(value, str) else value) for value in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def n_rows(number: int) -> str:
    return f"{number:,} row{'s' * (number != 1)}"
