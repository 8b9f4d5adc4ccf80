"""Recall by perceived skin tone, gender and age, at like face sizes."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import Findings, data, parse, run
from pictures import iou

HEIGHTS = (50, 100)
LIGHTER_TONES = {"I", "II", "III"}
DARKER_TONES = {"IV", "V", "VI"}
LARGEST_GAP = 0.03


def _groups(row: dict[str, str]) -> list[str]:
    tones = {"tones I to III": LIGHTER_TONES, "tones IV to VI": DARKER_TONES}
    groups = [name for name, members in tones.items() if row["skin"] in members]
    return groups + [row[trait] for trait in ("gender", "age") if row[trait] != "Not Sure"]


def demographics(_: Path) -> Findings:
    """Each group's recall in three bands of height, weighted as all the faces are."""
    boxes = {row["file"]: row["boxes"] for row in parse(data("wider-dev/labels.jsonl").read_text())}
    records = parse(run("detect", data("wider-dev/images")).stdout)
    found = {Path(record["file"]).name: record["faces"] for record in records}
    hits: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(data("wider-dev/demographics.csv").read_text().splitlines()):
        box = boxes[row["file"]][int(row["face"])]
        is_found = any(iou(box, face["box"]) >= 0.5 for face in found[row["file"]])
        for group in ["all", *_groups(row)]:
            hits[group][int(np.digitize(box[3], HEIGHTS))].append(is_found)

    recalls = {}
    for group, bands in sorted(hits.items()):
        weights = [len(hits["all"][band]) for band in bands]
        recalls[group] = np.average([np.mean(each) for each in bands.values()], weights=weights)
        faces = sum(map(len, bands.values()))
        yield group, {"faces": faces, "recall": round(float(recalls[group]), 3)}, None
    gap = float(recalls["tones I to III"] - recalls["tones IV to VI"])
    yield "lighter tones less darker", {"gap": round(gap, 3)}, abs(gap) <= LARGEST_GAP
