"""Measures the figures of docs/accuracy.md, and exits with 1 on a new miss of a target.

python benches/accuracy.py [CHECK...]
"""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from harness import Record, authors, data, parse, run, score, write

# What was measured, its figures, and whether they meet the target.
Findings = Iterator[tuple[str, Record, bool]]
Change = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

SUBSETS = ("easy", "medium", "hard")
ARCFACE = np.array(
    [38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041]
)
# Misses that docs/accuracy.md records. They are still shown as misses, and may not get worse.
KNOWN_MISSES: dict[str, Callable[[Record], bool]] = {
    "built-in, tight 112x112": lambda f: f["found"] == f["of"] and f["error %"] <= 4.5
}
WIDER = data("wider-dev/images")


def ap(folder: Path, work: Path, *options: str | Path, labels: Path | None = None) -> Record:
    result = run("detect", folder, "--timings", *options)
    figures = score(write(work / "found.jsonl", parse(result.stdout)), labels)
    millions = re.findall(r"([\d.]+) M multiply-adds", result.stderr)
    return figures | {"M multiply-adds": round(sum(map(float, millions)))}


def within(found: Record, reference: Record, loss: float) -> bool:
    return all(found[subset] >= reference[subset] - loss for subset in SUBSETS)


def save_losslessly(path: Path, image: np.ndarray) -> None:
    """Under the photo's own name, which the labels use."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(".bmp", image)[1].tobytes())


def read(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path)))


def wider(work: Path) -> Findings:
    theirs = ap(WIDER, work, *authors(), "--prewhiten", "never")
    ours = ap(WIDER, work)
    yield (
        "authors' weights",
        theirs,
        within(theirs, dict(easy=0.792, medium=0.767, hard=0.525), 0.01),
    )
    cheaper = ours["M multiply-adds"] <= theirs["M multiply-adds"]
    better = within(ours, dict(easy=0.792, medium=0.768, hard=0.525), 0) and ours["false"] <= 0.4
    yield "built-in weights", ours, cheaper and better


def dim(work: Path) -> Findings:
    for path in WIDER.iterdir():
        save_losslessly(work / "dark" / path.name, cv2.convertScaleAbs(read(path), alpha=0.15))
    for name, model in (("built-in", []), ("authors'", authors())):
        never, auto = (ap(WIDER, work, *model, "--prewhiten", mode) for mode in ("never", "auto"))
        yield f"{name}, never", never, True
        yield f"{name}, auto", auto, within(auto, never, 0.003)
        dark = ap(work / "dark", work, *model)
        yield f"{name}, auto, darkened to 15%", dark, within(dark, auto, 0.025)


def grey(work: Path) -> Findings:
    for path in WIDER.iterdir():
        save_losslessly(work / "grey" / path.name, cv2.cvtColor(read(path), cv2.COLOR_BGR2GRAY))
    theirs = ap(work / "grey", work, *authors())
    ours = ap(work / "grey", work)
    yield "authors', grey", theirs, True
    yield "built-in, grey", ours, within(ours, theirs, 0)


def turned(work: Path) -> Findings:
    rng = np.random.default_rng(0)
    labels = parse(data("wider-dev/labels.jsonl").read_text())
    for label in labels:
        image = read(WIDER / label["file"])
        for _ in range(rng.integers(4)):
            label["boxes"] = [[len(image) - y - h, x, h, w] for x, y, w, h in label["boxes"]]
            image = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
        save_losslessly(work / "turned" / label["file"], image)
    found = ap(work / "turned", work, "--any-rotation", labels=write(work / "labels.jsonl", labels))
    yield "turned at random, --any-rotation", found, within(found, ap(WIDER, work), 0.03)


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
    matrix = cv2.estimateAffinePartial2D(points, ARCFACE.reshape(5, 2), method=cv2.LMEDS)[0]
    return cv2.warpAffine(image, matrix, (112, 112)), mapped(matrix, points)


def keypoint_figures(folder: Path, labelled: dict[str, np.ndarray], *model: str | Path) -> Record:
    """A face counts as found if its keypoints are off by under half the eye distance."""
    errors = []
    for record in parse(run("detect", folder, *model).stdout):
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
        bar = {"found": ours["of"], "error %": 4.5} if name == "as they are" else theirs
        yield f"authors', {name}", theirs, True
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
        template = ARCFACE.reshape(5, 2)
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


def overlap(a: list[float], b: list[float]) -> float:
    sides = [min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def anonymized(work: Path) -> Findings:
    source: list[str | Path] = [WIDER]
    for method in ("blur", "pixelate", "solid"):
        hidden = parse(run("anonymize", *source, "-o", work / method, "--with", method).stdout)
        source = ["--faces", write(work / "hidden.jsonl", hidden)]
        again = parse(run("detect", work / method).stdout)
        refound = [
            any(overlap(face["box"], other["box"]) > 0.3 for other in after["faces"])
            for before, after in zip(hidden, again, strict=True)
            for face in before["faces"]
        ]
        figures = {"hidden": len(refound), "found again": sum(refound)}
        yield method, figures, sum(refound) < len(refound) / 100
    yield "anonymize's own detections", score(work / "hidden.jsonl"), True


def main() -> int:
    checks = [wider, portraits, grey, dim, turned, alignment, anonymized]
    by_name = {check.__name__: check for check in checks}
    missed = 0
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as work:
            for what, figures, met in by_name[name](Path(work)):
                print(f"{'ok    ' if met else 'MISSED'} {what}: {figures}", flush=True)
                missed += not (met or (what in KNOWN_MISSES and KNOWN_MISSES[what](figures)))
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
