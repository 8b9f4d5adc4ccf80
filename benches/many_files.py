"""Time and memory of jobs against the number of files. It exits with 1 unless both are linear.

The photos are tiny and blank, so that what is measured is the job's own work.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from harness import BINARY, Cost, measure

COUNTS = (10_000, 100_000)
PER_FOLDER = 10
# The cost of a file may grow by this much from the first count to the second.
MOST_GROWTH = 1.5
# Until a file is this old, its time proves nothing, and it is read again.
SETTLING_SECONDS = 2.5


def make_photos(folder: Path, count: int) -> None:
    """Every folder has the same names."""
    for number in range(count):
        path = folder / str(number // PER_FOLDER) / f"{number % PER_FOLDER}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P5 16 16 255\n" + number.to_bytes(4) * 64)


def costs_of(count: int) -> dict[str, Cost]:
    make_photos(Path("in"), count)
    with open("labels.jsonl", "w") as labels:
        for folder, _, names in os.walk("in"):
            faces = [{"box": [1, 1, 9, 9]}]
            for name in names:
                print(json.dumps({"file": f"{folder}/{name}", "faces": faces}), file=labels)

    def run(arguments: str) -> Cost:
        time.sleep(SETTLING_SECONDS)
        return measure([BINARY, *arguments.split()])

    costs = {
        "`detect -o FILE`": run("detect in -o faces.jsonl"),
        "`eval --results`": run("eval --labels labels.jsonl --results faces.jsonl"),
        "`anonymize`": run("anonymize in -o out"),
        "`anonymize --resume`, with nothing to do": run("anonymize in -o out --resume"),
    }
    for deleted in sorted(Path("in").iterdir())[::10]:
        shutil.rmtree(deleted)
    return costs | {
        "`detect --update`, with a tenth deleted": run("detect in -o faces.jsonl --update"),
        "`anonymize --update`, likewise": run("anonymize in -o out --update"),
    }


def main() -> int:
    by_count = []
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as work:
            os.chdir(work)
            by_count.append(costs_of(count))
    few, many = by_count
    allowed = MOST_GROWTH * COUNTS[1] / COUNTS[0]
    print(f"| Job | {COUNTS[0]:,} files: seconds | MiB | {COUNTS[1]:,} files: seconds | MiB |")
    print("|---|---|---|---|---|")
    missed = 0
    for job, small in few.items():
        large = many[job]
        cells = " | ".join(f"{own.seconds:.2f} | {own.peak_mib:.0f}" for own in (small, large))
        growth = max(large.seconds / small.seconds, large.peak_mib / small.peak_mib)
        print(f"| {job} | {cells} |{'' if growth <= allowed else ' MISSED'}")
        missed += growth > allowed
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
