"""The calls that users of the `mtcnn` package and of facenet-pytorch rely on."""

import os
import pickle
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from mtcnn_native import MTCNN, Tracker, fixed_image_standardization
from mtcnn_native.utils.images import load_image, load_images
from mtcnn_native.utils.plotting import plot

DETECTOR = MTCNN()


@pytest.fixture(scope="module")
def pair(astronaut):
    """A large face on the left, and a small one nearer the middle."""
    image = Image.fromarray(np.pad(astronaut, [(0, 0), (0, 700), (0, 0)]))
    image.paste(Image.fromarray(astronaut).resize((256, 256)), (500, 200))
    return image


def test_the_readme_of_mtcnn_1(assets):
    detector = MTCNN(device="CPU:0")
    image = load_image(str(assets / "astronaut.png"))
    assert (image.shape, image.dtype, image.max()) == ((512, 512, 3), np.float32, 255)
    result = detector.detect_faces(image)
    assert result == detector.detect_faces(assets / "astronaut.png") != []
    drawn = plot(image, result)
    assert drawn.dtype == np.uint8 and 0 < (drawn != image).any(2).mean() < 0.02
    corners = detector.detect_faces(image, box_format="xyxy")[0]
    assert np.array_equal(plot(image, corners, input_as_width_height=False), drawn)
    batch = load_images([assets / "astronaut.png", (assets / "grace_hopper.jpg").read_bytes()])
    assert [
        len(faces) for faces in detector.predict(batch, batch_stack_justification="topleft")
    ] == [1, 1]


def test_the_options_of_mtcnn_1(astronaut, assets):
    usual = dict(nms_pnet1=0.5, nms_pnet2=0.7, nms_rnet=0.7, nms_onet=0.7, fit_to_image=True)
    first = MTCNN(
        "face_and_landmarks_detection", "CPU:0", model=assets.parent / "tests/released/v1"
    )
    assert first.detect_faces(astronaut, **usual) == first.detect_faces(astronaut)
    assert len(first.detect_faces(astronaut, nms_onet=1.0)) > 1
    assert first.detect_faces(astronaut[:, 192:], fit_to_image=False)[0]["box"][0] < 0
    [row] = first.detect_faces(astronaut, output_type="numpy")
    [face] = first.detect_faces(astronaut)
    assert row[[1, 2, 3, 4, 8, 13]] == pytest.approx(face["box"] + face["keypoints"]["nose"], abs=1)


def test_the_readme_of_mtcnn_0(astronaut):
    from mtcnn_native.mtcnn import MTCNN as Older

    detector = Older(None, 30, [0.6, 0.7, 0.9], 0.75)
    assert (detector.min_face_size, detector.scale_factor) == (30, 0.75)
    assert (
        detector.thresholds == Older(steps_threshold=[0.6, 0.7, 0.9]).thresholds == [0.6, 0.7, 0.9]
    )
    assert len(detector.detect_faces(img=astronaut)) == 1


def test_floats_and_tensors_run_from_0_to_255(astronaut):
    expected = DETECTOR.detect_faces(astronaut)
    tensor = torch.tensor(astronaut, dtype=torch.float32, requires_grad=True)
    for image in (astronaut.astype(np.float64), astronaut.astype(np.int64), tensor):
        assert DETECTOR.detect_faces(image) == expected
    with pytest.raises(ValueError, match=r"from 0 to 1.*multiply"):
        DETECTOR.detect_faces(astronaut / 255)
    for image in (astronaut / 128 - 1, astronaut * np.uint16(257), astronaut * np.nan):
        with pytest.raises(TypeError, match="from 0 to 255"):
            DETECTOR.detect_faces(image)


@pytest.mark.parametrize("mode", Image.MODES)
def test_any_pil_mode(mode, astronaut):
    image = Image.fromarray(astronaut[:256])
    through = {"La": "LA", "RGBa": "RGBA", "PA": "P", "1": "L"}.get(
        mode, "I" if "I;" in mode else "RGB"
    )
    converted = image.convert(through).convert(mode)
    assert DETECTOR.detect_faces(converted) or mode == "1"
    assert load_image(converted).shape == (256, 512, 3)


def test_the_readme_of_facenet_pytorch(pair, tmp_path):
    mtcnn = MTCNN(image_size=120, margin=10).eval().to("cpu")
    face, probability = mtcnn(pair, save_path=str(tmp_path / "new/face.png"), return_prob=True)
    assert (face.shape, face.dtype, np.ndim(probability)) == ((3, 120, 120), torch.float32, 0)
    written = np.asarray(Image.open(tmp_path / "new/face.png"), np.float32).transpose(2, 0, 1)
    assert np.array_equal(fixed_image_standardization(written), face.numpy())

    every = MTCNN(160, 0, 20, post_process=False, keep_all=True)
    faces, probabilities = every(pair, tmp_path / "all.jpg", return_prob=True)
    assert (faces.shape, probabilities.shape, faces.max() > 200) == ((2, 3, 160, 160), (2,), True)
    assert (tmp_path / "all_2.jpg").exists()


def test_facenet_pytorchs_batches(pair):
    blank = Image.new("RGB", pair.size)
    assert DETECTOR(blank) is None and DETECTOR(blank, return_prob=True) == (None, None)
    faces, probabilities = DETECTOR(np.stack([pair, pair]), return_prob=True)
    assert [face.shape for face in faces] == [(3, 160, 160)] * 2 and probabilities.shape == (2, 1)
    faces, probabilities = DETECTOR([pair, blank], return_prob=True)
    assert faces[1] is None and list(probabilities[1]) == [None]


def test_selecting_and_extracting(pair):
    found = DETECTOR.detect(pair, landmarks=True)

    def left_of(method, **options):
        box, _, _ = DETECTOR.select_boxes(*found, pair, method=method, **options)
        return None if box is None else box[0, 0] // 100

    assert [left_of("largest"), left_of("center_weighted_size")] == [1, 5]
    assert left_of("largest_over_threshold", threshold=1) is None
    central = MTCNN(selection_method="center_weighted_size")(pair)
    assert torch.equal(central, DETECTOR.extract(pair, found[0][1:], None))


def test_without_torch_the_faces_are_arrays(astronaut, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert type(DETECTOR(astronaut)) is np.ndarray


@pytest.mark.skipif("MTCNN_TEST_DATA" not in os.environ, reason="needs MTCNN_TEST_DATA")
@pytest.mark.parametrize("margin", [0, 32])
@pytest.mark.parametrize("kind", [Image.fromarray, np.asarray])
def test_crops_are_near_facenet_pytorchs(margin, kind):
    extract_face = pytest.importorskip("facenet_pytorch").extract_face
    data = Path(os.environ["MTCNN_TEST_DATA"])
    ours = MTCNN(margin=margin, post_process=False, keep_all=True, model=data / "models/zhang2016")
    differences = []
    for path in sorted(data.glob("wider-dev/images/*"))[::20]:
        image = kind(load_image(path, np.uint8))
        if (boxes := ours.detect(image)[0]) is not None:
            theirs = torch.stack([extract_face(image, box, margin=margin) for box in boxes])
            both = ours.extract(image, boxes, None) - theirs
            differences += both.abs().mean((1, 2, 3)).tolist()
    print(f"{len(differences)} faces differ by {np.mean(differences):.2f} grey levels")
    assert np.mean(differences) <= 3


def test_a_device_that_is_not_there_warns_once(astronaut):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        detectors = [MTCNN(device="xla:7"), MTCNN().to(torch.device("xla:7"))]
    assert len(caught) == 1 and "runs on the CPU" in str(caught[0].message)
    assert detectors[1].device == "cpu" and detectors[0].detect_faces(astronaut)


def test_setting_an_option_takes_effect(astronaut):
    for name, value in [
        ("min_face_size", 400),
        ("thresholds", [0.6, 1, 0.7]),
        ("factor", 0.01),
        ("threshold", 1),
    ]:
        detector = MTCNN()
        setattr(detector, name, value)
        assert getattr(detector, name) == value
        assert pickle.loads(pickle.dumps(detector)).detect_faces(astronaut) == [], name
    with pytest.raises(ValueError, match="scale factor"):
        detector.factor = 2
    assert detector.factor == MTCNN().factor < 1


def test_crop_and_anonymize_take_what_detect_returns(pair):
    boxes, probabilities, points = DETECTOR.detect(pair, landmarks=True)
    expected = DETECTOR.crop(pair)
    for given in (boxes, boxes.tolist(), (boxes, probabilities)):
        assert sorted(crop.sum() for crop in DETECTOR.crop(pair, given)) == sorted(
            crop.sum() for crop in expected
        )
    assert len(DETECTOR.crop(pair, (boxes, probabilities, points), align="arcface")) == 2
    assert DETECTOR.crop(pair, DETECTOR.detect(np.zeros((9, 9), np.uint8))) == []
    [left] = DETECTOR.detect_faces(DETECTOR.anonymize(pair, boxes[0]))
    assert left["box"][0] > 500
    assert [each["sharpness"] > 0.5 for each in DETECTOR.measure(pair)] == [True, True]
    assert len(DETECTOR.measure(pair, select="largest")) == 1


def test_an_error_in_a_list_names_its_item(astronaut):
    for bad, error in [("missing.jpg", FileNotFoundError), (b"%PDF", ValueError), (7, TypeError)]:
        with pytest.raises(error, match=r"^item 40: "):
            DETECTOR.detect_faces([astronaut[:30]] * 40 + [bad])


ENDLESS = """
import numpy as np, mtcnn_native
image = np.random.default_rng(0).integers(0, 255, (3000, 3000, 3), np.uint8)
detector = mtcnn_native.MTCNN(thresholds=[0, 0, 0.5], scale_factor=0.9, min_face_size=40)
print(flush=True)
detector.detect_faces([image] * 500)
"""


def test_ctrl_c_ends_a_call_that_would_take_hours():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_the_tracker_follows_a_face(astronaut):
    tracker = Tracker(every=3)
    frames = [astronaut[:300, step : step + 400, ::-1] for step in range(0, 60, 10)]
    faces = [tracker.track(frame, bgr=True)[0] for frame in frames]
    assert [(face["track"], face["filled"]) for face in faces] == [
        (1, False),
        (1, True),
        (1, True),
    ] * 2
    assert np.diff([face["box"][0] for face in faces]) == pytest.approx([-10] * 5, abs=3)
