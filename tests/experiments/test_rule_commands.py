"""The commands `rules`, `evaluate` and `recommend`, as far as they filter, test, stream and apply rules."""

from pathlib import Path

import pandas as pd
import pytest

import miners
from miners import datasets
from miners.experiments import cli

SHOP = [["bread", "butter", "jam"]] * 12 + [["bread", "butter"]] * 9 + [["bread", "tea"]] * 6 + [["tea", "milk"]] * 18
QUEST = "T5.I3.D300.N15"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder. Returns its output and its remarks, with single spaces."""
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text("".join(",".join(basket) + "\n" for basket in SHOP))

    def run(line, *more, status=0):
        with miners.configure(progress=False):  # also undoes --memory-budget
            got = cli.run([*line.split(), *more])
        out, err = capsys.readouterr()
        assert got == status, err
        return [" ".join(line.split()) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize(
    ("options", "criteria"),
    [
        ("--significance 0.05", {"significance": 0.05}),
        ("--consequent b* --exclude jam", {"consequent": "b*", "exclude": "jam"}),
        ("--antecedent-lacks tea --consequent-lacks jam", {"antecedent_lacks": "tea", "consequent_lacks": "jam"}),
        ("--rarest-item-below 0.3", {"rarest_item_below": 0.3}),
        ("--top 3 --sort p-value", {"top": 3, "by": "p value"}),
        ("--top 3 --sort p-value --descending", {"top": 3, "by": "p value", "ascending": False}),
        ("--where relative_risk<=3", {"where": {"relative risk": (None, 3)}}),
    ],
)
@pytest.mark.parametrize("algorithm", ["mine", "fpgrowth"])
def test_the_options_are_the_keywords_of_python(run, options, criteria, algorithm):
    run(f"rules shop.csv --min-count 2 --min-confidence 0.2 --algorithm {algorithm} {options} -o out.csv")
    expected, found = (
        miners.find_rules(SHOP, min_count=2, min_confidence=0.2, **criteria),
        datasets.read_rules("out.csv"),
    )
    assert 0 < len(expected) < 16
    assert list(found) == list(expected)
    assert all(list(found.extra[name]) == list(column) for name, column in expected.extra.items())


@pytest.mark.parametrize(
    ("condition", "n_rules"), [("conviction>inf", 0), ("conviction>=inf", 7), ("lift<-inf", 0), ("lift>1e999", 0)]
)
def test_nothing_is_beyond_infinity(run, condition, n_rules):
    summary, reason, *_ = run(f"rules shop.csv --min-count 2 --where {condition}")[0]
    assert summary.startswith(f"Found {n_rules} rules")
    assert "the best has" not in reason  # no rule is the nearest to such a limit


@pytest.mark.parametrize("output", ["", "-o out.csv", "--top 3", "--statistics"])
def test_an_empty_result_names_its_threshold(run, output):
    out, _ = run(f"rules shop.csv --min-count 2 --consequent jam --min-confidence 0.9 {output}")
    assert out[1] == "3 rules fail only on confidence; the best has 0.571."


@pytest.mark.parametrize("method", ["", "--rare-consequents --max-support 0.4"])
def test_rules_that_do_not_fit_in_memory_are_written_while_they_are_found(run, method):
    line = f"rules {QUEST} --min-count 1 --min-confidence 0.3 --show 3 {method}"
    expected, _ = run(f"{line} -o all.parquet")
    assert "memory budget" in run(f"{line} --memory-budget 1MB", status=1)[1]
    for threads in (1, 2):
        assert run(f"{line} --memory-budget 1MB --threads {threads} -o {threads}.csv")[0] == expected
    assert Path("1.csv").read_bytes() == Path("2.csv").read_bytes()
    assert datasets.read_rules("1.csv").digest() == datasets.read_rules("all.parquet").digest()


def test_a_stream_that_could_never_end_is_refused(run):
    Path("long.csv").write_text(",".join(f"item{number}" for number in range(40)) + "\nitem0\n")
    assert "the search would take about" in run("rules long.csv --min-count 1 -o out.parquet", status=1)[1]
    assert not Path("out.parquet").exists()


def test_a_rule_is_explained_by_the_users_ids(run):
    Path("orders.csv").write_text("order_id,product\nA7,tea\nA7,milk\nB2,tea\nB2,jam\nC9,milk\nC9,jam\n")
    out, _ = run("rules orders.csv --significance 0.05 -o rows.csv --explain", "tea -> milk")
    assert {"Supporting rows: A7", "Contradicting rows: B2"} <= set(out)
    assert "itemwise p-value" in out[-1]
    assert pd.read_csv("rows.csv").to_numpy().tolist() == [[1, True, "A7"], [2, False, "B2"]]


def test_saved_rules_are_evaluated(run):
    run("rules shop.csv --min-count 2 -o rules.csv")
    Path("later.csv").write_text("bread,butter\n" * 9 + "tea,milk\ntea\n" * 4)
    rules, later = datasets.read_rules("rules.csv"), datasets.read("later.csv")
    out, err = run("evaluate rules.csv later.csv -o tested.csv")
    assert out[0].startswith(f"Counted {len(rules)} rules in 17 rows.")
    assert "No row holds 1 of the rules' 5 items: jam." in err
    tested = datasets.read_rules("tested.csv")
    assert tested.digest() == rules.evaluate(later).digest()
    assert list(tested.measure("original lift")) == list(rules.measure("lift"))
    run("evaluate rules.csv later.csv --significance 0.05 -o tested.csv")
    assert {rule.antecedent for rule in datasets.read_rules("tested.csv")} == {
        frozenset(["bread"]),
        frozenset(["butter"]),
    }
    run("evaluate rules.csv later.csv -o rules.csv", status=1)


def test_a_held_out_table_takes_its_bins_from_the_first(run):
    table = pd.DataFrame({"age": [age / 3 for age in range(60, 240)]}).assign(
        state=lambda rows: (rows.age > 65).map({True: "retired", False: "working"})
    )
    table[:170:2].to_csv("first.csv", index=False)
    table[31::2].to_csv("second.csv", index=False)
    run("rules first.csv --bins age=3 --min-count 5 --consequent state -o rules.jsonl")
    assert "--like" in run("evaluate rules.jsonl second.csv --bins age=3", status=1)[1]
    run("evaluate rules.jsonl second.csv --bins age=3 --like first.csv -o tested.csv")
    assert datasets.read_rules("tested.csv").counts.min() > 5


def test_saved_rules_recommend(run):
    run("rules shop.csv --min-count 2 -o rules.parquet")
    out, err = run("recommend rules.parquet -k 1 --basket milk --basket", "bread, butter, soap")
    assert out[0] == "Made 2 suggestions, for 2 of 2 baskets."
    assert out[3:] == ["1 tea milk 18 1.00 1.88", "2 jam butter 12 0.571 2.14"]
    assert "No rule holds soap." in err
    run("recommend rules.parquet shop.csv -o suggestions.csv")
    expected = datasets.read_rules("rules.parquet").recommend(SHOP)
    assert list(pd.read_csv("suggestions.csv").basket) == list(expected.basket + 1) != []
    assert "either DATA or --basket" in run("recommend rules.parquet", status=1)[1]
