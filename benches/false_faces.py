"""Checks on what is reported besides the real faces, and on what a confidence is worth."""

from itertools import pairwise, product
from math import inf
from pathlib import Path
from statistics import fmean as mean

from harness import Findings, data, parse, run
from pictures import iou

ONE_PERSON_PHOTOS = ("portrait_ford.jpg", "portrait_mcclain.jpg", "single_coleman.jpg")
NEAR_NINE_IN_TEN = (0.85, 0.95)
SIZES = (0, 24, 64, 128, inf)
CONFIDENCES = (0, 0.8, 0.95, inf)
MOST_OVERSTATED = 0.1
# Two boxes that overlap by more than this are on one face.
SAME_FACE = 0.1


def _reported() -> list[tuple[float, float, bool]]:
    """For each face in the WIDER photos: its size, its confidence, and whether it is real."""
    labels = {label["file"]: label for label in parse(data("wider-dev/labels.jsonl").read_text())}
    return [
        (
            max(face["box"][2:]),
            face["confidence"],
            any(iou(face["box"], box) >= 0.5 for box in labels[Path(record["file"]).name]["boxes"]),
        )
        for record in parse(run("detect", data("wider-dev/images")).stdout)
        for face in record["faces"]
    ]


def calibration(_: Path) -> Findings:
    low, high = NEAR_NINE_IN_TEN
    are_real = [is_real for _, confidence, is_real in _reported() if low <= confidence < high]
    real = round(sum(are_real) / len(are_real), 3)
    yield "reported near 0.9", {"faces": len(are_real), "real": real}, low <= real <= high


def calibration_by_size(_: Path) -> Findings:
    reported = _reported()
    for (smallest, largest), (low, high) in product(pairwise(SIZES), pairwise(CONFIDENCES)):
        band = [
            (confidence, is_real)
            for size, confidence, is_real in reported
            if smallest <= size < largest and low <= confidence < high
        ]
        if band:
            claimed, real = (round(mean(column), 3) for column in zip(*band, strict=True))
            yield (
                f"{smallest} to {largest} pixels, confidence {low} to {min(high, 1)}",
                {"faces": len(band), "confidence": claimed, "real": real},
                real >= claimed - MOST_OVERSTATED,
            )


def one_person(_: Path) -> Findings:
    photos = [data("photos") / name for name in ONE_PERSON_PHOTOS]
    for name, options in (("one person", []), ("one person, --any-rotation", ["--any-rotation"])):
        counts = [len(record["faces"]) for record in parse(run("detect", *photos, *options).stdout)]
        yield name, {"faces": counts}, set(counts) == {1}

    records = parse(run("detect", data("landmarks-dev/images"), "--any-rotation").stdout)
    doubled = sum(
        iou(face["box"], other["box"]) > SAME_FACE and face["rotation"] != other["rotation"]
        for record in records
        for number, face in enumerate(record["faces"])
        for other in record["faces"][:number]
    )
    yield "portraits found again at another turn", {"faces": doubled}, doubled == 0
