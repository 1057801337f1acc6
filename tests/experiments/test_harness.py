"""The harness, with real worker processes: checking, caps, saving and resuming."""

import contextlib
import gc
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

import miners
from miners.experiments import DisagreementError
from miners.experiments.harness import Dataset, Job, RunLimits, workers
from miners.experiments.harness.checking import cross_check, require_agreement
from miners.experiments.study import Curve, load, measure
from miners.experiments.study.store import FINISHED, FORMAT, UNFINISHED, Journal, read_rows
from tests import naive

ROWS = naive.random_baskets(0, 200, np.linspace(0.8, 0.1, 8))
DATA = Dataset("random", miners.Transactions.from_baskets(ROWS), seed=0)
ONCE = RunLimits(repeats=1)
UNSETTLED = {"question": "q", "check": "unchecked"}


def curve(label, algorithm, counts=(40,), stop_at_cap=False, experiment="test", limits=ONCE, **fields):
    points = [(count, Job(algorithm, DATA, count, limits=limits, **fields)) for count in counts]
    return Curve(experiment, label, points, "min_count", stop_at_cap)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """One run of many kinds of job, as the first worker takes a second to start. Local functions travel by value."""
    right = naive.frequent_sets(ROWS, 40)
    calls = tmp_path_factory.mktemp("calls") / "calls"

    def wrong(data, min_count):
        found = right | {frozenset({0, 1}): 1, frozenset({"a, b\n"}): 50}
        return {items: count for items, count in found.items() if items != {2}}

    def repeating(data, min_count):
        return [*right.items(), ({3}, right[frozenset({3})])]

    def unsteady(data, min_count):
        return {(0,): time.monotonic_ns() % 10**9}

    def destructive(baskets, min_count):
        found = miners.mine(baskets, min_count=min_count).to_frame()
        baskets.clear()
        return found

    def raising(data, min_count):
        raise ValueError("in \x1b[31m\nred")

    def hungry(data):
        return {"sum": np.ones(10_000_000).sum()}

    def counted(data, min_count):
        with calls.open("a") as file:
            print(len(data), file=file)
        return {"answer": 42}

    counts = {"all_rules": {"min_confidence": 0.5}, "rare": {"min_confidence": 0.5, "max_support": 0.25}}
    curves = [
        curve("mine", "mine"),
        curve("apriori", "apriori", rule_counts=counts, score=lambda sets: {"longest": len(sets.sizes)}),
        curve("rules", "apriori", rules={"min_confidence": 0.5}),
        curve("inverse", "inverse:max_support=0.55", counts=[5]),
        *(curve(function.__name__, function) for function in (wrong, repeating, unsteady, destructive)),
        curve("hungry", hungry, check="none"),
        curve("modest", lambda data: {}, check="none"),
        curve("first", counted, check="none"),
        curve("second", counted, check="none", experiment="other"),
        curve("raising", raising),
    ]
    folder = tmp_path_factory.mktemp("measured")
    thrice = RunLimits(repeats=3)
    curves = [replace(each, points=[(x, replace(job, limits=thrice)) for x, job in each.points]) for each in curves]
    frame = measure(curves, folder, command="again")
    return frame.set_index("curve", drop=False), folder, calls


def test_right_answers_agree_whole_or_in_part(measured):
    rows, *_ = measured
    assert set(rows.loc[["mine", "apriori", "rules", "inverse", "destructive"], "check"]) == {"agrees"}
    assert rows.loc["mine", "size"] == len(naive.frequent_sets(ROWS, 40))
    assert 0 < rows.loc["inverse", "size"] < len(naive.frequent_sets(ROWS, 5))


def test_a_wrong_miner_is_caught_and_its_difference_shown(measured):
    rows, *_ = measured
    assert rows.loc["wrong", "difference"].splitlines() == [
        "1 missing, 1 extra, 1 miscounted",
        f"  missing: {{2}}, count {naive.count(ROWS, [2])}",
        r'  extra: {"a, b\n"}, count 50',
        f"  miscounted: {{0, 1}}, count 1, should be {naive.count(ROWS, [0, 1])}",
    ]
    assert "repeated: {3}" in rows.loc["repeating", "difference"]
    assert "from run to run" in rows.loc["unsteady", "difference"]
    with pytest.raises(DisagreementError, match="wrong on random at count 40: 1 missing"):
        require_agreement(rows)


def test_an_error_is_one_plain_line_with_its_place(measured):
    message = measured[0].loc["raising", "message"]
    assert re.fullmatch(r"ValueError: in \\x1b\[31m red \(.+, line \d+\)", message)


def test_counters_rule_counts_and_scores_become_columns(measured):
    row, sets = measured[0].loc["apriori"], miners.apriori(ROWS, min_count=40)
    assert (row["passes"], row["candidates_per_pass"]) == (sets.stats.passes, sets.stats.candidates)
    assert row["longest"] == len(sets.sizes)
    assert row["all_rules"] == len(naive.rules(ROWS, sets.to_dict(), 0.5)) == measured[0].loc["rules", "size"]
    assert row["rare"] == len(naive.rules(ROWS, sets.to_dict(), 0.5, max_support=0.25))
    assert [row["seconds_min"], row["seconds"], row["seconds_max"]] == sorted(row["runs"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset the high-water mark")
def test_peak_memory_is_the_runs_own(measured):
    rows, *_ = measured
    assert rows.loc["hungry", "peak_bytes"] == pytest.approx(80e6, rel=0.05)
    assert rows.loc["modest", "peak_bytes"] < 2e6


def test_a_shared_point_is_measured_once(measured):
    rows, _, calls = measured
    assert calls.read_text().split().count("200") == 3
    assert rows.loc[["first", "second"], "answer"].tolist() == [42, 42]


def test_saved_rows_load_as_they_were_returned(measured):
    rows, folder, _ = measured
    assert load(folder).to_json() == rows.reset_index(drop=True).to_json()
    assert [path.name for path in folder.iterdir()] == [FINISHED]


def test_a_later_format_is_refused(measured, tmp_path):
    (tmp_path / FINISHED).write_text(
        (measured[1] / FINISHED).read_text().replace(f'"format": {FORMAT}', '"format": 99')
    )
    with pytest.raises(miners.InputError, match="later release"):
        load(tmp_path)


def test_answers_without_a_reference_are_checked_against_each_other():
    def checks(*digests):
        rows = [UNSETTLED | {"algorithm": str(at), "digest": digest} for at, digest in enumerate(digests)]
        return [row["check"] for row in cross_check(rows)]

    assert checks("a") == ["unchecked"]
    assert checks("a", "b") == ["disagrees", "disagrees"]
    assert checks("a", "b", "a") == ["agrees", "disagrees", "agrees"]
    assert checks("a", "a", "b", "b") == ["disagrees"] * 4


def test_the_reference_cannot_vouch_for_itself_but_can_contradict_itself():
    def checks(*digests):
        rows = [UNSETTLED | {"algorithm": "mine", "is_reference": True, "digest": digest} for digest in digests]
        return [row["check"] for row in cross_check(rows)]

    assert checks("a", "a") == ["unchecked"] * 2
    assert checks("a", "b") == ["disagrees"] * 2


def test_an_interrupted_run_outlives_another_in_its_folder(tmp_path):
    def point(command, x):
        return {"experiment": "e", "curve": "c", "x": x, "key": f"{command} {x}", "command": command}

    def run(command, xs, ends):
        with contextlib.closing(Journal(tmp_path)) as journal:
            for x in xs:
                journal.add(point(command, x))
            if ends:
                journal.finish([point(command, x) for x in xs], [f"{command} {x}" for x in xs])

    run("first", [1, 2], ends=False)
    run("second", [3], ends=False)
    assert load(tmp_path)["x"].tolist() == [3]
    run("second", [3, 4], ends=True)
    assert load(tmp_path)["x"].tolist() == [3, 4]
    assert [row["key"] for row in read_rows(tmp_path / UNFINISHED)] == ["first 1", "first 2"]


def logging_to(calls, name, seconds=None):
    def logged(data, min_count):
        if len(data) == len(ROWS):  # not the warm-up
            with calls.open("a") as file:
                print(name, min_count, os.getpid(), gc.isenabled(), file=file)
            time.sleep((seconds or {}).get(min_count, 0))

    return logged


def test_contenders_take_turns_each_in_its_own_process_with_the_collector_off(tmp_path):
    calls = tmp_path / "calls"
    curves = [
        curve(name, logging_to(calls, name), [40, 30], limits=RunLimits(repeats=3), check="none") for name in "abc"
    ]
    rows = measure(curves, tmp_path)
    names, counts, processes, collecting = zip(*map(str.split, calls.read_text().splitlines()), strict=True)
    assert "".join(names) == "abcbcacab" * 2
    assert counts == ("40",) * 9 + ("30",) * 9
    assert len(set(processes)) == len(set(zip(names, processes, strict=True))) == 3
    assert set(collecting) == {"False"}
    assert rows.groupby("x")["turn"].nunique().tolist() == [1, 1]


def test_waiting_workers_are_ended_where_they_hold_too_much(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "IDLE_BYTES", 0)
    calls = tmp_path / "calls"
    measure(
        [curve(name, logging_to(calls, name), limits=RunLimits(repeats=2), check="none") for name in "abc"], tmp_path
    )
    assert len({line.split()[2] for line in calls.read_text().splitlines()}) > 3


@pytest.mark.parametrize(("seconds", "runs"), [(60, 3), (0.7, 4), (0.001, 10)])
def test_by_default_no_point_is_run_only_once(seconds, runs):
    assert [RunLimits().wants_another([seconds] * done) for done in range(runs + 1)] == [True] * runs + [False]


def test_a_point_that_must_pass_the_cap_is_skipped(tmp_path):
    calls = tmp_path / "calls"
    slow = logging_to(calls, "slow", {40: 0.01, 20: 0.3})
    line = curve("slow", slow, [40, 20, 1, 0.5], limits=RunLimits(time_cap=2.9, repeats=1), check="none")
    rows = measure([replace(line, foresee_cap=True)], tmp_path)
    assert rows["status"].tolist() == ["ok", "ok", "skipped"]
    assert calls.read_text().count("slow") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the shell is not left out")
def test_a_programs_peak_is_the_systems_account_of_it_alone(tmp_path):
    programs = {"small": "true {input}", "large": "dd if=/dev/zero of={input}.zero bs=50M count=1"}
    rows = measure([curve(name, f"fimi:{command}", check="none") for name, command in programs.items()], tmp_path)
    assert 0.2e6 < rows["peak_bytes"][0] < 5e6
    assert 52e6 < rows["peak_bytes"][1] < 60e6


def test_a_miner_that_crashes_hangs_or_eats_memory_costs_its_own_point(tmp_path):
    pids = tmp_path / "pids"

    def unruly(data, min_count):
        if min_count == 50:
            os.kill(os.getpid(), signal.SIGKILL)
        if min_count == 40:
            pids.write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600'], start_new_session=True).pid}")
            time.sleep(600)
        if min_count == 30:
            return [np.ones(10**7) for _ in range(200)]
        return miners.mine(data, min_count=min_count)

    limits = RunLimits(time_cap=2, memory_cap=600_000_000, repeats=1)
    curves = [
        curve("on", unruly, [50, 40], limits=limits),
        curve("on", unruly, [30, 20], limits=RunLimits(time_cap=120, memory_cap=600_000_000, repeats=1)),
        curve("stopped", unruly, [50, 40, 10], stop_at_cap=True, limits=limits),
    ]
    rows = measure(curves, tmp_path)
    assert rows["status"].tolist() == ["failed", "timed out", "out of memory", "ok", "failed", "timed out"]
    assert "crashed (Killed" in rows["message"][0]
    wait_until(lambda: all(is_gone(int(pid)) for pid in pids.read_text().split()))


LOGGING_MINER = """
import os, pathlib, time

def mine(data, min_count):
    if len(data) == 100:
        with open("calls", "a") as file:
            print(min_count, os.getpid(), file=file)
        if min_count == 3 and pathlib.Path("hang").exists():
            time.sleep(600)
    return {(1,): 100, (2,): 50, (1, 2): 50}
"""
RUN = """
from miners import experiments
from miners.experiments import redraw
redraw.plot = lambda *_: None
experiments.compare([[1, 2], [1]] * 50, "logging_miner:mine", min_counts=[5, 4, 3, 2], repeats=1, out="out")
"""


def test_a_killed_run_resumes_without_repeating_or_losing_a_point(tmp_path):
    (tmp_path / "logging_miner.py").write_text(LOGGING_MINER)
    (tmp_path / "hang").touch()
    (calls := tmp_path / "calls").touch()
    with subprocess.Popen([sys.executable, "-c", RUN], cwd=tmp_path) as run:
        wait_until(lambda: calls.read_text().count("\n") == 3)
        run.kill()
    wait_until(lambda: is_gone(int(calls.read_text().split()[-1])))
    (tmp_path / "hang").unlink()
    with (tmp_path / "out" / UNFINISHED).open("a") as journal:
        journal.write('{"format": 1, "exper')
    assert load(tmp_path / "out")["x"].tolist() == [5, 4]

    subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, check=True)
    assert calls.read_text().split()[::2] == ["5", "4", "3", "3", "2"]
    assert load(tmp_path / "out")[["x", "check"]].to_numpy().tolist() == [[x, "agrees"] for x in (5, 4, 3, 2)]


def test_only_points_of_an_interrupted_run_of_this_code_on_this_machine_are_reused(tmp_path):
    curves = [curve("mine", "mine", [50, 40, 30, 20, 10])]
    measure(curves, tmp_path)
    rows = [json.loads(line) | {"seconds": 99} for line in (tmp_path / FINISHED).read_text().splitlines()]
    changes = [{}, {"key": "other"}, {"host": "other"}, {"versions": {}}]
    journal = [row | change for row, change in zip(rows, changes, strict=False)]
    (tmp_path / UNFINISHED).write_text("".join(json.dumps(row) + "\n" for row in journal))
    (tmp_path / FINISHED).write_text(
        "".join(json.dumps(row) + "\n" for row in [*rows, rows[0] | {"experiment": "old"}])
    )
    assert (measure(curves, tmp_path)["seconds"] == 99).tolist() == [True, False, False, False, False]
    assert load(tmp_path)["experiment"].tolist() == ["old"] + ["test"] * 5


def test_a_sweep_on_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")

    def kills_its_dask_worker_once(data, min_count):
        if min_count == 30 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            psutil.Process().parents()[1].kill()  # the parent of the fork server
            time.sleep(600)
        return miners.mine(data, min_count=min_count)

    counts = [60, 50, 40, 30, 20, 10]
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, threads_per_worker=1, set_as_default=False, **on_loopback) as client:
        rows = measure([curve("own", kills_its_dask_worker_once, counts)], tmp_path, client=client)
    assert (tmp_path / "killed").exists()
    assert rows["digest"].tolist() == [miners.mine(ROWS, min_count=count).digest() for count in counts]
    assert set(rows["threads"]) == {1}
    assert rows["machine"].notna().all()
