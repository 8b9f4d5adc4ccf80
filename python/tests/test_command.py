"""The installed command, and its files as Python's own readers see them."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, ImageSequence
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
    assert coco.anns[1]["area"] == pytest.approx(np.prod(coco.anns[1]["bbox"][2:]), abs=0.01)
    assert coco.getCatIds(supNms=["person"]) == [1]
    assert len(coco.loadRes(json.loads(path.read_text())["annotations"]).anns) == 2


@pytest.mark.needs("datum")
def test_datumaro_imports_each_face_once_with_or_without_a_score(shell, tmp_path):
    record = json.loads(shell("mtcnn detect assets/astronaut.png").stdout)
    record["faces"].append({"box": [1, 2, 30, 40]})
    (tmp_path / "given.jsonl").write_text(json.dumps(record))
    shell("mtcnn detect --faces given.jsonl --format coco -o set/annotations/instances_all.json")
    shell("mkdir -p set/images/all; cp -r assets set/images/all")
    shell("datum convert -i set -if coco_instances -f datumaro -o imported")
    [item] = json.loads((tmp_path / "imported/annotations/all.json").read_text())["items"]
    assert [own["type"] for own in item["annotations"]] == ["bbox", "bbox"]
    assert [1, 2, 30, 40] in [own["bbox"] for own in item["annotations"]]


def on_a_terminal(*arguments, cwd):
    """All that a command shows there."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(arguments, cwd=cwd, stdout=terminal, stderr=subprocess.STDOUT):
        os.close(terminal)
        shown = b""
        # Linux ends it with an error.
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
            while part := reader.read(4096):
                shown += part
    return shown.decode()


def test_a_terminal_gets_a_summary_of_copies_and_no_escape_from_a_name(command, assets, tmp_path):
    name = "\x1b]0;title\x07\x9b2J.png"
    shutil.copy(assets / "astronaut.png", tmp_path / name)
    for task in ("anonymize", "crop", "draw"):
        shown = on_a_terminal(command, task, name, "-o", task, cwd=tmp_path)
        assert "1 face in 1 photo" in shown and "{" not in shown
    for layout in ("jsonl", "csv", "paths"):
        shown = on_a_terminal(command, "detect", name, "--format", layout, cwd=tmp_path)
        assert "]0;title" in shown and not {"\x07", "\x9b"} & set(shown) and "\x1b]" not in shown
    piped = subprocess.check_output([command, "detect", name, "--format", "paths"], cwd=tmp_path)
    assert piped.decode() == name + "\n"


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_libwebp_reads_a_lossy_copy_of_about_its_inputs_size(shell, tmp_path, astronaut, mode):
    image = Image.fromarray(astronaut).convert(mode)
    image.paste(0, (0, 500, 512, 512))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(tmp_path / "a.webp", quality=80, icc_profile=profile)
    shell(
        "mtcnn anonymize a.webp -o b.webp --dpi 300; mtcnn anonymize a.webp -o c.webp --quality 30"
    )
    own, copy, small = ((tmp_path / f"{name}.webp").stat().st_size for name in "abc")
    assert 0.75 * own < copy < 1.25 * own and small < 0.7 * copy
    before, after = (Image.open(tmp_path / name) for name in ("a.webp", "b.webp"))
    assert (after.mode, after.info["icc_profile"]) == (mode, profile)
    assert np.abs(np.asarray(before, int) - np.asarray(after))[250:500].mean() < 4
    alphas = [image.convert("RGBA").getchannel("A") for image in (before, after)]
    assert np.array_equal(*alphas)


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
