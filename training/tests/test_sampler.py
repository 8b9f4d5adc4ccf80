"""What training dwells on, and what it is spared."""

from pathlib import Path

import numpy as np
import torch
from cartoons import write_cartoons

from mtcnn_training import labels, sampler, store
from mtcnn_training.screening import screened


def test_missed_faces_and_false_ones_come_again(tmp_path):
    folder = write_cartoons(tmp_path)
    collection = store.Collection(labels.read_json_lines(folder / "labels.jsonl", folder), 1)
    table = sampler.Sampler(store.build([collection], tmp_path, torch.device("cpu"), 1))
    torch.manual_seed(0)
    rows = torch.arange(table.faces)
    before = table.draw(20_000)
    assert not before.is_mistake.any()

    for _ in range(5):
        table.grade(rows, (rows == 0).float(), torch.ones(len(rows), dtype=torch.bool))
    false = torch.tensor([[9.0, 9, 5, 5]]).expand(8, 4)
    table.remember(torch.full((8,), 3), false, torch.ones(8))
    after = table.draw(20_000)
    assert (after.row == 0).sum() > 4 * (before.row == 0).sum()
    assert set(after.photo[after.is_mistake].tolist()) == {3}
    assert (after.box[after.is_mistake] == false[0]).all()


def test_small_faces_count_in_full_only_where_a_collection_asks(tmp_path):
    path = write_cartoons(tmp_path) / "0.png"
    faces = [([0, 0, side, side], labels.NO_POINTS, False) for side in (12, 48)]
    photos = [labels.photo_of(path, faces)]
    collections = [
        store.Collection(photos, 1),
        store.Collection(photos, 1, counts_sizes_alike=True),
    ]
    chances = store.build(collections, tmp_path, torch.device("cpu"), 1).face_chances
    small, large, small_alike, large_alike = chances.tolist()
    assert small < large / 4
    assert small_alike == large_alike == large


def test_screening_ignores_what_the_teacher_disputes():
    seen, faint, unlabelled = ([x, 0, 20, 20] for x in (0, 50, 100))
    photo = labels.photo_of(Path(), [(box, labels.NO_POINTS, False) for box in (seen, faint)])
    opinion = np.array([[*seen, 0.9], [*faint, 0.15], [*unlabelled, 0.8], [150, 0, 20, 20, 0.2]])
    result = screened(photo, opinion)
    assert result.boxes.tolist() == [seen, faint, unlabelled]
    assert result.ignored.tolist() == [False, True, True]
