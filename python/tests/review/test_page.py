"""Whole jobs on the page: in Chromium, in Firefox, and by touch at a phone's size."""

import json

import numpy as np
import pytest
from PIL import Image
from test_video import frames_of, make

from .server import is_black, records_in, until

Keys = pytest.importorskip("selenium.webdriver").Keys

JOB = ("holiday", "-o", "public")
PAIR = (512, 256)
LEFT, RIGHT = (112, 60), (368, 60)
at_a_desk = pytest.mark.browsers("chromium", "firefox")


def faces_of(tmp_path, name="pair.png"):
    records = records_in(tmp_path / "public.faces.jsonl")
    faces = next(record["faces"] for record in records if record["file"].endswith(name))
    return sorted(faces, key=lambda face: face["box"][0])


def open_at(page, server, name):
    server.inputs()
    page.open(server.url)
    page.choose(name)


def test_a_folder_from_start_to_end(review, holiday, page, tmp_path):
    server = review(*JOB)
    server.inputs()
    page.open(server.url)
    assert page.text("#name") == "sky.png" and page.text("#left") == "3 left to check"
    page.draw(PAIR, (20, 20), (80, 90))
    page.click("Mark as checked")
    page.wait_for("#left", "2 left")
    assert page.text("#name") != "sky.png"

    page.choose("pair.png")
    page.stroke(PAIR, [LEFT])
    page.wait_for("#selection", "1 face selected, hidden")
    page.click("Keep visible", "Mask style", "Solid", "Mask style", "Preview")
    page.settle()
    preview = page.picture(PAIR)
    assert page.run("return document.documentElement.scrollWidth <= innerWidth")

    cautions = page.export()
    assert "2 of 4 files are unchecked" in cautions and "1 face is kept visible" in cautions
    assert page.text("#export-text") == "3 copies were written."
    assert page.text("#export-output") == str(tmp_path / "public")
    assert page.text("#export-failures").startswith("broken.jpg: ")
    copy = Image.open(tmp_path / "public" / "pair.png")
    assert (is_black(copy, *LEFT), is_black(copy, *RIGHT)) == (False, True)
    assert np.abs(np.asarray(preview, float) - np.asarray(copy)).mean() < 6
    assert is_black(Image.open(tmp_path / "public" / "sky.png"), 50, 55)
    fetched = page.run("return performance.getEntriesByType('resource').map((own) => own.name)")
    assert fetched and all(address.startswith(server.url) for address in fetched)

    page.open(server.url)
    assert page.text("#left") == "2 left to check"


@pytest.mark.needs("ffmpeg", "ffprobe")
def test_a_video_that_no_browser_plays_from_start_to_end(review, shell, page, tmp_path):
    pair = "scale=256:256,crop=200:200:n:0,split[a][b];[a][b]hstack"
    make(shell, "in.avi", "-c:v ffv1", pair, frames=30)
    size = (400, 200)
    page.open(review("in.avi", "-o", "out.mkv", "--with", "solid").url)
    assert len(page.all(".card.hidden")) == 2
    page.click("Play")
    page.wait_for("#clock", "0:01.16")
    page.control("Play")
    page.settle()
    assert is_black(page.picture(size), 112 - 29, 60)

    page.click("Select all", "Keep visible", "Uncover")
    page.wait_for("#kept-count", "2 visible")
    page.click("Hide Track 2 0.0–1.2 s")  # noqa: RUF001
    page.settle()
    page.control("Position").send_keys(Keys.HOME, *[Keys.RIGHT] * 20)
    page.wait_for("#clock", "0:00.80")
    page.settle()
    page.draw(size, (50, 160), (80, 190))
    page.stroke(size, [(65, 175)])
    page.click("End here")
    page.settle()

    page.export()
    frames = frames_of(tmp_path / "out.mkv").reshape(30, 200, 400, 3)
    for n, frame in enumerate(frames):
        hidden = [is_black(frame, x - n, y) for x, y in [(112, 60), (312, 60), (85, 175)]]
        assert hidden == [False, True, n <= 20], n


@at_a_desk
def test_only_what_is_meant_edits(review, holiday, page, tmp_path):
    open_at(page, review(*JOB), "pair.png")
    before = faces_of(tmp_path)
    page.press("k", Keys.DELETE)
    for _ in range(3):
        page.stroke(PAIR, [LEFT])
    page.press(" ", Keys.ENTER, Keys.UP, Keys.SHIFT + Keys.DOWN, "p", "k", Keys.DELETE, "p")
    page.press("m", Keys.RIGHT, Keys.ESCAPE, "e", Keys.ESCAPE)
    page.stroke(PAIR, [LEFT])
    page.control("Search by name").send_keys("k", Keys.BACKSPACE)
    page.settle()
    assert faces_of(tmp_path) == before

    # Right beside the selected box, and then over another.
    x, y, width, _ = before[0]["box"]
    page.draw(PAIR, (x + width + 1.5, y + 20), (x + width + 30, y + 60))
    page.draw(PAIR, RIGHT, (420, 120))
    assert [face for face in faces_of(tmp_path) if "confidence" in face] == before
    assert len(faces_of(tmp_path)) == 4

    page.stroke(PAIR, [LEFT])
    page.draw(PAIR, LEFT, (92, 70))
    assert faces_of(tmp_path)[0]["box"][:2] == pytest.approx([x - 20, y + 10], abs=1)
    page.press("u", "u", "u")
    until(lambda: faces_of(tmp_path) == before)


@pytest.mark.browsers("phone")
def test_fingers_zoom_and_pan_and_never_draw(review, holiday, page, tmp_path):
    open_at(page, review(*JOB), "pair.png")
    before = faces_of(tmp_path)
    whole = np.asarray(page.picture(PAIR), float)
    page.stroke(PAIR, [LEFT])
    page.stroke(PAIR, [LEFT, (150, 100), (200, 150)])
    page.click("Add face")
    page.stroke(PAIR, [(160, 128), (100, 128), (40, 128)], [(350, 128), (410, 128), (470, 128)])
    assert np.abs(np.asarray(page.picture(PAIR)) - whole).mean() > 20
    page.click("Cancel", "Fit")
    page.settle()
    assert faces_of(tmp_path) == before

    page.click("Add face")
    page.stroke(PAIR, [(440, 190)])
    page.click("Done")
    page.settle()
    x, y, width, height = faces_of(tmp_path)[2]["box"]
    assert (x + width / 2, y + height / 2) == pytest.approx((440, 190), abs=3)


@at_a_desk
def test_keys_alone_do_a_large_job_and_names_stay_text(review, holiday, page, tmp_path):
    name = "<img src=x onerror=alert(1)>.png"
    (holiday / "sky.png").rename(tmp_path / name)
    crowd = [{"box": [i % 40 * 12, i // 40 * 10, 8, 8]} for i in range(1000)]
    records = [{"file": name, "faces": crowd}]
    records += [{"file": f"gone/{number}.jpg", "faces": []} for number in range(2000)]
    file = tmp_path / "faces.jsonl"
    file.write_text("\n".join(map(json.dumps, records)))
    server = review("faces.jsonl", "-o", "public")
    server.inputs()
    page.open(server.url)
    assert page.text("#name") == name and page.all("img[src=x]") == []
    unnamed = """return [...document.querySelectorAll("button, input, select, [tabindex]")].filter(
        (control) => !(control.ariaLabel ?? (control.labels?.[0] ?? control).textContent).trim())"""
    assert page.run(unnamed) == []

    page.press(Keys.END)
    page.wait_for("#note", "cannot be read")
    page.press("/", "onerr", Keys.ENTER)
    page.wait_for("#place", "1 of 1")
    page.settle()
    page.press("f", "k", "f", Keys.DELETE, "e", Keys.RIGHT, Keys.SHIFT + Keys.DOWN, Keys.ENTER, "c")
    page.wait_for("#left", "All checked")
    page.settle()
    faces = records_in(file)[0]["faces"]
    assert len(faces) == 1000 and faces[0]["keep"] and crowd[40] not in faces
    assert faces[-1]["box"][3] > faces[-1]["box"][2]

    for _ in range(20):
        if page.driver.switch_to.active_element.text != "Export":
            page.press(Keys.SHIFT + Keys.TAB)
    page.press(Keys.ENTER, Keys.TAB, Keys.ENTER)
    page.wait_for("#export-title", "Exported, but 2,000 files failed")
    assert (tmp_path / "public" / name).exists()


@pytest.mark.browsers("chromium")
def test_a_deleted_suggestion_stays_deleted_until_that_is_undone(review, holiday, page, tmp_path):
    (tmp_path / "faces.jsonl").write_text('{"file": "holiday/pair.png", "faces": []}')
    server = review("faces.jsonl", "--threshold", "0.9")
    page.open(server.url)
    assert page.text("#suggested-count") == "2 suggested"
    page.press("f", Keys.DELETE, "f", "h")
    page.settle()
    page.press("u", "u")
    page.wait_for("#suggested-count", "2 suggested")
    page.press("r")
    page.wait_for("#suggested-count", "1 suggested")
    page.settle()
    server.stop()
    page.open(review("faces.jsonl", "--threshold", "0.9").url)
    assert (page.text("#suggested-count"), page.text("#hidden-count")) == (
        "1 suggested",
        "0 hidden",
    )


@at_a_desk
def test_edits_outlive_the_server(review, holiday, page, tmp_path):
    server = review(*JOB)
    open_at(page, server, "pair.png")
    server.stop()
    page.press("f", "k", "e", Keys.ENTER, "e", Keys.LEFT, Keys.ENTER, "u")
    page.wait_for("#saving", "2 edits not saved")
    assert page.text("#kept-count") == "1 visible" and len(faces_of(tmp_path)) == 2

    old_tab = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    server = review(*JOB)
    page.open(server.url)
    assert [face.get("keep", False) for face in faces_of(tmp_path)] == [True, False, False]
    page.driver.switch_to.window(old_tab)
    until(
        lambda: page.driver.current_url.startswith(server.url) and page.text("#saving") == "Saved"
    )


@pytest.mark.browsers("chromium")
def test_two_tabs_and_a_half_written_file_lose_no_edit(review, holiday, page, tmp_path):
    server = review(*JOB)
    open_at(page, server, "pair.png")
    file = tmp_path / "public.faces.jsonl"
    whole = file.read_text()
    file.write_text(whole[:-9])
    first_tab = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.driver.get(f"{server.url}#{server.inputs()['pair.png']['key']}")
    page.wait_for("#hidden-count", "2 hidden")
    page.press("f", Keys.DELETE)
    page.wait_for("#trouble-text", "public.faces.jsonl")
    page.driver.switch_to.window(first_tab)
    page.press("e", Keys.ENTER)
    page.wait_for("#saving", "1 edit not saved")

    file.write_text(whole)
    until(lambda: [face["box"][0] > 200 for face in faces_of(tmp_path)] == [True, True])
    page.wait_for("#hidden-count", "2 hidden")
    page.wait_for("#saving", "Saved")
