"""Trains a model's three ONNX files. Run the same command again to resume."""

import argparse
import logging
import sys
from pathlib import Path

import cv2
import torch

from . import sources, store, teaching
from .averaging import halfway
from .export import export
from .fit import Round, fit, load_networks
from .label_files import read_labels
from .labels import DataError, Photo, read_wider
from .screening import screen
from .search import Search
from .sources import Source
from .tuning import Budget, tune
from .work_folder import claim


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mtcnn_training", description=__doc__)
    add = parser.add_argument
    add("photos", type=Path, help="WIDER FACE's root, or with --labels any folder of photos")
    add("--labels", type=Path, help="JSON Lines, COCO, WIDER's text file or a YOLO folder")
    add("--work", type=Path, required=True, help="folder for decoded photos and checkpoints")
    add("-o", "--output", type=Path, required=True, help="folder for the ONNX files")
    add("--teacher", type=Path, help="SCRFD's ONNX file, to screen labels and label the rest")
    add("--portraits", type=Path, help="Sun, Wang and Tang's trainImageList.txt, for keypoints")
    add("--people", type=Path, nargs="+", default=[], help="folders of photos of people")
    add("--masked", type=Path, nargs="+", default=[], help="folders of people in face masks")
    add("--things", type=Path, nargs="+", default=[], help="folders with hardly any faces")
    add("--animals", type=Path, nargs="+", default=[], help="folders of photos of pets")
    add("--start-from", type=Path, help="a model that this program made, to train further")
    add("--average", action="store_true", help="end halfway back to the --start-from weights")
    add("--steps", type=int, default=Round.steps)
    add("--batch", type=int, default=Round.batch, help="views a step")
    add("--rate", type=float, default=Round.rate, help="the highest learning rate")
    add("--false-per-photo", type=float, default=Budget.false_faces, help="sets the threshold")
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    add("--threads", type=int, default=torch.get_num_threads())
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.average and not args.start_from:
        parser.error("--average needs --start-from")
    return args


def _labelled_photos(args: argparse.Namespace) -> list[Photo]:
    photos = read_labels(args.labels, args.photos) if args.labels else read_wider(args.photos)
    with_faces = [photo for photo in photos if not photo.ignored.all()]
    if len({store.is_held_aside(photo) for photo in with_faces}) < 2:
        raise DataError(
            f"{args.labels or args.photos}: too few photos with faces to hold some aside"
        )
    return photos


def _unlabelled_sources(args: argparse.Namespace) -> list[Source]:
    found = []
    if args.portraits:
        found.append(Source(teaching.PORTRAITS, teaching.portrait_samples(args.portraits)))
    for kind, folders in [
        (teaching.PEOPLE, args.people),
        (teaching.MASKED, args.masked),
        (teaching.THINGS, args.things),
        (teaching.ANIMALS, args.animals),
    ]:
        found += [Source(kind, teaching.samples_in(folder)) for folder in folders]
    return found


def _train(args: argparse.Namespace) -> None:
    labelled = _labelled_photos(args)
    taught = sources.label_all(_unlabelled_sources(args), args.teacher, args.work, args.threads)
    screened = screen(labelled, args.teacher, args.work, args.threads) if args.teacher else labelled
    collections = sources.collections(screened, taught)
    plan = Round(args.steps, args.batch, args.rate, args.seed, args.start_from)
    every_photo = (photo for collection in collections for photo in collection.photos)
    claim(args.work, every_photo, plan.settings())

    trained = args.work / "networks.pt"
    if not trained.exists():
        fit(
            plan,
            store.build(collections, args.work, torch.device(args.device), args.threads),
            trained,
        )
    networks = load_networks(trained, torch.device("cpu"))
    if args.average:
        networks = halfway(args.start_from, networks)
    held_aside = [photo for photo in labelled if store.is_held_aside(photo)]
    search = tune(networks, held_aside, Search(), Budget(false_faces=args.false_per_photo))
    export(networks, search, args.output)


def main() -> None:
    args = _arguments()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    try:
        _train(args)
    except (DataError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
