"""Checks of `--measure`, and of the heads that `crop --head` frames.

python benches/measures.py PHOTOS labels.jsonl.gz compares yaw with the poses that WIDER labels.
"""

import gzip
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import Findings, Record, data, parse, run, write
from looks import Change
from pictures import iou
from portraits import changed_portraits, mapped, tilt

ANGLES = (-30, -15, 15, 30)
BLURS = (0.5, 1, 2, 3, 5)


def measured(work: Path, change: Change) -> tuple[list[Record], list[np.ndarray]]:
    """Each portrait's record, and its labelled points."""
    labelled = changed_portraits(work, change)
    records = parse(run("detect", work, "--measure", "--select", "center").stdout)
    return records, [labelled[record["file"]] for record in records]


def values(records: list[Record], name: str) -> np.ndarray:
    faces = [record["faces"][0] if record["faces"] else None for record in records]
    return np.array([(face | face["pose"])[name] if face else np.nan for face in faces])


def roll(work: Path) -> Findings:
    for angle in ANGLES:
        records, points = measured(work, tilt(partial(float, angle)))
        eye_lines = np.array([own[1] - own[0] for own in points])
        labelled = np.degrees(np.arctan2(eye_lines[:, 1], eye_lines[:, 0]))
        error = round(float(np.nanmean(np.abs(values(records, "roll") - labelled))), 2)
        yield f"roll, turned by {angle}", {"mean error": error}, error <= 3


def yaw(work: Path) -> Findings:
    plain = values(measured(work, lambda image, points: (image, points))[0], "yaw")
    mirrored = values(measured(work, lambda image, points: (image[:, ::-1], points))[0], "yaw")
    turned = np.abs(plain) >= 10
    flipped = round(float((plain * mirrored < 0)[turned].mean()), 3)
    figures = {"turned": int(turned.sum()), "flipped": flipped}
    yield "yaw in a mirror", figures, flipped >= 0.98


def wider_poses(photos: Path, labels: list[Record]) -> Record:
    """On photos whose faces have WIDER's `pose`: its training photos, which CI does not have."""
    by_name = {Path(label["file"]).name: label["faces"] for label in labels}
    yaws: list[list[float]] = [[], []]
    for record in parse(run("detect", photos, "--measure", "--min-size", "30").stdout):
        for face in record["faces"]:
            for labelled in by_name[Path(record["file"]).name]:
                if iou(face["box"], labelled["box"]) >= 0.5:
                    yaws[labelled["pose"]].append(abs(face["pose"]["yaw"]))
    typical, atypical = map(np.array, yaws)
    return {
        "faces": [len(typical), len(atypical)],
        "median yaw": [float(np.median(typical)), float(np.median(atypical))],
        "atypical is the more turned": round(float((atypical[:, None] > typical).mean()), 3),
    }


def blur(work: Path) -> Findings:
    """On the faces of the sharp portraits, so that blur cannot move the boxes."""
    records, _ = measured(work, lambda image, points: (image, points))
    sharp = values(records, "sharpness")

    def changed(change: Change, scale: float = 1) -> np.ndarray:
        changed_portraits(work, change)
        boxes = [[{"box": [scale * v for v in f["box"]]} for f in r["faces"]] for r in records]
        given = [{"file": r["file"], "faces": own} for r, own in zip(records, boxes, strict=True)]
        found = parse(run("detect", "--measure", "--faces", write(work / "faces", given)).stdout)
        return np.array([record["faces"][0]["sharpness"] for record in found])

    def blurred(sigma: float) -> np.ndarray:
        return changed(lambda image, points: (cv2.GaussianBlur(image, (0, 0), sigma), points))

    series = np.stack([sharp, *map(blurred, BLURS)])
    falling = round(float((np.diff(series, axis=0) < 0).mean()), 3)
    figures = {"means": series.mean(1).round(2).tolist(), "steps that fall": falling}
    yield f"sharpness under blurs of {BLURS}", figures, falling >= 0.99

    def resized(scale: float) -> np.ndarray:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LANCZOS4
        size = (round(250 * scale),) * 2
        return changed(lambda image, p: (cv2.resize(image, size, interpolation=method), p), scale)

    faint = changed(lambda image, points: (cv2.convertScaleAbs(image, alpha=0.3, beta=90), points))
    for name, other in [("at 60%", resized(0.6)), ("at 400%", resized(4)), ("faint", faint)]:
        shift = round(float(np.abs(other - sharp).mean()), 3)
        yield f"sharpness, {name}", {"mean change": shift}, shift <= 0.06


def head_sizes(work: Path) -> Findings:
    labels = parse(data("landmarks-dev/labels.jsonl").read_text())
    options = ["--select", "center", "--size", "350x450", "--head", "70%", "--eye-line", "45%"]
    records = parse(run("crop", data("landmarks-dev/images"), "-o", work, *options).stdout)
    by_name = {Path(record["file"]).name: record["faces"][0]["matrix"] for record in records}
    points = [mapped(np.array(by_name[own["file"]]), np.array(own["points"])) for own in labels]
    eyes = np.array([own[:2, 1].mean() for own in points]) / 450
    spans = np.array([np.hypot(*(own[3:].mean(0) - own[:2].mean(0))) for own in points])
    figures = {
        "eye line": [round(float(eyes.mean()), 3), round(float(eyes.std()), 3)],
        "spread of eyes to mouth": round(float(spans.std() / spans.mean()), 3),
    }
    is_level = abs(eyes.mean() - 0.45) < 0.01 and eyes.std() < 0.01
    yield "heads at 70%, eyes at 45%", figures, is_level and spans.std() < 0.07 * spans.mean()


if __name__ == "__main__":
    photos, labels = map(Path, sys.argv[1:])
    print(wider_poses(photos, parse(gzip.decompress(labels.read_bytes()).decode())))
