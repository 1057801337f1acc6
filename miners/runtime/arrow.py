"""Between NumPy and Arrow without a copy, and without the import of pandas that Arrow's own ways bring."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def wrap(numbers: Any) -> Any:
    """A NumPy array of numbers as an Arrow array."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def numpy_view(array: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """An Arrow array of numbers, without nulls, as a NumPy array."""
    return np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset : array.offset + len(array)]
