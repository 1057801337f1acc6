"""How criteria name items: by a label, by a table's column or by a pattern."""

import fnmatch
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from miners import labels as item_labels
from miners.errors import InputError
from miners.runtime.arrays import Bools, Int32s

Items = Any  # one name, or a collection of names


def reusable(items: Items) -> Items:
    """An iterator as a list, since it could be read only once."""
    return list(items) if isinstance(items, Iterator) else items


class ItemNames:
    """Finds the codes that a name stands for. A label wins over a column, and a column over a pattern.

    >>> names = ItemNames(["pay=low", "pay=high", "RX_1", "RX_2", "RX_*"])
    >>> names.each(["pay", "RX*", "RX_*"])
    [[0, 1], [2, 3, 4], [4]]
    """

    def __init__(self, labels: item_labels.Labels, holder: str | None = None) -> None:
        """`holder`, such as "itemset", says that the labels are only those that some result holds."""
        self.labels, self._holder = labels, holder
        self._codes: dict[Hashable, int] = {}

    def each(self, items: Items, any_will_do: bool = False) -> list[list[int]]:
        """The codes for each name. If `any_will_do`, a name that a result lacks is passed over while another fits."""
        names = self.listed(items)
        groups = list(map(self._codes_for, names))
        unknown = [name for name, codes in zip(names, groups, strict=True) if not codes]
        if unknown and not (self._holder and any_will_do and any(groups)):
            self._refuse(unknown[0])
        return list(filter(None, groups))

    def mask(self, items: Items) -> Bools:
        """Which items any of the names stands for."""
        return self.mask_of([code for codes in self.each(items, any_will_do=True) for code in codes])

    def mask_of(self, codes: list[int]) -> Bools:
        mask = np.zeros(len(self.labels), np.bool_)
        mask[codes] = True
        return mask

    def listed(self, items: Items) -> list[Any]:
        """One name or a collection as a list. A tuple that is itself a label stands for that item."""
        self._codes = self._codes or {label: code for code, label in enumerate(self.labels)}
        is_one = isinstance(items, str | bytes) or not isinstance(items, Iterable)
        try:
            return [items] if is_one or (isinstance(items, Hashable) and items in self._codes) else list(items)
        except TypeError as error:
            raise InputError(f"an item must be one label: {error}") from None

    def _codes_for(self, name: Any) -> list[int]:
        try:
            if name in self._codes:
                return [self._codes[name]]
        except TypeError as error:
            raise InputError(f"an item must be one label: {error}") from None
        if not isinstance(name, str):
            return []
        texts = list(map(item_labels.text, self.labels))
        in_column = [code for code, text in enumerate(texts) if text.startswith(f"{name}=")]
        if in_column or "*" not in name:
            return in_column
        # Only the star is special: brackets and question marks are common in labels, as in age=[18, 30) and pay=?.
        matches = re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", name))).match
        return [code for code, text in enumerate(texts) if matches(text)]

    def _refuse(self, name: Any) -> None:
        try:
            item_labels.codes_of([name], self.labels)
        except InputError as error:
            if self._holder is None:
                raise
            hint = str(error).removeprefix(f"the data has no item {name!r}")
            raise InputError(
                f"no {self._holder} holds {name!r}: it is too rare, or no item of the data{hint}"
            ) from None


def codes_among(labels: item_labels.Labels, others: item_labels.Labels) -> Int32s:
    """Each label's code among `others`, or -1. Failing an equal label, one with the same text will do, as two files
    can give the same item as a number and as text.

    >>> codes_among(["tea", 7, "jam"], ["7", "tea"])
    array([ 1,  0, -1], dtype=int32)
    """
    by_label = {label: code for code, label in enumerate(others)}
    codes = [by_label.pop(label, -1) for label in labels]
    if -1 in codes:
        by_text = {item_labels.text(label): code for label, code in by_label.items()}
        for position, label in enumerate(labels):
            if codes[position] < 0:
                codes[position] = by_text.pop(item_labels.text(label), -1)
    return np.array(codes, np.int32)
