"""A two-node cluster on loopback."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import psutil
import pytest
from PIL import Image

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import pyarrow.parquet
import ray
from ray.cluster_utils import Cluster

from mtcnn_native import ray as stage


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
            if any(tmp_path.iterdir()) and (worker := next(busy_workers(), None)):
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
