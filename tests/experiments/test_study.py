"""Study files: their keys, their grids, and what a second run measures."""

import contextlib
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import experiments
from miners.experiments import redraw
from miners.experiments.cli import run
from miners.experiments.harness import sources
from miners.experiments.harness.contenders import resolve
from miners.experiments.study import Study, definition, read_study

QUEST = "T6.I3.D300.N20"
LEAST = f'data = "{QUEST}"\nalgorithm = "mine"\nsupports = 0.1\n'


def study(text):
    return Study(tomllib.loads(text), Path("s.toml"))


def test_every_axis_is_crossed():
    curves = study(f"""
        seeds = [0, 1]
        threads = [1, 2]
        data = [{{ name = "{QUEST}", label = "A", supports = [0.1, 0.2] }}, {{ name = "T4.I2.D99.N9", min_counts = 5 }}]
        algorithm = ["mine", {{ run = "tfp", label = "TFP", options = {{ order = ["frequency", "label"] }} }}]
    """).curves()
    assert {curve.label for curve in curves} == {"mine", "TFP, order=frequency", "TFP, order=label"}
    assert list(dict.fromkeys((curve.panel, curve.swept) for curve in curves)) == [
        ("A, 1 thread", "support"),
        ("A, 2 threads", "support"),
        ("T4.I2.D99.N9, 1 thread", "min_count"),
        ("T4.I2.D99.N9, 2 threads", "min_count"),
    ]
    jobs = [job for curve in curves for _, job in curve.points]
    assert len(jobs) == 2 * 2 * 3 * 3
    assert len({job.data.digest for job in jobs}) == 4
    assert {job.start for job in jobs} == {"baskets"}


def test_an_option_can_be_the_axis_and_a_nested_list_is_one_value():
    rare, flat, common = study(f"""
        data = "{QUEST}"
        min_counts = 3
        x = "max_support"
        algorithm = [
            {{ run = "inverse", options = {{ max_support = [0.3, 0.1] }} }},
            "mine",
            {{ run = "tfp-3", options = {{ common = [[1, 2]] }} }},
        ]
    """).curves()
    assert [(x, job.options) for x, job in rare.points] == [(0.1, {"max_support": 0.1}), (0.3, {"max_support": 0.3})]
    assert [(x, job.options) for x, job in flat.points] == [(0.1, {}), (0.3, {})]
    assert common.points[0][1].options == {"common": [1, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "seed = 1", "s.toml: there is no key 'seed': did you mean 'seeds'"),
        (LEAST + "min_confidence = 80", "'min_confidence' must be a fraction"),
        (LEAST + "repeats = 0", "'repeats' must be a whole number"),
        (LEAST + 'baseline = "lcm"', "'baseline' must be one of the algorithms"),
        (LEAST + 'x = "colour"', "'x' must be one of"),
        (LEAST + 'figure = { width = "wide" }', "'figure': 'width' must be one of column, page"),
        (LEAST + 'figure = { style = "none.mplstyle" }', "'style' is neither a file"),
        (LEAST + "min_counts = 3", "give 'supports' or 'min_counts', not both"),
        ('algorithm = "mine"', "s.toml has no [[data]]"),
        ('algorithm = "mine"\n[[data]]\nsupports = 0.1', "[[data]] 1: the key 'name' is missing"),
        (f'algorithm = "mine"\ndata = ["{QUEST}", "none.csv"]', "[[data]] 2: there is no file none.csv"),
        (f'data = "{QUEST}"\nalgorithm = ["mine", "aprori"]', "[[algorithm]] 2: there is no algorithm 'aprori'"),
        (f'data = "{QUEST}"\n[[algorithm]]\nrun = "mine"\nbaseline = "mine"', "it belongs at the top of the file"),
        (f'data = "{QUEST}"\n[[algorithm]]\nrun = "a.py:f"\nlike = "rare"', "[[algorithm]] 1: like must be"),
        (f'data = "{QUEST}"\n[[algorithm]]\nrun = "tfp"\noptions = {{ comon = 1 }}', "has no option comon"),
        (f'data = "{QUEST}"\nalgorithm = ["mine", "mine"]', "give each a label of its own"),
        ("data = [", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named_by_its_key_before_anything_is_measured(text, message, tmp_path, capsys):
    (tmp_path / "s.toml").write_text(text)
    assert run(["compare", str(tmp_path / "s.toml"), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


SCALARS = st.sampled_from([0, 1, 3, -1, 0.5, 1e400, True, False, "", "T", "data", "mine", "rules", "a:b", "{x}"])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(SCALARS.map(str), inner))


def tables_of(keys):
    return st.dictionaries(st.sampled_from(sorted(keys)), VALUES, max_size=2)


@given(top=tables_of(definition._STUDY), data=tables_of(definition._DATA), algorithm=tables_of(definition._ALGORITHM))
def test_any_value_gives_a_grid_or_a_message(top, data, algorithm):
    tables = {"data": [{"name": QUEST, "supports": 0.5} | data], "algorithm": [{"run": "mine"} | algorithm]} | top
    with contextlib.suppress(miners.InputError):
        assert all(curve.points for curve in Study(tables, Path("s.toml")).curves())


def test_each_study_that_comes_with_miners_is_valid_as_a_copy(tmp_path, capsys):
    assert run(["study"]) == 0
    names = capsys.readouterr().out.split()
    assert {"table1", "speed"} <= set(names)
    for name in names:
        assert run(["study", name]) == 0
        (tmp_path / "copy.toml").write_text(capsys.readouterr().out)
        assert read_study(tmp_path / "copy.toml").experiments


def test_a_copy_of_table_1_runs_on_other_data(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(miners.experiments.report.plots, "save", lambda *_: Path(__file__))
    run(["study", "table1"])
    text = capsys.readouterr().out.replace('data = ["tae", "bridges", "zoo",', f'data = ["{QUEST}"] #')
    (tmp_path / "copy.toml").write_text(text.replace("0.25", "0.3").replace("0.75", "0.2"))
    assert set(experiments.compare(tmp_path / "copy.toml", repeats=1, out=tmp_path / "out")["check"]) == {"agrees"}
    expected = miners.apriori_inverse(miners.datasets.load(QUEST), min_count=6, max_support=0.3)
    assert pd.read_csv(tmp_path / "out/counts.csv")["rules"][0] == expected.count_rules(0.2, lift_above=1) > 0


def test_a_study_measures_only_what_is_new_or_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(redraw, "plot", lambda *_: None)
    (tmp_path / "own.py").write_text(
        "def find(data, min_count):\n    import core\n    return core.find(data, min_count)"
    )
    (tmp_path / "core.py").write_text("import miners\ndef find(data, n): return miners.mine(data, min_count=n)")
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    def measured(algorithms, **keywords):
        (tmp_path / "s.toml").write_text(f'data = "{QUEST}"\nsupports = 0.1\nrepeats = 1\nalgorithm = [{algorithms}]')
        before = set(experiments.load(out)["turn"]) if (out := tmp_path / "out").exists() else set()
        rows = experiments.compare(tmp_path / "s.toml", out=out, announce=said.append, **keywords)
        assert set(rows["check"]) == {"agrees"}
        return rows["curve"][~rows["turn"].isin(before)].tolist()

    said, three = [], '{ run = "mine", label = "Ours" }, "own.py:find", "inverse"'
    assert measured('"mine", "own.py:find"') == ["mine", "own.py:find"]
    assert experiments.load(tmp_path / "out")["commit"].tolist() == ["", commit]
    (tmp_path / "plots.py").write_text("# not imported")
    assert measured(three, time_cap=20) == ["inverse"]
    assert said[-1] == "3 points: 3 algorithms on 1 data set; 1 to measure."
    assert not (tmp_path / "out/earlier").exists()
    (tmp_path / "core.py").write_text((tmp_path / "core.py").read_text() + "\n# edited")
    assert measured(three) == ["own.py:find"]
    assert experiments.load(tmp_path / "out")["commit"][1] == f"{commit}-dirty"
    assert len(experiments.load(tmp_path / "out/earlier/1")) == 3
    assert len(measured(three, fresh=True)) == 3
    assert "core" not in sys.modules


def test_an_algorithms_code_is_what_it_imports(monkeypatch):
    read = []
    monkeypatch.setattr(sources, "_content_hash", lambda file: read.append(file.as_posix()) or b"")
    sources.code_hash(resolve("fpgrowth").source_files())
    assert any(name.endswith("runtime/threads.py") for name in read)
    others = ("/experiments/", "/plots/", "algorithms/__init__", "algorithms/apriori_tfp")
    assert [name for name in read if any(each in name for each in others)] == []


def test_a_library_of_another_environment_is_not_searched_as_the_users_own_code(tmp_path, monkeypatch):
    (libraries := tmp_path / "other/site-packages").mkdir(parents=True)
    (libraries / "first.py").write_text("import second")
    (libraries / "second.py").write_text("")
    (tmp_path / "own.py").write_text("import first")
    monkeypatch.syspath_prepend(libraries)
    read = []
    monkeypatch.setattr(sources, "_content_hash", lambda file: read.append(file.name) or b"")
    sources.code_hash([tmp_path / "own.py"])
    assert sorted(read) == ["first.py", "own.py"]
