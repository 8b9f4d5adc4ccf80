"""Photos a second on a folder: the GPU back end, ours on the CPU, and facenet-pytorch on CUDA.

python benches/gpu.py FOLDER

It builds the binary with the feature `gpu`, unless MTCNN_BINARY names one. Our times are the whole
process.
"""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BINARY, Record, measure, parse
from pictures import iou

# It is slow, so it gets about this many of the photos, evenly spread.
FACENET_PHOTOS = 150
SAME_BOX = 0.95


def facenet_rate(photos: list[str]) -> float | None:
    """Its decoding and detection, after a warm-up. None without that package, or without CUDA."""
    try:
        torch, facenet, pil = map(
            importlib.import_module, ("torch", "facenet_pytorch", "PIL.Image")
        )
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    sample = photos[:: max(len(photos) // FACENET_PHOTOS, 1)]
    detector = facenet.MTCNN(keep_all=True, device="cuda")
    detector.detect(pil.open(sample[0]).convert("RGB"))
    start = time.perf_counter()
    for photo in sample:
        detector.detect(pil.open(photo).convert("RGB"))
    return len(sample) / (time.perf_counter() - start)


def detect(folder: str, backend: str) -> list[Record]:
    with tempfile.TemporaryDirectory() as work:
        results = Path(work) / "faces.jsonl"
        cost = measure([BINARY, "detect", folder, "--backend", backend, "--timings"], results)
        records = parse(results.read_text())
    print(cost.messages)
    rate = len(records) / cost.seconds
    print(f"--backend {backend}: {rate:.1f} photos a second, in {cost.peak_mib:.0f} MiB\n")
    return records


def main(folder: str) -> None:
    if "MTCNN_BINARY" not in os.environ:
        root = Path(__file__).parents[1]
        subprocess.run(["cargo", "build", "--release", "--features", "gpu"], cwd=root, check=True)
    native = detect(folder, "native")
    on_gpu = detect(folder, "gpu")
    are_found = [
        any(iou(face["box"], other["box"]) >= SAME_BOX for other in theirs["faces"])
        for ours, theirs in zip(native, on_gpu, strict=True)
        for face in ours["faces"]
    ]
    print(f"The GPU finds {sum(are_found)} of the CPU's {len(are_found)} faces.")
    rate = facenet_rate([record["file"] for record in native])
    print(f"facenet-pytorch on CUDA: {f'{rate:.1f} photos a second' if rate else 'not run'}")


if __name__ == "__main__":
    main(sys.argv[1])
