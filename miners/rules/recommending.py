"""`Rules.recommend`: for each basket, the items that its best rules suggest.

Baskets are taken 4,096 at a time, as a bit set for each item. The rules are then tried in order, the best first, on
all of these baskets at once. So the time does not depend on how many rules fit a basket.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from miners.core import frames
from miners.core.query import Data, as_transactions
from miners.core.transactions import Transactions
from miners.rules.evaluation import ABSENT, codes_in
from miners.rules.measures import ALL_COLUMNS, spelled
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, run_tasks, spans
from miners.thresholds import whole

if TYPE_CHECKING:
    import pandas as pd

    from miners.rules.result import Rules

_BASKETS_PER_BLOCK = 4096
_OFFERS_PER_CALL = 1 << 20
_SUGGESTIONS_PER_CALL = 1 << 16
_BYTES_PER_SUGGESTION = 120
_SHOWN_MEASURES = ("count", "confidence", "lift")


class Offers(NamedTuple):
    """One for each item of each consequent, the best first. Items are numbered among those that the rules hold."""

    offsets: Int64s  # the antecedent of the r-th best rule is `needed[offsets[r]:offsets[r + 1]]`
    needed: Int32s
    ranks: Int32s  # of each offer's rule
    items: Int32s


class BasketBits(NamedTuple):
    """A block of baskets, with one bit for each."""

    holding: Words  # by item
    knowing: Words  # by item: the basket holds it, or it was suggested there
    wanting: Words  # the basket has fewer than k suggestions
    fitting: Words  # scratch: it wants more, and holds the present antecedent
    n_wanted: Int64s  # by basket


def recommend(
    rules: "Rules", baskets: Data, k: int, by: str, ascending: bool | None, threads: int | None
) -> "pd.DataFrame":
    import pandas as pd

    data, k, order = as_transactions(baskets), whole(k, "k"), rules.ranking(len(rules), by, ascending)
    offers, used_codes = _offers_of(rules.select(order))
    in_data, item_of = codes_in(data, rules)[used_codes], np.full(data.n_items, ABSENT)
    item_of[in_data[in_data != ABSENT]] = np.flatnonzero(in_data != ABSENT)
    budget, sizes = Budget(), []

    def suggest(span: tuple[int, int]) -> Int64s:
        block = _basket_bits(data, *span, item_of, len(used_codes), min(k, len(used_codes)))
        room, pieces, offer = np.empty((_SUGGESTIONS_PER_CALL, 2), np.int64), [np.empty((0, 2), np.int64)], 0
        while offer < len(offers.items):
            checkpoint()
            offer, size = _make_offers(offers, offer, block, room)
            pieces.append(room[:size] + np.array([span[0], 0]))
            sizes.append(size)
            ways_out = "lower k, or give fewer baskets at a time"
            budget.require(sum(sizes) * _BYTES_PER_SUGGESTION, f"at least {sum(sizes):,} suggestions", ways_out)
        found = np.concatenate(pieces)
        return found[np.argsort((found[:, 0] - span[0]).astype(np.int16), kind="stable")]

    blocks = run_tasks(suggest, spans(len(data), _BASKETS_PER_BLOCK), threads, "recommending")
    rows, taken = np.concatenate([np.empty((0, 2), np.int64), *blocks]).T
    positions = order[offers.ranks[taken]]
    behind = rules.select(positions)
    labels = pd.Index([rules.labels[code] for code in used_codes], tupleize_cols=False)
    columns: dict[str, Any] = {
        "basket": data.ids[rows],
        "item": labels.take(offers.items[taken]),
        **behind.side_columns(),
    }
    columns |= {name: behind.measure(name) for name in _SHOWN_MEASURES}
    return frames.frame(
        columns | {spelled(by, [*ALL_COLUMNS, *rules.extra]): rules.measure(by)[positions], "rule": positions}
    )


def _offers_of(ranked: "Rules") -> tuple[Offers, Int64s]:
    """The offers, and the rules' code for each of their items."""
    offsets, needed = ranked.table.lists(ranked.antecedents)
    ends, offered = ranked.table.lists(ranked.consequents)
    is_used = np.zeros(len(ranked.labels), np.bool_)
    is_used[needed] = is_used[offered] = True
    item_of = is_used.cumsum(dtype=np.int32) - 1
    ranks = np.repeat(np.arange(len(ranked), dtype=np.int32), np.diff(ends))
    return Offers(offsets.astype(np.int64), item_of[needed], ranks, item_of[offered]), np.flatnonzero(is_used)


def _basket_bits(data: Transactions, start: int, stop: int, item_of: Int64s, n_items: int, k: int) -> BasketBits:
    n_words = (stop - start + 63) // 64
    holding, knowing = np.zeros((2, n_items, n_words), np.uint64)
    wanting, fitting = np.zeros((2, n_words), np.uint64)
    block = BasketBits(holding, knowing, wanting, fitting, np.full(stop - start, k))
    _fill_bits(data.offsets[start : stop + 1], data.items, item_of, block)
    return block


@kernel
def _fill_bits(offsets: Int64s, codes: Int32s, item_of: Int64s, block: BasketBits) -> None:
    for basket in range(len(offsets) - 1):
        word, bit = basket >> 6, np.uint64(1) << np.uint64(basket & 63)
        block.wanting[word] |= bit
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            if item_of[code] != ABSENT:
                block.holding[item_of[code], word] |= bit
                block.knowing[item_of[code], word] |= bit


@kernel
def _make_offers(offers: Offers, offer: int, block: BasketBits, room: Int64s) -> tuple[int, int]:
    """Go on from `offer` for a moment, writing pairs of a basket and an offer. Return the next offer and the pairs."""
    size, stop = 0, min(offer + _OFFERS_PER_CALL, len(offers.items))
    while offer < stop and size + len(block.n_wanted) <= len(room):
        item, rank = offers.items[offer], offers.ranks[offer]
        if _find_fitting(offers.needed[offers.offsets[rank] : offers.offsets[rank + 1]], item, block):
            for word in range(len(block.fitting)):
                baskets = block.fitting[word]
                block.knowing[item, word] |= baskets
                while baskets:
                    bit = lowest_bit(baskets)
                    baskets &= baskets - np.uint64(1)
                    basket = 64 * word + bit
                    room[size, 0], room[size, 1] = basket, offer
                    size += 1
                    block.n_wanted[basket] -= 1
                    block.wanting[word] ^= np.uint64(block.n_wanted[basket] == 0) << np.uint64(bit)
        offer += 1
    return offer, size


@helper
def _find_fitting(needed: Int32s, item: int, block: BasketBits) -> bool:
    """Mark the baskets that hold the antecedent and could use the item. Return whether there is one."""
    fitting, wanting, knowing = block.fitting, block.wanting, block.knowing[unsigned(item)]
    for word in range(unsigned(len(fitting))):
        fitting[word] = wanting[word] & ~knowing[word]
    for code in needed:
        holding, left = block.holding[unsigned(code)], np.uint64(0)
        for word in range(unsigned(len(fitting))):
            fitting[word] &= holding[word]
            left |= fitting[word]
        if not left:
            return False
    return True
