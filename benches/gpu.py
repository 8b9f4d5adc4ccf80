"""Photos a second on a folder: the GPU back end, ours on the CPU, and facenet-pytorch on CUDA.

python benches/gpu.py FOLDER

It builds the binary with the feature `gpu`. Our times are the whole process.
"""

import importlib
import json
import subprocess
import sys
import time
from pathlib import Path

from harness import BINARY, measure


def facenet_seconds(photos: list[str]) -> float | None:
    """Its decoding and detection, after a warm-up. None without that package, or without CUDA."""
    try:
        torch, facenet, pil = map(
            importlib.import_module, ("torch", "facenet_pytorch", "PIL.Image")
        )
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    detector = facenet.MTCNN(keep_all=True, device="cuda")
    detector.detect(pil.open(photos[0]).convert("RGB"))
    start = time.perf_counter()
    for photo in photos:
        detector.detect(pil.open(photo).convert("RGB"))
    return time.perf_counter() - start


def main(folder: str) -> None:
    root = Path(__file__).parents[1]
    subprocess.run(["cargo", "build", "--release", "--features", "gpu"], cwd=root, check=True)
    records = subprocess.run([BINARY, "detect", folder], capture_output=True).stdout.splitlines()
    photos = [json.loads(record)["file"] for record in records]
    on_gpu = measure([BINARY, "detect", folder, "--backend", "gpu", "--timings"])
    print(on_gpu.messages)
    times = {
        "--backend gpu": on_gpu.seconds,
        "--backend native": measure([BINARY, "detect", folder]).seconds,
        "facenet-pytorch on CUDA": facenet_seconds(photos),
    }
    for name, seconds in times.items():
        print(f"{name}: {f'{len(photos) / seconds:.1f} photos a second' if seconds else 'not run'}")


if __name__ == "__main__":
    main(sys.argv[1])
