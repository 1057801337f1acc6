"""The arrays that the search works on. It keeps nothing else, so it can stop after any node and resume."""

from typing import Any, NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.jit import helper

Frame = Any  # one record of FRAME
FRAME = np.dtype(
    [
        ("first", "i8"),  # where its extensions begin in the store; they ascend by item
        ("size", "i8"),
        ("branches", "i8"),  # how many it branches on; the others are kept to test for closure
        ("next", "i8"),
        ("with_bits", "i8"),  # how many have a bit set; the others have a list
        ("bits_at", "i8"),
        ("words", "i8"),  # in each bit set
        ("left_out", "i8"),  # rows that hold every extension, and so need no bits
        ("shifts_at", "i8"),  # if not -1, a bit in word w stands for 2^bits[shifts_at + w] equal rows
        ("pairs_at", "i8"),  # if not -1, where `rows` holds the count of each pair of extensions, as a triangle
        ("free_extension", "i8"),  # where a child's arrays may begin in the thread's own store
        ("free_word", "i8"),
        ("free_row", "i8"),
        ("item", "i8"),  # the node's last item
        ("count", "i8"),
        ("length", "i8"),  # of the node's set with its perfect items
    ]
)
# Where the search stands; the records before its latest top-level node; and the room that it needs in the store.
STATUS = np.dtype(
    [("depth", "i8"), ("work", "i8"), ("settled", "i8"), ("extensions", "i8"), ("words", "i8"), ("rows", "i8")]
)
FINISHED = -1  # as a depth
TALLY_BLOCK = 16  # the tally is scanned so many items at a time, and is that much longer than the items


class Problem(NamedTuple):
    offsets: Int64s
    items: Int32s
    n_frequent: int
    min_count: int
    max_len: int
    long_row: int  # rows longer than this are searched rather than read, where they can be


class Store(NamedTuple):
    """The contents of frames. All threads read the root's store; each has its own, as a stack, for the others."""

    items: Int32s  # of each extension
    counts: Int32s
    at: Int64s  # where its list begins in `rows`; while a frame is built, its position in the parent
    bits: Words
    rows: Int32s


class Scratch(NamedTuple):
    """For one node at a time."""

    tally: Int32s  # by item; zeros between nodes
    position: Int32s  # by item, in the new frame; -1 between nodes
    entries: Int32s  # the items read from the node's rows ...
    owners: Int32s  # ... and which of the node's rows each came from
    long_rows: Int32s
    kept_rows: Words  # when squeezing: by word, the rows that stay ...
    bit_positions: Int64s  # ... and where they go


@helper
def has_room(own: Store, child: Frame, status: Any) -> bool:
    """Whether the store can hold the child's frame. If not, `status` tells the caller how far to grow it."""
    status.extensions, status.words, status.rows = child.free_extension, child.free_word + 1, child.free_row
    return bool(status.extensions <= len(own.items) and status.words <= len(own.bits) and status.rows <= len(own.rows))
