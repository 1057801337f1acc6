"""The commands `evaluate` and `recommend`, which apply saved rules to other data."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from miners import datasets
from miners.core.display import counted, printable, set_text
from miners.errors import InputError
from miners.experiments.cli import overwriting
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.explanation import parse_items
from miners.experiments.cli.mining import print_remainder, read_data
from miners.experiments.cli.options import Data, FileOptions, Limits, Out, Seed, Show, Threads
from miners.experiments.cli.ranking import RankingOptions
from miners.experiments.cli.terminal import figure, note, print_rows

if TYPE_CHECKING:
    from miners import Rules, Transactions

SavedRules = Annotated[Path, Argument(metavar="RULES", help="A file that `miners rules -o` wrote.")]
Like = Annotated[
    str | None, Option(metavar="DATA", help="For a table: the one that the rules came from, for its bins.")
]

_COMPARED = ("confidence", "lift")


def evaluate(
    rules: SavedRules,
    data: Data,
    ranking: RankingOptions,
    reading: FileOptions,
    limits: Limits,
    like: Like = None,
    out: Out = None,
    show: Show = 20,
    threads: Threads = None,
    seed: Seed = 0,
) -> None:
    """Count saved rules in other data, such as a held-out set."""
    _check_output(out, "rules", [rules, data, like])
    saved, rows = datasets.read_rules(rules), _read(data, like, seed, reading, out)
    _note_absent_items(saved, rows)
    originals = {f"original {name}": saved.measure(name) for name in _COMPARED}
    counted_there = saved.evaluate(rows, threads=threads).with_columns(originals)
    kept = ranking.finish(counted_there.where(**ranking.pushed_down(), threads=threads))
    ranking.write(kept, out, threads)
    passing = f"; {len(kept):,} kept" if len(kept) < len(saved) else ""
    summary = f"Counted {counted(len(saved), 'rule')} in {counted(len(rows), 'row')}{passing}."
    ranking.print_best(summary, kept, show, [f"original_{name}" for name in _COMPARED])
    print_remainder(len(kept), show, "rule", out)


def recommend(
    rules: SavedRules,
    reading: FileOptions,
    limits: Limits,
    data: Annotated[str | None, Argument(metavar="[DATA]", help="A file or data set of baskets.")] = None,
    basket: Annotated[
        list[str] | None, Option(help="Instead of DATA: a basket such as 'tea, jam'. Repeatable.")
    ] = None,
    top: Annotated[int, Option("--top", "-k", min=1, help="The most items for one basket.")] = 5,
    by: Annotated[str, Option("--sort", help="The measure that says which rule is best.")] = "confidence",
    like: Like = None,
    out: Out = None,
    show: Show = 20,
    threads: Threads = None,
    seed: Seed = 0,
) -> None:
    """Suggest items for baskets, by the best saved rules that fit them."""
    from miners import Transactions

    if (data is None) == (basket is None):
        raise InputError("give either DATA or --basket")
    _check_output(out, "frames", [rules, data, like])
    saved = datasets.read_rules(rules)
    if data is None:
        rows = Transactions.from_baskets(list(map(parse_items, basket or [])))
        _note_unknown_items(saved, rows)
    else:
        rows = _read(data, like, seed, reading, out)
    frame = saved.recommend(rows, top, by=by.replace("-", "_"), threads=threads)
    frame["rule"] += 1  # the command counts from 1
    if not rows.id_columns:
        frame["basket"] += 1
    if out:
        datasets.write(frame, out, threads)
    served = f"{frame['basket'].nunique():,} of {counted(len(rows), 'basket')}"
    print(f"Made {counted(len(frame), 'suggestion')}, for {served}.")
    if len(frame) and show:
        _print_suggestions(frame.head(show))
    print_remainder(len(frame), show, "suggestion", out)


def _check_output(out: Path | None, kind: str, inputs: list[Any]) -> None:
    if out:
        from miners.datasets.export.writing import check_target

        check_target(out, kind)
    overwriting.check_outputs([out], inputs)


def _read(source: str, like: str | None, seed: int, reading: FileOptions, out: Path | None) -> "Transactions":
    if like is None:
        return read_data(source, seed, reading, out)
    model = read_data(like, seed, reading, out)
    rest = dataclasses.replace(reading, bins=None, missing=None, columns=None, ignore=None)  # the model has these
    return datasets.read(source, **rest.keywords(), like=model)


def _note_absent_items(rules: "Rules", rows: "Transactions") -> None:
    from miners.rules.evaluation import ABSENT, codes_in

    if absent := [label for label, code in zip(rules.labels, codes_in(rows, rules), strict=True) if code == ABSENT]:
        note(f"No row holds {len(absent):,} of the rules' {counted(len(rules.labels), 'item')}: {_first(absent)}.")


def _note_unknown_items(rules: "Rules", rows: "Transactions") -> None:
    from miners.core.item_names import codes_among

    if unknown := [
        label for label, code in zip(rows.labels, codes_among(rows.labels, rules.labels), strict=True) if code < 0
    ]:
        note(f"No rule holds {_first(unknown)}.")


def _first(labels: list[Any]) -> str:
    return set_text(labels[:5]) + (" and others" if len(labels) > 5 else "")


def _print_suggestions(frame: Any) -> None:
    measures = frame.columns.drop(["basket", "item", "antecedents", "consequents", "rule"]).tolist()
    columns = [[printable(str(cell)) for cell in frame[name]] for name in ("basket", "item")]
    columns.append([set_text(sorted(items, key=str)) for items in frame["antecedents"]])
    columns += [list(map(figure, frame[name].tolist())) for name in measures]
    print_rows(["basket", "item", "because of", *measures], list(zip(*columns, strict=True)), 3)
