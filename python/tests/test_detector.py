import json
import multiprocessing
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from mtcnn_native import MTCNN, DamagedImageWarning

DETECTOR = MTCNN()


def test_every_kind_of_input_gives_the_same_face(assets, astronaut):
    path = assets / "astronaut.png"
    (face,) = DETECTOR.detect_faces(str(path))
    assert list(face) == ["box", "confidence", "keypoints"]
    assert all(type(value) is int for value in face["box"] + face["keypoints"]["nose"])
    assert face["keypoints"]["left_eye"] == pytest.approx([204, 101], abs=4)
    images = [path, path.read_bytes(), astronaut, Image.open(path)]
    assert DETECTOR.detect_faces(images) == [[face]] * 4
    x, y, width, height = face["box"]
    assert DETECTOR.detect_faces(path, box_format="xyxy")[0]["box"] == [x, y, x + width, y + height]


def test_any_strides_and_either_colour_order(astronaut):
    bgr = np.ascontiguousarray(astronaut[..., ::-1])
    views = [bgr[..., ::-1], astronaut[10:300, 50:400], astronaut[:, ::-1], astronaut[::2, ::2]]
    views += [np.asfortranarray(astronaut), astronaut[::-1].copy()[::-1], astronaut[..., 1]]
    for view in views:
        assert DETECTOR.detect_faces(view) == DETECTOR.detect_faces(view.copy()) != []
    assert DETECTOR.detect_faces(bgr, bgr=True) == DETECTOR.detect_faces(astronaut)
    assert DETECTOR.detect_faces(np.zeros((0, 0, 3), np.uint8)) == []


PEAK_GROWTH = """
import re, numpy as np
from mtcnn_native import MTCNN
image, detector = np.ones((8000, 8000, 3), np.uint8), MTCNN(min_face_size=2000)
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
detector.detect_faces(image[{}])
print((peak() - before) * 1024 / image.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's peak memory")
def test_an_array_is_copied_only_if_its_rows_have_gaps():
    def growth(index):
        return float(subprocess.check_output([sys.executable, "-c", PEAK_GROWTH.format(index)]))

    # The mipmaps take a third.
    assert growth("5:, 5:, ::-1") < 0.5
    assert growth(":, ::-1") > 1


def test_a_vast_view_is_refused_before_it_is_copied():
    vast = np.broadcast_to(np.zeros(3, np.uint8), (10**6, 10**6, 3))
    for method in (
        DETECTOR.detect_faces,
        DETECTOR.anonymize,
        lambda image: DETECTOR.crop(image, []),
    ):
        with pytest.raises(ValueError, match="over the limit"):
            method(vast)


def test_deep_grey_pil_images_are_brought_to_full_range(astronaut):
    grey = astronaut[..., 1]
    expected = DETECTOR.detect_faces(grey)
    for deep in (grey.astype(np.uint16) * 257, grey.astype(np.int32), grey / np.float32(255)):
        assert DETECTOR.detect_faces(Image.fromarray(deep)) == expected != []


def test_options_apply_to_a_detector_or_to_one_call(astronaut):
    assert MTCNN(min_face_size=400).detect_faces(astronaut) == []
    assert DETECTOR.detect_faces(astronaut, threshold_onet=1.0) == []
    assert DETECTOR.detect_faces(astronaut, threshold=1.0) == []
    assert MTCNN(thresholds=[0.6, 1, 0.7], factor=0.8, device="cpu").detect_faces(astronaut) == []
    assert DETECTOR.detect_faces(np.rot90(astronaut, -1), any_rotation=True)[0]["rotation"] == 90


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        (np.full((9, 9, 3), 0.5, np.float32), {}, TypeError, "float32.*from 0 to 1"),
        (np.zeros((3, 90, 90), np.uint8), {}, ValueError, r"\(3, 90, 90\)"),
        (7, {}, TypeError, "not int"),
        ("missing.jpg", {}, FileNotFoundError, "missing.jpg"),
        (b"%PDF-1.4", {}, ValueError, "PDF"),
        (b"", {"min_size": 12}, TypeError, "min_size"),
        (b"", {"scale_factor": float("nan")}, ValueError, "scale factor"),
        (b"", {"box_format": "cxcy"}, ValueError, "box_format"),
    ],
)
def test_bad_input_is_named(image, options, error, words):
    with pytest.raises(error, match=words):
        DETECTOR.detect_faces(image, **options)


def test_a_truncated_file_warns(assets):
    with pytest.warns(DamagedImageWarning):
        assert DETECTOR.detect_faces((assets / "grace_hopper.jpg").read_bytes()[:45000])


def test_detect_has_facenet_pytorchs_shapes(astronaut):
    pair = np.hstack([astronaut[::2, ::2].repeat(2, 0).repeat(2, 1), astronaut])
    boxes, scores, points = DETECTOR.detect(Image.fromarray(pair), landmarks=True)
    assert (boxes.shape, scores.shape, points.shape) == ((2, 4), (2,), (2, 5, 2))
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    assert areas[0] >= areas[1]
    blank = np.zeros_like(astronaut)
    boxes, scores = DETECTOR.detect(blank)
    assert boxes is None and list(scores) == [None]
    boxes, scores = DETECTOR.detect(np.stack([astronaut, blank]))
    assert boxes[0].shape == (1, 4) and boxes[1] is None


def test_crop_and_anonymize(astronaut):
    (crop,) = DETECTOR.crop(astronaut, size=112, align="arcface")
    assert crop.shape == (112, 112, 3)
    assert DETECTOR.detect_faces(crop)[0]["keypoints"]["left_eye"] == pytest.approx([38, 52], abs=5)
    (patch,) = DETECTOR.crop(astronaut[..., 0], [{"box": [10, 20, 30, 40]}], size=(30, 40))
    assert np.array_equal(patch, astronaut[20:60, 10:40, 0])
    hidden = DETECTOR.anonymize(astronaut)
    assert DETECTOR.detect_faces(hidden) == []
    assert np.array_equal(hidden[400:, :100], astronaut[400:, :100])


def test_anonymize_hides_what_the_command_hides(astronaut, shell, tmp_path):
    lying = np.hstack([np.rot90(astronaut, 2), astronaut])
    Image.fromarray(lying).save(tmp_path / "a.png")
    assert len(json.loads(shell("mtcnn anonymize a.png -o b.png").stdout)["faces"]) == 2
    for image in (lying, tmp_path / "a.png"):
        assert (MTCNN().anonymize(image) == np.asarray(Image.open(tmp_path / "b.png"))).all()
    shell("mtcnn anonymize a.png -o upright.png --upright")
    upright = MTCNN(any_rotation=False).anonymize(lying)
    assert (upright == np.asarray(Image.open(tmp_path / "upright.png"))).all()
    assert (upright != MTCNN().anonymize(lying)).any()
    with pytest.warns(UserWarning, match="left 1 found"):
        MTCNN(select="largest").anonymize(lying)


def test_a_pickle_carries_its_options_and_weights(astronaut, command, tmp_path):
    subprocess.run([command, "model", "export", "-o", tmp_path / "model"], check=True)
    detector = MTCNN(model=tmp_path / "model", min_face_size=60)
    (tmp_path / "model").rename(tmp_path / "gone")
    found = pickle.loads(pickle.dumps(detector)).detect_faces(astronaut)
    assert found == DETECTOR.detect_faces(astronaut, min_face_size=60)


def detect_with_the_inherited_detector(image):
    return DETECTOR.detect_faces(image)


@pytest.mark.skipif(sys.platform == "win32", reason="no fork")
def test_it_works_after_fork(astronaut):
    expected = DETECTOR.detect_faces(astronaut)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map_async(detect_with_the_inherited_detector, [astronaut] * 4)
        assert results.get(timeout=120) == [expected] * 4


def test_other_threads_run_during_detection(astronaut):
    crowd = np.tile(astronaut, (3, 3, 1))
    events = []
    interval = sys.getswitchinterval()
    worker = threading.Thread(target=lambda: events.append(len(DETECTOR.detect_faces(crowd))))
    # With no forced switches, this thread runs again only if the worker lets go.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        events.append("main")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["main", 9]
