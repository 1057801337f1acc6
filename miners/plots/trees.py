"""Drawings of the P-tree, the T-tree and the FP-tree of a small input."""

import dataclasses
import itertools
from collections.abc import Hashable, Iterable
from typing import Literal

from matplotlib.axes import Axes

from miners.algorithms.apriori_tfp import apriori_tfp
from miners.algorithms.apriori_tfp.ordering import ItemOrder, common_codes
from miners.algorithms.apriori_tfp.published.ptree import build_plain_table
from miners.algorithms.fpgrowth.published.fp_tree import NO_NODE, build_fp_tree
from miners.core.display import printable, shortened
from miners.core.query import Data, Query, as_transactions, prepare
from miners.core.stats import Stats
from miners.errors import InputError, TooLargeError
from miners.thresholds import Number

MAX_NODES = 64
MAX_INCHES = 20

_TITLES = {"p-tree": "P-tree", "t-tree": "T-tree", "fp-tree": "FP-tree"}
_LONGEST_NAME = 20
_POINTS, _CHARACTER_INCHES, _LINE_INCHES, _GAP_INCHES = 10, 0.084, 0.17, 0.3  # of a fixed-width font
_BOX = {"boxstyle": "round,pad=0.3", "facecolor": "#E3F0F8", "edgecolor": "#0072B2"}
_NODE_LINK = {"arrowstyle": "->", "color": "#D55E00", "linestyle": ":", "connectionstyle": "arc3,rad=0.15"}

Path = tuple[int, ...]  # a node's items from the top down, as ranks


@dataclasses.dataclass(frozen=True)
class _DrawnNode:
    parent: Path  # empty for a node on top
    shown: Path
    count: int


def draw_tree(
    data: Data,
    kind: Literal["p-tree", "t-tree", "fp-tree"],
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    common: int | Iterable[Hashable] | None = None,
    order: str = "frequency",
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree of the frequent items, with its counts. Without a threshold, every item is frequent.

    A P-tree's node shows its label and its interim count, a T-tree's its set and that set's count, and an FP-tree's its
    item and count, with dotted node-links. `common` and `order` are those of `apriori_tfp`: the common items come
    first, and the T-tree has no branches for them. A tree of over 64 nodes is refused.
    """
    if not isinstance(kind, str) or kind not in _TITLES:
        raise InputError(f"kind must be one of {', '.join(_TITLES)}, not {kind!r}")
    data = as_transactions(data)
    query = prepare(data, min_support, 1 if min_support is None and min_count is None else min_count, None, 1)
    items = ItemOrder(query, common_codes(data, 0 if common is None else common), order)
    _require_few_nodes(query.n_frequent - items.n_common * (kind == "t-tree"), kind)
    if kind == "t-tree":
        nodes = _t_tree(query, items)
    else:
        nodes = (_p_tree if kind == "p-tree" else _fp_tree)(dataclasses.replace(query, data=items.ranked(data)))
    names = [shortened(printable(str(data.labels[code])), _LONGEST_NAME) for code in items.codes]
    ax = _draw(dict(sorted(nodes.items())), names, kind, ax)
    title = "Incomplete T-tree" if kind == "t-tree" and items.n_common else _TITLES[kind]
    ax.set_title(title if nodes else f"The {_TITLES[kind]} is empty")
    return ax


def _p_tree(query: Query) -> dict[Path, _DrawnNode]:
    rows, items = build_plain_table(query.data, query.n_frequent)
    _require_few_nodes(len(rows), "p-tree")
    ranks = tuple(items.tolist())
    return {
        ranks[start:end]: _DrawnNode(ranks[start:label], ranks[label:end], q) for start, label, end, q in rows.tolist()
    }


def _fp_tree(query: Query) -> dict[Path, _DrawnNode]:
    stats = Stats()
    nodes = build_fp_tree(query, stats).nodes[1 : stats.tree_nodes + 1]
    _require_few_nodes(len(nodes), "fp-tree")
    paths: dict[int, Path] = {NO_NODE: ()}
    drawn = {}
    for number, (item, count, parent) in enumerate(nodes[["item", "count", "parent"]].tolist(), 1):
        paths[number] = (*paths[parent], item)
        drawn[paths[number]] = _DrawnNode(paths[parent], (item,), count)
    return drawn


def _t_tree(query: Query, items: ItemOrder) -> dict[Path, _DrawnNode]:
    """A level at a time, so that a large tree is refused before it is mined."""
    rank_of = {query.data.labels[code]: rank for rank, code in enumerate(items.codes)}
    common = list(rank_of)[: items.n_common]
    for max_len in itertools.count(1):
        sets = apriori_tfp(
            query.data, min_count=query.min_count, max_len=max_len, method=3, common=common, published=True
        )
        _require_few_nodes(len(sets), "t-tree")
        if len(sets.sizes) < max_len:
            break
    counts = {tuple(sorted(map(rank_of.__getitem__, own), reverse=True)): n for own, n in sets.to_dict().items()}
    return {path: _DrawnNode(path[:-1], path[::-1], count) for path, count in counts.items()}


def _require_few_nodes(n_nodes: int, kind: str) -> None:
    if n_nodes > MAX_NODES:
        raise _too_large(kind, f"it has at least {n_nodes:,} nodes, and {MAX_NODES} can be read")


def _too_large(kind: str, why: str) -> TooLargeError:
    return TooLargeError(f"the {_TITLES[kind]} is too large to draw: {why}; take fewer rows, or raise min_count")


def _draw(nodes: dict[Path, _DrawnNode], names: list[str], kind: str, ax: Axes | None) -> Axes:
    separator = "" if all(len(name) == 1 and not name.isdigit() for name in names) else "\n"
    lines = {
        path: [*separator.join(names[rank] for rank in node.shown).split("\n"), f"×{node.count:,}"]
        for path, node in nodes.items()
    }
    has_root = kind == "fp-tree" and bool(nodes)
    lines[()] = ["root"] if has_root else []
    places, tops, width = _lay_out(nodes, lines)
    height = max(tops[-1], _GAP_INCHES)
    if max(width, height) > MAX_INCHES:
        raise _too_large(kind, f"it would take {max(width, height):.0f} inches, and {MAX_INCHES} can be read")
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(max(width, 2.5) + 0.2, height + 0.6), layout="constrained")[1]
        points = float(_POINTS)
    else:
        room = [pixels / ax.figure.dpi for pixels in ax.get_window_extent().size]
        points = _POINTS * min(1, room[0] / width, room[1] / height)
    style = {"ha": "center", "va": "center", "family": "monospace", "size": points, "parse_math": False, "bbox": _BOX}
    boxes = {path: ax.text(*places[path], "\n".join(text), **style) for path, text in lines.items() if text}  # type: ignore[arg-type]
    for path, node in nodes.items():
        if node.parent in boxes:
            (x_above, y_above), (x, y) = places[node.parent], places[path]
            bend = max(top for top in tops if top < y)
            ax.plot([x_above, x_above, x, x], [y_above, bend, bend, y], color="#777777", linewidth=1)
    for item in range(len(names) * has_root):
        for one, following in itertools.pairwise(path for path in nodes if path[-1] == item):
            ends = {"patchA": boxes[one].get_bbox_patch(), "patchB": boxes[following].get_bbox_patch()}
            ax.annotate("", places[following], places[one], arrowprops=_NODE_LINK | ends, zorder=3.5)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return ax


def _lay_out(
    nodes: dict[Path, _DrawnNode], lines: dict[Path, list[str]]
) -> tuple[dict[Path, tuple[float, float]], list[float], float]:
    """In inches: each node's centre, above the middle of its subtree; where the levels begin and end; the width."""
    children = {path: [child for child, node in nodes.items() if node.parent == path] for path in lines}
    widths: dict[Path, float] = {}
    for path in sorted(lines, key=len, reverse=True):
        own = _CHARACTER_INCHES * max(map(len, lines[path]), default=0) + _GAP_INCHES
        widths[path] = max(own, sum(widths[child] for child in children[path]))
    places, tops = {}, [0.0]
    lefts: dict[Path, float] = {(): 0.0}
    while lefts:
        n_lines = max(len(lines[path]) for path in lefts)
        level_height, below = (n_lines * _LINE_INCHES + 1.5 * _GAP_INCHES) * bool(n_lines), {}
        for path, left in lefts.items():
            places[path] = left + widths[path] / 2, tops[-1] + level_height / 2
            left += (widths[path] - sum(widths[child] for child in children[path])) / 2
            for child in children[path]:
                below[child], left = left, left + widths[child]
        lefts = below
        tops.append(tops[-1] + level_height)
    return places, tops, widths[()]
