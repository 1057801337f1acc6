import numpy as np
import pytest
from matplotlib.figure import Figure

import miners
from miners import datasets
from miners.plots.scatter import FIGURE_INCHES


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
