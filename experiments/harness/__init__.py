"""Measuring algorithms: describe `Job`s, string them into `Curve`s, `measure` them, and `load` the rows again."""

from miners.experiments.harness.checking import DisagreementError, require_agreement
from miners.experiments.harness.jobs import Curve, Dataset, Job, Limits
from miners.experiments.harness.running import measure
from miners.experiments.harness.store import load

__all__ = ["Curve", "Dataset", "DisagreementError", "Job", "Limits", "load", "measure", "require_agreement"]
