"""Kernels that read Python lists in place, through CPython's stable C interface.

Turning lists into arrays in Python takes longer than mining them. These kernels hold the GIL throughout, and
pass objects around as their addresses.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import intrinsic
from miners.runtime.jit import helper, kernel_with_gil

_address = types.intp
_list_size = types.ExternalFunction("PyList_Size", _address(_address))
_list_item = types.ExternalFunction("PyList_GetItem", _address(_address, _address))
_tuple_size = types.ExternalFunction("PyTuple_Size", _address(_address))
_tuple_item = types.ExternalFunction("PyTuple_GetItem", _address(_address, _address))
_subscript = types.ExternalFunction("PyObject_GetItem", _address(_address, _address))
_int_value = types.ExternalFunction("PyLong_AsSsize_t", _address(_address))
_release = types.ExternalFunction("Py_DecRef", types.void(_address))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_TYPE_OFFSET = object.__basicsize__ - np.dtype(np.intp).itemsize  # every object's header ends with its type


class KnownTypes(NamedTuple):
    """Addresses differ from process to process, so they cannot be constants of a cached kernel."""

    of_list: int = id(list)
    of_tuple: int = id(tuple)
    of_int: int = id(int)


@intrinsic
def _type_of(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        field = builder.add(args[0], args[0].type(_TYPE_OFFSET))
        return builder.load(builder.inttoptr(field, args[0].type.as_pointer()))

    return _address(_address), build


@kernel_with_gil
def measure_baskets(baskets: int, known: KnownTypes, offsets: Int64s) -> bool:
    """Fill in the rows' offsets. False if a basket is neither a list nor a tuple."""
    for row in range(min(len(offsets) - 1, _list_size(baskets))):
        basket = _list_item(baskets, row)
        if _type_of(basket) == known.of_list:
            offsets[row + 1] = offsets[row] + _list_size(basket)
        elif _type_of(basket) == known.of_tuple:
            offsets[row + 1] = offsets[row] + _tuple_size(basket)
        else:
            return False
    return True


@helper
def _code_of(item: int, code_by_label: int, known: KnownTypes, recent: Int64s) -> int:
    """The item's code, or -1 if it cannot be hashed. `recent` spares most lookups in the dictionary.

    Its keys are the values of ints, made odd, and the addresses of other objects, which are even.
    """
    key = item
    if _type_of(item) == known.of_int:
        value = _int_value(item)
        if 0 <= value < 1 << 62:
            key = 2 * value + 1
        else:
            _clear_error()
    slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & np.uint64(len(recent) - 1)
    if recent[slot, 0] != key:
        code = _subscript(code_by_label, item)
        if code == 0:
            return -1
        recent[slot, 0], recent[slot, 1] = key, _int_value(code)
        _release(code)
    return recent[slot, 1]  # type: ignore[no-any-return]


@kernel_with_gil
def encode_rows(
    baskets: int,
    start: int,
    stop: int,
    code_by_label: int,
    known: KnownTypes,
    recent: Int64s,
    offsets: Int64s,
    codes: Int32s,
) -> int:
    """Write the codes of the rows from `start` to `stop`. Return `stop`, or the first row that cannot be read."""
    for row in range(start, stop):
        basket = _list_item(baskets, row)
        first = offsets[row]
        is_list = basket != 0 and _type_of(basket) == known.of_list
        for position in range(offsets[row + 1] - first):
            item = 0 if basket == 0 else _list_item(basket, position) if is_list else _tuple_item(basket, position)
            code = -1 if item == 0 else _code_of(item, code_by_label, known, recent)
            if code < 0:
                _clear_error()
                return row
            codes[np.uint64(first + position)] = code
    return stop
