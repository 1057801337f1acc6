"""The command `rules`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from miners import datasets
from miners.core.display import counted
from miners.datasets.files import atomic_write
from miners.errors import InputError
from miners.experiments.cli.explanation import explain_rule
from miners.experiments.cli.mining import Mining, Run, print_remainder
from miners.experiments.cli.options import Data, Limits, Out, Reading, Seed, Show, with_options
from miners.experiments.cli.picture import check_picture, draw
from miners.experiments.cli.ranking import Ranking
from miners.experiments.cli.rule_search import Wanted, find_rules
from miners.experiments.cli.terminal import figure, print_rows
from miners.rules.display import side_texts

if TYPE_CHECKING:
    from miners import Rules

_USUAL_MEASURES = ["count", "support", "confidence", "lift"]


@with_options(mining=Mining, wanted=Wanted, ranking=Ranking, reading=Reading, limits=Limits)
def rules(
    data: Data,
    mining: Mining,
    wanted: Wanted,
    ranking: Ranking,
    reading: Reading,
    limits: Limits,
    out: Out = None,
    plot: Annotated[Path | None, Option(help="Draw the rules into a .png, .svg or .pdf file.")] = None,
    show: Show = 20,
    rare_consequents: Annotated[
        bool, Option("--rare-consequents", help="Rules from any items to one item below --max-support.")
    ] = False,
    explain: Annotated[
        str | None,
        Option(help="Instead, give the counts and rows of a rule such as 'a, b -> c', and what keeps it out."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Find the association rules in a file or data set."""
    if rare_consequents:
        if mining.algorithm not in (None, "rare-rules") or mining.scheduler:
            raise InputError("--rare-consequents is a method of its own: drop --algorithm and --scheduler")
        mining.algorithm = "rare-rules"
    run = Run(data, seed, reading, mining)
    run.check_output(out, "rules")
    if explain is not None:
        if plot:
            raise InputError("--explain draws no plot")
        return explain_rule(run, explain, wanted, ranking, out)
    check_picture(plot)
    if not mining.has_threshold():
        return run.offer_thresholds(out, plot)

    found = ranking.finish(find_rules(run, wanted, ranking.pushed_down()))
    _save(found, ranking, out, plot, mining.threads)
    order = f" By {ranking.by}, {'lowest' if ranking.ascending else 'highest'} first:" if len(found) and show else ""
    print(f"Found {counted(len(found), 'rule')} with a confidence of at least {wanted.min_confidence:g}.{order}")
    if not len(found):
        print("Lower the support or the confidence, or loosen a filter.")
        run.suggest_supports()
    elif show:
        _print_rules(found.top(show, ranking.by, ranking.ascending), ranking.shown_measures)
    print_remainder(len(found), show, "rule", out)


def _save(found: "Rules", ranking: Ranking, out: Path | None, plot: Path | None, threads: int | None) -> None:
    """Write the file and the plot. If one fails, neither replaces an older one."""
    with contextlib.ExitStack() as drafts:
        if plot:
            draw(found, ranking, drafts.enter_context(atomic_write(plot)))
        if out:
            is_ordered = ranking.sort or ranking.ascending
            datasets.write(found.sort(ranking.by, ranking.ascending) if is_ordered else found, out, threads)


def _print_rules(best: "Rules", asked_for: list[str]) -> None:
    names = list(dict.fromkeys([*_USUAL_MEASURES, *asked_for]))
    columns = [list(map(figure, best.measure(name).tolist())) for name in names]
    if best.perfectly_sporadic is not None:
        names.append("sporadic")
        columns.append(["perfectly" if is_perfect else "imperfectly" for is_perfect in best.perfectly_sporadic])
    rows = [[*sides, *figures] for sides, *figures in zip(side_texts(best), *columns, strict=True)]
    print_rows(["if", "then", *names], rows, 2)
