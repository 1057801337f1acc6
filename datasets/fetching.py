"""Getting the catalogue's files, from their servers or a mirror, checked against their hashes."""

import contextlib
import hashlib
import io
import os
import zipfile
import zlib
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from miners.datasets.catalogue import Entry, require_entry
from miners.errors import InputError, MinersError
from miners.runtime import progress

RETRIES = 2
TIMEOUTS = (3.05, 8)  # seconds to connect, and seconds of silence after that


class Unreachable(MinersError):
    """Neither the cache nor the server (or the mirror in its place) has a sound copy of a data set."""

    @classmethod
    def because(cls, entry: Entry, cause: str) -> "Unreachable":
        return cls(
            f"cannot get {entry.path}: {cause}. Download {entry.address} elsewhere, save it as FOLDER/{entry.path} "
            "and set MINERS_MIRROR=FOLDER"
        )


class _ServerError(Exception):
    """What one server did in place of sending the file, such as "answered 404"."""


def fetch(name: str) -> Path:
    """The path of a catalogue set's file, which is downloaded unless the cache or a mirror folder has it.

    MINERS_MIRROR, a folder or a URL, replaces the upstream servers. MINERS_CACHE replaces the cache folder.
    """
    entry = require_entry(name)
    mirror = os.environ.get("MINERS_MIRROR", "")
    is_folder = bool(mirror) and urlsplit(mirror).scheme not in ("http", "https")
    if is_folder and (copy := Path(mirror.removeprefix("file://"), entry.path).expanduser()).is_file():
        if not _is_sound(copy, entry):
            raise InputError(f"{copy} has the wrong SHA-256: replace it with {entry.address}")
        return copy
    cached = _cache_folder() / entry.path
    if cached.is_file() and _is_sound(cached, entry):
        return cached
    cached.unlink(missing_ok=True)
    if is_folder:
        raise Unreachable.because(entry, f"it is not in the mirror {mirror}")
    urls = [f"{mirror.rstrip('/')}/{entry.path}"] if mirror else [entry.address, entry.archive_address]
    failures = []
    for url in filter(None, urls):
        try:
            return _download(entry, url)
        except _ServerError as failure:
            failures.append(f"{_host(url)} {failure}" + (" for its zip file" if url == entry.archive_address else ""))
    raise Unreachable.because(entry, ", and ".join(failures))


def _host(url: str) -> str:
    """Without a password that the address may hold."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("MINERS_CACHE") or pooch.os_cache("miners")).expanduser()


def _is_sound(file: Path, entry: Entry) -> bool:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == entry.sha256


def _download(entry: Entry, url: str) -> Path:
    import pooch
    import requests

    def attempt(url: str, draft: str, store: object) -> None:
        try:
            pooch.HTTPDownloader(progressbar=progress.is_shown(), timeout=TIMEOUTS)(url, draft, store)
        except requests.RequestException as error:
            if cause := _lasting_cause(error):  # Pooch would try again, and the wait would add up
                raise _ServerError(cause) from error
            raise
        if url == entry.archive_address:
            _unzip_in_place(Path(draft), Path(entry.path).name)

    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(_cache_folder(), "", {entry.path: entry.sha256}, {entry.path: url}, retry_if_failed=RETRIES)
    try:
        return Path(store.fetch(entry.path, downloader=attempt))
    except requests.HTTPError as error:
        failure = f"answered {error.response.status_code}"
    except requests.RequestException:
        failure = "broke off"
    except ValueError:
        failure = "sent a file with the wrong SHA-256"
    raise _ServerError(f"{failure} on the last of {RETRIES + 1} tries")


def _unzip_in_place(file: Path, member: str) -> None:
    """Leave the member for the check of the hash. What is no such archive stays, and fails that check."""
    with (
        contextlib.suppress(zipfile.BadZipFile, zlib.error, KeyError),
        zipfile.ZipFile(io.BytesIO(file.read_bytes())) as archive,
    ):
        file.write_bytes(archive.read({Path(name).name: name for name in archive.namelist()}[member]))


def _lasting_cause(error: Exception) -> str | None:
    """What the server did, if trying again at once would not help."""
    from requests import exceptions
    from urllib3.exceptions import MaxRetryError

    if isinstance(error, exceptions.SSLError):
        return "failed the TLS check"
    if isinstance(error, exceptions.Timeout) or any(isinstance(cause, MaxRetryError) for cause in error.args):
        return "cannot be reached"
    if isinstance(error, exceptions.HTTPError):
        status = error.response.status_code
        if status < HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.TOO_MANY_REQUESTS:
            return f"answered {status}"
    return None
