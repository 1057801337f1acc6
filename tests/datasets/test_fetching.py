import hashlib
import http.server
import io
import socket
import threading
import zipfile

import pytest

from miners import datasets
from miners.datasets import catalogue, fetching
from miners.errors import InputError

CONTENT = b"1 2 3\n2 3\n" * 50
WHOLE = (200, CONTENT, len(CONTENT))
HALF = (200, CONTENT[:250], len(CONTENT))
BAD_GATEWAY = (502, b"", 0)
LOGIN_PAGE = (200, b"<html>Sign in</html>", 20)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    """An empty cache, and a catalogue entry `tiny`."""
    entry = catalogue.Entry("fimi/tiny.dat", hashlib.sha256(CONTENT).hexdigest(), "a test")
    monkeypatch.setitem(catalogue.CATALOGUE, "tiny", entry)
    monkeypatch.setenv("MINERS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    """A mirror on loopback that gives its `answers` in turn and records the `paths` asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            status, body, stated_length = server.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(stated_length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("MINERS_MIRROR", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(server):
    server.answers = [WHOLE]
    assert datasets.fetch("tiny").read_bytes() == CONTENT
    assert len(datasets.load("TINY")) == 100
    assert server.paths == ["/fimi/tiny.dat"]


def test_without_a_mirror_the_entry_s_own_address_is_used(server, monkeypatch):
    monkeypatch.setitem(catalogue.SERVERS, "fimi", server.url + "data/")
    monkeypatch.delenv("MINERS_MIRROR")
    server.answers = [WHOLE]
    datasets.fetch("tiny")
    assert server.paths == ["/data/tiny.dat"]


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Index", "other files")
        archive.writestr(name, content)
    return 200, buffer.getvalue(), len(buffer.getvalue())


@pytest.fixture
def uci(server, monkeypatch):
    """The loopback server in the place of both of UCI's addresses, and an entry `small` that it serves."""
    entry = catalogue.Entry("uci/small/small.data", hashlib.sha256(CONTENT).hexdigest(), "", archive="7/small.zip")
    monkeypatch.setitem(catalogue.CATALOGUE, "small", entry)
    monkeypatch.setitem(catalogue.SERVERS, "uci", server.url + "old/")
    monkeypatch.setattr(catalogue, "UCI_ARCHIVES", server.url + "new/")
    monkeypatch.delenv("MINERS_MIRROR")
    return server


@pytest.mark.parametrize("member", ["small.data", "small/small.data"])
@pytest.mark.parametrize("failures", [[(404, b"", 0)], [LOGIN_PAGE] * 3])
def test_uci_s_newer_address_is_tried_when_the_old_one_fails(uci, failures, member):
    uci.answers = [*failures, zipped(member, CONTENT)]
    assert datasets.fetch("small").read_bytes() == CONTENT
    assert uci.paths == ["/old/small/small.data"] * len(failures) + ["/new/7/small.zip"]


@pytest.mark.parametrize("answer", [zipped("small.data", b"1\n"), zipped("other.data", CONTENT), LOGIN_PAGE])
def test_an_archive_without_the_right_file_is_not_trusted(uci, cache, answer):
    uci.answers = [(404, b"", 0), *[answer] * 3]
    with pytest.raises(datasets.Unreachable, match=r"answered 404, and .* wrong SHA-256.* zip file"):
        datasets.fetch("small")
    assert files_in(cache) == []


def test_every_uci_set_has_both_addresses():
    assert all(bool(entry.archive) == entry.path.startswith("uci/") for entry in catalogue.CATALOGUE.values())


@pytest.mark.parametrize("failures", [[BAD_GATEWAY, LOGIN_PAGE], [HALF]])
def test_passing_failures_are_retried(server, failures):
    server.answers = [*failures, WHOLE]
    assert datasets.fetch("tiny").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([BAD_GATEWAY, LOGIN_PAGE, HALF], "broke off"),
        ([LOGIN_PAGE] * 3, "wrong SHA-256"),
        ([BAD_GATEWAY] * 3, "answered 502"),
        ([(404, b"", 0)], "answered 404"),
    ],
)
def test_a_failing_server_gives_a_clear_error_and_nothing_is_cached(server, cache, answers, cause):
    server.answers = list(answers)
    with pytest.raises(datasets.Unreachable, match=f"{cause}.*MINERS_MIRROR"):
        datasets.fetch("tiny")
    assert len(server.paths) == len(answers)
    assert files_in(cache) == []


def test_a_damaged_copy_in_the_cache_is_replaced(server):
    server.answers = [WHOLE, WHOLE]
    datasets.fetch("tiny").write_bytes(b"1\n")
    assert datasets.fetch("tiny").read_bytes() == CONTENT


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_server_out_of_reach(monkeypatch, listens):
    monkeypatch.setattr(fetching, "TIMEOUTS", (0.2, 0.2))
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        monkeypatch.setenv("MINERS_MIRROR", f"http://127.0.0.1:{port.getsockname()[1]}")
        with pytest.raises(datasets.Unreachable, match="cannot be reached"):
            datasets.fetch("tiny")


def test_tls_checks_stay_on(server, monkeypatch):
    import requests

    checks = []

    def send(adapter, request, *, verify, **_):
        checks.append(verify)
        raise requests.exceptions.SSLError("self-signed certificate")

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    monkeypatch.setenv("MINERS_MIRROR", server.url.replace("http", "https"))
    with pytest.raises(datasets.Unreachable, match="TLS"):
        datasets.fetch("tiny")
    assert len(checks) == 1
    assert checks[0]


def test_a_mirror_folder_is_checked_too(monkeypatch, tmp_path):
    monkeypatch.setenv("MINERS_MIRROR", str(tmp_path))
    with pytest.raises(datasets.Unreachable, match="not in the mirror"):
        datasets.fetch("tiny")
    copy = tmp_path / "fimi" / "tiny.dat"
    copy.parent.mkdir()
    copy.write_bytes(CONTENT[:-1])
    with pytest.raises(InputError, match="wrong SHA-256"):
        datasets.fetch("tiny")
    copy.write_bytes(CONTENT)
    assert datasets.fetch("tiny") == copy
