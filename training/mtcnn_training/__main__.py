"""Trains the first model's three ONNX files. Run the same command again to resume."""

import argparse
import logging
from pathlib import Path

import torch

from . import command, labels, store
from .export import export
from .labels import DataError, Photo
from .recipe import FINAL_ROUNDS, STEPS, Run
from .tuning import Budget, choose_thresholds
from .work_folder import claim


def _arguments() -> argparse.Namespace:
    parser = command.parser("python -m mtcnn_training", __doc__)
    add = parser.add_argument
    add("--portraits", type=Path, help="Sun, Wang and Tang's trainImageList.txt, for keypoints")
    add("--length", type=float, default=1, help="multiplies the steps of every round")
    add("--false-per-photo", type=float, default=Budget.false_faces, help="sets O's threshold")
    add("--only", nargs="+", choices=[s.name for s in STEPS], help="run just these steps")
    return parser.parse_args()


def _read_photos(args: argparse.Namespace) -> list[Photo]:
    photos = command.labelled_photos(args)
    if sum(not photo.ignored.all() for photo in photos) < 2:
        raise DataError(f"{args.labels or args.photos}: at least two photos must have a face")
    if args.portraits:
        photos += labels.read_portraits(args.portraits, photos)
    if all(photo.has_no_points() for photo in photos):
        logging.warning("no face has landmarks, so the model's keypoints will be meaningless")
    return photos


def _train(args: argparse.Namespace) -> None:
    photos = _read_photos(args)
    claim(args.work, photos, {"seed": args.seed, "length": args.length})
    if not (args.work / "index.npz").exists():
        store.build(photos, args.work)
    run = Run(store.Store(args.work), args.work, args.seed, torch.device(args.device), args.length)
    for step in STEPS:
        if not args.only or step.name in args.only:
            run.do(step)
    if args.only:
        return
    networks = [run.network(name) for name in FINAL_ROUNDS]
    thresholds = choose_thresholds(run.store, networks, Budget(false_faces=args.false_per_photo))
    for network, threshold in zip(networks, thresholds, strict=True):
        export(network, threshold, args.output)


if __name__ == "__main__":
    command.run(_train, _arguments())
