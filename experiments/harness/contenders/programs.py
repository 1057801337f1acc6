"""A user's own algorithm as a program with the FIMI workshop's command line."""

import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from miners.core.itemsets import Itemsets
from miners.errors import InputError, MinersError
from miners.experiments.harness.contenders.base import Contender, Result
from miners.experiments.harness.endings import exit_message
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Form, Job

_FIMI_LINE = r"^[\d\s]*\(\d+\)\s*$"


class Program(Contender):
    """`command INPUT MINIMUM-COUNT OUTPUT`, which writes a line such as `1 4 7 (25)` for each frequent set."""

    is_plug_in = True

    def __init__(self, name: str, options: dict[str, Any], command: str) -> None:
        super().__init__(name, options)
        try:
            self._command = shlex.split(command) or [""]
        except ValueError as error:
            raise InputError(f"cannot read the command in {name}: {error}") from None

    def form(self, job: Job) -> Form:
        return Form.FILE

    def validate(self, job: Job) -> None:
        if not shutil.which(self._command[0]):
            raise InputError(f"cannot run {self._command[0]!r}: there is no such program, or it is not executable")
        self.require_known_options(self.options, [])
        if job.rules is not None or job.rule_counts:
            raise InputError(f"{self.name} finds itemsets only: the FIMI command line has no rules")

    def source_hash(self) -> str:
        files = map(Path, [shutil.which(self._command[0]) or "", *self._command[1:]])
        return short_hash(path.read_bytes() for path in files if path.is_file())

    def run(self, given: Path, job: Job) -> Result:
        output = given.with_name("output.txt")
        output.unlink(missing_ok=True)
        ended = subprocess.run(
            [*self._command, given, str(job.min_count), output], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if ended.returncode:
            raise MinersError(exit_message(ended.returncode, ended.stderr))
        if not output.exists():
            raise MinersError("wrote no output file")
        return Result(output)

    def answer(self, result: Result, job: Job) -> Itemsets:
        lines = pc.split_pattern(pa.scalar(result.found.read_text(), pa.large_string()), "\n").values
        lines = lines.filter(pc.match_substring_regex(lines, r"\S"))
        if len(wrong := lines.filter(pc.invert(pc.match_substring_regex(lines, _FIMI_LINE)))):
            raise MinersError(f"wrote {wrong[0].as_py()[:60]!r}, where a line such as '1 4 7 (25)' belongs")
        lines = lines.filter(pc.match_substring_regex(lines, r"^\s*\d"))  # the empty set is not compared
        halves = pc.split_pattern(pc.ascii_rtrim(lines, ") \t\r"), "(")
        counts = pc.list_element(halves, 1).cast(pa.int64()).to_numpy()
        sets = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pc.list_element(halves, 0)))
        labels, codes = job.data.transactions.labels, sets.values.cast(pa.int64()).to_numpy()
        if codes.max(initial=-1) >= len(labels):
            raise MinersError(f"wrote the item {codes.max()}, which is not in its input")
        named = pa.array([str(label) for label in labels], pa.string()).take(codes)  # digests go by a label's text
        return Itemsets.from_sets(
            pa.ListArray.from_arrays(sets.offsets, named), counts, n_rows=len(job.data.transactions)
        )
