"""What is run from a shell.

harness/     measures and checks algorithms in worker processes, and saves the rows
report/      plots, tables and pages
comparison/  `miners compare`
papers/      `miners reproduce`
speed/       `miners speed`
redraw       `miners plot`
cluster      connecting to Dask
cli/         the command line
"""

from typing import TYPE_CHECKING

from miners.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from miners.experiments.comparison.run import compare as compare
    from miners.experiments.harness.checking import DisagreementError as DisagreementError
    from miners.experiments.harness.store import load as load
    from miners.experiments.papers.run import reproduce as reproduce
    from miners.experiments.redraw import plot as plot

_MODULES = {
    "DisagreementError": "miners.experiments.harness.checking",
    "compare": "miners.experiments.comparison.run",
    "load": "miners.experiments.harness.store",
    "plot": "miners.experiments.redraw",
    "reproduce": "miners.experiments.papers.run",
}

__getattr__ = lazy_exports(__name__, _MODULES)
