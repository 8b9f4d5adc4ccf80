"""The server's side of reviewing photos: its records, its exports, and what it refuses."""

import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from .server import add, is_black, records_in, span, until

JOB = ("holiday", "-o", "public")
MINE = {"file": "holiday/pair.png", "faces": [{"box": [90, 30, 45, 55], "name": "mine"}]}
SPACED = '{"file": "holiday/sky.png",   "faces": []}'


def test_it_answers_only_its_own_address_and_serves_only_its_inputs(review, holiday):
    server = review(*JOB)
    address = urlsplit(server.url)
    assert address.hostname == "127.0.0.1"
    assert server.ask("changes/0", host=f"example.test:{address.port}")[0] == 403
    for route in ("/", "/changes/0", f"/{'0' * 32}/changes/0"):
        assert server.ask(route)[0] == 403
    unknown = [f"inputs/{'0' * 32}/thumbnail", "inputs/holiday/sky.png", "export/start"]
    for route in [*unknown, "public.faces.jsonl", "../public.faces.jsonl"]:
        assert server.ask(route)[0] == 404
    assert server.ask(f"{server.route('sky.png')}/frames/1/hidden/99")[0] == 404
    with ThreadPoolExecutor(24) as pool:
        assert {status for status, _ in pool.map(server.ask, ["main.js"] * 96)} == {200}


def test_an_export_with_no_edit_is_what_anonymize_writes(review, holiday, shell, tmp_path):
    before = sorted(holiday.rglob("*"))
    report = review(*JOB).export()
    shell("mtcnn anonymize holiday -o direct", status=1)
    names = ["day 2/one.png", "pair.png", "sky.png"]
    assert report["written"] == [str(tmp_path / "public" / name) for name in names]
    assert [failure["name"] for failure in report["failures"]] == ["broken.jpg"]
    assert report["unchecked"] == 3
    for name in names:
        ours, direct = (np.array(Image.open(tmp_path / own / name)) for own in ("public", "direct"))
        # Records round their boxes.
        assert np.abs(ours.astype(int) - direct).max() <= 1
    assert sorted(holiday.rglob("*")) == before
    assert not any(b'"box"' in path.read_bytes() for path in (tmp_path / "public").glob("*.*"))
    shell("mtcnn anonymize --faces public.faces.jsonl -o again")


def test_it_exports_again_what_changed_and_spares_the_files_of_others(review, holiday, tmp_path):
    theirs = tmp_path / "public" / "sky.png"
    theirs.parent.mkdir()
    theirs.write_text("precious")
    server = review(*JOB)
    blocked = [each["name"] for each in server.export()["failures"] if each["isBlocked"]]
    assert (blocked, theirs.read_text()) == (["sky.png"], "precious")
    assert len(server.export("overwrite")["written"]) == 3

    server.edit("sky.png", add([10, 10, 40, 40]))
    report = server.export()
    assert (report["written"], report["unchanged"]) == ([str(theirs)], 2)
    server.json("masks", {"method": "solid", "shape": "box", "grow": 0, "strength": 1})
    assert len(server.export()["written"]) == 3
    assert is_black(Image.open(theirs), 14, 14) and is_black(server.picture("sky.png"), 14, 14)


def test_coming_back_from_anywhere_loses_nothing(review, holiday, tmp_path):
    first = review(*JOB)
    first.edit("pair.png", {"keep": span(first.tracks("pair.png")[0])}, {"check": True})
    first.json("masks", {"method": "pixelate", "shape": "box", "grow": 0, "strength": 2})
    first.stop()
    second = review(".", "-o", "../public/", folder=holiday)
    pair = second.inputs()["pair.png"]
    assert (pair["kept"], pair["hidden"], pair["isChecked"]) == (1, 1, True)
    assert second.json("changes/0")["masks"]["strength"] == 2
    assert urlsplit(second.url).port == urlsplit(first.url).port and second.url != first.url
    assert len(second.export()["written"]) == 3


def test_a_photo_that_changed_is_not_hidden_by_its_old_faces(review, holiday, tmp_path):
    server = review(*JOB, "--with", "solid")
    server.edit("day 2/one.png", {"check": True})
    server.edit("pair.png", add([5, 200, 20, 20]), {"check": True})
    until(lambda: server.inputs()["pair.png"]["suggested"] is not None)
    one = holiday / "day 2" / "one.png"
    Image.open(one).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(one)
    # Only its bytes change, as when it is rated.
    Image.open(holiday / "pair.png").convert("RGB").save(holiday / "pair.png", compress_level=1)
    assert server.export()["unchecked"] == 2
    assert is_black(Image.open(tmp_path / "public" / "day 2" / "one.png"), 112, 256 - 60)
    assert server.inputs()["pair.png"]["hidden"] == 3
    assert server.try_edit("day 2/one.png", {"check": True})[0] == 422


@pytest.mark.parametrize("form", ["{}\n{}", "[{},\n{}]"])
def test_an_edit_changes_only_its_own_face(review, holiday, tmp_path, form):
    file = tmp_path / "faces.json"
    file.write_text(form.format(json.dumps(MINE), SPACED))
    original = file.read_text()
    server = review("faces.json", "-o", "public")
    for box in ([1, 1, -5, 5], [5000, 1, 5, 5]):
        assert server.try_edit("holiday/pair.png", add(box))[0] == 422
    assert server.export()["failures"] == [] and file.read_text() == original

    server.edit("holiday/pair.png", {"keep": span(server.tracks("holiday/pair.png")[0])})
    assert SPACED in file.read_text() and '"name":"mine","keep":true' in file.read_text()
    assert file.read_text()[0] == form[0]


def test_another_programs_change_is_taken_in_and_blocks_nothing(review, holiday, tmp_path):
    file = tmp_path / "faces.jsonl"
    file.write_text(f"{json.dumps(MINE)}\n{SPACED}")
    server = review("faces.jsonl")
    server.edit("holiday/sky.png", {"check": True})
    os.utime(file, (1, 1))
    server.edit("holiday/pair.png", add([1, 1, 9, 9]))
    # A new box is saved once more, when it has been followed.
    server.inputs()

    theirs = file.read_text().replace("[]", '[{"box": [7, 7, 7, 7]}]')
    for half_saved in "", theirs[:-5]:
        file.write_text(half_saved)
        status, reason = server.try_edit("holiday/pair.png", add([20, 1, 9, 9]))
        assert status == 503 and b"faces.jsonl" in reason and file.read_text() == half_saved
    file.write_text(theirs)
    server.edit("holiday/pair.png", add([20, 1, 9, 9]))
    assert [len(record["faces"]) for record in records_in(file)] == [3, 1]
    assert not server.inputs()["holiday/sky.png"]["isChecked"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("holiday", "with -o"),
        ("gone/ -o public", "gone"),
        ("empty -o public", "empty: it has no photo or video"),
        ("holiday -o holiday", "the output folder is an input"),
        ("holiday -o public --records public/deep/faces.jsonl", "outside the copies' folder"),
        ("holiday -o busy", "another review has it open"),
    ],
)
def test_it_says_why_it_cannot_start(review, holiday, shell, tmp_path, arguments, reason):
    review("holiday/sky.png", "-o", "busy/")
    assert reason in shell(f"mkdir empty; timeout 20 mtcnn review {arguments}", status=2).stderr
    assert not (tmp_path / "public").exists()


@pytest.mark.parametrize("flags", [[], ["--no-open"]])
def test_on_a_terminal_it_opens_the_browser_unless_told_not_to(command, holiday, tmp_path, flags):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
    opener.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    ours, theirs = pty.openpty()
    arguments = [command, "review", *JOB, *flags]
    with subprocess.Popen(arguments, cwd=tmp_path, env=environment, stdout=theirs) as process:
        address = os.read(ours, 200).decode().strip()
        try:
            # It searches only after it has started any browser.
            until((tmp_path / "public.faces.jsonl").exists)
            if flags:
                assert not (tmp_path / "opened").exists()
            else:
                until((tmp_path / "opened").exists)
                assert (tmp_path / "opened").read_text().strip() == address
        finally:
            process.terminate()
