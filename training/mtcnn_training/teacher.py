"""SCRFD (Guo, Deng and colleagues, 2021), which labels the photos that have no labels."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime

STRIDES = (8, 16, 32)
ANCHORS_PER_CELL = 2
LOWEST_SCORE = 0.1
MOST_IOU = 0.4


@dataclass(frozen=True)
class Opinion:
    boxes: np.ndarray  # [n, 4] as x, y, width, height, best first
    scores: np.ndarray


class Teacher:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        # The file declares one size, but its graph takes any multiple of the coarsest stride.
        for value in [model.graph.input[0], *model.graph.output]:
            value.type.tensor_type.ClearField("shape")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.input_name = model.graph.input[0].name
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def look(self, bgr: np.ndarray, zoom: float) -> Opinion:
        """The faces in a photo's own pixels, as seen after scaling it by `zoom`."""
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        scaled = cv2.resize(bgr, None, fx=zoom, fy=zoom, interpolation=method)
        height, width = scaled.shape[:2]
        padding = [(0, -height % STRIDES[-1]), (0, -width % STRIDES[-1]), (0, 0)]
        rgb = np.pad(scaled, padding)[:, :, ::-1].astype(np.float32)
        batch = ((rgb - 127.5) / 128).transpose(2, 0, 1)[None]
        outputs = self.session.run(None, {self.input_name: batch})

        corners_by_stride = []
        scores_by_stride = []
        for level, stride in enumerate(STRIDES):
            scores = outputs[level].ravel()
            anchors = np.flatnonzero(scores >= LOWEST_SCORE)
            reach = outputs[len(STRIDES) + level].reshape(-1, 4)[anchors]
            row, column = np.divmod(anchors // ANCHORS_PER_CELL, rgb.shape[1] // stride)
            cells = np.stack([column, row, column, row], 1)
            corners_by_stride.append((cells + reach * (-1, -1, 1, 1)) * stride)
            scores_by_stride.append(scores[anchors])
        corners = np.concatenate(corners_by_stride).clip(0, (width, height, width, height)) / zoom
        boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
        scores = np.concatenate(scores_by_stride)
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, MOST_IOU), int)
        return Opinion(boxes[kept], scores[kept])

    def look_turned(self, bgr: np.ndarray, zoom: float) -> Opinion:
        """The faces that show at the other three quarter turns, in the unturned photo."""
        boxes = np.zeros((0, 4))
        scores = np.zeros(0)
        for turn in range(4):
            if turn > 0:
                seen = self.look(bgr, zoom)
                boxes = np.concatenate([boxes, seen.boxes])
                scores = np.concatenate([scores, seen.scores])
            # What is found so far turns with the photo, and the fourth turn brings it back.
            x, y, width, height = boxes.T
            boxes = np.column_stack([len(bgr) - y - height, x, height, width])
            bgr = cv2.rotate(bgr, cv2.ROTATE_90_CLOCKWISE)
        best_first = np.argsort(-scores)
        return Opinion(boxes[best_first], scores[best_first])
