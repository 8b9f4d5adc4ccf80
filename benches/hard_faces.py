"""Faces of three kinds that are easily missed, each with the command that must find it."""

from pathlib import Path

from harness import Findings, data, parse, run
from pictures import iou

LEAST_IOU = 0.5


def has_face(output: str, box: list[float]) -> bool:
    [record] = parse(output)
    return any(iou(face["box"], box) >= LEAST_IOU for face in record["faces"])


def lying_and_veiled(work: Path) -> Findings:
    faces: dict[str, list[float]] = {
        "lying.jpg": [75, 57, 87, 87],
        "eyes_only.jpg": [40, 42, 40, 52],
    }
    for name, box in faces.items():
        output = run("anonymize", data("faults/photos") / name, "-o", work / name).stdout
        is_hidden = has_face(output, box)
        yield name, {"hidden": is_hidden}, is_hidden


def profile(_: Path) -> Findings:
    output = run("detect", data("faults/photos/profile.jpg")).stdout
    is_found = has_face(output, [90, 78, 90, 104])
    yield "profile.jpg", {"found": is_found}, is_found
