"""The npm package beside its peers in one browser, on one thread, and beside the native command.

Run web/build first. A time is from a photo's ImageData to its faces.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import browsers
import numpy as np
from harness import Record, data, parse, report, run, score, write
from pictures import iou

HERE = Path(__file__).parent
SAME_BOX = 0.95
RACE = "return import('/race/race.js').then((module) => module.race(...arguments))"
# MediaPipe needs WebGL, and without a GPU Chromium has that only on request.
SOFTWARE_GL = "--enable-unsafe-swiftshader"


def matched_share(records: list[Record], others: list[Record]) -> float:
    matched = [
        any(iou(face["box"], own["box"]) >= SAME_BOX for own in other["faces"])
        for record, other in zip(records, others, strict=True)
        for face in record["faces"]
    ]
    return round(float(np.mean(matched)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", choices=["chromium", "firefox"], default="chromium")
    parser.add_argument("--peers", nargs="*", default=["yunet", "mediapipe"])
    parser.add_argument("--every", type=int, default=1, help="take only each such photo, for no AP")
    args = parser.parse_args()
    if not (HERE / "web" / "node_modules").exists():
        subprocess.run(["npm", "install", "--no-package-lock"], cwd=HERE / "web", check=True)
    folder = data("wider-dev/images")
    photos = sorted(folder.iterdir())[:: args.every]
    names = ["ours", *args.peers]
    folders = {"race": HERE / "web", "package": HERE.parent / "web" / "dist", "photos": folder}
    with (
        browsers.serving(folders | {"yunet": data("models/yunet")}) as address,
        browsers.start(args.browser, SOFTWARE_GL) as driver,
    ):
        driver.get(f"{address}/race/")
        rounds = [driver.execute_script(RACE, names, f"/photos/{photo.name}") for photo in photos]

    times = {name: np.mean([each[name]["milliseconds"] for each in rounds]) for name in names}
    records = {
        name: [
            {"file": str(photo), "faces": each[name]["faces"]}
            for photo, each in zip(photos, rounds, strict=True)
        ]
        for name in names
    }
    findings: list[tuple[str, Record, bool | None]] = []
    for name in names:
        figures: Record = {"ms": round(float(times[name]), 1)}
        figures["ours is faster by"] = round(float(times[name] / times["ours"]), 2)
        if args.every == 1:
            with tempfile.TemporaryDirectory() as work:
                figures |= score(write(Path(work) / "faces.jsonl", records[name]))
        findings.append(
            (name, figures, times[name] >= 2 * times["ours"] if name == "yunet" else None)
        )
    native = parse(run("detect", *photos).stdout)
    shares = [matched_share(native, records["ours"]), matched_share(records["ours"], native)]
    findings.append(
        ("the native faces", {"found": shares[0], "no others": shares[1]}, min(shares) >= 0.99)
    )
    sys.exit(report(iter(findings)))


if __name__ == "__main__":
    main()
