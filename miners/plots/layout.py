"""Placing the nodes of a graph so that linked ones are near, and none covers another."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from miners.runtime.arrays import Floats

_GAP = 0.22  # inches between nodes, which leaves room for an arrowhead
_EVENNESS = 0.65
_MOST_ROUNDS = 400


def place(sizes: Floats, links: Sequence[tuple[int, int]], room: Floats) -> Floats:
    """The centres of boxes of the given widths and heights, within a `room` of that width and height.

    >>> centres = place(np.array([[2.0, 1.0], [2.0, 1.0]]), [(0, 1)], np.array([6.0, 4.0]))
    >>> bool((abs(centres[0] - centres[1]) >= [2, 1]).any())
    True
    """
    centres = _by_distance(len(sizes), links)
    spans = np.ptp(centres, axis=0)
    shares = (centres - centres.min(axis=0)) / np.maximum(spans, 1e-9)
    # Going by rank along each axis gives the crowded middle the room that outlying nodes would waste.
    ranks = centres.argsort(axis=0).argsort(axis=0) / max(len(centres) - 1, 1)
    shares = np.where(spans < 1e-3, 0.5, _EVENNESS * ranks + (1 - _EVENNESS) * shares)
    return _pushed_apart(sizes / 2 + shares * (room - sizes), sizes, room)


def _by_distance(n_nodes: int, links: Sequence[tuple[int, int]]) -> Floats:
    """Kamada and Kawai's layout, which is the same on every run. Unconnected nodes keep a moderate distance."""
    graph = nx.empty_graph(n_nodes)
    graph.add_edges_from(links)
    steps = dict(nx.all_pairs_shortest_path_length(graph))
    apart = 2 + max(max(from_node.values()) for from_node in steps.values()) ** 0.75
    distances = {node: {other: steps[node].get(other, apart) for other in graph} for node in graph}
    # Starting on a circle in the order of a walk keeps each component together.
    start = nx.circular_layout(list(nx.dfs_preorder_nodes(graph)))
    positions = nx.kamada_kawai_layout(graph, distances, start)
    return np.array([positions[node] for node in range(n_nodes)])


def _pushed_apart(centres: Floats, sizes: Floats, room: Floats) -> Floats:
    """Move each two boxes that overlap away from each other, until none does or the rounds are used up."""
    needed = (sizes[:, None] + sizes[None]) / 2 + _GAP
    jitter = np.random.default_rng(0)  # frees boxes that are wedged in a row, or lie on one spot
    for _ in range(_MOST_ROUNDS):
        offsets = centres[:, None] - centres[None]
        overlaps = needed - abs(offsets)
        collides = (overlaps > 0).all(axis=2) & ~np.eye(len(sizes), dtype=np.bool_)
        if not collides.any():
            break
        is_shorter_way = overlaps == overlaps.min(axis=2, keepdims=True)
        pushes = (np.sign(offsets) * (0.5 * overlaps + 0.01) * (is_shorter_way & collides[..., None])).sum(axis=1)
        pushes += jitter.normal(0, 0.02, centres.shape) * collides.any(axis=1, keepdims=True)
        centres = np.clip(centres + pushes, sizes / 2, room - sizes / 2)
    return centres
