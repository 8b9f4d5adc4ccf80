"""Checks on what is reported besides the real faces, and on what a confidence is worth."""

from pathlib import Path

from harness import Findings, data, parse, run
from pictures import overlap

ONE_PERSON_PHOTOS = ("portrait_ford.jpg", "portrait_mcclain.jpg", "single_coleman.jpg")
NEAR_NINE_IN_TEN = (0.85, 0.95)
# Two boxes that overlap by more than this are on one face.
SAME_FACE = 0.1


def calibration(_: Path) -> Findings:
    labels = {label["file"]: label for label in parse(data("wider-dev/labels.jsonl").read_text())}
    low, high = NEAR_NINE_IN_TEN
    are_real = [
        any(overlap(face["box"], box) >= 0.5 for box in labels[Path(record["file"]).name]["boxes"])
        for record in parse(run("detect", data("wider-dev/images")).stdout)
        for face in record["faces"]
        if low <= face["confidence"] < high
    ]
    real = round(sum(are_real) / len(are_real), 3)
    yield "reported near 0.9", {"faces": len(are_real), "real": real}, low <= real <= high


def one_person(_: Path) -> Findings:
    photos = [data("photos") / name for name in ONE_PERSON_PHOTOS]
    for name, options in (("one person", []), ("one person, --any-rotation", ["--any-rotation"])):
        counts = [len(record["faces"]) for record in parse(run("detect", *photos, *options).stdout)]
        yield name, {"faces": counts}, set(counts) == {1}

    records = parse(run("detect", data("landmarks-dev/images"), "--any-rotation").stdout)
    doubled = sum(
        overlap(face["box"], other["box"]) > SAME_FACE and face["rotation"] != other["rotation"]
        for record in records
        for number, face in enumerate(record["faces"])
        for other in record["faces"][:number]
    )
    yield "portraits found again at another turn", {"faces": doubled}, doubled == 0
