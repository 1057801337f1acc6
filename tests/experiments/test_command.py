import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pyarrow.parquet as pq
import pytest

import miners
from miners import datasets
from miners.algorithms import ALGORITHMS
from miners.datasets.files import Draft
from miners.experiments import cli

SHOP = [["tea", "milk"]] * 3 + [["tea"], ["bread", "jam", "milk"], ["bread", "jam"], ["bread"], ["bread", "milk"]]
QUEST = "T5.I3.D300.N15"
COMMAND = [sys.executable, "-m", "miners.experiments.cli"]


def save(name, baskets):
    Path(name).write_text("".join(",".join(basket) + "\n" for basket in baskets))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("shop.csv", SHOP)
    with miners.configure(progress=False):  # also undoes --memory-budget
        yield tmp_path


@pytest.fixture
def run(capsys):
    """Run a command line. Returns the lines of its output, with single spaces, and those of its remarks."""

    def run(line, *more, status=0):
        got = cli.run([*line.split(), *more])
        out, err = capsys.readouterr()
        assert got == status, err
        return [" ".join(line.split()) for line in out.splitlines()], err.splitlines()

    return run


def test_itemsets_are_shown_by_count_with_the_number_left(run):
    out, err = run("itemsets shop.csv --min-count 2 --min-len 2 --show 1")
    assert err == ["Read shop.csv as baskets: 8 rows, 4 items"]
    assert out[0] == "Found 3 itemsets. The commonest:"
    assert out[3] == "tea, milk 3 0.375"
    assert out[4].startswith("... and 2 more.")


def test_rules_are_filtered_and_sorted_by_any_measure(run):
    out, _ = run("rules shop.csv --min-count 2 --where lift>1 --where jaccard>=0.5 --sort conviction -o out.jsonl")
    assert out[1] == "if then count support confidence lift conviction jaccard"
    assert out[3:5] == ["jam bread 2 0.250 1.00 2.00 inf 0.500", "tea milk 3 0.375 0.750 1.20 1.50 0.500"]
    assert list(datasets.read_rules("out.jsonl").measure("conviction")) == [float("inf"), 1.5, 1.5, 1.25]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_can_be_chosen(run, name):
    algorithm, data = ALGORITHMS[name], datasets.load(QUEST)
    confidence = {"min_confidence": 0.3} if "min_confidence" in algorithm.defaults else {}
    found = algorithm.run(data, min_count=4, **confidence)
    run(f"rules {QUEST} --min-count 4 --min-confidence 0.3 --algorithm {name} -o out.parquet")
    assert (
        datasets.read_rules("out.parquet").digest() == (found if algorithm.makes_rules else found.rules(0.3)).digest()
    )


@pytest.mark.parametrize(
    ("options", "criteria"),
    [
        ("--consequent 3 --max-antecedent-len 2", {"consequent": 3, "max_antecedent_len": 2}),
        (
            "--antecedents-from 1 --antecedents-from 2 --consequent-has 5",
            {"antecedents_from": [1, 2], "consequent_has": 5},
        ),
        (
            "--antecedent-has 1 --consequents-from 2 --lift-above 1",
            {"antecedent_has": 1, "consequents_from": 2, "lift_above": 1},
        ),
        ("--drop unproductive --max-consequent-len 1", {"drop": "unproductive", "max_consequent_len": 1}),
        ("--top 7 --sort leverage --ascending", {"top": 7, "by": "leverage", "ascending": True}),
    ],
)
@pytest.mark.parametrize("algorithm", ["mine", "fpgrowth"])
def test_criteria_reach_the_search(run, options, criteria, algorithm):
    expected = miners.mine(datasets.load(QUEST), min_count=4).rules(0.1, **criteria)
    run(f"rules {QUEST} --min-count 4 --min-confidence 0.1 --algorithm {algorithm} {options} -o out.csv")
    assert len(expected)
    assert datasets.read_rules("out.csv").digest() == expected.digest()


def test_the_top_rules_are_taken_after_the_filters(run):
    run(f"rules {QUEST} --min-count 4 --top 3 --where count>=20 -o out.csv")
    expected = miners.mine(datasets.load(QUEST), min_count=20).rules(0.5).top(3)
    assert datasets.read_rules("out.csv").digest() == expected.digest()


def test_adjusted_p_values(run):
    _, err = run(f"rules {QUEST} --min-count 4 --where adjusted_p_value<=0.05 --n-tests 20000 -o out.csv")
    tested = miners.mine(datasets.load(QUEST), min_count=4).rules(0.5).with_statistics(20000)
    expected, found = tested.where(adjusted_p_value=(None, 0.05)), datasets.read_rules("out.csv")
    assert 0 < len(expected) < len(tested)
    assert list(found.measure("adjusted_p_value")) == list(expected.measure("adjusted_p_value"))
    assert "20,000 tests" in err[1]


def test_sporadic_rules_and_rare_consequents(run):
    save("cases.csv", [["fever", "rash", "measles"]] * 5 + [["fever"], ["rash"]] * 20 + [["moon", "tide"]] * 5)
    out, _ = run("rules cases.csv --max-support 0.2 --min-confidence 0.9")
    assert sorted(out[3:]) == ["moon tide 5 0.100 1.00 10.00 perfectly", "tide moon 5 0.100 1.00 10.00 perfectly"]
    out, _ = run("rules cases.csv --max-support 0.2 --min-count 5 --rare-consequents --consequent measles")
    assert out[3:] == ["rash, fever measles 5 0.100 1.00 10.00 imperfectly"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--min-confidence 0.8", "--min-confidence"),
        ("--min-count 4", "below the minimum of 4"),
        ("--min-count 1 --where lift>1.2", "its lift, 1.20, fails --where"),
        ("--min-count 1 --max-support 0.45", "inverse does not find its itemset"),
    ],
)
def test_a_named_rule_is_explained(run, options, reason):
    out, _ = run(f"rules shop.csv {options} -o rows.csv --explain", "tea -> milk")
    assert reason in " ".join(out)
    assert {"Supporting rows: 1, 2, 3", "Contradicting rows: 4"} <= set(out)
    assert Path("rows.csv").read_text().split() == ["row,supports", "1,True", "2,True", "3,True", "4,False"]


@pytest.mark.parametrize("command", ["itemsets", "rules"])
def test_without_a_threshold_supports_are_suggested(run, command):
    out, _ = run(f"{command} shop.csv")
    assert out[4:] == ["0.6 5 1", "0.5 4 3", "0.2 2 7", "0.1 1 9"]
    run(f"{command} shop.csv -o out.csv", status=1)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("line", ["itemsets", "rules --plot out.png"])
def test_an_empty_result_is_written_and_the_best_support_given(run, line):
    save("two.csv", [["p"], ["q"]])
    out, _ = run(f"{line} two.csv --layout baskets --min-support 0.9 -o out.csv")
    assert any(text.startswith("The best support is 0.5:") for text in out)
    assert ",count," in Path("out.csv").read_text()


def test_a_result_too_large_is_refused_but_can_be_counted(run, monkeypatch):
    save("long.csv", [[f"item{number}" for number in range(40)], ["item0"]])
    Path("out.csv").write_text("old")
    # A disk of 300 MB, so that no failure of this test fills a real one.
    sizes, write = [], Draft.write
    monkeypatch.setattr(Draft, "write", lambda draft, data: sizes.append(write(draft, data)))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(total=3e8, free=3e8 - sum(sizes)))
    monkeypatch.setattr("miners.datasets.export.writing._SECONDS_BEFORE_FORECAST", 0)
    for command, obstacle in {"itemsets": "its disk has room", "rules": "more than the time budget"}.items():
        _, err = run(f"{command} long.csv --min-count 1", status=1)
        assert all(part in err[-1] for part in ("at least", "--max-len", "--memory-budget"))
        _, err = run(f"{command} long.csv --min-count 1 -o out.csv", status=1)
        assert all(part in err[-1] for part in ("--max-len", obstacle))
    # These itemsets fit in memory, and their 387 million rules not on the disk.
    save("shorter.csv", [[f"item{number}" for number in range(18)], ["item0"]])
    sizes.clear()
    assert "its disk has room" in run("rules shorter.csv --min-count 1 -o out.csv", status=1)[1][-1]
    assert sum(sizes) < 1e8
    assert Path("out.csv").read_text() == "old"
    assert run("itemsets long.csv --min-count 1 --count-only")[0][0] == f"Counted {2**40 - 1:,} itemsets."
    assert run("itemsets long.csv")[0][-1].endswith("over 1,000,000")
    assert "budget of 1 kB" in run("itemsets long.csv --min-count 1 --max-len 2 --memory-budget 1kB", status=1)[1][-1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets absent.csv --min-count 1", "there is no file absent.csv"),
        ("itemsets . --min-count 1", "is a folder"),
        ("itemsets shop.csv --min-support 30", "--min-support must be a fraction"),
        ("itemsets shop.csv --min-support nan", "--min-support must be a finite"),
        ("itemsets shop.csv --min-support 0.1 --min-count 2", "not both"),
        ("itemsets shop.csv --min-suport 0.1", "--min-support"),
        ("itemsets shop.csv --min-count 1 --beta 0.5", "--beta does not apply"),
        ("itemsets shop.csv --min-count 1 --algorithm eclat", "must be one of mine,"),
        ("itemsets shop.csv --min-count 1 --algorithm mine-closed --kind maximal", "contradicts"),
        ("itemsets shop.csv --min-count 1 --memory-budget lots", "memory size"),
        ("itemsets shop.csv --min-count 1 -o ./shop.csv", "would overwrite the data"),
        ("itemsets shop.csv --min-count 1 -o out.xls", "must end in"),
        ("itemsets shop.csv --min-count 1 -o nowhere/out.csv", "no folder nowhere"),
        ("itemsets shop.csv --min-count 1 --scheduler local --kind closed", "--kind does not apply"),
        ("rules shop.csv --min-count 1 --sort luft", "no measure 'luft'"),
        ("rules shop.csv --min-count 1 --where lift", "in quotes"),
        ("rules shop.csv --min-count 1 --consequent mlik", "did you mean 'milk'"),
        ("rules shop.csv --min-count 1 --min-confidence 80", "--min-confidence must be"),
        ("rules shop.csv --min-count 1 --plot out.bmp -o out.csv", "a plot must end in"),
        ("rules shop.csv --min-count 1 --graph out.bmp", "a plot must end in"),
        ("rules shop.csv --min-count 1 --plot-x lift", "--plot-x needs --plot"),
        ("rules shop.csv --min-count 1 --plot out.png --plot-y luft -o out.csv", "no measure 'luft'"),
        ("describe shop.csv --plot out.csv", "a plot must end in"),
        ("rules shop.csv --explain tea", "takes a rule"),
        ("generate T5.I3 -o out.dat", "needs T, I and D"),
        ("fetch mushrom", "the catalogue has no"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(capsys, folder, line, message):
    assert cli.run(line.split())
    (error,) = [text for text in capsys.readouterr().err.splitlines() if not text.startswith("Read ")]
    assert error.startswith("miners: ")
    assert message in error
    assert [file.name for file in folder.iterdir()] == ["shop.csv"]


def test_labels_stay_text_in_the_table_and_the_plot(run):
    save("odd.csv", [["\x1b[2Jx", "[bold]$\\b_$ :smile:"]] * 2)
    out, _ = run("rules odd.csv --layout baskets --min-count 1 --plot out.svg")
    assert "\\x1b[2Jx [bold]$\\b_$ :smile: 2 1.00 1.00 1.00" in out
    assert "[bold]$\\b_$ :smile:" in Path("out.svg").read_text()


def test_a_script_that_the_font_lacks_is_kept_in_svg(run):
    Path("tea.csv").write_text("茶,乳\n茶\n", encoding="utf-8")
    assert "an .svg plot keeps them" in run("rules tea.csv --min-count 1 --plot out.png")[1][-1]
    run("rules tea.csv --min-count 1 --plot out.svg")
    assert "茶" in Path("out.svg").read_text(encoding="utf-8")


def test_describe(run):
    out, err = run("describe shop.csv --top 2 --plot items.svg")
    assert err == ["Read shop.csv as baskets: 8 rows, 4 items"]
    assert out[:4] == ["Rows 8", "Items 4", "Density 46.9% (15 of 32 cells)", "Row lengths 1 to 3, mean 1.88, median 2"]
    assert out[-2:] == ["milk 5 0.625", "bread 4 0.5"]
    assert "The 2 commonest of 4 items" in Path("items.svg").read_text()


def test_a_graph_a_plot_of_chosen_measures_and_a_spreadsheet(run):
    axes = "--plot-x lift --plot-y antecedent-support --plot-color p_value"
    run(f"rules shop.csv --min-count 2 --plot plot.svg {axes} --graph graph.svg --graph-rules 3 -o rules.xlsx")
    assert all(f">{name}<" in Path("plot.svg").read_text() for name in ("Lift", "Antecedent support", "P value"))
    assert "The best 3 of 5 rules, by lift" in Path("graph.svg").read_text()
    assert openpyxl.load_workbook("rules.xlsx")["Rules"].max_row == 1 + 5


def test_generate(run):
    run(f"generate {QUEST} --seed 4 -o out.dat")
    assert datasets.read("out.dat").digest() == datasets.generate(QUEST, 4).digest()


def test_fetch_gives_the_place_and_the_credit(run, mirror):
    out, _ = run("fetch zoo")
    assert out[0].endswith("zoo.data")
    assert "Richard Forsyth" in out[1]


def test_a_folder_is_mined_on_a_cluster(run):
    pytest.importorskip("distributed")
    Path("parts").mkdir()
    save("parts/a.csv", SHOP[:4])
    save("parts/b.csv", SHOP[4:])
    run("rules parts --layout baskets --min-count 2 --scheduler local -o out.csv")
    assert datasets.read_rules("out.csv").digest() == miners.mine(SHOP, min_count=2).rules(0.5).digest()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", {"numpy", "numba"}), ("rules shop.csv --min-count 1 -o out.csv", {"pandas", "matplotlib", "pooch"})],
)
def test_only_what_is_needed_is_imported(line, unwanted):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()], capture_output=True, check=True
    )
    imported = {text.rpartition("|")[2].strip() for text in result.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_an_export_stays_within_the_memory_budget(mirror):
    # Through a small parent, since a child's peak starts from its parent's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
    )

    def peak(support):
        line = f"itemsets chess --min-support {support} --min-len 3 -o o.parquet --memory-budget 500MB --show 0"
        ended = subprocess.run(
            [sys.executable, "-c", measure, *COMMAND, *line.split()], capture_output=True, check=True
        )
        return int(ended.stdout.split()[-1])

    peak(0.36)  # compiles
    interpreter = min(peak(0.9), peak(0.9))
    assert peak(0.36) < interpreter + 500e6
    assert pq.read_metadata("o.parquet").num_rows == 12_687_245


def test_standard_input_and_a_closed_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    arguments = [*COMMAND, "itemsets", "-", "--min-count", "2", "-o", "out.csv"]
    result = subprocess.run(arguments, input=Path("shop.csv").read_bytes(), stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert result.stderr.decode().splitlines() == ["Read standard input as baskets: 8 rows, 4 items"]
    assert len(datasets.read_itemsets("out.csv")) == 7


def test_ctrl_c_while_writing_leaves_the_old_file(run, folder, monkeypatch):
    Path("out.csv").write_text("old")
    monkeypatch.setattr("miners.datasets.files.Draft.write", lambda *_: signal.default_int_handler(signal.SIGINT, None))
    run("rules shop.csv --min-count 1 -o out.csv --plot out.png", status=130)
    assert Path("out.csv").read_text() == "old"
    assert sorted(file.name for file in folder.iterdir()) == ["out.csv", "shop.csv"]


def test_a_question_shows_each_choice_on_its_own_lines(capsys):
    save("sales.csv", [["InvoiceNo", "StockCode", "Description"], ["1", "A1", "tea"], ["1", "B2", "jam"]])
    assert cli.run(["describe", "sales.csv"]) == 1
    options = [line.split() for line in capsys.readouterr().err.splitlines() if line.startswith("  --")]
    assert len(options) >= 2
    assert [cli.run(["describe", "sales.csv", *each]) for each in options] == [0] * len(options)
