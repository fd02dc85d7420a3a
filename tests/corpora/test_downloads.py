"""Against a server on the loopback interface. No test meets the real addresses."""

import http.server
import io
import re
import threading
import time
import zipfile

import pytest

from gaitav import GaitavError, load_data
from gaitav.io import motionsense, sp_sw_har
from gaitav.io.gait_trials import fingerprint_listing
from gaitav_datasets.motionsense import Motionsense
from gaitav_datasets.sp_sw_har import SpSwHar

TABLE, ZIP = "data_subjects_info.csv", "A_DeviceMotion_data.zip"


def files_of(folder, pattern, prefix=""):
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob(pattern)}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(name := self.path[1:])
        if (content := self.server.files.get(name)) is None:
            return self.send_error(404)
        if content == b"silent":
            return time.sleep(0.2)
        self.send_response(200)
        self.send_header("Content-Length", len(content) + 9 * (content == b"cut off"))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(copies, tmp_path, monkeypatch):
    """Stands in for both corpora's authors."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.walks = files_of(copies / "motionsense", "A*/*/*")
        server.asked, server.files = [], files_of(copies / "motionsense", TABLE) | {ZIP: zipped(server.walks)}
        for builder in (Motionsense, SpSwHar):
            here = f"http://127.0.0.1:{server.server_port}"
            addresses = [f"{here}/{each.rpartition('/')[2]}" for each in builder.DOWNLOAD.addresses]
            monkeypatch.setattr(builder, "DOWNLOAD", builder.DOWNLOAD._replace(addresses=addresses))
        content = fingerprint_listing(motionsense.list_motionsense(copies), motionsense.COLUMNS)
        monkeypatch.setattr(Motionsense, "content", content)
        monkeypatch.setenv("GAITAV_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def test_a_corpus_is_downloaded_once_however_its_numbers_are_written(server, tmp_path):
    rewritten = {
        name: each.replace(b"\n", b"\r\n").replace(b",-1,", b",-1.0000000001,")
        for name, each in server.walks.items()
    }
    others = {"__MACOSX/A_DeviceMotion_data/wlk_7/._sub_1.csv": b"\0", "../wlk_7/sub_9.csv": b"outside"}
    server.files[ZIP] = zipped(rewritten | others)
    assert not Motionsense().is_prepared() and not server.asked
    for _ in range(2):
        assert [each.name for each in load_data("motionsense").recordings] == ["wlk_7/sub_1", "wlk_7/sub_2"]
    assert server.asked == [TABLE, ZIP]
    kept = files_of(tmp_path / "datasets/downloads", "**/*.csv")
    assert len(kept) == 4 and all(name.startswith("motionsense/") for name in kept)


def test_parts_share_a_download_unless_it_is_damaged(server, copies, tmp_path, monkeypatch):
    archive = SpSwHar.DOWNLOAD.addresses[0].rpartition("/")[2]
    server.files[archive] = zipped(files_of(copies / "sp_sw_har", "**/*.csv", "sp-sw-har-dataset-1408d85/"))
    for name, part in sp_sw_har.PARTS.items():
        content = fingerprint_listing(sp_sw_har.list_sp_sw_har(copies, part), sp_sw_har.COLUMNS)
        monkeypatch.setitem(SpSwHar.CONTENTS, name, content)
    assert len(load_data("sp_sw_har,sp_sw_har/watch").recordings) == 4 and len(server.asked) == 1
    next(tmp_path.rglob("s01_01_sw.csv")).write_text("")
    next(tmp_path.glob("datasets/*/sp_sw_har/watch/*/features.json")).unlink()
    assert len(load_data("sp_sw_har", part="watch").recordings) == 2 and len(server.asked) == 2


@pytest.mark.parametrize(
    ("name", "content", "limits", "cause"),
    [
        (ZIP, None, {}, "the server answers 404"),
        (ZIP, b"<html>Log in</html>", {}, "not a zip"),
        (ZIP, b"cut off", {}, "the connection broke"),
        (TABLE, b"silent", {"silent_seconds": 0.05}, "does not answer in time"),
        (TABLE, b"slow", {"max_seconds": 0}, "not done after"),
        (ZIP, bytes(2000), {"max_bytes": 1000}, "larger than the limit"),
        (ZIP, zipped({"wlk_7/sub_1.csv": bytes(2000)}), {"max_bytes": 1000}, "larger than the limit"),
        (TABLE, b"code,weight,height,age,gender\n1,48,161,28,1\n2,72.3,180,46,1", {}, "the content differs"),
    ],
    ids=["absent", "no zip", "cut off", "silent", "slow", "large", "large inside", "changed"],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(
    server, tmp_path, monkeypatch, name, content, limits, cause
):
    server.files[name] = content
    monkeypatch.setattr(Motionsense, "DOWNLOAD", Motionsense.DOWNLOAD._replace(**limits))
    message = rf"^cannot download http://127.0.0.1:\d+/{re.escape(name)}.*{cause}.*by hand.*--data_dir$"
    with pytest.raises(GaitavError, match=message):
        load_data("motionsense")
    assert not [path for path in (tmp_path / "datasets/downloads").iterdir() if path.suffix != ".lock"]
