"""Noisy pans over labelled photos, and how well their faces stay hidden.

python benches/pans.py [--clips N] [--deface PROGRAM] [--training FOLDER]

Choose settings with --training, which takes the folder of the WIDER training photos.
"""

import argparse
import gzip
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from harness import Findings, Record, data, parse, run
from pictures import read

FRAMES = 90
# The window's share of the photo's sides, and the noise in grey levels.
WINDOW = 0.72
NOISE = 6
# A face counts in a frame that shows this much of it, and is hidden if this much of that is black.
IN_VIEW = 0.5
COVERED = 0.8
BLACK = 24
# The training labels have no subsets, so faces from this height stand in for the medium ones.
MEDIUM_HEIGHT = 30
HELD_ASIDE_ONE_IN = 12
SOLID = ("--with", "solid")


@dataclass(frozen=True)
class Group:
    photo: Path
    boxes: np.ndarray  # [face, 4], of its medium faces


@dataclass(frozen=True)
class Pan:
    path: Path
    boxes: np.ndarray  # [frame, face, 4]


# Gives the frames of a clip with its faces in black.
Method = Callable[[Path, Path], Iterator[np.ndarray]]


def encode(frames: Iterable[np.ndarray], width: int, height: int, path: Path) -> None:
    command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "bgr24", "-r", "30"]
    command += ["-s", f"{width}x{height}", "-i", "-", "-pix_fmt", "yuv420p"]
    command += ["-preset", "veryfast", "-crf", "23", "-y", str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin is not None
        for frame in frames:
            ffmpeg.stdin.write(frame.tobytes())


def decode(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame


def validation_groups() -> list[Group]:
    return [
        Group(data("wider-dev/images") / label["file"], np.array(label["boxes"])[label["medium"]])
        for label in parse(data("wider-dev/labels.jsonl").read_text())
    ]


def training_groups(folder: Path) -> list[Group]:
    """Only those that training holds aside, since a model boxes its own photos too well."""
    groups = []
    for label in parse(gzip.decompress(data("wider-train/labels.jsonl.gz").read_bytes()).decode()):
        if zlib.crc32(label["file"].encode()) % HELD_ASIDE_ONE_IN != 0:
            continue
        boxes = [face["box"] for face in label["faces"] if not face["invalid"]]
        medium = [box for box in boxes if box[3] >= MEDIUM_HEIGHT]
        groups.append(Group(folder / label["file"], np.array(medium)))
    return groups


def make_pan(group: Group, path: Path, rng: np.random.Generator) -> Pan:
    """From one corner to the opposite one, with a shake. Nothing in it is black."""
    photo = cv2.convertScaleAbs(read(group.photo), alpha=0.8, beta=51)
    whole = np.array(photo.shape[1::-1])
    width, height = (whole * WINDOW).astype(int) // 2 * 2
    progress = np.abs(np.linspace(0, 1, FRAMES)[:, None] - rng.integers(2, size=2))
    corners = progress * (whole - (width, height)) + rng.normal(0, 1, (FRAMES, 2))
    noise = rng.normal(0, NOISE, (height + FRAMES, width + FRAMES, 3)).astype(np.int16)

    def frame(corner: np.ndarray) -> np.ndarray:
        centre = corner + (width - 1) / 2 * np.array([1, 0]) + (height - 1) / 2 * np.array([0, 1])
        window = cv2.getRectSubPix(photo, (width, height), centre.tolist())
        left, top = rng.integers(FRAMES, size=2)
        return np.asarray(cv2.add(window, noise[top:, left:][:height, :width], dtype=cv2.CV_8U))

    encode(map(frame, corners), width, height, path)
    return Pan(path, group.boxes[None] - np.pad(corners, [(0, 0), (0, 2)])[:, None])


def make_pans(every_group: list[Group], work: Path, count: int) -> list[Pan]:
    groups = [group for group in every_group if len(group.boxes) >= 4]
    rng = np.random.default_rng(0)
    chosen = groups[:: len(groups) // count][:count]
    return [make_pan(group, work / f"{number}.mp4", rng) for number, group in enumerate(chosen)]


def hidden_in(frame: np.ndarray, box: np.ndarray) -> float:
    """1 or 0, or NaN for a face that is not in view."""
    left, top = box[:2].round().astype(int).clip(0)
    right, bottom = (box[:2] + box[2:]).round().astype(int).clip(0)
    visible = frame[top:bottom, left:right]
    if visible.size / 3 < IN_VIEW * box[2] * box[3]:
        return np.nan
    return float((visible.max(2) < BLACK).mean() >= COVERED)


def figures(clips: list[Pan], method: Method, work: Path) -> Record:
    faces: list[np.ndarray] = []
    for pan in clips:
        frames = zip(method(pan.path, work), pan.boxes, strict=True)
        hidden = np.array([[hidden_in(frame, box) for box in boxes] for frame, boxes in frames])
        faces += [own[~np.isnan(own)] for own in hidden.T if not np.isnan(own).all()]
    mostly = [face for face in faces if face.mean() >= 0.5]
    return {
        "faces": len(faces),
        "hidden in half their frames": round(len(mostly) / len(faces), 3),
        "frames in which those are": round(float(np.concatenate(mostly).mean()), 4),
        "of those, ever showing": sum(not face.all() for face in mostly),
    }


def tracked(*options: str) -> Method:
    def method(clip: Path, work: Path) -> Iterator[np.ndarray]:
        run("anonymize", clip, "-o", work / "hidden.mp4", "--overwrite", *SOLID, *options)
        return decode(work / "hidden.mp4")

    return method


def frame_by_frame(clip: Path, work: Path) -> Iterator[np.ndarray]:
    (work / "frames").mkdir(exist_ok=True)
    for number, frame in enumerate(decode(clip)):
        cv2.imwrite(str(work / f"frames/{number:03}.bmp"), frame)
    run("anonymize", work / "frames", "-o", work / "hidden", "--overwrite", *SOLID)
    return map(read, sorted((work / "hidden").glob("*.bmp")))


def deface(program: str) -> Method:
    def method(clip: Path, work: Path) -> Iterator[np.ndarray]:
        command = [program, str(clip), "--replacewith", "solid", "-o", str(work / "theirs.mp4")]
        command += ["--ffmpeg-config", '{"codec": "libx264", "macro_block_size": 2}']
        subprocess.run(command, check=True, capture_output=True)
        return decode(work / "theirs.mp4")

    return method


def pans(work: Path) -> Findings:
    found = figures(make_pans(validation_groups(), work, 8), tracked(), work)
    is_met = found["hidden in half their frames"] >= 0.85
    yield "noisy pans", found, is_met and found["frames in which those are"] >= 0.995


def main() -> None:
    methods = {"default": tracked(), "--every 1": tracked("--every", "1"), "frames": frame_by_frame}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=48)
    parser.add_argument("--deface", help="its program, to measure that too")
    parser.add_argument("--only", choices=[*methods, "deface"])
    parser.add_argument("--training", type=Path, help="pans over these photos instead")
    args = parser.parse_args()
    if args.deface:
        methods["deface"] = deface(args.deface)
    with tempfile.TemporaryDirectory() as folder:
        groups = training_groups(args.training) if args.training else validation_groups()
        clips = make_pans(groups, Path(folder), args.clips)
        for name in [args.only] if args.only else methods:
            print(name, figures(clips, methods[name], Path(folder)), flush=True)


if __name__ == "__main__":
    main()
