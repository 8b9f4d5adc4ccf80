"""The teacher's looks at other turns."""

import numpy as np
import pytest

from mtcnn_training.teacher import Opinion, Teacher


class SeesWhite(Teacher):
    def __init__(self):
        pass

    def look(self, bgr, zoom):
        rows, columns = bgr[..., 0].nonzero()
        box = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        return Opinion(np.array([box], float), np.ones(1))


def test_what_is_seen_at_each_turn_comes_back_to_its_place():
    photo = np.zeros((40, 70, 3), np.uint8)
    photo[5:15, 20:50] = 255
    assert SeesWhite().look_turned(photo, 1).boxes == pytest.approx(
        np.tile([20, 5, 30, 10], (3, 1))
    )
