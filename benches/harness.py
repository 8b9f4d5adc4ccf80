"""What the measuring scripts share: the binary, the test data and its scorer."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]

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


def score(results: Path, labels: Path | None = None) -> dict[str, float]:
    """Easy, medium and hard AP, and false detections a photo."""
    labels = labels or data("wider-dev/labels.jsonl")
    command: list[str | Path] = [sys.executable, data("tools/score.py"), labels, results]
    return dict(json.loads(subprocess.check_output(command)))
