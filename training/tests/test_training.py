"""Training, for a few steps on made-up photos, and beside the engine."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from cartoons import write_cartoons

from mtcnn_training import cascade, fit, labels, store
from mtcnn_training.averaging import halfway
from mtcnn_training.export import export
from mtcnn_training.geometry import iou
from mtcnn_training.search import Search
from mtcnn_training.step import Step
from mtcnn_training.warm_start import read_networks, warm_start

torch.set_num_threads(1)
ROOT = Path(__file__).parents[2]
BUILT_IN = ROOT / "models/v2"


@pytest.fixture(autouse=True)
def without_compiling(monkeypatch):
    """It would take longer than these few steps."""
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")


@pytest.fixture(scope="module")
def cartoons(tmp_path_factory):
    return write_cartoons(tmp_path_factory.mktemp("cartoons"))


@pytest.fixture(scope="module")
def photos(cartoons, tmp_path_factory):
    collection = store.Collection(labels.read_json_lines(cartoons / "labels.jsonl", cartoons), 1)
    return store.build([collection], tmp_path_factory.mktemp("store"), torch.device("cpu"), 1)


def detect(*arguments):
    command = [os.environ["MTCNN_BINARY"], "detect", "--prewhiten", "never", *arguments]
    return json.loads(subprocess.check_output(command))["faces"]


def train(photos_folder, labels_file, folder, *options):
    command = [sys.executable, "-m", "mtcnn_training", photos_folder, "--labels", labels_file]
    command += ["--work", folder / "work", "-o", folder / "model", "--threads", "1"]
    command += ["--steps", "3", "--batch", "4", *options]
    return subprocess.run(command, cwd=ROOT / "training", capture_output=True, text=True)


def test_one_command_makes_a_model_and_notices_changed_labels_or_settings(cartoons, tmp_path):
    result = train(cartoons, cartoons / "labels.jsonl", tmp_path)
    assert result.returncode == 0, result.stderr
    assert detect(cartoons / "3.png", "--model", tmp_path / "model", "--thresholds", "0,0,0")

    changed = (cartoons / "labels.jsonl").read_text().replace('{"box"', '{"invalid": 1, "box"', 1)
    (tmp_path / "changed.jsonl").write_text(changed)
    refused = train(cartoons, tmp_path / "changed.jsonl", tmp_path)
    assert "other invalid: use a new folder" in refused.stderr
    refused = train(cartoons, cartoons / "labels.jsonl", tmp_path, "--seed", "1")
    assert "other seed: use a new folder" in refused.stderr


def test_from_random_weights_the_loss_falls_and_a_face_is_found(
    cartoons, photos, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(fit, "CHECKPOINT_EVERY", 50)
    monkeypatch.setattr(fit, "WARM_UP_STEPS", 20)
    with caplog.at_level(logging.INFO):
        fit.fit(fit.Round(steps=250, batch=12, rate=1e-2), photos, tmp_path / "networks.pt")
    first, *_, last = (np.array(record.args[2])[:, :2].sum(1) for record in caplog.records)
    assert (last < 0.7 * first).all(), (first, last)

    export(fit.load_networks(tmp_path / "networks.pt", torch.device("cpu")), Search(), tmp_path)
    every_photo = labels.read_json_lines(cartoons / "labels.jsonl", cartoons)
    unseen = [photo for photo in every_photo if store.is_held_aside(photo)]
    assert unseen
    for photo in unseen:
        surest = detect(photo.path, "--model", tmp_path)[0]
        assert iou(photo.boxes, np.array([surest["box"]])).max() > 0.5


def test_an_averaged_round_ends_halfway_back_to_its_start(cartoons, tmp_path):
    labels_file = cartoons / "labels.jsonl"
    refused = train(cartoons, labels_file, tmp_path, "--average")
    assert "--average needs --start-from" in refused.stderr

    result = train(cartoons, labels_file, tmp_path, "--average", "--start-from", BUILT_IN)
    assert result.returncode == 0, result.stderr
    trained = fit.load_networks(tmp_path / "work/networks.pt", torch.device("cpu"))
    written = read_networks(tmp_path / "model")
    for network, expected in zip(written, halfway(BUILT_IN, trained), strict=True):
        torch.testing.assert_close(network.state_dict(), expected.state_dict())


@pytest.mark.parametrize("name", ["astronaut.png", "../docs/faces.jpg"])
def test_the_cascade_that_is_tuned_is_the_one_that_the_engine_runs(name, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), cv2.imread(str(ROOT / "assets" / name)))
    scores = ((1.2, 0.5, -3), (0.4, 1, -0.1, -1), (0.2, 0.5, 0.6, 0.15, 0.7, 0.1, -1))
    # Loose enough that weak candidates, in every level, come through too.
    search = Search(thresholds=(0.05, 0.01, 0.002), scores=scores)
    networks = read_networks(BUILT_IN)
    export(networks, search, tmp_path)
    faces = detect(tmp_path / "photo.png", "--model", tmp_path, "--backend", "native-f32")

    mipmaps = store.read_mipmaps(tmp_path / "photo.png")
    expected, confidences = cascade.detect(networks, mipmaps, search)
    assert len(faces) == len(confidences) > 2
    assert [face["confidence"] for face in faces] == pytest.approx(confidences.tolist(), abs=1e-3)
    points = np.array([list(face["keypoints"].values()) for face in faces])
    assert np.abs(points - expected.points.numpy()).max() < 0.1
    assert faces[0]["box"] == pytest.approx(expected.rectangles()[0].tolist(), abs=0.1)


def test_a_warm_start_changes_no_result(photos):
    for before, after in zip(read_networks(BUILT_IN), warm_start(BUILT_IN, photos, 2), strict=True):
        image = torch.randn(2, 3, before.design.size, before.design.size) / 2
        torch.testing.assert_close(after(image), before(image), rtol=1e-3, atol=1e-3)


def test_halfway_is_the_mean_of_the_weights_with_their_normalisation_folded_in():
    trained = read_networks(BUILT_IN)
    with torch.no_grad():
        for network in trained:
            network.layers[0].conv.weight *= 6
            network.layers[0].norm.weight /= 2
            network.head.bias += 1
    for start, mean in zip(read_networks(BUILT_IN), halfway(BUILT_IN, trained), strict=True):
        torch.testing.assert_close(mean.layers[0].conv.weight, 2 * start.layers[0].conv.weight)
        torch.testing.assert_close(mean.layers[1].conv.weight, start.layers[1].conv.weight)
        torch.testing.assert_close(mean.head.bias, start.head.bias + 0.5)


def test_a_resumed_round_equals_an_unbroken_one(photos, tmp_path, monkeypatch):
    plan = replace(fit.Round(), steps=5, batch=4)
    monkeypatch.setattr(fit, "CHECKPOINT_EVERY", 2)
    fit.fit(plan, photos, tmp_path / "whole.pt")

    allowed = iter(range(3))
    run = Step.run
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Step, "run", lambda step: (next(allowed), run(step))[1])
        fit.fit(plan, photos, tmp_path / "broken.pt")
    fit.fit(plan, photos, tmp_path / "broken.pt")
    broken, whole = (
        torch.load(tmp_path / f"{name}.pt")["networks"] for name in ("broken", "whole")
    )
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)
