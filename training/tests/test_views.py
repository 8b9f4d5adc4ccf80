"""What training's views show, and the faces that they are said to hold."""

import torch
from cartoons import write_cartoons

from mtcnn_training import boxes, labels, looks, sampler, store, views


def test_a_censored_subject_is_a_mosaic_and_no_face(tmp_path):
    folder = write_cartoons(tmp_path)
    collection = store.Collection(labels.read_json_lines(folder / "labels.jsonl", folder), 1)
    photos = store.build([collection], tmp_path, torch.device("cpu"), 1)
    torch.manual_seed(0)
    aim = sampler.Sampler(photos).draw(2000)
    drawn = views.draw_views(photos, aim, reach=10)
    faces = views.faces_in(photos, drawn)
    has_subject = (boxes.iou(faces.boxes, drawn.subject[:, None]) > 0.5).any(1)
    assert drawn.censored.sum() > 10
    assert not has_subject[drawn.censored].any()
    assert has_subject[aim.is_face & drawn.is_true_to_labels()].float().mean() > 0.9

    across = torch.linspace(-0.5, 0.5, 40) * drawn.subject[:, 2:3] + drawn.subject[:, :1]
    drawn_looks = looks.draw_looks(drawn, aim.is_face)
    shown, _ = looks.shown_at(drawn_looks, across[:, None], drawn.subject[:, 1:2, None])
    places = torch.tensor([len(row.unique()) for row in shown])
    assert places[drawn.censored].max() <= 5
    assert places[~drawn.censored].min() > 30
