"""Checks on the labelled portraits, as they are and changed: keypoints, alignment and odd looks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import Findings, Record, authors, data, parse, run
from looks import LOOKS, Change, face_box
from pictures import iou, read, save_losslessly

ARCFACE = np.array(
    [38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041]
).reshape(5, 2)
# JPEG leaves a little noise in a black mask.
BLACK = 24


def changed_portraits(folder: Path, change: Change) -> dict[str, np.ndarray]:
    """Writes the changed portraits, and returns each one's labelled points."""
    labelled = {}
    for label in parse(data("landmarks-dev/labels.jsonl").read_text()):
        image = read(data("landmarks-dev/images") / label["file"])
        image, labelled[str(folder / label["file"])] = change(image, np.array(label["points"]))
        save_losslessly(folder / label["file"], image)
    return labelled


def tilt(degrees: Callable[[], float]) -> Change:
    def change(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        height, width = image.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees(), 1)
        return cv2.warpAffine(image, matrix, (width, height)), mapped(matrix, points)

    return change


def mapped(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def tight(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The face as ArcFace's 112x112 template frames it."""
    matrix = cv2.estimateAffinePartial2D(points, ARCFACE, method=cv2.LMEDS)[0]
    return cv2.warpAffine(image, matrix, (112, 112)), mapped(matrix, points)


def keypoint_figures(folder: Path, labelled: dict[str, np.ndarray], *options: str | Path) -> Record:
    """A face counts as found if its keypoints are off by under half the eye distance."""
    errors = []
    for record in parse(run("detect", folder, *options).stdout):
        points = labelled[record["file"]]
        found = [np.array(list(face["keypoints"].values())) for face in record["faces"]]
        distance = min((np.hypot(*(f - points).T).mean() for f in found), default=np.inf)
        errors.append(distance / np.hypot(*(points[0] - points[1])))
    hits = [error for error in errors if error < 0.5]
    return {"found": len(hits), "of": len(errors), "error %": round(float(np.mean(hits)) * 100, 2)}


def portraits(work: Path) -> Findings:
    rng = np.random.default_rng(0)
    changes = {
        "as they are": tilt(lambda: 0),
        "tight 112x112": tight,
        "tilted by 30 degrees": tilt(lambda: float(rng.choice([-30, 30]))),
    }
    for name, change in changes.items():
        labelled = changed_portraits(work / name, change)
        theirs = keypoint_figures(work / name, labelled, *authors())
        ours = keypoint_figures(work / name, labelled)
        bar = {"found": ours["of"], "error %": 4.2} if name == "as they are" else theirs
        yield f"authors', {name}", theirs, None
        yield (
            f"built-in, {name}",
            ours,
            ours["found"] >= bar["found"] and ours["error %"] <= bar["error %"],
        )


def alignment(work: Path) -> Findings:
    rng = np.random.default_rng(0)
    labelled = changed_portraits(work / "tilted", tilt(lambda: rng.uniform(-20, 20)))
    options = ["--select", "center", "--align", "arcface", "--size", "112"]
    found = []
    best = []
    for record in parse(run("crop", work / "tilted", "-o", work / "crops", *options).stdout):
        points = labelled[record["file"]]
        # The template counts from the first pixel's centre, and the matrix from its corner.
        template = ARCFACE + 0.5
        found.append(
            np.hypot(*(mapped(np.array(record["faces"][0]["matrix"]), points) - template).T)
        )
        source, target = ((p - p.mean(0)) @ (1, 1j) for p in (points, template))
        best.append(abs(source * np.vdot(source, target) / np.vdot(source, source) - target))
    figures = {
        "pixels": float(np.mean(found).round(2)),
        "fitted to labels": float(np.mean(best).round(2)),
    }
    yield "labelled points from the template", figures, figures["pixels"] < 5


def looks(work: Path) -> Findings:
    for look in LOOKS:
        shares = []
        for change in look.changes:
            labelled = changed_portraits(work, change)
            records = parse(run("detect", work).stdout)
            found = [_has_face(record, labelled[record["file"]]) for record in records]
            shares.append(round(float(np.mean(found)), 3))
        yield look.name, {"found": shares}, min(shares) >= look.target


def any_turn(work: Path) -> Findings:
    """A portrait is hidden if all of its labelled points are black."""
    shares = []
    for degrees in range(0, 360, 30):
        labelled = changed_portraits(work / "in", tilt(partial(float, degrees)))
        run("anonymize", work / "in", "-o", work / "out", "--with", "solid", "--overwrite")
        are_hidden = []
        for path, points in labelled.items():
            columns, rows = points.astype(int).T
            are_hidden.append(read(work / "out" / Path(path).name)[rows, columns].max() < BLACK)
        shares.append(round(float(np.mean(are_hidden)), 3))
    yield "hidden at each of 12 turns", {"hidden": shares}, min(shares) >= 0.95


def _has_face(record: Record, points: np.ndarray) -> bool:
    x, y, width, height = face_box(points)
    left = max(x, 0)
    top = max(y, 0)
    right = min(x + width, record["width"])
    bottom = min(y + height, record["height"])
    visible = [left, top, right - left, bottom - top]
    return any(iou(face["box"], visible) >= 0.3 for face in record["faces"])
