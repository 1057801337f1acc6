"""`miners compare`, `plot` and `algorithms`, as a user runs them."""

import html
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import miners
from miners import datasets, experiments
from miners.algorithms import ALGORITHMS
from miners.experiments.cli import run
from miners.experiments.harness import Dataset, Job
from miners.experiments.harness.contenders import expand, resolve
from miners.experiments.harness.contenders.base import Result
from miners.experiments.report import comparison as report
from miners.experiments.study import Study
from miners.experiments.study.data import useful_supports
from miners.experiments.study.repeating import repeat_command

QUEST = "T6.I3.D500.N30"
FORMAT_1 = Path(__file__).with_name("format_1")  # as the first release wrote it; never to be regenerated
TEA = Job("", Dataset("tea", miners.Transactions.from_baskets([["tea"]])), 1)

WRONG_MINER = """
import miners

def without_pairs(baskets, min_count):
    return {items: n for items, n in miners.mine(baskets, min_count=min_count).to_dict().items() if len(items) != 2}
"""
PROGRAM = """
import collections, itertools, sys

rows = [sorted(line.split()) for line in open(sys.argv[1])]
counts = collections.Counter(s for row in rows for k in range(len(row) + 1) for s in itertools.combinations(row, k))
with open(sys.argv[3], "w") as out:
    out.writelines(f"{' '.join(items)} ({n})\\n" for items, n in counts.items() if n >= int(sys.argv[2]))
"""


def test_a_comparison_with_plug_ins_from_command_to_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "flawed.py").write_text(WRONG_MINER)
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "my $1$ <b>.csv").write_text("tea,milk,<i>\ntea,milk\ntea\nbread,<i>\n" * 5)
    program = f"fimi:{shlex.quote(sys.executable)} program.py"
    names = f"mine,apriori,flawed:without_pairs,{program},fimi:false"
    options = ["--algorithms", names, "--supports", "0.5,0.25", "--repeats", "1", "--out", "out"]

    assert run(["compare", "my $1$ <b>.csv", *options]) == 1
    printed = capsys.readouterr()
    assert "missing: {milk, tea}, count 10" in printed.err
    assert "fimi:false at 50%, 25%: failed: exited with status 1" in printed.err
    rows = experiments.load("out")
    assert rows["check"].tolist() == ["agrees"] * 4 + ["disagrees"] * 2 + ["agrees"] * 2 + ["unchecked"] * 2
    assert set(rows.loc[rows["curve"] == "mine", "start"]) == {"baskets"}
    assert shlex.split(rows["command"][0])[:7] == ["miners", "compare", "my $1$ <b>.csv", *options[:4]]

    page = (tmp_path / "out/report.html").read_text()
    assert page.count("data:image/png") == 4
    assert "<b>" not in page and "<i>" not in page
    assert rows["machine"][0] in page and rows["command"][0] in html.unescape(page)
    assert pd.read_csv("out/size.csv").iloc[0].tolist() == ["mine", "4", "9"]

    assert run(["plot", "out", "--format", "svg"]) == 0
    assert "wrong answer" in (tmp_path / "out/time.svg").read_text()
    assert (tmp_path / "out/report.html").read_text() == page


def test_measurements_of_format_1_still_open(tmp_path):
    rows = experiments.load(FORMAT_1)
    assert rows["status"].tolist() == ["ok"] * 4 + ["timed out", "failed"]
    assert rows["check"].tolist() == ["agrees"] * 3 + ["disagrees"] + ["unchecked"] * 2
    assert rows["x"].tolist() == [0.1, 0.02, 0.01] * 2
    assert [len(runs) for runs in rows["runs"][:4]] == [3] * 4
    experiments.plot(shutil.copytree(FORMAT_1, tmp_path / "copy"), "png")
    assert "Answers: 1 wrong, 3 agreeing. 2 points did not end." in (tmp_path / "copy/report.md").read_text()


def test_a_second_comparison_sets_the_first_aside(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(report, "write_report", lambda *_: None)
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    (out / "earlier/1").mkdir(parents=True)
    (out / "report.md").write_text("Code fingerprint: 0, with my notes")
    (data := tmp_path / "tab\there.txt").write_text("1 2\n1\n")

    assert run(["compare", str(data), "--algorithms", "mine", "--supports", "0.5", "--out", str(out)]) == 0
    assert f"earlier results are now in {out / 'earlier/2'}" in capsys.readouterr().err
    assert experiments.load(out)["data"].tolist() == [r"tab\there.txt"]
    assert experiments.load(out / "earlier/2").to_json() == experiments.load(FORMAT_1).to_json()
    assert (out / "earlier/2/report.md").read_text().endswith("with my notes")


@pytest.mark.parametrize("name", ["it's $a `b`.csv", "caf\udce9's \"\n\\", "-x.csv"])
def test_the_repeat_command_survives_the_shell(name):
    command = repeat_command([name], ["mine", "fimi:a b"], {"separator": "\t", "header": False, "ignore": ["a", "b"]})
    assert command.isprintable()
    echoed = subprocess.check_output(["bash", "-c", rf"printf '%s\0' {command}"], errors="surrogateescape")
    options = ["--algorithms", "mine,fimi:a b", "--separator", "\t", "--no-header", "--ignore", "a", "--ignore", "b"]
    assert echoed.split("\0")[2:-1] == ["./" * name.startswith("-") + name, *options]


def test_an_algorithm_with_a_comma_is_repeated_from_python():
    command = repeat_command(["chess"], ["fimi:a -x1,2"], {"seed": 0})
    assert command == "experiments.compare('chess', ['fimi:a -x1,2'], seed=0)"


def test_a_sweep_of_rows_names_its_support_and_keeps_its_slope(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(report.plots, "save", lambda figure, *_: figures.append(figure) or Path(__file__))
    rows = [100, 200, 5000]
    sweep = experiments.load(FORMAT_1)[:3].assign(swept="rows", x=rows, rows=rows, min_count=[2, 4, 100], size=1234)
    report.write_report(sweep, tmp_path)
    axes = figures[0].axes[0]
    assert (axes.get_title("left"), axes.get_xscale()) == (f"{QUEST}, support 2%", "log")
    assert pd.read_csv(tmp_path / "size.csv").iloc[0].tolist() == ["apriori", 1234, 1234, 1234]


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (None, "returned None; return itemsets with counts"),
        ({"tea": 1}, "return itemsets with counts"),
        ({("tea",): "1"}, "return itemsets with counts"),
        ({("tea",): 0.5}, "returned fractions"),
        (pd.DataFrame({"support": [1.0], "itemsets": [{"tea"}]}), "needs the columns itemsets and count"),
    ],
)
def test_a_function_is_told_what_to_return(found, message):
    with pytest.raises(miners.MinersError, match=message):
        resolve(lambda data, min_count: found).answer(Result(found), TEA)


def test_a_lazy_answer_is_worked_out_on_the_clock():
    assert resolve(lambda data, min_count: iter([(("tea",), 1)])).run(None, TEA).found == [(("tea",), 1)]


def test_a_script_that_exits_as_it_is_imported_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "script.py").write_text("raise SystemExit(0)")
    with pytest.raises(miners.InputError, match=r"cannot import .* SystemExit"):
        resolve(f"{tmp_path}/script.py:mine").load()


def test_every_algorithm_passes_the_harness_check_on_rules():
    rows = experiments.compare(QUEST, [*ALGORITHMS], 0.02, min_confidence=0.3, repeats=1)
    assert rows.set_index("curve")["check"].to_dict() == dict.fromkeys(ALGORITHMS, "agrees")
    assert rows["size"][0] == miners.mine(datasets.load(QUEST), 0.02).count_rules(0.3)


def points(**keys):
    (curve,) = Study({"data": QUEST, "algorithm": "mine", **keys}).curves()
    return curve.points


def test_each_axis_can_be_swept():
    assert [(x, job.min_count) for x, job in points(supports=[0.07, 0.1])] == [(0.1, 50), (0.07, 35)]
    by_rows = points(supports=0.1, rows=[400, 100])
    assert [(len(job.data.transactions), job.min_count) for _, job in by_rows] == [(100, 10), (400, 40)]
    assert [(job.threads, job.min_count) for _, job in points(min_counts=9, threads=[1, 3])] == [(1, 9), (3, 9)]
    assert [job.data.name for _, job in points(quest={"T": [4, 8]})] == ["T4.I3.D500.N30", "T8.I3.D500.N30"]
    assert [(x, job.data.seed) for x, job in points(supports=0.1, seeds=[2, 1], x="seeds")] == [(1, 1), (2, 2)]
    assert [job.rules for _, job in points(supports=0.1, min_confidence=[0.5, 0.9])] == [
        {"min_confidence": 0.9},
        {"min_confidence": 0.5},
    ]


def test_the_support_chosen_for_a_sweep_of_rows_is_steady_in_the_smallest_sample():
    assert [job.min_count for _, job in points(rows=[200, 500])] == [10, 25]


def test_chosen_supports_span_small_to_large_results():
    data = datasets.load("T10.I4.D2000.N40")
    sizes = [len(miners.mine(data, support)) for support in useful_supports(data, 50_000)]
    assert len(sizes) == 6 and sizes == sorted(set(sizes))
    assert 30 <= sizes[0] < 300 and 5000 < sizes[-1] <= 50_000


def test_options_follow_a_name_and_groups_expand():
    assert resolve("tfp-3:common=12:order=label").options == {"common": 12, "order": "label", "method": 3}
    assert resolve("miners:mine:kind=closed").options == {"kind": "closed"}
    assert expand("mine, rusket,mine") == ["mine", "rusket-eclat", "rusket-fpgrowth"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--algorithms aprori", "did you mean apriori"),
        ("--algorithms tfp-3:comon=3", "has no option comon"),
        ("--algorithms tfp-3:method=1", "has no option method"),
        ("--algorithms no_such_module:mine", "cannot import no_such_module:mine"),
        ("--algorithms ./no-such-program", "no such program"),
        ("--algorithms os.path:exists", "needs a parameter 'min_count'"),
        ("--algorithms builtins:dict", "call it from a Python function"),
        ("--supports 30", "supports must be a fraction above 0 and up to 1, not 30 (for 30%, give 0.3)"),
        ("--supports a,b", "--supports takes numbers"),
        ("--supports 0.1 --min-counts 2", "not both"),
        ("--baseline eclat", "must be one of the algorithms"),
        ("--rows 501", "has 500 rows"),
        ("--quest Z=1,2", "no parameter Z"),
        ("--time-cap 0", "positive number of seconds"),
    ],
)
def test_a_bad_request_gets_one_line_and_leaves_no_folder(options, message, tmp_path, capsys):
    assert run(["compare", QUEST, "--out", str(tmp_path / "out"), *options.split()]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_users_files_are_not_overwritten(tmp_path):
    (tmp_path / "report.md").write_text("my notes")
    with pytest.raises(miners.InputError, match=r"report\.md is in the way"):
        experiments.compare(QUEST, "mine", 0.1, out=tmp_path)


def test_algorithms_lists_the_registry_and_the_peers(capsys):
    assert run(["algorithms"]) == 0
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line}
    assert listed >= {*ALGORITHMS, "pyfim-eclat", "rusket-eclat", "mlxtend", "efficient-apriori"}
