"""What to measure, what is still missing, and what the numbers allow one to say.

definition   a study file's keys
values       what each kind of value may be
grid         from a study to its curves of jobs
data         the data sets of a study, and the supports that suit them
curves       `Curve`, the engine's input
measuring    `measure`: measures and saves the points that the folder lacks
points       what is known of each point beforehand, and the key by which a saved one is found
schedule     the contenders' turns
overlaps     what unlike answers share
store        the journal and the saved rows
folders      care for what an output folder already holds
statistics   ratios of times with their intervals
regressions  two folders, point by point
repeating    the command that repeats a comparison
"""

from miners.experiments.study.curves import Curve
from miners.experiments.study.grid import Study, read_study
from miners.experiments.study.measuring import measure
from miners.experiments.study.store import load

__all__ = ["Curve", "Study", "load", "measure", "read_study"]
