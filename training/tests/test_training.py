"""Runs the whole recipe for a few steps on made-up photos. MTCNN_BINARY is the built command."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from cartoons import write_cartoons

from mtcnn_training import fit, labels
from mtcnn_training.geometry import overlap
from mtcnn_training.pool import Pool
from mtcnn_training.recipe import FINAL_ROUNDS, STEPS, Run
from mtcnn_training.sampler import Sampler
from mtcnn_training.store import Store

# One thread keeps these tiny steps quick on a busy machine.
torch.set_num_threads(1)
CPU = torch.device("cpu")


def train(folder, *extra):
    command = [sys.executable, "-m", "mtcnn_training", folder, "--labels", folder / "labels.jsonl"]
    command += ["--threads", "1"]
    command += ["--work", folder / "work", "-o", folder / "model", "--length", "0.006", *extra]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = write_cartoons(tmp_path_factory.mktemp("cartoons"))
    result = train(folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_the_engine_runs_the_result_and_finds_the_face(trained):
    command = [os.environ["MTCNN_BINARY"], "detect", "--model", trained / "model"]
    command += [trained / "3.png", "--thresholds", "0.3,0.1,0.1", "--prewhiten", "never"]
    faces = json.loads(subprocess.check_output(command))["faces"]
    assert overlap(np.array(faces[0]["box"]), Store(trained / "work").boxes[3]) > 0.5


def test_the_engine_reads_the_very_networks_that_pytorch_trained(trained, tmp_path):
    command = [os.environ["MTCNN_BINARY"], "model", "export", "--model", trained / "model"]
    subprocess.run([*command, "-o", tmp_path], check=True)
    run = Run(Store(trained / "work"), trained / "work", 0, CPU, 1)
    for network in map(run.network, FINAL_ROUNDS):
        design = network.design
        image = torch.randn(1, 3, design.size, design.size) / 2
        session = onnxruntime.InferenceSession(tmp_path / f"{design.name}.onnx")
        classes, *places = (
            output.ravel() for output in session.run(None, {"image": image.numpy()})
        )
        expected = network(image).detach().ravel()
        assert classes[1] == pytest.approx(float(expected[0].sigmoid()), abs=1e-5)
        # The file counts keypoints from the crop's corner.
        expected[5:] += 0.5
        assert np.concatenate(places) == pytest.approx(expected[1:].numpy(), abs=1e-4)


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
