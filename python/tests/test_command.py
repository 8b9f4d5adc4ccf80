"""The installed command, and its files as Python's own readers see them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, ImageSequence
from pycocotools.coco import COCO

ROOT = Path(__file__).parents[2]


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
    assert coco.annToMask(coco.loadAnns(1)[0]).sum() == pytest.approx(
        coco.anns[1]["area"], rel=0.05
    )
    assert coco.getCatIds(supNms=["person"]) == [1]
    assert len(coco.loadRes(json.loads(path.read_text())["annotations"]).anns) == 2


def test_numpy_loads_the_whitened_crop(command, assets, tmp_path):
    crop = [command, "crop", assets / "astronaut.png", "--size", "96x112", "-o"]
    subprocess.run([*crop, tmp_path / "plain.npy"], check=True)
    subprocess.run([*crop, tmp_path / "white.npy", "--whiten"], check=True)
    plain = np.load(tmp_path / "plain.npy")
    white = np.load(tmp_path / "white.npy")
    assert (white.shape, white.dtype, plain.dtype) == ((112, 96, 3), np.float32, np.uint8)
    assert white == pytest.approx((plain - plain.mean()) / plain.std(), abs=1e-5)


@pytest.mark.parametrize("name", ["three.gif", "three.png", "three.webp", "three.tif"])
def test_pillow_reads_every_frame_and_its_timing(name, command, tmp_path):
    def outline(path):
        with Image.open(path) as image:
            frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]
        return [
            (frame.size, frame.info.get("duration"), frame.info.get("loop")) for frame in frames
        ]

    source = ROOT / "tests/sequences" / name
    subprocess.run([command, "anonymize", source, "-o", tmp_path], check=True)
    assert outline(tmp_path / name) == outline(source)


def test_orientations_agree_with_pillow(command, tmp_path):
    names = ["long.jpg", "twice.jpg", "xmp.jpg", "xmp.webp", "xmp.png", "text.png"]
    for path in (ROOT / f"tests/data/turned_{name}" for name in names):
        output = tmp_path / f"{path.name}.npy"
        subprocess.run([command, "draw", path, "--threshold", "1", "-o", output], check=True)
        theirs = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), float)
        assert np.abs(np.load(output) - theirs).mean() < 2, path
