"""The speed study: its ratios and verdicts on made-up times, and each of its tasks on a few rows."""

import dataclasses

import pytest

from miners import experiments
from miners.experiments import speed
from miners.experiments.cli import run
from miners.experiments.speed import page
from miners.experiments.speed.targets import targets
from miners.experiments.study import read_study
from miners.experiments.study.store import to_frame

CAP = 10


def point(data, curve, seconds, **changes):
    row = {"experiment": "speed/a", "title": "A", "data": data, "curve": curve, "algorithm": curve, "min_count": 5}
    row |= {"side": "ours" if curve.startswith("our") else "peer", "start": "baskets", "threads": 2, "size": 9}
    row |= {"check": "agrees", "time_cap": CAP, "machine": "m", "versions": {}, "date": "2020-01-01"}
    ending = {"status": "ok", "seconds": seconds, "runs": [seconds] * 3} if seconds else {"status": "timed out"}
    return row | ending | changes


def judged(target, *points):
    return targets(to_frame(each | {"target": target} for each in points)).to_numpy().tolist()


def test_a_ratio_is_against_the_closest_peer_from_its_own_form_of_input():
    ours = [point("d", "ours", 1), point("d", "ours, onehot", 2, start="onehot")]
    peers = [point("d", "slow", 9), point("d", "lists", 5), point("d", "frames", 6, start="onehot")]
    assert judged({"least": 4}, *ours, *peers) == [["A", "least 4×", "3.00×", "missed"]]


def test_groups_and_short_jobs_are_given_apart():
    times = [("a", "tuned on", 8), ("b", "tuned on", 2), ("c", "tuned on", 0.5), ("d", "held out", 1.5)]
    points = [
        point(data, curve, seconds, group=group)
        for data, group, peers in times
        for curve, seconds in [("ours", 1), ("peer", peers)]
    ]
    assert [[what, *rest] for what, _, *rest in judged({"least": 2, "mean": 3, "from_seconds": 1}, *points)] == [
        ["A: tuned on, where the peer takes 1 s or more", "least 2.00×, mean 4.00×, over 2", "met"],
        ["A: tuned on, all", "least 0.500×, mean 2.00×, over 3", ""],
        ["A: held out", "1.50×", "missed"],
    ]


@pytest.mark.parametrize(
    ("ours", "peers", "expected"),
    [
        (1, None, ["> 10.0×", "met"]),
        (5, None, ["> 2.00×", "not judged"]),
        (None, 1, ["ours did not end", "missed"]),
        (None, None, ["ours did not end", "missed"]),
    ],
)
def test_a_run_that_passed_the_cap(ours, peers, expected):
    assert judged({"least": 4}, point("d", "ours", ours), point("d", "peer", peers))[0][2:] == expected


def test_the_other_kinds_of_target():
    ours, peer = point("d", "ours", 3, peak_bytes=5e8, rows=10), point("d", "peer", 2.5, peak_bytes=2e6, rows=10)
    assert [line[2:] for line in judged({"most": 1.5, "megabytes": 400, "seconds": 2}, ours, peer)] == [
        ["at most 1.20×, mean 1.20×, over 1", "met"],
        ["at most 500 MB; a peer needs as little as 2.00 MB", "missed"],
        ["3.00 s", "missed"],
    ]
    larger = point("e", "ours", 33, peak_bytes=1e9, rows=100)
    assert judged({"growth": 10}, ours, larger)[0][2:] == ["at most 11.0× the time, 2.00× the memory", "missed"]
    assert judged({"least": 2}, ours)[0][2:] == ["no peer took part", "not judged"]


def test_the_page_says_where_we_lose(tmp_path):
    points = [point("d", "ours", 1, peak_bytes=9e7), point("d", "ours, alone", 4, threads=1)]
    page.write_page(to_frame([*points, point("d", "lcm", 2, threads=1, peak_bytes=2e6)]), tmp_path)
    text = (tmp_path / page.PAGE).read_text()
    assert "- A: slower on one thread at d, count 5 (0.500× against lcm)." in text
    assert "(90.0 MB against 2.00 MB)" in text
    assert "slower at" not in text


def test_no_workload_is_both_tuned_on_and_held_out():
    data = [each.keys for experiment in read_study(speed.STUDY).experiments.values() for each in experiment.data]
    held_out = {keys["name"] for keys in data if keys.get("group") == "held out"}
    assert held_out
    assert [keys["name"] for keys in data if keys["name"] in held_out and keys.get("group") != "held out"] == []


def test_the_commands_and_tasks_run_and_a_peers_path_is_not_saved(tmp_path, monkeypatch):
    def small_study(path, **_):
        study = read_study(path, repeats=1, time_cap=120, warm_up=False, min_counts=3)
        for experiment in study.experiments.values():
            first = experiment.data[0]
            experiment.data = [dataclasses.replace(first, keys=first.keys | {"name": "T4.I2.D200.N20"})]
        return study

    (program := tmp_path / "private-lcm").write_text("#!/bin/sh\necho '0 (3)' > $3\n")
    program.chmod(0o755)
    monkeypatch.setenv("LCM3_ALL", str(program))
    monkeypatch.setattr(speed, "read_study", small_study)
    parts = ["files", "counting", "reading", "export", "rule-tools", "rare-rules"]
    assert run(["speed", *parts, "--out", str(tmp_path / "out")]) == 1  # that program is wrong
    rows = experiments.load(tmp_path / "out")
    ours = rows[rows["side"] != "peer"]
    assert set(ours["message"]) == {""}
    assert set(ours["check"][ours["side"] == "ours"]) == {"agrees"}
    assert set(ours["Rows"].dropna()) == {200}
    assert rows["check"][rows["side"] == "peer"].iloc[0] == "disagrees"
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in (tmp_path / "out").iterdir())
