"""Real masks, pets and things: the photos that v2's training holds aside, with each built-in model.

python benches/held_aside.py --masks FOLDER... --no-faces FOLDER...

The folders are those of the model card. It needs the package in `training/`.
"""

import argparse
from pathlib import Path

from harness import Record, parse, run
from pictures import overlap

from mtcnn_training.labels import photo_of
from mtcnn_training.v2.store import is_held_aside
from mtcnn_training.v2.teaching import (
    CONFIRMING_OVERLAP,
    Lesson,
    copy_name,
    drawn_boxes,
    lessons_in,
)

MODELS = ("v1", "v2")
# What the two sets call a masked face.
MASKED = ("HaveMask", "with_mask")


def held_aside(folder: Path) -> list[Lesson]:
    return [
        lesson
        for number, lesson in enumerate(lessons_in(folder))
        if is_held_aside(photo_of(Path(copy_name(number)), []))
    ]


def detect(lessons: list[Lesson], model: str) -> list[Record]:
    return parse(run("detect", *(lesson.path for lesson in lessons), "--model", model).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--masks", type=Path, nargs="+", default=[], help="with Pascal VOC files")
    parser.add_argument("--no-faces", type=Path, nargs="+", default=[], help="pets or things")
    args = parser.parse_args()
    for folder in args.masks:
        lessons = held_aside(folder)
        for model in MODELS:
            are_found = [
                any(overlap(box, face["box"]) >= CONFIRMING_OVERLAP for face in record["faces"])
                for lesson, record in zip(lessons, detect(lessons, model), strict=True)
                for box in drawn_boxes(lesson, MASKED).tolist()
            ]
            print(f"{folder}, {model}: finds {sum(are_found)} of {len(are_found)} masked faces")
    for folder in args.no_faces:
        lessons = held_aside(folder)
        for model in MODELS:
            faces = sum(len(record["faces"]) for record in detect(lessons, model))
            print(f"{folder}, {model}: {faces} faces in {len(lessons)} photos")


if __name__ == "__main__":
    main()
