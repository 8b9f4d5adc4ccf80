"""A two-node cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from PIL import Image

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
os.environ |= {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1"}

import pyarrow.parquet
import ray
from pyarrow import fs
from ray.cluster_utils import Cluster

from mtcnn_native import ray as stage
from mtcnn_native._parts import UNFINISHED


@pytest.fixture(scope="module")
def address():
    cluster = Cluster()
    node = {"node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
    cluster.add_node(num_cpus=2, include_dashboard=False, **node)
    cluster.add_node(num_cpus=2, **node)
    yield cluster.address
    ray.shutdown()
    cluster.shutdown()


@pytest.fixture(scope="module")
def photos(tmp_path_factory, astronaut):
    folder = tmp_path_factory.mktemp("photos")
    for index in range(160):
        Image.fromarray(astronaut[index // 4 :, index:]).save(folder / f"{index:03}.jpg")
    (folder / "page.jpg").write_text("<html>404</html>")
    (folder / "notes.txt").write_text("not a photo")
    return folder


@pytest.fixture(scope="module")
def records(command, photos):
    return subprocess.run(
        [command, "detect", photos], capture_output=True, text=True
    ).stdout.splitlines()


def lines_in(folder):
    return sorted(line for path in folder.glob("*.jsonl") for line in path.read_text().splitlines())


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def busy_workers():
    """The detection workers among this process's own descendants."""
    for child in psutil.Process().children(recursive=True):
        try:
            title = Path(f"/proc/{child.pid}/cmdline").read_text()
        except OSError:
            continue
        if title.startswith("ray::MapWorker") and ".submit" in title:
            yield child.pid


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(address, photos, records, tmp_path):
    killed = []
    finished = threading.Event()

    def kill_one_midway():
        while not killed and not finished.wait(0.01):
            if any(tmp_path.glob("*.jsonl")) and (worker := next(busy_workers(), None)):
                os.kill(worker, signal.SIGKILL)
                killed.append((worker, len(lines_in(tmp_path))))

    killer = threading.Thread(target=kill_one_midway)
    killer.start()
    try:
        stage.run(photos, tmp_path, format="jsonl", address=address, workers=2)
    finally:
        finished.set()
        killer.join()
    assert len(ray.nodes()) == 2
    assert killed and killed[0][1] < len(records) == 161
    assert lines_in(tmp_path) == records
    with pytest.raises(FileExistsError):
        stage.run(photos, tmp_path, address=address)


def test_a_uri_to_parquet_gives_the_same_records(address, photos, records, tmp_path):
    stage.run(photos.as_uri(), tmp_path.as_uri(), address=address)
    rows = sorted(pyarrow.parquet.read_table(tmp_path).to_pylist(), key=lambda row: row["file"])
    expected = [
        record | {"file": "file://" + record["file"]} for record in map(json.loads, records)
    ]
    assert without_nulls(rows) == expected


def test_a_photo_that_kills_every_worker_is_one_error_row(address, photos, records, tmp_path):
    class Fragile(stage._Worker):
        def _record(self, path):
            if path.endswith("020.jpg"):
                os._exit(1)
            return super()._record(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "_Worker", Fragile)
        stage.run(photos, tmp_path, format="jsonl", address=address)
    lines = lines_in(tmp_path)
    assert json.loads(lines.pop(20))["error"]["kind"] == "internal"
    assert lines == records[:20] + records[21:]


DRIVER = """
import sys, mtcnn_native.ray
mtcnn_native.ray.run(*sys.argv[1:3], format="jsonl", address=sys.argv[3], workers=1)
"""


def test_a_dead_driver_resumes_from_its_output(address, photos, records, tmp_path):
    with subprocess.Popen([sys.executable, "-c", DRIVER, photos, tmp_path, address]) as driver:
        while not any(tmp_path.glob("*.jsonl")) and driver.poll() is None:
            time.sleep(0.01)
        driver.kill()
    time.sleep(2)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.jsonl")}
    assert 0 < len(lines_in(tmp_path)) < len(records)
    with pytest.raises(FileExistsError, match="other settings"):
        stage.run(photos, tmp_path, format="jsonl", address=address, min_face_size=50)
    stage.run(photos, tmp_path, format="jsonl", address=address)
    assert lines_in(tmp_path) == records
    assert all(path.stat().st_mtime_ns == written for path, written in before.items())
    stage.run(photos, tmp_path, format="jsonl", address=address, resume=True)
    assert lines_in(tmp_path) == records


def test_a_run_that_the_first_release_began_goes_on(address, photos, records, tmp_path):
    settings = {"source": str(photos), "format": "jsonl", "model": "b7021ba0"}
    settings |= {"fit_to_image": True, "any_rotation": False}
    (tmp_path / UNFINISHED).write_text(json.dumps(settings))
    (tmp_path / "0.jsonl").write_text("".join(f"{line}\n" for line in records[1:]))
    stage.run(photos, tmp_path, format="jsonl", address=address)
    assert lines_in(tmp_path) == records


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """A real S3 server's port, and a store on it with the bucket `photos`."""
    port = free_port()
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-volume.max=50"]
    command += ["-master.volumeSizeLimitMB=16", "-master.telemetry=false"]
    command += [
        f"-dir={tmp_path_factory.mktemp('s3')}",
        f"-s3.port={port}",
        "-s3.port.iceberg=0",
        f"-s3.port.grpc={free_port()}",
    ]
    for part in ("master", "volume", "filer"):
        command += [f"-{part}.port={free_port()}", f"-{part}.port.grpc={free_port()}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        store = fs.S3FileSystem(
            endpoint_override=f"http://127.0.0.1:{port}", allow_bucket_creation=True
        )
        for _ in range(120):
            try:
                store.create_dir("photos")
                break
            except OSError:
                assert server.poll() is None
                time.sleep(0.5)
        yield port, store
        server.kill()


def busy_proxy(port, refusals):
    """Passes requests on, but answers SlowDown while `refusals` has any left for an object."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            if self.command == "GET" and refusals.get(name):
                refusals[name] -= 1
                status, headers, body = 503, [], b"<Error><Code>SlowDown</Code></Error>"
            else:
                upstream = HTTPConnection("127.0.0.1", port)
                upstream.request(self.command, self.path, headers=dict(self.headers))
                reply = upstream.getresponse()
                status, headers, body = reply.status, reply.getheaders(), reply.read()
            self.send_response(status)
            for header in headers:
                if header[0] != "Transfer-Encoding":
                    self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    return proxy


@pytest.mark.needs("weed")
def test_s3_with_odd_names_and_a_store_that_is_busy_for_a_while(address, s3, assets):
    port, store = s3
    folder = "photos/été #1 100%"
    for name in ("a #2.jpg", "busy.jpg"):
        with store.open_output_stream(f"{folder}/{name}") as file:
            file.write((assets / "grace_hopper.jpg").read_bytes())
    # More than pyarrow's own retries get past.
    refusals = {"busy.jpg": 14}
    proxy = busy_proxy(port, refusals)
    options = "?scheme=http&region=us-east-1&endpoint_override=127.0.0.1:"
    source = f"s3://{folder}{options}{proxy.server_port}"
    for resume in (False, True):
        stage.run(source, f"s3://photos/out #2{options}{port}", address=address, resume=resume)
    proxy.shutdown()

    [part] = store.get_file_info(fs.FileSelector("photos/out #2"))
    rows = pyarrow.parquet.read_table(store.open_input_file(part.path)).to_pylist()
    assert [row["file"] for row in rows] == [f"s3://{folder}/a #2.jpg", f"s3://{folder}/busy.jpg"]
    assert [len(row["faces"]) for row in rows] == [1, 1] and refusals == {"busy.jpg": 0}
