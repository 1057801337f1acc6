import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import miners
from miners import datasets
from miners.plots import graph
from miners.plots.frequencies import item_frequencies
from miners.plots.scatter import FIGURE_INCHES, scatter


@pytest.fixture
def ax():
    return Figure().subplots()


def test_each_spot_shows_its_highest_lift_and_the_best_rules_are_numbered(ax):
    rules = miners.mine(datasets.generate("T4.I2.D30.N8"), min_count=2).rules(0.2)
    rules.plot(label=3, by="confidence", ax=ax)
    highest = rules.to_frame().groupby(["support", "confidence"])["lift"].max().to_dict()
    points, rings = ax.collections
    assert len(highest) < len(rules)
    assert dict(zip(map(tuple, points.get_offsets().tolist()), points.get_array(), strict=True)) == highest
    np.testing.assert_array_equal(rings.get_offsets(), rules.top(3, "confidence").to_frame()[["support", "confidence"]])
    assert [line[:2] for line in ax.texts[-1].get_text().splitlines()] == ["1.", "2.", "3."]


def test_no_rules_give_empty_axes(ax):
    miners.mine([["p"], ["q"]], 0.9).rules(0.5).plot(ax=ax)
    assert (ax.get_title(), ax.get_xlabel(), len(ax.collections)) == ("0 rules", "Support", 0)


def test_labels_in_wide_letters_leave_room_for_the_points():
    figure = Figure(FIGURE_INCHES, layout="constrained")
    ax = miners.mine([["W" * 200, "M" * 200]], 1.0).rules(0.5).plot(ax=figure.subplots())
    figure.draw_without_rendering()
    assert ax.get_position().width > 0.7


@pytest.fixture(scope="module")
def many_rules():
    rules = miners.mine(datasets.generate("T8.I3.D2000.N150"), min_count=8).rules(0.3)
    assert len(rules) >= 10_000
    return rules


def test_any_measures_can_be_the_axes(ax, many_rules):
    scatter(many_rules, label=0, ax=ax, x="lift", y="antecedent_support", color="confidence")
    frame, (points,) = many_rules.to_frame(), ax.collections
    rules = set(zip(frame["lift"], frame["antecedent support"], frame["confidence"], strict=True))
    assert set(zip(*points.get_offsets().T.tolist(), points.get_array().tolist(), strict=True)) <= rules
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.figure.axes[1].get_ylabel()) == (
        "Lift",
        "Antecedent support",
        "Confidence",
    )


def test_rules_without_a_finite_place_are_counted_in_the_title(ax, many_rules):
    scatter(many_rules, ax=ax, y="conviction")
    assert f"; {np.isinf(many_rules.measure('conviction')).sum():,} with an infinite" in ax.get_title()


@given(st.lists(st.sets(st.integers(0, 3)), min_size=1, max_size=5), st.data())
@settings(max_examples=15)
def test_every_measure_can_be_drawn_even_for_rules_that_never_apply(baskets, draw):
    rules = miners.mine([[0, 1, 2], [0, 1], [2]], min_count=1).rules(0.1).evaluate([*baskets, [9]])
    x, y, color = (draw.draw(st.sampled_from([*rules.measures, "p value"])) for _ in range(3))
    left, right = Figure().subplots(1, 2)
    scatter(rules, ax=left, x=x, y=y, color=color)
    graph.graph(rules, 3, color, ax=right)
    left.figure.draw_without_rendering()
    assert left.get_title().startswith("12 rules")
    assert right.get_title().startswith("The best 3 of 12 rules")


@pytest.mark.parametrize("top", [1, 20, 60])
def test_the_graph_shows_the_best_rules_and_no_node_covers_another(many_rules, top):
    best = many_rules.top(top, "leverage")
    ax = Figure(graph.figure_inches(best), layout="constrained").subplots()
    graph.graph(many_rules, top, "leverage", ax=ax)
    ax.figure.draw_without_rendering()
    _, *texts = ax.texts
    names = {text.get_position(): text.get_text() for text in texts[:-top]}
    names |= {text.get_position(): f"rule {text.get_text()}" for text in texts[-top:]}
    expected = []
    for row in range(top):
        antecedent, consequent = best.sides(row)
        expected += [(str(item), f"rule {row + 1}") for item in antecedent]
        expected += [(f"rule {row + 1}", str(item)) for item in consequent]
    assert [tuple(names[end] for end in arrow._posA_posB) for arrow in ax.patches] == expected
    boxes = [text.get_window_extent() for text in texts]
    assert not any(box.overlaps(other) for box, other in itertools.combinations(boxes, 2))


def test_a_graph_of_no_rules(ax):
    assert graph.graph(miners.mine([["p"], ["q"]], 0.9).rules(0.5), ax=ax).get_title() == "0 rules, by lift"


def test_item_frequencies(ax):
    item_frequencies(
        miners.Transactions.from_baskets([["tea", "$\\x$"], ["tea"], ["tea", "$\\x$", "jam"], []]), 2, ax=ax
    )
    ax.figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [0.75, 0.5]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["tea", "$\\x$"]
    assert ax.get_title() == "The 2 commonest of 3 items, in 4 rows"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rules, ax: scatter(rules, ax=ax, x="luft"),
        lambda rules, ax: scatter(rules, label=-1, ax=ax),
        lambda rules, ax: scatter(rules, label=5000, ax=ax),
        lambda rules, ax: scatter(rules, ax="left"),
        lambda rules, ax: graph.graph(rules, top=0, ax=ax),
        lambda rules, ax: graph.graph(rules, top=5000, ax=ax),
        lambda rules, ax: graph.graph(rules, by=None, ax=ax),
        lambda rules, ax: item_frequencies(miners.Transactions.from_baskets([range(600)]), 600, ax=ax),
        lambda rules, ax: item_frequencies(miners.Transactions.from_baskets([[1]]), "all", ax=ax),
    ],
)
def test_what_cannot_be_drawn_is_refused(ax, many_rules, draw):
    with pytest.raises(miners.InputError):
        draw(many_rules, ax)
