"""Runs the whole recipe for a few steps on made-up photos. MTCNN_BINARY is the built command."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from mtcnn_training import cascade, fit, labels
from mtcnn_training.geometry import overlap
from mtcnn_training.pool import Pool
from mtcnn_training.recipe import FINAL_ROUNDS, STEPS, Run
from mtcnn_training.sampler import Sampler
from mtcnn_training.store import Store

# One thread keeps these tiny steps quick on a busy machine.
torch.set_num_threads(1)
CPU = torch.device("cpu")
POINTS = np.array([[0.3, 0.35], [0.7, 0.35], [0.5, 0.55], [0.35, 0.75], [0.65, 0.75]])


def cartoon(rng):
    image = cv2.resize(rng.integers(0, 120, (6, 8, 3), np.uint8), (128, 96))
    x, y, width = (int(v) for v in rng.integers((5, 5, 28), (70, 35, 44)))
    height = width * 5 // 4
    centre = (x + width // 2, y + height // 2)
    axes = (width // 2, height // 2)
    cv2.ellipse(image, centre, axes, 0, 0, 360, (160, 190, 240), -1)
    points = POINTS * (width, height) + (x, y)
    for point in points.astype(int).tolist():
        cv2.circle(image, point, 2, (0, 0, 0), -1)
    return image, {"box": [x, y, width, height], "landmarks": points.ravel().tolist()}


def train(folder, *extra):
    command = [sys.executable, "-m", "mtcnn_training", folder, "--labels", folder / "labels.jsonl"]
    command += ["--threads", "1"]
    command += ["--work", folder / "work", "-o", folder / "model", "--length", "0.006", *extra]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cartoons")
    rng = np.random.default_rng(0)
    lines = []
    for index in range(30):
        image, face = cartoon(rng)
        cv2.imwrite(str(folder / f"{index}.png"), image)
        lines.append(json.dumps({"file": f"{index}.png", "faces": [face]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    result = train(folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_the_engine_runs_the_result_and_agrees_with_pytorch(trained):
    command = [os.environ["MTCNN_BINARY"], "detect", "--model", trained / "model"]
    command += [trained / "3.png", "--thresholds", "0.3,0.1,0.1", "--prewhiten", "never"]
    faces = json.loads(subprocess.check_output(command))["faces"]
    store = Store(trained / "work")
    pnet, rnet, onet = map(Run(store, trained / "work", 0, CPU, 1).network, FINAL_ROUNDS)
    squares, _ = cascade.refine(rnet, store, 3, cascade.propose(pnet, store, 3, 0.3).squares, 0.1)
    boxes, _ = cascade.output(onet, store, 3, squares)
    assert overlap(np.array(faces[0]["box"]), boxes[0]) > 0.6
    assert overlap(np.array(faces[0]["box"]), store.boxes[3]) > 0.5


def test_a_work_folder_refuses_another_seed(trained):
    assert "use a new folder" in train(trained, "--seed", "1").stderr


def test_a_resumed_round_equals_an_unbroken_one(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "CHECKPOINT_EVERY", 4)
    store = Store(trained / "work")
    plan = replace(STEPS[0], steps=10, batch=32)

    def run(name, fail_after=None):
        sampler = Sampler(store, plan.design, Pool.random(store, 20, np.random.default_rng(0)), 0)
        if fail_after:
            allowed = iter(range(fail_after))
            draw = sampler.batch
            sampler.batch = lambda *args: (next(allowed), draw(*args))[1]
        (tmp_path / name).mkdir(exist_ok=True)
        fit.fit(plan, sampler, tmp_path / name, 0, CPU)
        return torch.load(tmp_path / name / "pnet-1.pt")["network"]

    with pytest.raises(StopIteration):
        run("broken", fail_after=6)
    torch.testing.assert_close(run("broken"), run("whole"), rtol=0, atol=0)


def test_the_official_layout_is_read(tmp_path):
    listing = tmp_path / "wider_face_split" / "wider_face_train_bbx_gt.txt"
    listing.parent.mkdir()
    rows = ["a/1.jpg", "0", "0 " * 10, "a/2.jpg", "2", "1 2 3 4 0 0 0 0 0 0", "5 6 7 8 0 0 0 1 0 0"]
    listing.write_text("\n".join(rows))
    empty, pair = labels.read_wider(tmp_path)
    assert len(empty.boxes) == 0
    assert pair.path == tmp_path / "WIDER_train/images/a/2.jpg"
    assert pair.boxes.tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]
    assert pair.ignored.tolist() == [False, True]


def test_a_bad_label_is_named_by_its_line(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text('{"file": "a", "faces": []}\n{"file": "b", "faces": [{"box": [1, 2]}]}\n')
    with pytest.raises(labels.DataError, match=r"labels\.jsonl, line 2"):
        labels.read_json_lines(path, tmp_path)
