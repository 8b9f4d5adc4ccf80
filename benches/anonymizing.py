"""Times `anonymize` beside what it cannot do without, and exits with 1 if a target is missed.

python benches/anonymizing.py
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import BINARY, Findings, data, measure, report
from video import full_hd_clips

RUNS = 3
# What `anonymize` gives ffmpeg by default.
ENCODING = ["-c:v", "libx264", "-preset", "faster", "-crf", "19"]

Command = list[str | Path]


def seconds(*commands: Command) -> list[float]:
    """Medians of runs in turns, so that all meet the same changes in the machine's speed."""
    runs = [[measure(command).seconds for command in commands] for _ in range(RUNS)]
    return [median(times) for times in zip(*runs, strict=True)]


def beside(what: str, ours: float, least: float, most_times: float) -> Findings:
    figures = {"seconds": round(ours, 1), "times as long": round(ours / least, 2)}
    yield what, figures, ours <= most_times * least


def photos(work: Path) -> Findings:
    command: Command = [BINARY, "anonymize", data("wider-dev/images"), "-o", work, "--overwrite"]
    any_turn, upright = seconds(command, [*command, "--upright"])
    yield from beside("photos at any turn, beside --upright", any_turn, upright, 1.5)


def videos(work: Path) -> Findings:
    copy = work / "copy.mp4"
    for name, clip in full_hd_clips(work).items():
        plain: Command = ["/usr/bin/env", "ffmpeg", "-y", "-i", clip, *ENCODING, copy]
        command: Command = [BINARY, "anonymize", clip, "-o", copy, "--overwrite"]
        encoding, paced, whole = seconds(plain, command, [*command, "--every", "1"])
        yield from beside(f"{name}, beside ffmpeg", paced, encoding, 2)
        yield from beside(f"{name} with --every 1, beside ffmpeg", whole, encoding, 2)


def main() -> int:
    missed = 0
    for check in (photos, videos):
        with tempfile.TemporaryDirectory() as work:
            missed += report(check(Path(work)))
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
