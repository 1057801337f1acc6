import socket
from pathlib import Path

import pandas as pd
import pytest

import miners
from miners import datasets
from miners.experiments import cli, load
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.timing import _details
from miners.experiments.papers import claims, figures, planted, table1, table2, tables
from miners.experiments.papers.part import Saved
from miners.experiments.papers.report import PARTS
from miners.experiments.papers.run import experiment_of
from miners.experiments.study import store
from miners.experiments.study.data import Loader


def curves_of(*parts, **keys):
    return [curve for name in parts for curve in experiment_of(PARTS[name], name, **keys).curves(Loader())]


def in_this_process(curve, x, job):
    """The row that the harness would save, without its worker, clock and checks."""
    row = {"experiment": curve.experiment, "curve": curve.label, "x": x, "status": "ok", "seconds": 1}
    return row | _details(resolve(job.algorithm, job.options).run(job.data.transactions, job), job)


def rows_of(curves):
    return store.to_frame(in_this_process(curve, x, job) for curve in curves for x, job in curve.points)


@pytest.fixture(scope="module")
def both_tables(mirror):
    return rows_of(curves_of("table1", "table2"))


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setitem(figures.QUICK, "quest", {"D": 4000})
    monkeypatch.setitem(figures.QUICK, "supports", [0.2])
    monkeypatch.setitem(planted.QUICK, "min_counts", [10])
    monkeypatch.setitem(tfp_claims.QUICK_TREES, "quest", {"D": [500, 1000]})


def cut_off(monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        monkeypatch.setenv("MINERS_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
    monkeypatch.setenv("MINERS_CACHE", str(tmp_path / "empty-cache"))


def test_every_cell_equals_an_independent_count(both_tables, tmp_path):
    for script in (table1, table2):
        script.section(Saved(both_tables, tmp_path))
    written = pd.concat(pd.read_csv(tmp_path / f"table{number}.csv") for number in (1, 2))
    assert list(written.columns) == ["dataset", "method", "measure", "paper", "ours", "verdict"]
    expected = pd.read_csv(Path(__file__).with_name("independent_counts.csv"))
    joined = expected.merge(written, how="left")
    assert len(joined) == 78
    assert joined["ours"].tolist() == joined["count"].tolist()
    assert ((joined["verdict"] == "equal") == (joined["paper"] == joined["count"])).all()


def test_the_abandoned_runs_are_counted(both_tables):
    counted = both_tables.dropna(subset="all_itemsets").set_index("x")["all_itemsets"].to_dict()
    assert counted == {"flags": 75_899_569, "mushroom": 2_001_274_983, "soybean-large": 129_027_287_435}


def test_each_column_runs_the_algorithm_that_it_names(mirror):
    curves = curves_of("table1", "table2")
    functions = {"apriori": miners.apriori}
    for curve in (curve for curve in curves if curve.label in tables.METHODS):
        for _, job in curve.points:
            contender = resolve(job.algorithm, job.options)
            assert contender.algorithm.function is functions.get(curve.label, miners.apriori_inverse)
            assert contender.options.get("variant") == (curve.label if curve.label in table2.VARIANTS else None)


def test_planted_rules_are_found_as_the_definitions_predict(tiny):
    rows = rows_of(curves_of("planted", quick=True)).set_index("curve")
    found = {name: [kind for kind in planted.KINDS if row[f"recall_{kind}"] == 1] for name, row in rows.iterrows()}
    assert found["Apriori"] == list(planted.KINDS)
    assert found["Apriori-Inverse"] == ["pair", "triple"]
    assert found["Fixed Threshold"] == ["pair", "triple", "nearly_rare"]
    assert found["MSApriori"] == found["RSAA"] == [kind for kind in planted.KINDS if kind != "other_causes"]
    assert found["Min-hashing"] == ["pair"]
    assert found["rare_rules"] == ["pair", "triple", "common_antecedent", "other_causes"]


def test_a_rule_is_false_only_if_its_sides_are_independent():
    _, (rule,) = datasets.plant_rules("T5.I2.D100.N20", [datasets.Plant(5)])
    left, right = list(rule.antecedent), list(rule.consequent)
    sides = [(left, right), ([*left, 1], right), ([1], [2]), ([1], right), (left, [2])]

    def score(pairs):
        counts = [5] * len(pairs)
        rules = miners.Rules.from_sets(*map(list, zip(*pairs, strict=True)), counts, counts, counts, n_rows=100)
        return planted.score(rules, ([rule], ["triple"]))

    assert score(sides) == {"recall_triple": 1, "recall": 1, "false_discoveries": 2}
    assert score(sides[1:])["recall"] == 0


@pytest.mark.parametrize("arguments", [["table1"], ["table2", "figure3"], ["--strict"]])
def test_missing_data_is_an_error_if_insisted_on(arguments, monkeypatch, tmp_path, capsys):
    cut_off(monkeypatch, tmp_path)
    assert cli.run(["reproduce", *arguments, "--out", str(tmp_path / "out")]) == 1
    assert "MINERS_MIRROR" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_unknown_part_is_refused(capsys):
    assert cli.run(["reproduce", "figure9"]) == 1
    assert "choose from table1, table2" in capsys.readouterr().err


def test_without_data_servers_the_rest_runs_and_earlier_tables_stay(mirror, tiny, monkeypatch, tmp_path, capsys):
    out = tmp_path / "out"
    assert cli.run(["reproduce", "table2", "--quick", "--out", str(out)]) == 0
    table = (out / "table2.csv").read_bytes()

    cut_off(monkeypatch, tmp_path)
    assert cli.run(["reproduce", "--quick", "--out", str(out)]) == 0
    message = capsys.readouterr().err
    assert "skipped table1, table2, claims/ordering" in message
    assert "uci/zoo/zoo.data" in message
    assert (out / "table2.csv").read_bytes() == table
    assert not (out / "table1.csv").exists()
    assert set(load(out)["check"]) == {"agrees"}
    for page in ((out / "README.md").read_text(), (out / "report.html").read_text()):
        assert page.count("From an earlier run.") == 1
        assert page.count("Skipped.") == 2
        assert all(each.title in page for each in PARTS.values())
    assert all((out / f"figure{number}.{kind}").exists() for number in (3, 4, 5) for kind in ("png", "pdf"))


def test_a_quick_run_leaves_full_results_alone_and_plot_redraws_them(tiny, monkeypatch, tmp_path):
    monkeypatch.setitem(FULL_KEYS, "quest", {"D": 500})
    monkeypatch.setitem(FULL_KEYS, "supports", [0.3])
    assert cli.run(["reproduce", "figure3", "--seed", "3", "--out", str(tmp_path)]) == 0
    assert set(load(tmp_path)["seed"]) == {3}
    full = {file: file.read_bytes() for file in tmp_path.iterdir()}

    assert cli.run(["reproduce", "figure3", "--quick", "--out", str(tmp_path)]) == 0
    assert "A quick run." in (tmp_path / "quick" / "README.md").read_text()
    assert {file: file.read_bytes() for file in full} == full

    (tmp_path / "figure3.png").unlink()
    assert cli.run(["plot", str(tmp_path)]) == 0
    assert {file: file.read_bytes() for file in full} == full


def test_a_readme_of_the_users_own_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "README.md").write_text("mine")
    assert cli.run(["reproduce", "figure4", "--quick", "--out", str(tmp_path)]) == 1
    assert "in the way" in capsys.readouterr().err
    assert (tmp_path / "README.md").read_text() == "mine"
