"""The files of one data set, as loaders that Dask workers can call."""

import functools
import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from miners.algorithms.count_distribution.partition import Loader, Partition
from miners.datasets.reading import ReadOptions, read_part
from miners.errors import InputError
from miners.inputs.encoded import IdColumns
from miners.inputs.notes import listed

Location = str | os.PathLike[str]


def partitions(files: Location | Iterable[Location], layout: str | None = None, **options: Any) -> list[Loader]:
    """A loader for each file, for `mine_partitioned`. Nothing is read here.

    `files` is a folder, a pattern such as "sales/*.parquet", a file, or a list of those. The workers must see them
    under the same paths. The other arguments are those of `read`.
    """
    checked = ReadOptions.checked({"layout": layout, **options})
    locations = [files] if isinstance(files, str | os.PathLike) else files
    paths = dict.fromkeys(path.resolve() for location in locations for path in _files_at(Path(location).expanduser()))
    return [functools.partial(_load, path, checked, is_only=len(paths) == 1) for path in paths]


def _files_at(location: Path) -> list[Path]:
    if location.is_file():
        return [location]
    pattern = str(location) if not location.is_dir() else f"{glob.escape(str(location))}/**"
    # Path.glob takes no absolute pattern, and would list hidden files.
    matches = [Path(name) for name in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
    # Spark and its kin keep their own records under names such as _SUCCESS and _temporary/.
    found = [
        path
        for path in matches
        if path.is_file() and not any(name.startswith("_") for name in path.parts if name not in location.parts)
    ]
    if not found:
        raise InputError(f"there are no files at {location}")
    extensions = sorted({path.suffix.lower() for path in found if not path.suffix[1:].isdigit()})
    if location.is_dir() and len(extensions) > 1:
        raise InputError(f"{location} holds {listed(extensions)} files; choose with a pattern such as '*.parquet'")
    return found


def _load(path: Path, options: ReadOptions, is_only: bool) -> Partition:
    reading = read_part(path, options)
    if not len(reading.data):
        return Partition(reading.data, str(path))
    if reading.cut_by_count and not is_only:
        raise InputError(
            f"{path}: each file would bin column {reading.cut_by_count[0]!r} in its own way; "
            "give the edges with --bins, or --ignore the column"
        )
    read_as = {"layout": reading.layout, "separator": reading.separator, "columns": sorted(map(str, reading.columns))}
    keys = _keys_as_text(reading.data.id_columns) if reading.layout == "long" and not is_only else None
    return Partition(reading.data, str(path), {option: value for option, value in read_as.items() if value}, keys)


def _keys_as_text(ids: IdColumns) -> Any:
    """A key may be a number in one file and a text in another."""
    return pc.binary_join_element_wise(*(pa.array(part).cast(pa.string()) for part in ids), "\0")
