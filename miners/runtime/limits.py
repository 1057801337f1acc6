"""Refusing work that passes a fixed limit, such as the width of an index. `memory.Budget` refuses by bytes."""

from miners.errors import TooLargeError
from miners.runtime.memory import ITEMSET_WAYS_OUT


def require_at_most(number: float, limit: int, what: str, ways_out: str = ITEMSET_WAYS_OUT) -> None:
    """`what` names the things that are counted.

    >>> require_at_most(1200, 1000, "nodes in the tree", "take fewer rows")
    Traceback (most recent call last):
    miners.errors.TooLargeError: there would be over 1,000 nodes in the tree, which is the limit: take fewer rows
    """
    if number > limit:
        raise TooLargeError(f"there would be over {limit:,} {what}, which is the limit: {ways_out}")
