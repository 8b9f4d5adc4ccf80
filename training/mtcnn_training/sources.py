"""The photos that a model learns from, and how much of the training each kind gets."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from .labels import DataError, Photo, read_json_lines
from .store import Collection
from .teacher import Teacher
from .teaching import ANIMALS, MASKED, PEOPLE, PORTRAITS, THINGS, Kind, Sample, teach

# The photos with people's own boxes. What a kind does not use is shared among the others.
LABELLED_SHARE = 0.5
SHARES = {PORTRAITS: 0.14, PEOPLE: 0.8, MASKED: 0.15, THINGS: 0.16, ANIMALS: 0.13}
# The portraits' keypoints are far more exact than WIDER's.
PORTRAIT_POINT_WEIGHT = 6


@dataclass(frozen=True)
class Source:
    """Photos of one kind that the teacher must label."""

    kind: Kind
    samples: list[Sample]

    def folder_name(self) -> str:
        """Changes with anything that would change the labels, short of the photos' pixels."""
        digest = hashlib.sha256(repr(self.kind).encode())
        for sample in self.samples:
            digest.update(f"{sample.path.name} {sample.path.stat().st_size}".encode())
            if sample.boxes_file is not None:
                digest.update(sample.boxes_file.read_bytes())
            if sample.points is not None:
                digest.update(sample.points.tobytes())
        return f"{self.kind.name}-{digest.hexdigest()[:12]}"


def label_all(sources: list[Source], teacher: Path | None, work: Path, threads: int) -> list[Path]:
    """A folder of labelled copies for each source. Those already there are kept."""
    folders = [work / "taught" / source.folder_name() for source in sources]
    for source, folder in zip(sources, folders, strict=True):
        if (folder / "labels.jsonl").exists():
            continue
        if teacher is None:
            raise DataError(f"the {source.kind.name} have no boxes: name a --teacher")
        teach(Teacher(teacher), source.kind, source.samples, folder, threads)
    return folders


def collections(labelled: list[Photo], taught: list[Path]) -> list[Collection]:
    found = [Collection(labelled, LABELLED_SHARE)]
    for kind, share in SHARES.items():
        photos: list[Photo] = []
        for folder in taught:
            if folder.name.startswith(kind.name):
                photos += read_json_lines(folder / "labels.jsonl", folder)
        if photos:
            point_weight = PORTRAIT_POINT_WEIGHT if kind is PORTRAITS else 1
            # Nearly all of the masked faces that get missed are small.
            found.append(Collection(photos, share, point_weight, counts_sizes_alike=kind is MASKED))
    return found
