"""`make bench`: frames, streams, spreadsheets and plots, on generated data."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import miners
from miners import datasets

SIDES = ["antecedents", "consequents"]
IN_PANDAS = {
    "groupby": lambda frame: frame.groupby("consequents")["lift"].max(),
    "drop_duplicates": lambda frame: frame.drop_duplicates("antecedents"),
    "sort": lambda frame: frame.sort_values("antecedents"),
    "merge": lambda frame: frame.merge(frame, on=SIDES),
    "subset": lambda frame: frame[frame["antecedents"] >= frame["antecedents"][0]],
}


@pytest.fixture(scope="module")
def rules():
    found = miners.find_rules(datasets.generate("T10.I4.D20K"), min_support=0.002, min_confidence=0.5)
    assert len(found) > 100_000
    return found.select(slice(100_000))


@pytest.mark.parametrize("operation", IN_PANDAS)
def test_frames(benchmark, rules, operation):
    assert len(benchmark.pedantic(IN_PANDAS[operation], [rules.to_frame()], rounds=3))


@pytest.mark.parametrize(("extension", "size"), [("csv", 100_000), ("parquet", 100_000), ("xlsx", 5000)])
def test_writing_batches(benchmark, rules, tmp_path, extension, size):
    batches = list(map(rules.select, np.split(np.arange(size), 5)))
    assert (
        benchmark.pedantic(datasets.write, [batches, tmp_path / f"out.{extension}"], rounds=3, warmup_rounds=1) == size
    )


@pytest.mark.parametrize("plot", ["plot", "graph"])
def test_plots(benchmark, rules, plot):
    assert benchmark.pedantic(lambda: getattr(rules, plot)(ax=Figure((10, 7.5)).subplots()), rounds=3).collections
