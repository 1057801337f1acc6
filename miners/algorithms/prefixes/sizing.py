"""A refusal that needs no search: every subset of a frequent prefix is frequent."""

from math import comb

from miners.algorithms.prefixes.trie import Trie
from miners.itemsets import require_room
from miners.query import Query
from miners.runtime.memory import Budget

_LENGTHS_SUMMED = 40  # enough to pass any budget, and few enough for the sum to fit a float


def require_room_for_prefixes(trie: Trie, query: Query, n_common: int = 0) -> None:
    """Refuse if the longest frequent prefix has too many subsets, leaving out those of the first `n_common` items."""
    longest = int(trie.length.max(initial=0, where=trie.counts >= query.min_count))
    lengths = range(1, min(longest, query.max_len, _LENGTHS_SUMMED) + 1)
    sizes = [float(comb(longest, length) - comb(min(longest, n_common), length)) for length in lengths]
    require_room(Budget(), sizes, query.n_frequent)
