"""The command `rules`."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from miners import datasets
from miners.core.display import counted
from miners.errors import InputError
from miners.experiments.cli.declaring import Option
from miners.experiments.cli.explanation import explain_rule
from miners.experiments.cli.mining import Mining, MiningJob, print_remainder
from miners.experiments.cli.options import Data, FileOptions, Limits, Out, Seed, Show
from miners.experiments.cli.picture import PictureOptions
from miners.experiments.cli.ranking import RankingOptions
from miners.experiments.cli.rule_search import RuleOptions, find_rule_batches, find_rules

if TYPE_CHECKING:
    from miners import Rules


def rules(
    data: Data,
    mining: Mining,
    wanted: RuleOptions,
    ranking: RankingOptions,
    pictures: PictureOptions,
    reading: FileOptions,
    limits: Limits,
    out: Out = None,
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
    job = MiningJob(data, seed, reading, mining)
    job.check_output(out, "rules", others=pictures.paths)
    if explain is not None:
        if pictures.paths:
            raise InputError("--explain draws no plot")
        return explain_rule(job, explain, wanted, ranking, out)
    pictures.check()
    for measure in pictures.measures.values():
        ranking.require_measure(measure)
    if not mining.has_threshold():
        return job.offer_thresholds(out, *pictures.paths)

    if out and not (pictures.paths or ranking.needs_all_rules):
        n_found, found = _stream(
            find_rule_batches(job, wanted, ranking.pushed_down()), ranking, show, out, mining.threads
        )
    else:
        found = ranking.finish(find_rules(job, wanted, ranking.pushed_down()))
        n_found = len(found)
        with pictures.drawn(found, ranking.by, ranking.lowest_first):
            ranking.write(found, out, mining.threads)

    summary = f"Found {counted(n_found, 'rule')} with a confidence of at least {wanted.min_confidence:g}."
    ranking.print_best(summary, found, show)
    if not n_found:
        job.suggest_supports()
    print_remainder(n_found, show, "rule", out)


def _stream(
    batches: Iterable["Rules"], ranking: RankingOptions, show: int, out: Path, threads: int | None
) -> tuple[int, "Rules"]:
    """Write the rules while they are found. Return their number, and the few that are to be shown."""
    from miners.rules.best import Best

    best = Best(max(show, 1), ranking.by, ranking.lowest_first)
    return datasets.write(_Watched(batches, best.offer), out, threads), best.rules()


@dataclasses.dataclass
class _Watched:
    """Batches that are shown to a watcher on their way to the file."""

    batches: Iterable["Rules"]
    watch: Callable[["Rules"], None]

    def __iter__(self) -> Iterator["Rules"]:
        for batch in self.batches:
            self.watch(batch)
            yield batch

    def n_sets_at_least(self) -> int:
        return getattr(self.batches, "n_sets_at_least", lambda: 0)()
