"""Keeps a work folder to one run, since its files are reused unchecked."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .labels import DataError, Photo


def claim(work: Path, photos: Iterable[Photo], settings: dict[str, Any]) -> None:
    labels = hashlib.sha256()
    ignored = hashlib.sha256()
    for photo in photos:
        labels.update(photo.path.name.encode() + photo.boxes.tobytes() + photo.points.tobytes())
        ignored.update(photo.ignored.tobytes())
    identity = {"labels": labels.hexdigest(), "invalid": ignored.hexdigest()} | settings

    path = work / "run.json"
    if path.exists():
        # A folder from before a part was recorded is taken to agree in that part.
        stored = json.loads(path.read_text())
        changed = [name for name, value in identity.items() if stored.get(name, value) != value]
        if changed:
            raise DataError(f"{work} holds a run with other {', '.join(changed)}: use a new folder")
    work.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(identity))
