"""Writing a file whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from miners.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a target that cannot be written, before any work is spent on it. Returns it with links followed."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return target


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, which replaces `path` if the block ends without an error."""
    target = check_writable(path)
    with tempfile.TemporaryDirectory(prefix=".miners-", dir=target.parent) as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
