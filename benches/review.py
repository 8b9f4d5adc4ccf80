"""How long `mtcnn review` keeps its page waiting, in an hour of video."""

import json
import random
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import urlopen

from harness import BINARY, data, parse, run, write

RATE = 30
FRAMES = 3600 * RATE
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]


def an_hour(folder: Path) -> Path:
    """One clip over and over. Its records are repeated too, so that it need not be searched."""
    once, hour = folder / "once.mp4", folder / "hour.mp4"
    clip = data("videos/short_hamilton_clip.mp4")
    subprocess.run(
        [*FFMPEG, "-i", clip, "-an", "-vf", f"scale=640:360,fps={RATE}", once], check=True
    )
    loop: list[str | Path] = ["-stream_loop", "-1", "-i", once, "-frames:v", str(FRAMES)]
    subprocess.run([*FFMPEG, *loop, "-c", "copy", hour], check=True)
    found = parse(run("detect", once).stdout)
    records = []
    for number in range(FRAMES):
        turn, place = divmod(number, len(found))
        faces = [face | {"track": face["track"] + 1000 * turn} for face in found[place]["faces"]]
        own = {"file": str(hour), "frame": number, "time": number / RATE, "faces": faces}
        records.append(found[place] | own)
    return write(folder / "faces.jsonl", records)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(url: str, started: float) -> None:
    def ask(route: str, body: object = None) -> Any:
        with urlopen(url + route, None if body is None else json.dumps(body).encode()) as answer:
            return json.load(answer) if "json" in answer.headers["Content-Type"] else answer.read()

    while (video := ask("changes/0")["inputs"][0])["status"] != "ready":
        time.sleep(0.02)
    route = f"inputs/{video['key']}"
    tracks = ask(f"{route}/tracks")["tracks"]
    print(f"Opening {len(tracks)} tracks: {time.perf_counter() - started:.1f} s")

    def show(frame: int) -> float:
        return seconds(lambda: ask(f"{route}/frames/{frame}/hidden/1280"))

    def keep(some: list[Any]) -> float:
        steps = [{"keep": [{"at": track} for track in some]}]
        edit = {"id": uuid.uuid4().hex, "generation": 0, "steps": steps}
        return seconds(lambda: ask(f"{route}/edits", edit))

    print(f"A seek: {median(map(show, random.Random(0).sample(range(FRAMES), 20))):.2f} s")
    print(f"The next frame: {median(map(show, range(300))):.3f} s")
    print(f"Keeping a track: {median(keep([track]) for track in tracks[:9]):.2f} s")
    print(f"Keeping them all: {keep(tracks):.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [BINARY, "review", an_hour(Path(folder))]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                measure(server.stdout.readline().strip(), started)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
