"""No output of a command replaces its data, or another output."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from miners import datasets
from miners.experiments import cli

SHOP = "tea,milk\ntea,milk\ntea\nbread,jam,milk\n"
MINERS = f"{sys.executable} -m miners.experiments.cli"


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text(SHOP)


def shell(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True)


@pytest.mark.parametrize(
    "line",
    [
        "{} itemsets - --min-count 1 -o shop.csv < shop.csv",
        "{} rules /dev/stdin --min-count 1 -o shop.csv < shop.csv",
        "cat shop.csv | {} itemsets - --min-count 1 -o shop.csv",
        "{} rules <(head -3 shop.csv) --min-count 1 -o shop.csv",
        "{} itemsets T5.I3.D300.N15 --min-count 9 -o shop.csv >> shop.csv",
    ],
)
def test_through_the_shell(line):
    ended = shell(line.format(MINERS))
    assert (ended.returncode, Path("shop.csv").read_text()) == (1, SHOP)
    assert "would overwrite" in ended.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.dat"])
def test_a_pipe_may_replace_an_older_result(name):
    assert cli.run(["itemsets", "shop.csv", "--min-count", "1", "-o", name]) == 0
    assert shell(f"cat shop.csv | {MINERS} itemsets - --min-count 3 -o {name}").returncode == 0
    assert len(datasets.read_itemsets(name, 4)) == 2


@pytest.mark.parametrize(
    "line",
    [
        "itemsets shop.csv --min-count 1 -o soft.csv",
        "itemsets soft.csv --min-count 1 -o hard.csv",
        "itemsets shop.csv --min-count 1 -o parts/../shop.csv",
        "itemsets parts --scheduler local --min-count 1 -o shop.csv",
        "itemsets parts/*.csv --scheduler local --min-count 1 -o parts/a.csv",
        "rules shop.csv --explain tea->milk -o hard.csv",
        "rules shop.csv --min-count 1 --plot soft.png",
        "rules shop.csv --min-count 1 --plot new.png --graph ./new.png",
        "rules shop.csv --min-count 1 --plot dangling.png -o new.csv",
        "describe shop.csv --plot soft.png",
    ],
)
def test_under_another_name(capsys, line):
    Path("parts").mkdir()
    for link, target in {"soft.csv": "shop.csv", "soft.png": "shop.csv", "dangling.png": "new.csv"}.items():
        Path(link).symlink_to(target)
    for link in ("hard.csv", "parts/a.csv"):
        os.link("shop.csv", link)
    assert cli.run(line.split()) == 1
    assert "would overwrite" in capsys.readouterr().err
    assert Path("shop.csv").read_text() == SHOP


def test_the_file_behind_a_name_of_the_catalogue(capsys, monkeypatch):
    monkeypatch.setattr(datasets, "fetch", lambda name: Path("shop.csv"))
    assert cli.run(["itemsets", "chess", "--min-count", "1", "-o", "shop.csv"]) == 1
    assert "would overwrite the data, chess" in capsys.readouterr().err
