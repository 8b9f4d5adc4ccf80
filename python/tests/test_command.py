"""The installed command, and its files as Python's own readers see them."""

import json
import subprocess

import numpy as np
import pytest
from pycocotools.coco import COCO


def test_exit_statuses(command, assets):
    def status(*arguments):
        return subprocess.run([command, "detect", *arguments], capture_output=True).returncode

    assert (status(assets / "astronaut.png"), status("missing.jpg"), status("--what")) == (0, 1, 2)


def test_pycocotools_loads_the_coco_file(command, assets, tmp_path):
    path = tmp_path / "faces.json"
    subprocess.run([command, "detect", assets, "--format", "coco", "-o", path], check=True)
    coco = COCO(path)
    assert [len(coco.getAnnIds(imgIds=image)) for image in coco.getImgIds()] == [1, 1]
    assert len(coco.loadAnns(1)[0]["keypoints"]) == 15
    assert len(coco.loadRes(json.loads(path.read_text())["annotations"]).anns) == 2


def test_numpy_loads_the_whitened_crop(command, assets, tmp_path):
    crop = [command, "crop", assets / "astronaut.png", "--size", "96x112", "-o"]
    subprocess.run([*crop, tmp_path / "plain.npy"], check=True)
    subprocess.run([*crop, tmp_path / "white.npy", "--whiten"], check=True)
    plain, white = np.load(tmp_path / "plain.npy"), np.load(tmp_path / "white.npy")
    assert (white.shape, white.dtype, plain.dtype) == ((112, 96, 3), np.float32, np.uint8)
    assert white == pytest.approx((plain - plain.mean()) / plain.std(), abs=1e-5)
