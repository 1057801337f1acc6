"""How one `Job` is run, timed and checked. Each contender runs in a worker process of its own.

In the calling process:
    jobs         what is measured, and the limits
    machines     this machine, or the workers of a Dask cluster
    workers      starts the worker processes, holds them to their caps, and ends those that are not needed
    checking     compares each answer with the reference
    fingerprint  the libraries and the machine
In the worker processes:
    serving      the fork server, and the loop that answers requests
    timing       warm-up and clock
    resident     peak memory
    oracle       the reference: what each kind of algorithm should return
    differences  how two answers differ and overlap
In both:
    contenders/  all that can be run, behind one interface
    sources      the code that a contender runs
    endings      the messages of runs that gave no answer
"""

from miners.experiments.harness.jobs import Dataset, Job, RunLimits

__all__ = ["Dataset", "Job", "RunLimits"]
