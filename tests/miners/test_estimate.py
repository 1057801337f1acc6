import itertools
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.algorithms.eclat.cursor import Cursor
from miners.algorithms.eclat.root import build_root
from miners.algorithms.eclat.state import Goal
from miners.core.query import prepare
from miners.structures import estimate
from tests import naive

# A search that is not refused runs in a process of its own, so that a test can end it.
SEARCH = """
import signal, threading, numpy as np, miners
from miners.algorithms.eclat.cursor import Cursor
rows = np.random.default_rng(0).random((5000, 60)) < 0.7
data = miners.Transactions.from_onehot(rows)
searches = {{
    "maximal": lambda **limits: miners.mine(data, kind="maximal", **limits),
    "closed": lambda **limits: sum(map(len, miners.mine_batches(data, kind="closed", **limits))),
    "counting": lambda **limits: miners.count_itemsets(data, **limits),
}}
searches[{name!r}](min_count=1000)

def announce(self, *arguments, advance=Cursor.advance, **keywords):
    if threading.current_thread() is not threading.main_thread() and once.acquire(blocking=False):
        print("searching", flush=True)
    return advance(self, *arguments, **keywords)

Cursor.advance, once = announce, threading.Lock()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits none
miners.configure(memory_budget="1GB", time_budget=float({budget!r}))
searches[{name!r}](min_count=5, threads=2)
"""


@given(naive.baskets(), st.integers(1, 4), st.none() | st.integers(1, 4), st.integers(0, 3))
def test_the_bounds_stay_below_the_number_of_sets(rows, min_count, max_len, lowest):
    query = prepare(rows, None, min_count, max_len, 1)
    left_out = set(query.data.labels[:lowest])
    n_sets = sum(not items & left_out for items in naive.frequent_sets(rows, min_count, max_len))
    assert all(bound <= n_sets for _, bound in estimate.size_bounds(query, lowest))


def test_the_bound_is_close_on_independent_items():
    rows = naive.random_baskets(0, 2000, [0.5] * 30)
    n_sets = sum(miners.count_itemsets(rows, min_count=20).values())
    *_, (_, bound) = estimate.size_bounds(prepare(rows, None, 20, None, 1))
    assert n_sets / 2 < bound < n_sets


def test_erratic_estimates_give_a_bound_too():
    estimates = np.random.default_rng(0).choice([0, 10_000], 3000, p=[0.9, 0.1])
    *_, (_, bound) = estimate.running_bounds(estimates)
    assert 300 < bound < 1000


@pytest.mark.parametrize("miner", ["mine", "fpgrowth", "apriori", "apriori_tfp"])
def test_a_hopeless_search_is_refused_before_the_budget_fills(miner, monkeypatch):
    """The budget is small enough to be harmless. It could hold under 10 million sets, far fewer than are forecast."""
    monkeypatch.setattr(estimate, "PATIENCE_SECONDS", 0)
    rows = naive.random_baskets(0, 5000, [0.5] * 150)
    with miners.configure(memory_budget="200MB"), pytest.raises(miners.TooLargeError, match="at least") as refusal:
        getattr(miners, miner)(rows, min_count=12)
    assert int(str(refusal.value).split("at least ")[1].split()[0].replace(",", "")) > 10_000_000


@pytest.mark.parametrize("goal", [Goal.TOTALS, Goal.CLOSED, Goal.MAXIMAL])
@pytest.mark.parametrize("chances", [[0.6] * 22, [0.4] * 6 + [0.02] * 300])
def test_random_paths_estimate_the_work_of_the_search(goal, chances):
    query = prepare(naive.random_baskets(0, 2000, chances), None, 5, None, 1)
    cursor = Cursor(build_root(query, goal))
    estimated = np.mean(list(itertools.islice(cursor.random_works(0), 1500)))
    cursor.start(0, query.n_frequent)
    cursor.work = 0
    while not cursor.is_finished():
        cursor.advance(10**9)
    assert 0.7 < estimated / cursor.work < 1.4


def test_only_what_surely_passes_the_time_budget_is_refused():
    with miners.configure(time_budget=3600):
        estimate.require_time([3000.0, 4000.0] * 500, "wait")
        estimate.require_time([1e9] + [1.0] * 500, "wait")
        with pytest.raises(miners.TooLargeError, match=r"about 10 hours.*60 minutes: wait; or raise time_budget"):
            estimate.require_time(itertools.repeat(36_000.0), "wait")


@pytest.mark.parametrize("name", ["maximal", "closed", "counting"])
def test_a_search_of_years_says_so(name):
    script = SEARCH.format(name=name, budget=3600)
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300, check=False)
    assert "TooLargeError: the search would take about" in ended.stderr
    assert "raise min_support or min_count, or set max_len; or raise time_budget" in ended.stderr


@pytest.mark.parametrize("name", ["maximal", "closed", "counting"])
def test_ctrl_c_stops_a_search(name):
    script = SEARCH.format(name=name, budget="inf")
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "searching\n"
            child.send_signal(signal.SIGINT)
            _, errors = child.communicate(timeout=120)
        finally:
            child.kill()
    assert errors.splitlines()[-1] == "KeyboardInterrupt"
    assert "eclat" in errors
