"""Turned heads, real masks, pets, hands and things, in the photos that training holds aside.

python benches/held_aside.py --wider FOLDER LABELS --masks FOLDER... --no-faces FOLDER...

The folders are those of the model card. It needs the package in `training/`, measures the default
model or the one in MTCNN_MODEL, and exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import Findings, Record, parse, report, run
from pictures import iou

from mtcnn_training.labels import photo_of, read_text
from mtcnn_training.store import is_held_aside
from mtcnn_training.teaching import (
    CONFIRMING_IOU,
    Sample,
    copy_name,
    drawn_boxes,
    samples_in,
)

# What the two sets call a masked face.
MASKED = ("HaveMask", "with_mask")
# In pixels.
SMALLEST_TURNED_HEAD = 40


def held_aside(folder: Path) -> list[Sample]:
    return [
        sample
        for number, sample in enumerate(samples_in(folder))
        if is_held_aside(photo_of(Path(copy_name(number)), []))
    ]


def detect(paths: list[Path]) -> list[Record]:
    return parse(run("detect", *paths).stdout)


def is_found(box: list[float], record: Record, least: float) -> bool:
    return any(iou(box, face["box"]) >= least for face in record["faces"])


def turned_heads(folder: Path, labels: Path) -> Findings:
    photos = parse(read_text(labels))
    photos = [photo for photo in photos if is_held_aside(photo_of(Path(photo["file"]), []))]
    records = detect([folder / photo["file"] for photo in photos])
    are_found = [
        is_found(face["box"], record, 0.5)
        for photo, record in zip(photos, records, strict=True)
        for face in photo["faces"]
        if face["pose"] and not (face["blur"] or face["occlusion"] or face["invalid"])
        if max(face["box"][2:]) >= SMALLEST_TURNED_HEAD
    ]
    figures = {"found": sum(are_found), "of": len(are_found)}
    yield "sharp faces in an atypical pose", figures, sum(are_found) >= 0.85 * len(are_found)


def masks(folder: Path) -> Findings:
    samples = held_aside(folder)
    are_found = [
        is_found(box, record, CONFIRMING_IOU)
        for sample, record in zip(samples, detect([own.path for own in samples]), strict=True)
        for box in drawn_boxes(sample, MASKED).tolist()
    ]
    figures = {"found": sum(are_found), "of": len(are_found)}
    yield f"masked faces in {folder}", figures, sum(are_found) >= 0.9 * len(are_found)


def false_faces(folders: list[Path]) -> Findings:
    photos = faces = touched = 0
    for folder in folders:
        paths = [sample.path for sample in held_aside(folder)]
        with tempfile.TemporaryDirectory() as copies:
            hidden = parse(run("anonymize", *paths, "-o", copies).stdout)
        own_faces = sum(len(record["faces"]) for record in detect(paths))
        own_touched = sum(bool(record["faces"]) for record in hidden)
        yield str(folder), {"photos": len(paths), "faces": own_faces, "touched": own_touched}, None
        photos += len(paths)
        faces += own_faces
        touched += own_touched
    yield "false faces", {"faces": faces, "photos": photos}, faces <= 0.02 * photos
    yield "touched by anonymize", {"touched": touched, "photos": photos}, touched <= 0.04 * photos


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wider", type=Path, nargs=2, metavar=("FOLDER", "LABELS"))
    parser.add_argument("--masks", type=Path, nargs="+", default=[], help="with Pascal VOC files")
    parser.add_argument("--no-faces", type=Path, nargs="+", default=[], help="pets, hands, things")
    args = parser.parse_args()
    checks = [masks(folder) for folder in args.masks]
    if args.wider:
        checks.append(turned_heads(*args.wider))
    if args.no_faces:
        checks.append(false_faces(args.no_faces))
    return int(sum(map(report, checks)) > 0)


if __name__ == "__main__":
    sys.exit(main())
