"""The users' own names for items: their order, their hashes and their Arrow form."""

import datetime
import hashlib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miners.errors import InputError

Labels = list[Hashable]

_ARROW_KEEPS = (str, int, float, bool, bytes, datetime.date)


def text(label: Hashable) -> str:
    """A label as text, the same in every process: a frozenset's own text depends on the hash seed."""
    if isinstance(label, frozenset):
        return "{" + ", ".join(sorted(map(text, label))) + "}"
    return str(label)


def _kinds(labels: Iterable[Hashable]) -> set[type]:
    """The types among the labels, NumPy's scalars counted as the Python types that they stand for."""
    numpy_kinds = {"i": int, "u": int, "f": float, "b": bool, "U": str}
    return {
        numpy_kinds.get(np.dtype(kind).kind, kind) if issubclass(kind, np.generic) else kind
        for kind in set(map(type, labels))
    }


def sorted_positions(labels: Sequence[Any]) -> list[int]:
    """The positions of the labels in their natural order or, if they have none, by type and text."""
    kinds = _kinds(labels)
    natural = kinds <= {int, float} or kinds == {str}
    keys = labels if natural else [(type(label).__name__, text(label)) for label in labels]
    return sorted(range(len(labels)), key=keys.__getitem__)


def codes_of(wanted: Iterable[Hashable], labels: Labels) -> list[int]:
    """The codes of the `wanted` labels. An unknown one is an error that suggests near ones."""
    codes = {label: code for code, label in enumerate(labels)}
    try:
        return [codes[label] for label in wanted]
    except TypeError as error:
        raise InputError(f"an item must be one label: {error}") from None
    except KeyError as error:
        import difflib

        by_text = {text(label): label for label in labels[:20_000]}
        near = difflib.get_close_matches(text(error.args[0]), by_text)
        hint = f"; did you mean {' or '.join(repr(by_text[match]) for match in near)}?" if near else ""
        raise InputError(f"the data has no item {error.args[0]!r}{hint}") from None


def hashes(labels: Labels) -> NDArray[np.uint64]:
    """A 64-bit hash of each label's text."""
    encoded = (text(label).encode(errors="surrogatepass") for label in labels)
    return np.frombuffer(bytearray().join(hashlib.blake2b(name, digest_size=8).digest() for name in encoded), "<u8")


def arrow_keeps(labels: Labels) -> bool:
    """Whether one Arrow array returns these labels as they were given."""
    kinds = _kinds(labels)
    if kinds == {int}:
        numbers: list[Any] = labels
        return bool(min(numbers) >= -(2**63) and max(numbers) < 2**63)
    return len(kinds) <= 1 and kinds.issubset(_ARROW_KEEPS)


def to_arrow(labels: Labels) -> Any:
    """The labels as an Arrow array: of their own type where Arrow keeps it, or else of their text."""
    import pyarrow as pa

    # Text and integers are built from their buffers, as `pa.array` imports pandas, which takes longer than a small job.
    is_kept, kinds = arrow_keeps(labels), _kinds(labels)
    if is_kept and kinds == {int}:
        return pa.Array.from_buffers(pa.int64(), len(labels), [None, pa.py_buffer(np.array(labels, np.int64))])
    if is_kept and kinds - {str}:
        return pa.array(labels)
    names = [text(label).encode(errors="backslashreplace") for label in labels]
    offsets = np.cumsum([0, *map(len, names)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(names))]
    return pa.Array.from_buffers(pa.large_string(), len(names), buffers)
