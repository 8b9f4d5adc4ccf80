"""What the measuring scripts share: the binary, the test data and scoring."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]
# What was measured, its figures, and whether they meet the target. None is for a figure that has
# no target, and is only there to compare with.
Findings = Iterator[tuple[str, Record, bool | None]]

SUBSETS = ("easy", "medium", "hard")
BINARY = Path(os.environ.get("MTCNN_BINARY", Path(__file__).parents[1] / "target/release/mtcnn"))


def data(path: str) -> Path:
    if "MTCNN_TEST_DATA" not in os.environ:
        sys.exit("set MTCNN_TEST_DATA to the test data's folder: see docs/development.md")
    return Path(os.environ["MTCNN_TEST_DATA"]) / path


def authors() -> list[str | Path]:
    return ["--model", data("models/zhang2016")]


def parse(text: str) -> list[Record]:
    return [json.loads(line) for line in text.splitlines()]


def write(path: Path, records: list[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BINARY, *arguments], capture_output=True, text=True, check=True)


def report(findings: Findings) -> int:
    """Prints each, and returns how many missed their target."""
    missed = 0
    for what, figures, is_met in findings:
        verdict = "" if is_met is None else "ok" if is_met else "MISSED"
        print(f"{verdict:6} {what}: {figures}", flush=True)
        missed += verdict == "MISSED"
    return missed


def peer(name: str) -> list[str | Path]:
    return [sys.executable, data("tools/peers.py"), name]


@dataclass
class Cost:
    seconds: float
    peak_mib: float
    messages: str


def measure(
    command: Sequence[str | Path],
    results: Path = Path(os.devnull),
    environment: Mapping[str, str] | None = None,
) -> Cost:
    """Runs a whole process. Linux counts this one's memory in its peak, so keep this one small."""
    with results.open("w") as output, tempfile.TemporaryFile("w+") as log:
        variables = {**os.environ, **(environment or {})}
        files = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1), (os.POSIX_SPAWN_DUP2, log.fileno(), 2)]
        start = time.perf_counter()
        process = os.posix_spawn(command[0], tuple(command), variables, file_actions=files)
        _, status, usage = os.wait4(process, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        cost = Cost(seconds, usage.ru_maxrss / 1024, log.read())
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{cost.messages}")
    return cost


def large_photos(folder: Path, megapixels: int, *arguments: str) -> list[Path]:
    """Made by another process, so that this one stays small."""
    script = Path(__file__).with_name("large_photos.py")
    folder = folder / str(megapixels)
    subprocess.run([sys.executable, script, folder, str(megapixels), *arguments], check=True)
    return sorted(folder.iterdir())


def score(results: Path, labels: Path | None = None) -> Record:
    """Easy, medium and hard AP, false detections a photo, and AP at 0.35 of those."""
    labels = labels or data("wider-dev/labels.jsonl")

    def evaluate(*options: str) -> Record:
        result = run("eval", "--labels", str(labels), "--results", results, "--json", *options)
        return dict(json.loads(result.stdout))

    def precisions(figures: Record) -> Record:
        return {name: round(figures["subsets"][name]["ap"], 4) for name in SUBSETS}

    whole = evaluate()
    false = round(whole["thresholds"][0]["false_per_photo"], 3)
    limited = precisions(evaluate("--false-per-photo", "0.35"))
    return precisions(whole) | {"false": false, "at 0.35 false": limited}
