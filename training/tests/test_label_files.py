"""Training reads what `mtcnn eval` does."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mtcnn_training.label_files import read_labels
from mtcnn_training.labels import DataError, read_json_lines, read_wider

ASSETS = Path(__file__).parents[2] / "assets"


def test_every_format_gives_the_same_faces(tmp_path):
    for name in ("jsonl", "json", "coco", "yolo"):
        command = [os.environ["MTCNN_BINARY"], "detect", ASSETS, "--format", name]
        subprocess.run([*command, "-o", tmp_path / name], check=True)
    records = [json.loads(line) for line in (tmp_path / "jsonl").read_text().splitlines()]
    boxes = {Path(record["file"]).name: record["faces"][0]["box"] for record in records}
    wider = [f"old\\{name}\n1\n{' '.join(map(str, box))}" for name, box in boxes.items()]
    (tmp_path / "wider").write_text("\n".join(wider), "utf-16")
    subsets = [{"file": name, "boxes": [box], "easy": [0]} for name, box in boxes.items()]
    (tmp_path / "subsets").write_text("\n".join(map(json.dumps, subsets)))

    points = [list(record["faces"][0]["keypoints"].values()) for record in records]
    for name in ("jsonl", "json", "coco", "yolo", "wider", "subsets"):
        photos = read_labels(tmp_path / name, ASSETS)
        assert [photo.path for photo in photos] == [ASSETS / own for own in boxes]
        found = np.concatenate([photo.boxes for photo in photos])
        assert np.abs(found - list(boxes.values())).max() < 0.01
        if name in ("jsonl", "coco"):
            assert np.abs(np.concatenate([photo.points for photo in photos]) - points).max() < 0.01


def test_a_label_with_no_photo_is_an_error(tmp_path):
    (tmp_path / "labels").write_text('{"file": "other.jpg", "faces": []}')
    with pytest.raises(DataError, match=r"other\.jpg matches 0 photos"):
        read_labels(tmp_path / "labels", ASSETS)


def test_a_flag_in_quotes_is_an_error(tmp_path):
    face = {"box": [1, 1, 9, 9], "invalid": "0"}
    (tmp_path / "labels").write_text(json.dumps({"file": "astronaut.png", "faces": [face]}))
    with pytest.raises(DataError, match="invalid should be 0 or 1"):
        read_labels(tmp_path / "labels", ASSETS)


def test_the_official_layout_is_read(tmp_path):
    listing = tmp_path / "wider_face_split" / "wider_face_train_bbx_gt.txt"
    listing.parent.mkdir()
    rows = ["a/1.jpg", "0", "0 " * 10, "a/2.jpg", "2", "1 2 3 4 0 0 0 0 0 0", "5 6 7 8 0 0 0 1 0 0"]
    listing.write_text("\n".join(rows))
    empty, pair = read_wider(tmp_path)
    assert len(empty.boxes) == 0
    assert pair.path == tmp_path / "WIDER_train/images/a/2.jpg"
    assert pair.boxes.tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]
    assert pair.ignored.tolist() == [False, True]


def test_a_bad_label_is_named_by_its_line(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text('{"file": "a", "faces": []}\n{"file": "b", "faces": [{"box": [1, 2]}]}\n')
    with pytest.raises(DataError, match=r"labels\.jsonl, line 2"):
        read_json_lines(path, tmp_path)
