"""Video's speed against its playing time, and its memory against its length.

python benches/video.py speed|memory
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BINARY, data, measure, parse

FFMPEG = ["ffmpeg", "-v", "error", "-y"]
H264 = ["-r", "30", "-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", "23", "-an"]
CLIP = data("videos/short_hamilton_clip.mp4")


def full_hd_clips(work: Path) -> dict[str, Path]:
    """Nine seconds each: a stage with cuts, and a noisy pan over the most crowded photo."""
    labels = parse(data("wider-dev/labels.jsonl").read_text())
    crowd = data("wider-dev/images") / max(labels, key=lambda label: len(label["medium"]))["file"]
    pan = "scale=2400:-2,crop=1920:1080:1.7*n:(ih-1080)/2,noise=alls=8:allf=t"
    sources: dict[str, list[str | Path]] = {
        "stage": ["-i", CLIP, "-vf", "scale=1920:1080"],
        "crowd": ["-framerate", "30", "-loop", "1", "-i", crowd, "-vf", pan],
    }
    for name, source in sources.items():
        subprocess.run([*FFMPEG, *source, "-t", "9", *H264, work / f"{name}.mp4"], check=True)
    return {name: work / f"{name}.mp4" for name in sources}


def speed(work: Path) -> None:
    print("| Clip | Search | Times as fast as it plays | Faces a frame |\n|---|---|---|---|")
    for name, clip in full_hd_clips(work).items():
        for options in ([], ["--every", "1"]):
            cost = measure([BINARY, "detect", clip, *options], work / "found")
            records = parse((work / "found").read_text())
            faces = sum(len(record["faces"]) for record in records) / len(records)
            cells = f"{len(records) / 30 / cost.seconds:.2f} | {faces:.1f}"
            print(f"| {name} | {' '.join(options) or 'default'} | {cells} |", flush=True)


def memory(work: Path) -> None:
    """The peak is that of the largest process: ours, or an ffmpeg."""
    short = work / "short.mp4"
    subprocess.run(
        [*FFMPEG, "-i", CLIP, "-t", "6", "-vf", "scale=320:180", *H264, short], check=True
    )
    print("| Minutes | Peak MiB |\n|---|---|")
    for minutes in (1, 10):
        loop = ["-stream_loop", str(10 * minutes - 1), "-i", str(short), "-c", "copy"]
        subprocess.run([*FFMPEG, *loop, work / "long.mp4"], check=True)
        output: list[str | Path] = ["-o", work / "hidden.mp4", "--overwrite", "--every", "5"]
        peak = measure([BINARY, "anonymize", work / "long.mp4", *output]).peak_mib
        print(f"| {minutes} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "memory": memory}[sys.argv[1]](Path(folder))
