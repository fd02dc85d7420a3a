"""Against a server on the loopback interface. No test meets the real hub."""

import http.server
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gaitav.errors import WeightsError, naming
from gaitav.io import weights
from gaitav.io.weights import read_weights
from gaitav.vision.yunet import YUNET

PATH = f"/opencv/face_detection_yunet/resolve/{YUNET.revision}/face_detection_yunet_2023mar.onnx"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.content is None:
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.content = [], read_weights(YUNET)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GAITAV_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("GAITAV_MODELS")
        monkeypatch.setattr(weights, "_failures", {})
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def test_weights_are_downloaded_once_unless_they_are_damaged(hub, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(read_weights, [YUNET] * 3)) == [hub.content] * 3
    assert hub.asked == [PATH]
    next(tmp_path.rglob("*.onnx")).write_bytes(hub.content[::-1])
    assert read_weights(YUNET) == hub.content and hub.asked == [PATH] * 2


def test_detection_with_cached_weights_imports_nothing_slow(hub):
    read_weights(YUNET)
    code = (
        "import sys, numpy; from gaitav.vision import detect_face; detect_face(numpy.zeros((9, 9, 3), 'uint8'));"
        "print({'requests', 'jax', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert len(hub.asked) == 1


@pytest.mark.parametrize(("content", "cause"), [(None, "answers 403"), (b"Log in", "content differs")])
def test_a_failed_download_says_what_to_put_where_and_is_tried_again_only_later(
    hub, tmp_path, monkeypatch, content, cause
):
    right, hub.content = hub.content, content
    message = (
        rf"^cannot download http://127.0.0.1:\d+{PATH}: .*{cause}.*put {YUNET.name} in a .*GAITAV_MODELS$"
    )
    for _ in range(2):
        with pytest.raises(WeightsError, match=message), naming("photo.jpg"):
            read_weights(YUNET)
    assert len(hub.asked) == 1 and not list(tmp_path.rglob("*.onnx"))
    hub.content = right
    monkeypatch.setattr(weights, "_PAUSE_SECONDS", 0)
    assert read_weights(YUNET) == right


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(WeightsError, match=r"^cannot write .*cache.*GAITAV_MODELS$"):
        read_weights(YUNET)


def test_the_users_folder_is_the_only_source(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("GAITAV_MODELS", str(tmp_path))
    with pytest.raises(WeightsError, match=rf"{YUNET.name}: no such file.*Download .*{PATH} to that path"):
        read_weights(YUNET)
    (tmp_path / YUNET.name).write_bytes(hub.content[::-1])
    with pytest.raises(WeightsError, match=rf"not the file that gaitav knows.*{YUNET.sha256}"):
        read_weights(YUNET)
    (tmp_path / YUNET.name).write_bytes(hub.content)
    assert read_weights(YUNET) == hub.content
    assert not hub.asked and not (tmp_path / "cache").exists()
