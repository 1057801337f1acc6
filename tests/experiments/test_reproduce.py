import re
import socket
from pathlib import Path

import pandas as pd
import pytest

import miners
from miners import datasets
from miners.experiments import cli, load
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.timing import _details
from miners.experiments.papers import claims, figures, planted, planted_report, run, table1, table2, tables
from miners.experiments.papers.part import Saved, study_file
from miners.experiments.papers.report import PARTS
from miners.experiments.papers.run import experiment_of
from miners.experiments.study import store
from miners.experiments.study.data import Loader


def curves_of(*parts, **keys):
    return [curve for name in parts for curve in experiment_of(PARTS[name], name, **keys).curves(Loader())]


def in_this_process(curve, x, job):
    """The row that the harness would save, without its worker, clock and checks."""
    row = {"experiment": curve.experiment, "curve": curve.label, "x": x, "status": "ok", "seconds": 1}
    contender = resolve(job.algorithm, job.options)
    result = contender.run(job.data.transactions, job)
    digest = {"digest": contender.answer(result, job).digest()} if job.rules else {}
    return row | {"min_count": job.min_count} | digest | _details(result, job)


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
    monkeypatch.setitem(claims.PART.experiments, "claims/trees", {"quest": {"D": [500, 1000]}})
    for name in ("apriori", "twenty", "forty", "curve4"):  # CI runs these in `reproduce --quick`
        monkeypatch.delitem(claims.PART.experiments, f"claims/{name}")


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

    apriori = rows.loc["Apriori"]
    assert apriori["padded"] > 0 == apriori["significant_padded"] == apriori["significant_false_discoveries"]
    assert 0 < apriori["significant_recall"] < 1


def test_the_report_says_where_a_rising_ceiling_has_turned_into_apriori(tiny):
    rows = rows_of(curves_of("planted", quick=True))
    remarks = {method: planted_report._as_apriori(rows, method) for method in planted.RISING_CEILINGS}
    assert "turned into plain Apriori" in remarks["Hill Climbing"]
    assert not remarks["Adaptive Threshold"]


def test_a_rule_is_false_if_its_sides_are_independent_and_padded_if_an_item_is():
    _, (rule,) = datasets.plant_rules("T5.I2.D100.N20", [datasets.Plant(5)])
    left, right = list(rule.antecedent), list(rule.consequent)
    sides = [(left, right), ([*left, 1], right), ([1], [2]), ([1], right), (left, [2])]

    def score(pairs):
        counts = [5] * len(pairs)
        rules = miners.Rules.from_sets(*map(list, zip(*pairs, strict=True)), counts, counts, counts, n_rows=100)
        return planted.judged(rules, ([rule], ["triple"]))

    assert score(sides) == {"recall_triple": 1, "recall": 1, "false_discoveries": 2, "padded": 1}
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


def test_a_quick_run_leaves_full_results_alone_and_plot_redraws_them(tiny, monkeypatch, tmp_path, tmp_path_factory):
    small = tmp_path_factory.mktemp("study") / "figure3.toml"
    study = study_file("figure3").read_text().replace("D250000", "D500")
    small.write_text(re.sub(r"supports = .*", "supports = 0.3", study))
    monkeypatch.setattr(run, "study_file", lambda _: small)
    assert cli.run(["reproduce", "figure3", "--seed", "3", "--out", str(tmp_path)]) == 0
    assert set(load(tmp_path)["seed"]) == {3}
    full = {file: file.read_bytes() for file in tmp_path.iterdir() if file.is_file()}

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


@pytest.mark.parametrize("option", [["--seeds", "4"], ["--seed", "-1"], ["--repeats", "0"], ["--threads", "0"]])
def test_a_bad_option_is_refused_before_anything_is_measured(option, tmp_path, capsys):
    assert cli.run(["reproduce", "claims", *option, "--out", str(tmp_path / "out")]) == 1
    assert option[0].removeprefix("--") in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_options_for_more_reach_every_point_but_the_threads_of_the_published():
    keys = {"quick": True, "seeds": range(3, 9), "repeats": 4, "threads": 2, "time_cap": 7}
    for part, name, seeds, time_cap in [("claims", "claims/apriori", 6, 60), ("figure3", "figure3", 1, 7)]:
        jobs = [job for curve in experiment_of(PARTS[part], name, **keys).curves(Loader()) for _, job in curve.points]
        assert {job.data.seed for job in jobs} == set(range(3, 3 + seeds))
        assert {(job.limits.repeats, job.limits.time_cap) for job in jobs} == {(4, time_cap)}
        assert {("published" in job.algorithm, job.threads) for job in jobs} == {(True, 1), (False, 2)}


def test_a_curve_without_a_measured_point_is_named_and_not_drawn(tmp_path, monkeypatch):
    point = {"experiment": "figure3", "swept": "support", "x": 0.2, "data": "d", "rows": 9, "seed": 0, "time_cap": 1}
    ended = {"status": "ok", "runs": [1], "size": 1, "updates": 1, "nodes_visited": 1, "threads": 1}
    ended |= dict.fromkeys(["seconds", "seconds_min", "seconds_max"], 1)
    rows = [
        point | {"curve": "T", "algorithm": "tfp-published"} | ended,
        point | {"curve": "A", "algorithm": "apriori-published", "status": "timed out"},
    ]
    monkeypatch.setattr(Saved, "picture", lambda _, figure, stem, caption: (figure, caption))
    (figure, caption), *_ = figures.show(Saved(store.to_frame(rows), tmp_path), "figure3", "")
    assert "No point ended for A." in caption
    assert [text.get_text() for text in figure.legends[0].texts] == ["T: Apriori-TFP"]
