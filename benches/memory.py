"""Peak memory for one large photo in each format, and through a long batch. Linux only.

It measures the default model, unless MTCNN_MODEL names another.
"""

import argparse
import random
import re
import subprocess
import tempfile
from pathlib import Path

from harness import BINARY, data, large_photos, measure

ROUNDS = 10


def by_format(work: Path, megapixels: int, formats: list[str]) -> None:
    rgb_mib = megapixels * 3e6 / 2**20
    bound = 2 * rgb_mib + 64
    print(f"| Format | Peak MiB | Times RGB | Within {bound:.0f} MiB |\n|---|---|---|---|")
    for photo in large_photos(work, megapixels, *formats):
        peak = measure([BINARY, "detect", photo]).peak_mib
        cells = f"{peak:.0f} | {peak / rgb_mib:.2f} | {'yes' if peak <= bound else 'NO'}"
        print(f"| {photo.name} | {cells} |", flush=True)


def long_batch(work: Path) -> None:
    """Each round is the same thousand photos, in a new order."""
    choose = random.Random(0)
    photos = choose.choices(sorted(data("landmarks-dev/images").iterdir()), k=800)
    photos += choose.choices(sorted(data("wider-dev/images").iterdir()), k=185)
    for size in (2, 3, 5, 8):
        photos += large_photos(work, size, "turned.jpg", "progressive-444.jpg", "rgb.png")
    photos += large_photos(work, 12, "baseline.jpg", "lossy.webp")
    photos += large_photos(work, 48, "baseline.jpg")
    listing = work / "list.txt"
    rounds = (choose.sample(photos, len(photos)) for _ in range(ROUNDS))
    listing.write_text("".join(f"{photo}\n" for each in rounds for photo in each))

    print("| Photos | Peak MiB in the last thousand | Lowest MiB |\n|---|---|---|")
    command: list[str | Path] = [BINARY, "detect", "--files-from", listing]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        resident: list[list[int]] = []
        for done, _ in enumerate(process.stdout or [], 1):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if figures := re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status):
                resident.append([int(kib) >> 10 for kib in figures])
            if done % len(photos) == 0:
                peaks, currents = zip(*resident, strict=True)
                print(f"| {done} | {max(peaks)} | {min(currents)} |", flush=True)
                resident.clear()
                # This resets the peak.
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["formats", "batch"])
    parser.add_argument("--megapixels", type=int, default=48)
    parser.add_argument("--formats", nargs="+", default=[], help="see large_photos.py")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if args.what == "batch":
            long_batch(Path(work))
        else:
            by_format(Path(work), args.megapixels, args.formats)


if __name__ == "__main__":
    main()
