import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.datasets import Plant, Quest
from miners.datasets.quest import generator
from miners.errors import InputError, TooLargeError


def rows_of(data):
    return [frozenset(basket) for basket in data.to_baskets()]


def test_names_and_parameters_spell_each_other():
    assert datasets.parse_quest("t2.5.i2.d1.5k+T10.I5.D1M.N20.C0.25.W1") == [
        Quest(2.5, 2, 1500),
        Quest(10, 5, 1_000_000, 20, correlation=0.25, weighted_items=True),
    ]
    assert datasets.vary_quest("T10.I5.D9.N20+T3.I2.D9", D=500, corruption_variance=1e-5) == (
        "T10.I5.D500.N20.V0.00001+T3.I2.D500.N1000.V0.00001"
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("T10.I5", "needs T, I and D"),
        ("T10.I5.D9.D8", "no letter twice"),
        ("T0.I5.D9", "T .record_length. must be"),
        ("T10.I5.D9.5", "whole number"),
        ("T10.I5.D9.X3", "no parameter X"),
        ("T10.I5.D9+T10.I5.D8", "same D"),
        ("T10I5D9", "not a QUEST name"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(InputError, match=message):
        datasets.generate(name)


def test_too_much_data_is_refused():
    with miners.configure(memory_budget="1GB"), pytest.raises(TooLargeError, match="lower D"):
        datasets.generate("T10.I5.D1000M")


def test_the_seed_alone_decides_the_records(monkeypatch):
    first = rows_of(datasets.generate("T10.I5.D500.N100", seed=1))
    assert rows_of(datasets.generate("T10.I5.D500.N100", seed=2)) != first
    monkeypatch.setattr(generator, "_BLOCK_ENTRIES", 100)
    assert rows_of(datasets.generate("T10.I5.D900.N100", seed=1))[:500] == first


def test_merging_joins_record_by_record_from_separate_streams():
    alone = rows_of(datasets.generate("T5.I3.D300.N20"))
    merged = rows_of(datasets.generate("T5.I3.D300.N20+T5.I3.D300.N20"))
    assert [{item for item in row if item < 20} for row in merged] == alone
    second = [{item - 20 for item in row if item >= 20} for row in merged]
    assert all(second)
    assert second != alone


def test_the_merged_data_is_what_coenen_and_leng_describe():
    data = datasets.load("T10.I5.D20000.N20+T10.I5.D20000.N500")
    supports = data.item_counts / len(data)
    assert len(data.items) / len(data) == pytest.approx(20, abs=0.6)
    assert sorted(data.labels[:20]) == list(range(20))
    assert 0.4 < supports[19] <= supports[0] < 0.6
    assert supports[20] < 0.07


def test_weighted_items_spread_the_supports():
    counts = datasets.generate("T10.I5.D5000.N20.W1").item_counts
    assert counts[0] > 3 * counts[-1]


def test_without_corruption_a_lone_pattern_is_every_record():
    assert len(set(rows_of(datasets.generate("T30.I6.D200.L1.M0.V0")))) == 1


def test_correlation_makes_neighbouring_patterns_share_items():
    def shared(correlation):
        patterns = generator._draw_patterns(Quest(10, 8, 1, correlation=correlation), np.random.default_rng(0))
        each = np.split(patterns.items, patterns.offsets[1:-1])
        assert all(len(set(items)) == len(items) for items in each)
        return np.mean([np.isin(each[number], each[number - 1]).mean() for number in range(1, len(each))])

    assert shared(0) < 0.02
    assert 0.33 < shared(0.5) < 0.45


@pytest.mark.parametrize("name", ["T50.I50.D20.N3", "T5.I2.D20.M1.V0", "T1.I1.D20.N1", "T90.I90.D20.N60.W1"])
def test_targets_that_cannot_be_met_still_end(name):
    assert len(datasets.generate(name)) == 20


def test_planted_rules_have_the_stated_counts_and_leave_the_rest_alone():
    plants = [Plant(9, 0.9), Plant(20, 0.8, antecedent=(0.3, 0.4)), Plant(7, 0.75, (None,), consequent=0.3)]
    data, planted = datasets.plant_rules("T5.I3.D2000.N50", plants, seed=3)
    rows = rows_of(data)

    def count(items):
        return sum(items <= row for row in rows)

    found = [
        (count(each.antecedent | each.consequent), count(each.antecedent), count(each.consequent)) for each in planted
    ]
    assert found == [each[2:] for each in planted] == [(9, 10, 9), (20, 25, 20), (7, 9, 600)]
    assert [count({item}) for item in sorted(planted[1].antecedent)] == [600, 800]
    assert [{item for item in row if item < 50} for row in rows] == rows_of(datasets.generate("T5.I3.D2000.N50", 3))


@pytest.mark.parametrize(
    "plant", [Plant(0), Plant(5, 1.5), Plant(90, 0.5), Plant(5, 1, (0.7, 0.7)), Plant(5, 1, (0.3,))]
)
def test_impossible_plants(plant):
    with pytest.raises(InputError, match="Plant"):
        datasets.plant_rules("T5.I3.D100", [plant])


@pytest.mark.uncompiled
def test_generated_records_stay_as_they_were_released():
    """Stored measurements name their data by its digest, compiled or not."""
    assert datasets.generate("T5.I3.D200.N30.L50+T4.I2.D200.N40.L20.W1", seed=4).digest() == "c384602639961736"


VALUES = st.sampled_from(["0", "1", "2", "7", "0.5", "1.5", "40", "0.01K", "", "-1", "x", "9" * 30])


@given(st.fixed_dictionaries({}, optional=dict.fromkeys("TIDNLCMVWX", VALUES)), st.integers(-1, 3))
def test_any_name_gives_its_records_or_a_clear_error(terms, seed):
    terms = {"T": "3", "I": "2", "D": "9", "L": "20"} | dict(list(terms.items())[:3])
    try:
        data = datasets.generate(".".join(map("".join, terms.items())), seed)
    except InputError as error:
        assert "QUEST" in str(error) or "seed" in str(error)
    else:
        assert len(data) == float(terms["D"].replace("0.01K", "10"))
        assert data.n_items <= float(terms.get("N", "1000").replace("0.01K", "10"))
