import itertools

import matplotlib.pyplot as plt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import miners
from miners.plots.trees import draw_tree
from tests import naive

EXAMPLE = [list(word) for word in ["ABC", "ABD", "ABC", "AC", "BCD", "ABCE"]]
KINDS = ["p-tree", "t-tree", "fp-tree"]

every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def boxes(ax):
    return [text for text in ax.texts if text.get_text()]


def shown(ax):
    """Each node as its parent's text, an arrow and its own."""
    names = {text.get_position(): text.get_text().replace("\n×", ":") for text in boxes(ax)}
    parents = {tuple(line.get_xydata()[-1]): names[tuple(line.get_xydata()[0])] + ">" for line in ax.lines}
    return sorted(parents.get(place, "") + name for place, name in names.items())


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("p-tree", "A:5 A:5>B:4 B:4>C:3 B:4>D:1 A:5>C:1 B:1 B:1>CD:1"),
        ("t-tree", "A:5 B:5 B:5>AB:4 C:5 C:5>AC:4 C:5>BC:4 BC:4>ABC:3 D:2 D:2>BD:2"),
        ("fp-tree", "root root>A:5 A:5>B:4 B:4>C:3 B:4>D:1 A:5>C:1 root>B:1 B:1>C:1 C:1>D:1"),
    ],
)
def test_a_worked_example(kind, expected):
    assert shown(draw_tree(EXAMPLE, kind, min_count=2)) == sorted(expected.split())


def test_the_incomplete_t_tree_of_the_paper_has_the_sets_with_a_scarce_item():
    ax = draw_tree([list("ABCDE")], "t-tree", common=list("ABC"))
    assert {frozenset(text.get_text().split()[0]) for text in boxes(ax)} == {*naive.subsets("ABCDE")} - {
        *naive.subsets("ABC")
    }
    assert ax.get_title() == "Incomplete T-tree"


@every_kind
def test_long_and_awkward_names_stay_text_and_do_not_overlap(kind):
    ax = draw_tree([["$a^$", "whole milk", "x" * 200], ["whole milk", "line\nbreak"], [("a", 1), 7]], kind)
    ax.figure.canvas.draw()
    extents = [text.get_bbox_patch().get_window_extent() for text in boxes(ax)]
    assert any("$a^$" in text.get_text() for text in boxes(ax))
    assert not any(one.overlaps(other) for one, other in itertools.combinations(extents, 2))


@every_kind
@pytest.mark.parametrize("rows", [[range(5_000)], naive.random_baskets(0, 2_000, [0.5] * 50)], ids=["long", "dense"])
def test_a_tree_too_large_to_read_is_refused(kind, rows):
    with pytest.raises(miners.TooLargeError, match=r"too large to draw.*raise min_count"):
        draw_tree(rows, kind)
    assert not plt.get_fignums()


def test_a_tree_too_wide_to_read_is_refused():
    with pytest.raises(miners.TooLargeError, match="inches"):
        draw_tree([[f"a rather long name {number}"] for number in range(30)], "p-tree")


@settings(max_examples=40)
@given(
    naive.baskets(max_items=5),
    st.sampled_from([*KINDS, *KINDS, "oak", None, []]),
    st.sampled_from([None, 1, 2, 3, 0, "2"]),
    st.sampled_from([None, None, 2, [0], -1, "A", 0.5]),
    st.sampled_from(["frequency", "label", "size"]),
)
def test_any_arguments_give_the_whole_tree_or_an_input_error(rows, kind, min_count, common, order):
    try:
        ax = draw_tree(rows, kind, min_count=min_count, common=common, order=order, ax=Figure().subplots())
    except miners.InputError:
        assert kind not in KINDS or min_count in (0, "2") or common not in (None, 2) or order == "size"
        return
    if kind == "t-tree" and common is None:
        assert sorted(int(text.get_text().split("×")[-1]) for text in boxes(ax)) == sorted(
            naive.frequent_sets(rows, min_count or 1).values()
        )
    elif kind == "p-tree" and common is None:
        assert len(boxes(ax)) == miners.apriori_tfp(rows, min_count=min_count or 1, order=order).stats.tree_nodes
