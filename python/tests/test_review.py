"""`mtcnn review`, over HTTP and in a browser."""

import http.client
import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

NAME = "<img src=x onerror=alert(1)>.png"
FIRST = {"file": NAME, "faces": [{"box": [182, 64, 84, 108], "name": "mine"}]}
SECOND = '{"file": "assets/grace_hopper.jpg",   "faces": []}'


@pytest.fixture
def serving(command, shell, tmp_path, astronaut):
    Image.fromarray(np.hstack([astronaut, astronaut])).save(tmp_path / NAME)

    @contextmanager
    def serve(*lines):
        (tmp_path / "faces.jsonl").write_text("\n".join(lines))
        arguments = [command, "review", "faces.jsonl"]
        with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    return serve


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1264, "height": 700})
        faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        yield page
        assert faults == []
        browser.close()


def ask(url, path, method="GET", body=None, host=None):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(
        method,
        path if path.startswith("/") else parts.path + path,
        body,
        {"Host": host or parts.netloc},
    )
    response = connection.getresponse()
    return response.status, response.read()


def test_it_answers_only_its_own_address_and_serves_only_its_photos(serving, tmp_path):
    with serving(json.dumps(FIRST), SECOND) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        assert ask(url, "photos/1/image")[1].startswith(b"\xff\xd8")
        assert ask(url, "photos", host=f"example.test:{urlsplit(url).port}")[0] == 403
        for path in ("/", "/photos", f"/{'0' * 32}/photos"):
            assert ask(url, path)[0] == 403
        for path in ("photos/2/image", "faces.jsonl", "assets/astronaut.png", "../faces.jsonl"):
            assert ask(url, path)[0] == 404


def test_a_bad_or_stale_edit_changes_nothing(serving, tmp_path):
    def put(revision, box):
        return ask(
            url,
            "photos/0/faces",
            "PUT",
            json.dumps({"revision": revision, "faces": [{"box": box}]}),
        )[0]

    with serving(json.dumps(FIRST), SECOND) as url:
        assert [
            put(0, [1, 1, -5, 5]),
            put(0, [5000, 1, 5, 5]),
            put(0, [1, 1, 5, 5]),
            put(0, [2, 2, 5, 5]),
        ] == [422, 422, 200, 409]
        saved = (tmp_path / "faces.jsonl").read_text()
        assert json.loads(saved.splitlines()[0])["faces"] == [{"box": [1, 1, 5, 5]}]
        assert saved.splitlines()[1] == SECOND
        (tmp_path / "faces.jsonl").write_text(saved + "\n")
        assert put(1, [3, 3, 5, 5]) == 409


def ready(page):
    page.wait_for_selector("body[data-state=ready]")


def saved(page, tmp_path, line=0):
    page.wait_for_selector("#status:text-is('Saved')")
    return json.loads((tmp_path / "faces.jsonl").read_text().splitlines()[line])["faces"]


@pytest.mark.needs("chromium")
def test_the_mouse_toggles_adds_resizes_and_previews(serving, page, shell, tmp_path):
    def at(x, y):
        """The photo is as wide as the canvas."""
        canvas = page.locator("#canvas").bounding_box()
        return x, canvas["y"] + canvas["height"] / 2 + y - 256

    def drag(start, end):
        page.mouse.move(*at(*start))
        page.mouse.down()
        page.mouse.move(*at(*end), steps=3)
        page.mouse.up()

    def colour(x, y):
        top = page.locator("#canvas").bounding_box()["y"]
        script = "([x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
        page.evaluate("new Promise(requestAnimationFrame)")
        return page.evaluate(script, [x, at(x, y)[1] - top])[:3]

    with serving(json.dumps(FIRST), SECOND) as url:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        ready(page)
        assert NAME in page.inner_text("#photos") and page.locator("img").count() == 0

        page.mouse.click(*at(220, 120))
        assert saved(page, tmp_path) == [FIRST["faces"][0] | {"keep": True}]
        page.mouse.click(*at(736, 120))
        assert saved(page, tmp_path)[1]["box"][0] == pytest.approx(694, abs=9)
        drag((20, 400), (80, 460))
        drag((79, 459), (99, 469))
        assert saved(page, tmp_path)[2]["box"] == pytest.approx([20, 400, 80, 70], abs=1)
        page.click("#delete")
        assert len(saved(page, tmp_path)) == 2
        page.click("#undo")
        assert len(saved(page, tmp_path)) == 3

        with page.expect_response("**/preview"):
            page.click("#preview")
        page.wait_for_timeout(500)
        assert sum(colour(204, 101)) < sum(colour(716, 101)) - 100
        assert all(each.startswith(url) for each in asked)
    assert '"keep":true' in shell("mtcnn anonymize --faces faces.jsonl -o out").stdout


@pytest.mark.needs("chromium")
def test_keys_do_it_all_in_a_large_file(serving, page, tmp_path):
    crowd = {
        "file": NAME,
        "faces": [{"box": [i % 50 * 20, 200 + i // 50 * 15, 12, 12]} for i in range(1000)],
    }
    others = [json.dumps({"file": f"gone/{number}.jpg", "faces": []}) for number in range(4998)]
    with serving(json.dumps(crowd), SECOND, *others) as url:
        page.goto(url)
        ready(page)
        for key in [
            "f",
            "Space",
            "f",
            "Delete",
            "+",
            "d",
            "0",
            "e",
            "ArrowRight",
            "Shift+ArrowDown",
        ]:
            page.keyboard.press(key)
        faces = saved(page, tmp_path)
        assert len(faces) == 1000 and faces[0]["keep"]
        assert faces[-1]["box"] == pytest.approx([476, 216, 80, 84], abs=1)
        for key in "uuuur":
            page.keyboard.press(key)
        assert len(saved(page, tmp_path)) == 999

        page.keyboard.press("n")
        ready(page)
        page.keyboard.press("e")
        assert len(saved(page, tmp_path, line=1)) == 1
        page.keyboard.press("End")
        page.wait_for_selector("#status.failed:has-text('4997.jpg')")
