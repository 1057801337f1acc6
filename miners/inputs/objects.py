"""Kernels that read Python lists in place, as CPython's own C macros do.

Turning lists into arrays in Python takes longer than mining them. These kernels hold the GIL throughout, and
pass objects around as their addresses. They run only where `can_read_in_place` has confirmed the layout.
"""

import ctypes
import functools
import itertools
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from miners.inputs.encoded import Encoded
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import build_prefetch, compiled_as, unsigned
from miners.runtime.jit import IS_COMPILED, helper, kernel_with_gil
from miners.runtime.threads import weighted_spans

_address = types.intp
_subscript = types.ExternalFunction("PyObject_GetItem", _address(_address, _address))
_int_value = types.ExternalFunction("PyLong_AsSsize_t", _address(_address))
_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", _address(_address, _address))
_retain = types.ExternalFunction("Py_IncRef", types.void(_address))
_release = types.ExternalFunction("Py_DecRef", types.void(_address))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

# Every object's header ends with its type. In a list or tuple the length comes next, and then a list's address of
# its items. A tuple's items follow its fixed part. Numba runs on 64-bit machines only.
_LENGTH_AT = object.__basicsize__
_TYPE_AT, _LIST_ITEMS_AT, _TUPLE_ITEMS_AT = _LENGTH_AT - 8, _LENGTH_AT + 8, tuple.__basicsize__

# An int has its sign and size where a list has its length, in a form that depends on the version, and then its digits.
_SHORT_INT, _DIGITS_AT, _DIGIT_MASK = 1_000, int.__basicsize__, 2**sys.int_info.bits_per_digit - 1

_KEY_WORDS, _LONGEST_KEY_TEXT = 7, 48  # a key is a text's length plus one, and six words of its bytes
_MANY_REFERENCES = 16
_BY_ADDRESS, _BY_VALUE = -1, -2  # as the first word of a key, which for text is positive

_ROWS_AHEAD, _CACHE_LINE = 8, 64
_ENTRIES_PER_CALL = 2_000_000
_MOST_RECENT_SLOTS = 1 << 16
_SPARE_NUMBERS = 4096


class KnownTypes(NamedTuple):
    """Addresses differ from process to process, so they cannot be constants of a cached kernel."""

    of_list: int = id(list)
    of_tuple: int = id(tuple)
    of_int: int = id(int)
    of_str: int = id(str)
    short_int: int = id(_SHORT_INT)


class Coder(NamedTuple):
    """Gives each distinct label a code."""

    code_by_label: int  # the address of a dictionary that numbers the keys it lacks
    recent: Int64s  # rows of a key and a code, which spare most lookups in the dictionary
    length: Int64s  # one word for CPython to write a text's length to


@functools.cache
def can_read_in_place() -> bool:
    """Whether known objects lie in memory as the kernels expect. Each address is checked before it is followed."""
    if not IS_COMPILED or sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return False
    text, number = "tea", 123_456
    as_list, as_tuple = [text, number], (text, number)
    return (
        list.__basicsize__ == _LIST_ITEMS_AT + 16  # the address of the items, and how many there is room for
        and str.__basicsize__ % 8 == 0
        and all(_read(id(each) + _TYPE_AT) == id(type(each)) for each in (as_list, as_tuple, text, number))
        and _read(id(as_list) + _LENGTH_AT) == _read(id(as_tuple) + _LENGTH_AT) == 2
        and _read(id(as_list) + _LIST_ITEMS_AT + 8) == 2
        and _read(id(as_tuple) + _TUPLE_ITEMS_AT + 8) == id(number)
        and _read(_read(id(as_list) + _LIST_ITEMS_AT) + 8) == id(number)
        and _read(id(number) + _DIGITS_AT) & _DIGIT_MASK == number
        and [_read(id(each) + _LENGTH_AT) == _read(id(_SHORT_INT) + _LENGTH_AT) for each in (number, -number, 2**40)]
        == [True, False, False]
    )


def encode_in_place(baskets: list[Any]) -> Encoded | None:
    """None unless the baskets are lists or tuples of hashable items, and keep their lengths meanwhile."""
    known, offsets = KnownTypes(), np.zeros(len(baskets) + 1, np.int64)
    if not _measure_baskets(id(baskets), known, offsets):
        return None
    codes = np.empty(offsets[-1], np.int32)
    calls = weighted_spans(offsets, _ENTRIES_PER_CALL)
    # Small whole numbers need no dictionary, as long as an array indexed by them is no larger than the data.
    largest, limit = -1, min(len(codes) + _SPARE_NUMBERS, 2**31 - 1)
    for call in calls:
        if largest < limit:
            largest = max(largest, _copy_numbers(id(baskets), *call, limit, known, offsets, codes))
    if largest < limit:
        return Encoded(offsets, codes, range(largest + 1))

    code_by_label: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    recent = np.zeros((min(_MOST_RECENT_SLOTS, 1 << (len(codes) // 32).bit_length()), _KEY_WORDS + 1), np.int64)
    coder = Coder(id(code_by_label), recent, np.zeros(1, np.int64))
    is_whole = all(_encode_rows(id(baskets), *call, coder, known, offsets, codes) for call in calls)
    return Encoded(offsets, codes, list(code_by_label)) if is_whole else None


def _build_read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(builder.inttoptr(args[0], args[0].type.as_pointer()))


@compiled_as(lambda address: _address(_address), _build_read)
def _read(address: int) -> int:
    return ctypes.c_ssize_t.from_address(address).value


def _build_expect(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return build_prefetch(context, builder, builder.inttoptr(args[0], args[0].type.as_pointer()))


@compiled_as(lambda address: types.void(_address), _build_expect)
def _expect(address: int) -> None:
    """Start loading what lies there. Any address will do."""


@helper
def _expect_rows(baskets: int, row: int, known: KnownTypes) -> None:
    """Start loading later baskets: first the object, and when that has arrived, its items."""
    _expect(_item(baskets, row + 2 * _ROWS_AHEAD, known) + _TYPE_AT)
    basket = _item(baskets, row + _ROWS_AHEAD, known)
    if _length(basket, known) > 0:
        _expect(_items(basket, known))
        _expect(_items(basket, known) + _CACHE_LINE)


@helper
def _length(sequence: int, known: KnownTypes) -> int:
    """The length of a list or tuple, or -1 for anything else."""
    kind = _read(sequence + _TYPE_AT) if sequence else 0
    return _read(sequence + _LENGTH_AT) if kind == known.of_list or kind == known.of_tuple else -1


@helper
def _items(sequence: int, known: KnownTypes) -> int:
    """Where the items of a list or tuple begin."""
    is_list = _read(sequence + _TYPE_AT) == known.of_list
    return _read(sequence + _LIST_ITEMS_AT) if is_list else sequence + _TUPLE_ITEMS_AT


@helper
def _item(sequence: int, position: int, known: KnownTypes) -> int:
    """An item of a list or tuple, or 0 if there is none: a label's own `__hash__` may have changed the lists."""
    return _read(_items(sequence, known) + 8 * position) if position < _length(sequence, known) else 0


@helper
def _natural_number(item: int, known: KnownTypes) -> int:
    """The value of an int that is not negative and fits a word; otherwise a negative number."""
    if _read(item + _TYPE_AT) != known.of_int:
        return -1
    if _read(item + _LENGTH_AT) == _read(known.short_int + _LENGTH_AT):
        return _read(item + _DIGITS_AT) & _DIGIT_MASK  # type: ignore[no-any-return]
    value: int = _int_value(item)
    if value == -1:
        _clear_error()
    return value


@kernel_with_gil
def _measure_baskets(baskets: int, known: KnownTypes, offsets: Int64s) -> bool:
    """Fill in the rows' offsets. False if a basket is neither a list nor a tuple."""
    for row in range(len(offsets) - 1):
        length = _length(_item(baskets, row, known), known)
        if length < 0:
            return False
        offsets[row + 1] = offsets[row] + length
    return True


@kernel_with_gil
def _copy_numbers(
    baskets: int, start: int, stop: int, limit: int, known: KnownTypes, offsets: Int64s, codes: Int32s
) -> int:
    """Let the items of the rows be their own codes. Return the largest, or `limit` unless all are ints below it."""
    largest = -1
    for row in range(start, stop):
        _expect_rows(baskets, row, known)
        basket, first = _item(baskets, row, known), offsets[row]
        if _length(basket, known) != offsets[row + 1] - first:
            return limit
        items = _items(basket, known)
        for position in range(offsets[row + 1] - first):
            value = _natural_number(_read(items + 8 * position), known)
            if not 0 <= value < limit:
                return limit
            codes[unsigned(first + position)] = value
            largest = max(largest, value)
    return largest


@helper
def _text_word(text: int, length: int, start: int) -> int:
    """Up to eight bytes of a text. It begins on a word boundary, so a word that holds part of it can be read."""
    n_bytes = min(max(length - start, 0), 8)
    word = _read(text + (start if n_bytes else 0))
    return word if n_bytes == 8 else word & ((1 << (8 * n_bytes)) - 1)  # type: ignore[no-any-return]


@helper
def _key(item: int, known: KnownTypes, coder: Coder) -> tuple[int, int, int, int, int, int, int]:
    """Equal keys mean equal labels. Ints and texts go by value, since parsing a file makes each anew.

    An object that many baskets share goes by its address, which is quicker. Its count of references is only a hint.
    """
    kind = _read(item + _TYPE_AT)
    if kind == known.of_str and _read(item) < _MANY_REFERENCES:
        text = _utf8(item, np.int64(coder.length.ctypes.data))
        length = coder.length[0]
        if not text:
            _clear_error()
        elif length <= _LONGEST_KEY_TEXT:
            a, b, c = _three_words(text, length, 0)
            d, e, f = _three_words(text, length, 24) if length > 24 else (0, 0, 0)
            return length + 1, a, b, c, d, e, f
    value = _natural_number(item, known)
    return _BY_VALUE if value >= 0 else _BY_ADDRESS, value if value >= 0 else item, 0, 0, 0, 0, 0


@helper
def _three_words(text: int, length: int, start: int) -> tuple[int, int, int]:
    return _text_word(text, length, start), _text_word(text, length, start + 8), _text_word(text, length, start + 16)


@helper
def _code_of(item: int, known: KnownTypes, coder: Coder) -> int:
    """The item's code, or -1 if it cannot be hashed."""
    key = _key(item, known, coder)
    mixed = np.uint64(key[1] + 31 * key[2] + 1009 * key[3] + 7919 * key[4] + 3 * key[5] + 5 * key[6]) * SPREAD
    mixed = (mixed ^ (mixed >> np.uint64(32))) * SPREAD
    recent, slot = coder.recent, (mixed >> np.uint64(40)) & np.uint64(len(coder.recent) - 1)
    difference = (recent[slot, 0] ^ key[0]) | (recent[slot, 1] ^ key[1])
    if key[0] > 0:
        for word in range(2, _KEY_WORDS):
            difference |= recent[slot, word] ^ key[word]
    if difference:
        code = _subscript(coder.code_by_label, item)
        if not code:
            _clear_error()
            return -1
        for word in range(_KEY_WORDS):
            recent[slot, word] = key[word]
        recent[slot, _KEY_WORDS] = _int_value(code)
        _release(code)
    return recent[slot, _KEY_WORDS]  # type: ignore[no-any-return]


@kernel_with_gil
def _encode_rows(
    baskets: int, start: int, stop: int, coder: Coder, known: KnownTypes, offsets: Int64s, codes: Int32s
) -> bool:
    """Write the codes of the rows from `start` to `stop`. False if one cannot be read."""
    for row in range(start, stop):
        _expect_rows(baskets, row, known)
        basket, first, code = _item(baskets, row, known), offsets[row], 0
        _retain(basket)
        for position in range(offsets[row + 1] - first):
            item = _item(basket, position, known)
            code = _code_of(item, known, coder) if item else -1
            if code < 0:
                break
            codes[unsigned(first + position)] = code
        _release(basket)
        if code < 0:
            return False
    return True
