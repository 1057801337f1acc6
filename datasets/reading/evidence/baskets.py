"""The signs for reading each row as a basket. Any text can be read so, so only the shape of the rows speaks for it."""

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.basket_cells import doubtful_cells, named_cells
from miners.datasets.reading.evidence.basket_top import SLOTS_FOR_ITEMS, slots_in, tops
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.options import NO_LISTS, ReadOptions


def basket_candidates(sample: Sample, options: ReadOptions, is_numbered: bool) -> Iterator[Candidate]:
    """Each way to begin, with each way to take the cells that may be no items."""
    baskets = Candidate({"layout": "baskets", "list_separator": NO_LISTS}, "as baskets")
    if options.transaction is not None and options.layout is None:
        baskets &= Candidate(signs=(Sign(-2, "a transaction column suggests a long table"),))
    says_which_cells = {"layout", "transaction", "columns", "ignore"} & options.keywords().keys()
    # Items that are numbered as they first appear make a first line of 0 1 2, which is no header.
    is_fimi = is_numbered and options.header is None and any(sample.counts[text] > 1 for text in sample.rows[0])
    for top, body, names in tops(sample, replace(options, header=False) if is_fimi else options):
        named = named_cells(body, names, options, is_numbered)
        candidate = baskets & top & named & Candidate(signs=tuple(_shape_signs(body, names, is_numbered)))
        has_chance = candidate.score > (0 if candidate.is_guess else -2)  # or else the work is spared
        ways = doubtful_cells(body, names, named, is_numbered) if has_chance and not says_which_cells else ()
        yield from (functools.reduce(operator.and_, parts, candidate) for parts in itertools.product(*ways))


def _shape_signs(body: Sample, names: Sequence[str], is_numbered: bool) -> Iterator[Sign]:
    slots = slots_in(names)
    if is_numbered and not (body.is_even and not body.is_ragged and body.repeats_within_rows):
        yield Sign(3, "its lines are numbers between spaces")
        return
    is_padded = body.is_even and bool(names) and not slots  # the last of some columns may be optional
    if body.has_a_column_for_each_item:
        yield Sign(4, "each column holds one item")
    elif body.has_inner_gaps:
        yield Sign(-3, "its columns have empty cells among them")
    elif body.is_ragged and (body.is_like_items or not is_padded or body.width == 1):
        yield Sign(
            3, "its rows differ in length" if body.width > 1 or not body.is_even else "each line may be one item"
        )
    elif body.repeats_within_rows:
        yield Sign(-4, "its rows repeat their values")
    if body.is_like_items:
        yield Sign(2, "the same values come at any position")
    if slots and (body.is_ragged or body.is_like_items or SLOTS_FOR_ITEMS.match(names[slots[0]])):
        yield Sign(3, "the header only numbers the cells")
