"""What training's views show, and the faces that they are said to hold."""

import pytest
import torch
from cartoons import write_cartoons

from mtcnn_training import boxes, labels, looks, sampler, store, views


@pytest.fixture
def photos(tmp_path):
    folder = write_cartoons(tmp_path)
    collection = store.Collection(labels.read_json_lines(folder / "labels.jsonl", folder), 1)
    torch.manual_seed(0)
    return store.build([collection], tmp_path, torch.device("cpu"), 1)


def test_darker_skin_leaves_white_and_blue_as_they_are(photos):
    aim = sampler.Sampler(photos).draw(300)
    drawn = views.draw_views(photos, aim, reach=10)
    drawn_looks = looks.draw_looks(drawn, aim.is_face)
    skin, white, sky = (0.9, 0.7, 0.6), (0.8, 0.8, 0.8), (0.4, 0.6, 0.9)
    planes = [plane.expand(300, 1, 3) for plane in torch.tensor([skin, white, sky]).T]
    x, y = drawn.subject[:, None, :1], drawn.subject[:, None, 1:2]

    def brightness(chosen):
        return sum(looks.apply(chosen, drawn.subject, planes, x, y, torch.zeros(1, 3)))[:, 0]

    ratios = brightness(drawn_looks) / brightness(drawn_looks._replace(skin=torch.ones(300)))
    is_darkened = drawn_looks.skin < 1
    assert is_darkened.sum() > 30
    assert ratios[is_darkened, 0].median() < 0.7
    assert (ratios[is_darkened, 1:] == 1).all()


def test_a_censored_subject_is_a_mosaic_and_no_face(photos):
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
