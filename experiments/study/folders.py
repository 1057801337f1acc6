"""Care for what an output folder already holds. A file is replaced only if we wrote it, and nobody has changed it."""

import contextlib
import hashlib
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from miners.datasets.files import atomic_write
from miners.errors import InputError
from miners.experiments.study.store import FINISHED, read_rows

EARLIER = "earlier"
WRITTEN = ".written.json"  # the name and hash of each file of the report

_PAGES = (".md", ".html")
_MARKS_OF_FORMAT_1 = (b"Code fingerprint: ", b"| Algorithm | ")  # one is in each page that came with that format


def require_own_folder(folder: Path, report: str, files: Iterable[str]) -> None:
    """Before any measuring, refuse a folder of another command's, or in which these files are someone else's."""
    if any(row["report"] != report for row in read_rows(folder / FINISHED)):
        raise InputError(f"{folder} holds the results of another command: choose another folder")
    _require_ours(folder, files)


@contextlib.contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder for a report's files, which then move to `folder`. Edited ones there are set aside."""
    with tempfile.TemporaryDirectory(prefix="miners-report-") as name:
        yield (drafts := Path(name))
        made = {file.relative_to(drafts).as_posix(): _hash(file) for file in drafts.rglob("*") if file.is_file()}
        present = {name: _hash(folder / name) for name in made if (folder / name).is_file()}
        changing = [name for name in made if present.get(name) != made[name]]
        _require_ours(folder, changing)
        # A picture of format 1 that is not redrawn now must still be known for ours when it is.
        others = (Path(name).with_suffix(kind).as_posix() for name in made for kind in (".pdf", ".svg"))
        written = {name: "" for name in others if _came_with_format_1(folder / name, folder)} | _written(folder)
        _move_aside(folder, [name for name in changing if name in present and present[name] != written.get(name)])
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / WRITTEN) as draft:  # first, so that after a kill they are known to be ours
            draft.write_text(json.dumps(written | made, indent=0, sort_keys=True) + "\n", encoding="utf-8")
        for name in changing:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / name) as draft:
                draft.write_bytes((drafts / name).read_bytes())


def written_files(folder: Path) -> list[str]:
    return [name for name in _written(folder) if (folder / name).is_file()]


def set_aside(folder: Path) -> None:
    """Move the saved measurements, and the files made from them, into a new numbered folder in `earlier`."""
    stems = ["report", "time", "memory", "candidates", "size"]
    of_format_1 = [file.name for stem in stems for file in folder.glob(f"{stem}.*")] + ["measurements.csv"]
    made = written_files(folder) or [name for name in of_format_1 if _came_with_format_1(folder / name, folder)]
    _move_aside(folder, [name for name in (*made, WRITTEN, FINISHED) if (folder / name).exists()])


def _move_aside(folder: Path, names: list[str]) -> None:
    numbered = (folder / EARLIER / str(number) for number in itertools.count(1))
    target = next(each for each in numbered if not each.exists())
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(target / name)


def _require_ours(folder: Path, names: Iterable[str]) -> None:
    written = _written(folder)
    for name in names:
        file = folder / name
        if file.is_symlink() or (file.exists() and name not in written and not _came_with_format_1(file, folder)):
            raise InputError(f"{file} is in the way, and is not a result: move it, or choose another folder")


def _came_with_format_1(file: Path, folder: Path) -> bool:
    """That release kept no list of its files. So those that may be its own are set aside, and never replaced."""
    if (folder / WRITTEN).exists() or not file.is_file():
        return False
    if file.suffix in _PAGES:
        return any(mark in file.read_bytes() for mark in _MARKS_OF_FORMAT_1)
    pages = [folder / name for name in ("README.md", "report.md", "report.html")]
    has_page = any(_came_with_format_1(page, folder) for page in pages)
    return has_page and file.suffix in (".csv", ".tex", ".png", ".pdf", ".svg", ".json")


def _written(folder: Path) -> dict[str, str]:
    try:
        listed = json.loads((folder / WRITTEN).read_bytes())
        return {name: digest for name, digest in listed.items() if ".." not in name.split("/") and name[0] != "/"}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, AttributeError, IndexError):
        raise InputError(f"{folder / WRITTEN} is not our list of the report's files: choose another folder") from None


def _hash(file: Path) -> str:
    return hashlib.blake2b(file.read_bytes(), digest_size=8).hexdigest()
