"""How time grows with a photo's pixels, and falls with a second thread."""

import tempfile
from pathlib import Path
from statistics import median

from harness import BINARY, authors, data, large_photos, measure

# Megapixels, and whether it is a crowd. With few faces, decoding on one thread weighs more.
PHOTOS = [(3, True), (12, True), (48, True), (120, True), (24, False)]
LEAST_ROUNDS = 3
LEAST_SECONDS = 20


def compare_threads(path: Path) -> list[float]:
    """Median seconds on one thread and on two, run in turns, and the median of their ratios."""
    command: list[str | Path] = [BINARY, "detect", *authors(), path, "--threads"]
    pairs: list[list[float]] = []
    while len(pairs) < LEAST_ROUNDS or sum(map(sum, pairs)) < LEAST_SECONDS:
        pairs.append([measure([*command, count]).seconds for count in "12"])
    return [*map(median, zip(*pairs, strict=True)), median(one / two for one, two in pairs)]


def main() -> None:
    print("| Input | Seconds, 1 thread | ms a megapixel | Seconds, 2 threads | Gain |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        for size, is_crowd in PHOTOS:
            options = [] if is_crowd else ["--enlarged"]
            [photo] = large_photos(Path(work), size, "baseline.jpg", *options)
            one, two, gain = compare_threads(photo)
            name = f"{size} megapixels, {'a crowd' if is_crowd else 'few faces'}"
            cells = f"{one:.2f} | {one * 1000 / size:.0f} | {two:.2f} | {gain:.2f}x"
            print(f"| {name} | {cells} |", flush=True)
    one, two, gain = compare_threads(data("wider-dev/images"))
    print(f"| The WIDER folder | {one:.2f} | | {two:.2f} | {gain:.2f}x |")


if __name__ == "__main__":
    main()
