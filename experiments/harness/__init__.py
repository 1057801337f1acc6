"""Measuring algorithms: describe `Job`s, string them into `Curve`s, `measure` them, and `load` the rows again.

In the calling process:
    jobs         what is measured, and the limits
    running      `measure`: hands each point to a station, has it checked, and saves it
    stations     this machine, or the workers of a Dask cluster
    worker       starts the worker process, and holds it to its caps
    checking     compares each answer with the reference
    store        the journal and the saved rows
    folders      care for what an output folder already holds
    fingerprint  the code, libraries and machine
In the worker process:
    serving      the loop that answers requests
    timing       warm-up, clock and repeats
    resident     peak memory
    differences  how a wrong answer differs
In both:
    contenders/  all that can be run, behind one interface
    endings      the messages of runs that gave no answer
"""

from miners.experiments.harness.checking import DisagreementError, require_agreement
from miners.experiments.harness.jobs import Curve, Dataset, Job, Limits
from miners.experiments.harness.running import measure
from miners.experiments.harness.store import load

__all__ = ["Curve", "Dataset", "DisagreementError", "Job", "Limits", "load", "measure", "require_agreement"]
