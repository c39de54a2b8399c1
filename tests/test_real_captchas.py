import io
import subprocess
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from course_utils import real_captchas
from course_utils.captcha import STYLES, generate
from course_utils.errors import InputError
from course_utils.real_captchas import NAME, Archive, fetch, split
from tests.kernel import Kernel

IMAGES = {f"{number:02}.png": bytes([number]) * 50 for number in range(10)}


@pytest.fixture(scope="module")
def content():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{NAME}/", "")
        archive.writestr(f"{NAME}/.DS_Store", "x")
        for name, image in IMAGES.items():
            archive.writestr(f"{NAME}/{name}", image)
            archive.writestr(f"__MACOSX/{NAME}/._{name}", "x")
    return buffer.getvalue()


@pytest.fixture
def server(content, tmp_path, monkeypatch):
    """A loopback server whose paths each behave, or misbehave, in one way."""
    requests, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path == "/missing":
                return self.send_error(404)
            if self.path == "/silent":
                return finished.wait()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) * (1 + (self.path == "/long"))))
            self.end_headers()
            bodies = {
                "/truncated": content[:100],
                "/altered": content[:-1] + b"!",
                "/long": content * 2,
            }
            self.wfile.write(bodies.get(self.path, content))

        def log_message(self, *_):
            pass

    hashed = subprocess.run(["git", "hash-object", "--stdin"], input=content, capture_output=True)
    monkeypatch.setenv("COURSE_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("COURSE_OFFLINE")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()

        def build_archive(path):
            url = f"http://127.0.0.1:{httpd.server_port}/{path}"
            return Archive(url, hashed.stdout.decode().strip(), len(IMAGES))

        build_archive.requests = requests
        yield build_archive
        finished.set()
        httpd.shutdown()


def test_downloads_once(server, tmp_path):
    assert fetch(server("good")) == fetch(server("good")) == tmp_path / NAME
    assert {path.name: path.read_bytes() for path in (tmp_path / NAME).iterdir()} == IMAGES
    assert server.requests == ["/good"]
    assert list(tmp_path.iterdir()) == [tmp_path / NAME]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing", "Not Found"),
        ("truncated", "could not be downloaded.*100 bytes read"),
        ("altered", "checksum"),
        ("long", "checksum"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, path, cause):
    with pytest.raises(InputError, match=cause):
        fetch(server(path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("limit", "seconds", "path", "cause"),
    [
        ("READ_TIMEOUT_SECONDS", 0.05, "silent", "timed out"),
        ("TOTAL_TIMEOUT_SECONDS", -1, "good", "not finished"),
    ],
)
def test_a_slow_server_times_out(server, monkeypatch, limit, seconds, path, cause):
    monkeypatch.setattr(real_captchas, limit, seconds)
    with pytest.raises(InputError, match=cause):
        fetch(server(path))


def test_offline_makes_no_request(server, monkeypatch):
    monkeypatch.setenv("COURSE_OFFLINE", "1")
    with pytest.raises(InputError, match="COURSE_OFFLINE"):
        fetch(server("good"))
    assert not server.requests


def test_an_interrupt_while_extracting_leaves_no_partial_set(server, tmp_path, monkeypatch):
    write = Path.write_bytes

    def write_or_interrupt(path, image):
        assert not (tmp_path / NAME).exists()
        if path.name == "05.png":
            raise KeyboardInterrupt
        write(path, image)

    monkeypatch.setattr(Path, "write_bytes", write_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch(server("good"))
    assert not list(tmp_path.iterdir())


def test_a_changed_directory_is_refused_and_kept(server):
    directory = fetch(server("good"))
    (directory / "mine.png").write_bytes(b"mine")
    with pytest.raises(InputError, match="11 images, not 10"):
        fetch(server("good"))
    assert (directory / "mine.png").read_bytes() == b"mine"


def test_split_follows_the_order_of_names(server):
    parts = [[int(path.stem) for path in part] for part in split(fetch(server("good")))]
    assert parts == [[0, 1, 2, 5, 6, 7], [3, 8], [4, 9]]


def test_chapter_08_mixes_images_of_two_widths_in_a_batch():
    kernel = Kernel("08")
    style = STYLES["lookalike"]
    kernel["alphabet"] = style.alphabet
    kernel.run_cell("def stream_batches", ("BATCH_SIZE = 16", "BATCH_SIZE = 4"))
    kernel.run_cell("def mix_batches")
    sources = generate(2, style), generate(2, replace(style, width=300))
    pixels, widths, _ = next(kernel["mix_batches"](*sources))
    assert pixels.shape == (4, 32, 192) and widths.tolist() == [128, 128, 192, 192]
    kernel["BATCH_SIZE"] = 1
    with pytest.raises(InputError, match="multiple of the 2 sources"):
        next(kernel["mix_batches"](*sources))


def test_the_real_set(reference):
    parts = split(fetch())
    assert [len(part) for part in parts] == [624, 208, 208]
    assert len({path.stem for part in parts for path in part}) == 1040
