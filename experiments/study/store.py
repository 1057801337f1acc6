"""Measurements on disk: one JSON object a line, in a journal while a run lasts and in one file once it has ended."""

import contextlib
import json
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

import pandas as pd

from miners.datasets.files import atomic_write
from miners.errors import InputError
from miners.experiments.harness.jobs import Row
from miners.experiments.study.data import without_value

FORMAT = 2
FINISHED = "measurements.jsonl"
UNFINISHED = "measurements.unfinished.jsonl"

PRESENTATION = [
    "title",
    "caption",
    "baseline",
    "figure",
    "target",
    "side",
    "group",
]  # the study's wishes for its report
_NUMBERS = [
    "seconds", "seconds_min", "seconds_max", "peak_bytes", "size", "passes", "candidates", "itemsets", "tree_nodes",
    "tree_bytes", "tree_seconds", "updates", "nodes_visited", "compile_seconds", "density", "mean_length", "max_length",
]  # fmt: skip
_TEXTS = ["message", "difference", "panel", "commit", "title", "caption", "baseline", "side", "data_digest", "turn"]
_TEXTS += ["started", "package", "group"]
COLUMNS = [
    "experiment", "curve", "swept", "x", "algorithm", "data", "rows", "items", "min_count", "threads", "status",
    "check", *_NUMBERS, *_TEXTS, "digest", "shared", "checked_by", "part", "task", "start", "options", "is_plug_in",
    "runs", "candidates_per_pass", "itemsets_per_pass", "seed", "time_cap", "memory_cap", "machine", "host",
    "versions", "code", "command", "date", "report", "figure", "target", "skipped", "format",
]  # fmt: skip
# A point's place in a study. Files that were joined by hand can differ in any of these.
PLACE = ["experiment", "panel", "curve", "swept", "x", "data", "seed", "rows", "min_count", "threads", "task"]


class Journal:
    """The points of a run that has not ended. The next run in the same folder takes them up."""

    def __init__(self, folder: Path) -> None:
        import fcntl  # Windows lacks it, and can still read and draw measurements

        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._file = (folder / UNFINISHED).open("a", encoding="utf-8")
        with contextlib.ExitStack() as on_error:
            on_error.callback(self._file.close)
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another run is measuring into {folder}") from None
            self.finished, self.rows = read_rows(folder / FINISHED), read_rows(folder / UNFINISHED)
            on_error.pop_all()
        self._file.truncate((folder / UNFINISHED).read_bytes().rfind(b"\n") + 1)  # a line that a kill cut short

    def add(self, row: Row) -> None:
        self._file.write(_line(row))
        self._file.flush()
        os.fsync(self._file.fileno())

    def finish(self, rows: list[Row], jobs: Container[str]) -> None:
        """Save these rows as the folder's measurements, and take the jobs of these keys out of the journal."""
        _write(self._folder / FINISHED, rows)
        # Other jobs belong to another interrupted run, which can still be resumed.
        if waiting := [row for row in self.rows if row["key"] not in jobs]:
            _write(self._folder / UNFINISHED, waiting)
        else:
            (self._folder / UNFINISHED).unlink()

    def close(self) -> None:
        self._file.close()


def load(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """The measurements saved in a folder, one row a point: those of ended runs or, failing any, the journal's."""
    if not (rows := saved_rows(Path(folder).expanduser())):
        raise InputError(f"there are no measurements in {folder}: it has no {FINISHED}")
    return to_frame(rows)


def saved_rows(folder: Path) -> list[Row]:
    rows = read_rows(folder / FINISHED) or _of_latest_commands(read_rows(folder / UNFINISHED))
    return list({json.dumps([row.get(name) for name in (*PLACE, "options")]): row for row in rows}.values())


def read_rows(path: Path) -> list[Row]:
    return list(_parse(path)) if path.exists() else []


def to_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Every frame has all of `COLUMNS`, followed by the jobs' own named numbers."""
    rows = list(rows)
    extras = pd.DataFrame([row.get("extras", {}) for row in rows])
    frame = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(_NUMBERS, float))
    frame = frame.assign(**{name: [row.get(name, "") for row in rows] for name in _TEXTS})
    frame["format"] = frame["format"].fillna(FORMAT).astype(int)
    return frame.join(extras.rename(columns={name: f"{name}_extra" for name in COLUMNS}))


def _of_latest_commands(rows: list[Row]) -> list[Row]:
    """A journal may hold several interrupted runs of one experiment, which must not be mixed in one figure."""
    latest = {row["experiment"]: row["command"] for row in rows}
    return [row for row in rows if row["command"] == latest[row["experiment"]]]


def _write(path: Path, rows: list[Row]) -> None:
    with atomic_write(path) as draft:
        draft.write_text("".join(map(_line, rows)), encoding="utf-8")


def _line(row: Row) -> str:
    return json.dumps({"format": FORMAT} | row, default=lambda number: number.item()) + "\n"


def _parse(path: Path) -> Iterator[Row]:
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
        row = None
        with contextlib.suppress(ValueError):
            row = json.loads(line)
        is_cut_short = path.name == UNFINISHED and not line.endswith(b"\n") and b'{"format"'.startswith(line[:9])
        if not line.strip() or (row is None and is_cut_short):
            continue
        if not isinstance(row, dict) or not isinstance(row.get("format"), int) or "experiment" not in row:
            raise InputError(f"{path}, line {number}: not a measurement; remove that line to use the others")
        if row["format"] > FORMAT:
            raise InputError(f"{path} has format {row['format']}, which needs a later release of miners")
        yield _added_to_format_1(row) | row if row["format"] == 1 else row


def _added_to_format_1(row: Row) -> Row:
    """It named neither a row's report nor its panel. Its own fields stay as they are."""
    family, swept, data = str(row["experiment"]).partition("/")[0], row.get("swept", ""), row.get("data", "")
    if family != "compare":
        return {"report": "speed" if family == "speed" else "reproduce", "panel": ""}
    return {"report": "compare", "panel": without_value(data, swept) if swept.startswith("QUEST ") else data}
