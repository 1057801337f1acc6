"""Getting the catalogue's files, from their servers or a mirror, checked against their hashes."""

import hashlib
import os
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
    return _download(entry, f"{mirror.rstrip('/')}/{entry.path}" if mirror else entry.address)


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
                raise Unreachable.because(entry, f"{host} {cause}") from error
            raise

    host = urlsplit(url).netloc.rpartition("@")[2]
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
    raise Unreachable.because(entry, f"{host} {failure} on the last of {RETRIES + 1} tries")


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
