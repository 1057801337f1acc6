"""What is run from a shell.

cli/       the command line
comparing  `miners compare`
redraw     `miners plot`
compiling  `miners compile`
papers/    `miners reproduce`: its studies, claims and report
speed/     `miners speed`: its study and page
report/    from saved rows to plots, tables and pages
study/     what to measure, what is still missing, and the statistics
harness/   how one run is timed and checked, in a worker process
cluster    connecting to Dask
"""

from typing import TYPE_CHECKING

from miners.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from miners.experiments.comparing import compare as compare
    from miners.experiments.harness.checking import DisagreementError as DisagreementError
    from miners.experiments.papers.run import reproduce as reproduce
    from miners.experiments.redraw import plot as plot
    from miners.experiments.study.regressions import diff as diff
    from miners.experiments.study.store import load as load

_MODULES = {
    "DisagreementError": "miners.experiments.harness.checking",
    "compare": "miners.experiments.comparing",
    "diff": "miners.experiments.study.regressions",
    "load": "miners.experiments.study.store",
    "plot": "miners.experiments.redraw",
    "reproduce": "miners.experiments.papers.run",
}

__getattr__ = lazy_exports(__name__, _MODULES)
