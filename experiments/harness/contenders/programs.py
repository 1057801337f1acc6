"""A user's own algorithm as a program with the FIMI workshop's command line."""

import functools
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.datasets.export.fimi import parse_itemsets
from miners.errors import InputError, MinersError
from miners.experiments.harness.contenders import answers
from miners.experiments.harness.contenders.base import PlugIn, Result
from miners.experiments.harness.contenders.launching import HeldProgram
from miners.experiments.harness.endings import exit_message
from miners.experiments.harness.jobs import Form, Job
from miners.rules.result import Rules

_FIELD = re.compile(r"\{(\w+)\}")
_RULE = re.compile(r"\s*(\d[\d\s]*)=>\s*(\d[\d\s]*)\((\d+)\)\s*")
_EMPTY_SET = re.compile(rb"\A\s*\(|\n\s*\(\d+\)\s*\Z")  # first or last, where programs put it
_CHUNK_BYTES = 1 << 20


class Call(NamedTuple):
    program: HeldProgram
    output: Path


class Program(PlugIn):
    """`command INPUT MINIMUM-COUNT OUTPUT`, which writes a line such as `1 4 7 (25)` for each frequent set.

    A command with `{input}` in it places `{min_count}`, `{output}`, `{threads}` and its options itself. With a
    `setup`, its input is the path that this returns.
    """

    def __init__(self, name: str, options: dict[str, Any], command: str) -> None:
        super().__init__(name, options)
        try:
            first, *rest = shlex.split(command) or [""]
        except ValueError as error:
            raise InputError(f"cannot read the command in {name}: {error}") from None
        # A path in a variable stays out of the study file and the saved rows.
        self._first_as_written = first
        self._words = [os.path.expandvars(first).replace("{python}", sys.executable), *rest]
        if "{input}" not in command:
            self._words += ["{input}", "{min_count}", "{output}"]
        self._fields = {field for word in self._words for field in _FIELD.findall(word)}

    @property
    def is_available(self) -> bool:
        return not self._words[0].startswith("$")

    def form(self, job: Job) -> Form:
        return Form.PREPARED if job.setup else Form.FILE

    def validate(self, job: Job) -> None:
        if not shutil.which(self._words[0]):
            raise InputError(f"cannot run {self._words[0]!r}: there is no such program, or it is not executable")
        own_fields = self._fields - {"input", "min_count", "output", "threads"}
        self.require_known_options(self.chosen, sorted({*own_fields, *self.options_of_setup(job), *self.defaults}))
        if "output" not in self._fields and job.check == "answer":
            raise InputError(f'{self.name} has no {{output}}: if it only counts, give it check = "size" in a study')

    def source_files(self) -> list[Path]:
        files = [Path(word) for word in self._words[1:] if os.path.isfile(word)]  # noqa: PTH113 - a word may be too long
        return [*files, Path(shutil.which(self._words[0]) or "")]

    def fresh(self, given: Path, job: Job) -> Call:
        folder = Path(tempfile.gettempdir())  # the worker's own
        (output := folder / "output.dat").unlink(missing_ok=True)
        values = {"input": given, "min_count": job.min_count, "output": output, "threads": job.threads}
        values |= self.min_confidence(job) | self.options
        words = [_FIELD.sub(lambda field: str(values.get(field[1], field[0])), word) for word in self._words]
        return Call(HeldProgram(words, folder), output)

    def run(self, given: Call, job: Job) -> Result:
        code, peak_bytes = given.program.run()
        if code:
            errors = given.program.errors().replace(os.fsencode(self._words[0]), os.fsencode(self._first_as_written))
            raise MinersError(exit_message(code, errors))
        if "output" in self._fields and not given.output.exists():
            raise MinersError("wrote no output file")
        result = Result(given)
        if (job.rules or job.rule_counts) and not self._wrote_rules(given.output):
            result = self.with_rules(self._itemsets(given.output, job, has_subsets=self.family is Family.ALL), job)
        result.peak_bytes = peak_bytes
        return result

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        if not isinstance(call := result.found, Call):
            return super().answer(result, job)
        return _read_rules(call.output, job) if self._wrote_rules(call.output) else self._itemsets(call.output, job)

    def size(self, result: Result, job: Job) -> int:
        """Its lines or, if it has no output file, the total that it prints, in each case without the empty set."""
        if not isinstance(call := result.found, Call):
            return super().size(result, job)
        if "output" in self._fields:
            return _count_lines_and_remove(call.output)
        # FIMI's programs print the total, and then the number of each length from 0.
        if not (numbers := re.findall(rb"(?m)^\s*(\d+)\s*$", call.program.printed())):
            raise MinersError("printed no number of itemsets")
        return int(numbers[0]) - sum(map(int, numbers[1:2]))

    def _wrote_rules(self, output: Path) -> bool:
        with output.open("rb") as file:
            return self.family is Family.RARE_CONSEQUENT or b"=>" in file.readline()

    def _itemsets(self, output: Path, job: Job, has_subsets: bool = True) -> Itemsets:
        try:
            sets, counts = parse_itemsets(output)
        except InputError as error:
            raise MinersError(f"in its output, {error}") from None
        if len(sets) and not pa.types.is_integer(sets.type.value_type):
            raise MinersError("wrote items that are not the numbers of its input")
        data, codes = job.data.transactions, sets.values.cast(pa.int64()).to_numpy()
        _require_known_codes([codes.min(initial=0), codes.max(initial=0)], job)
        # Digests go by a label's text; counting subsets in the data needs the labels themselves.
        labels = pa.array([str(label) for label in data.labels] if has_subsets else data.labels)
        return answers.itemsets_of(type(sets).from_arrays(sets.offsets, labels.take(codes)), counts, data, has_subsets)


def _read_rules(output: Path, job: Job) -> Rules:
    rules, labels = [], job.data.transactions.labels
    for line in filter(str.strip, output.read_text(errors="replace").splitlines()):
        if not (match := _RULE.fullmatch(line)):
            raise MinersError(f"wrote {line[:60]!r}, where a rule such as '1 4 => 7 (25)' belongs")
        sides = [[int(code) for code in side.split()] for side in match.group(1, 2)]
        _require_known_codes([*sides[0], *sides[1]], job)
        rules.append(([[labels[code] for code in side] for side in sides], int(match[3])))
    return answers.as_rules(rules, job.data.transactions)


def _require_known_codes(codes: list[int], job: Job) -> None:
    for code in codes:
        if not 0 <= code < job.data.transactions.n_items:
            raise MinersError(f"wrote the item {code}, which is not in its input")


def _count_lines_and_remove(output: Path) -> int:
    """Sizes are checked where files are huge, so the file does not wait on the disk for the program's next turn."""
    with output.open("rb") as file:
        lines = sum(chunk.count(b"\n") for chunk in iter(functools.partial(file.read, _CHUNK_BYTES), b""))
        file.seek(max(0, file.tell() - 100))
        tail = file.read()
        file.seek(0)
        has_empty_set = _EMPTY_SET.search(file.read(100) + b"-" + tail)
    output.unlink()
    return lines + (tail[-1:] not in b"\n") - bool(has_empty_set)
