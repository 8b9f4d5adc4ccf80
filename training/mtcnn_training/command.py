"""What the commands that train the two models share."""

import argparse
import logging
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import torch

from . import labels
from .label_files import read_labels
from .labels import DataError, Photo


def parser(name: str, description: str | None) -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(prog=name, description=description)
    add = shared.add_argument
    add("photos", type=Path, help="WIDER FACE's root, or with --labels any folder of photos")
    add("--labels", type=Path, help="JSON Lines, COCO, WIDER's text file or a YOLO folder")
    add("--work", type=Path, required=True, help="folder for decoded photos and checkpoints")
    add("-o", "--output", type=Path, required=True, help="folder for the ONNX files")
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    add("--threads", type=int, default=torch.get_num_threads())
    add("--seed", type=int, default=0)
    return shared


def labelled_photos(args: argparse.Namespace) -> list[Photo]:
    if args.labels:
        return read_labels(args.labels, args.photos)
    return labels.read_wider(args.photos)


def run(train: Callable[[argparse.Namespace], None], args: argparse.Namespace) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    try:
        train(args)
    except (DataError, OSError) as error:
        sys.exit(f"error: {error}")
