"""Intervals, and `miners diff`, on made-up times with seeded noise."""

import json

import numpy as np
import pytest
from scipy import stats

from miners import experiments
from miners.experiments.cli import run
from miners.experiments.study.statistics import paired_ratio, ratio_of_runs

EDITED = {"code": "edited"}


def saved(folder, seed, drift=1, factors=None, changes=None, n_points=8, scatter=0):
    """`scatter` is noise that all the runs of a point share."""
    noise, lines = np.random.default_rng(seed), []
    for x in range(1, n_points + 1):
        for curve in ("own", "base", "other"):
            runs = list(
                x * drift * (factors or {}).get(curve, 1) * np.exp(noise.normal(noise.normal(0, scatter), 0.03, 7))
            )
            row = {"format": 2, "experiment": "e", "curve": curve, "algorithm": curve, "swept": "min_count", "x": x}
            row |= {"data": "d", "rows": 9, "min_count": x, "threads": 1, "task": "itemsets", "options": {}}
            row |= {"status": "ok", "check": "agrees", "digest": "a", "size": 1, "code": "c", "baseline": "base"}
            row |= {"runs": runs, "seconds": np.median(runs), "seconds_max": max(runs), "time_cap": 30}
            lines.append(json.dumps(row | (changes or {}).get(curve, {})) + "\n")
    folder.mkdir(exist_ok=True)
    (folder / "measurements.jsonl").write_text("".join(lines))
    return str(folder)


def changes(tmp_path, **new):
    points = experiments.diff(saved(tmp_path / "old", 0), saved(tmp_path / "new", 1, **new))
    return {curve: set(own) for curve, own in points.groupby("curve")["change"]}


def test_the_intervals_are_students_and_yuens():
    first, second = np.exp(np.random.default_rng(0).normal(0, 0.1, (2, 10))) * [[2], [1]]
    paired = stats.ttest_rel(np.log(first), np.log(second)).confidence_interval()
    assert paired_ratio(first, second)[1:] == pytest.approx(np.exp(paired))
    trimmed = stats.ttest_ind(np.log(first), np.log(second), equal_var=False, trim=0.2).confidence_interval()
    assert ratio_of_runs([first], [second]) == pytest.approx([np.median(first) / np.median(second), *np.exp(trimmed)])
    assert not ratio_of_runs([first[:1]], [second]).is_bounded


def test_a_slowdown_is_caught_though_the_machine_has_become_faster(tmp_path, capsys):
    found = changes(tmp_path, drift=0.7, factors={"own": 1.3}, changes={"own": EDITED})
    assert found == {"own": {"slower"}, "base": {"same"}, "other": {"same"}}
    assert run(["diff", str(tmp_path / "old"), str(tmp_path / "new")]) == 1
    printed = capsys.readouterr()
    assert "8 regressions" in printed.out and "At 8 slower points, the time has not grown" in printed.err
    assert run(["diff", str(tmp_path / "old"), str(tmp_path / "new"), "--slower-than", "1.5"]) == 0


def test_noise_and_drift_raise_no_alarm_even_at_a_limit_of_1(tmp_path):
    old = saved(tmp_path / "old", 0)
    later = (experiments.diff(old, saved(tmp_path / "new", seed, drift=1.5), slower_than=1) for seed in range(1, 11))
    assert [points for points in later if "slower" in set(points["change"])] == []


@pytest.mark.parametrize("edited", [[], ["own"], ["own", "other"], ["own", "base", "other"]])
def test_noise_that_a_points_runs_share_raises_no_alarm(edited, tmp_path):
    old = saved(tmp_path / "old", 0, scatter=0.07)
    for seed in range(1, 4):
        new = saved(tmp_path / "new", seed, scatter=0.07, changes=dict.fromkeys(edited, EDITED))
        found = experiments.diff(old, new).query("against != ''")
        assert "slower" not in set(found["change"])


def test_one_slow_point_does_not_hide_in_the_scatter(tmp_path):
    old, new = saved(tmp_path / "old", 0), saved(tmp_path / "new", 1, changes={"own": EDITED, "other": EDITED})
    first, *rest = (file := tmp_path / "new/measurements.jsonl").read_text().splitlines(keepends=True)
    row = json.loads(first)
    file.write_text("".join([json.dumps(row | {"runs": [3 * each for each in row["runs"]]}) + "\n", *rest]))
    assert experiments.diff(old, new).query("change == 'slower'")[["curve", "x"]].to_numpy().tolist() == [["own", 1]]


def test_with_new_libraries_or_by_choice_the_baseline_is_the_yardstick(tmp_path):
    slowed, upgraded = dict.fromkeys(["own", "other"], 1.4), {"versions": {"numba": "9"}}
    found = changes(tmp_path, factors=slowed, changes=dict.fromkeys(["own", "base", "other"], upgraded))
    assert found == {"own": {"slower"}, "base": {"same"}, "other": {"slower"}}
    points = experiments.diff(
        tmp_path / "old",
        saved(tmp_path / "new", 1, factors=slowed, changes={"own": EDITED, "other": EDITED}),
        baseline="base",
    )
    assert set(points["change"][points["curve"] == "base"]) == {"baseline"}
    assert set(points["against"][points["change"] == "slower"]) == {"base"}


def test_a_baseline_whose_code_changed_cannot_hide_its_own_slowdown(tmp_path):
    assert changes(tmp_path, factors={"base": 1.4}, changes={"base": EDITED})["base"] == {"slower"}
    everything = dict.fromkeys(["own", "base", "other"], EDITED)
    assert changes(tmp_path, drift=1.4, changes=everything) == {"own": {"same"}, "base": {"slower"}, "other": {"same"}}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"digest": "b"}, "answer changed"),
        ({"status": "failed"}, "no longer ends"),
        ({"status": "timed out"}, "no longer ends"),
        ({"status": "timed out", "time_cap": 1}, "perhaps slower"),
        ({"runs": [99], "seconds": 99}, "perhaps slower"),
    ],
)
def test_other_changes(change, expected, tmp_path):
    assert changes(tmp_path, changes={"own": change})["own"] == {expected}


def test_points_that_one_folder_lacks_are_listed_and_unrelated_folders_refused(tmp_path, capsys):
    assert changes(tmp_path, n_points=7)["other"] == {"same", "only in old"}
    assert run(["diff", str(tmp_path / "old"), str(tmp_path / "new"), "--baseline", "none"]) == 1
    other = saved(tmp_path / "new", 1, changes={key: {"data": "x"} for key in ["own", "base", "other"]})
    assert run(["diff", str(tmp_path / "old"), other]) == 1
    assert "no point in common" in capsys.readouterr().err
