"""The npm package in Node and in browsers, and the static page."""

import base64
import importlib.metadata
import io
import json
import subprocess

import pytest
from PIL import Image
from review.server import is_black, until
from test_docs import ROOT, blocks

pytestmark = pytest.mark.needs("node", "npm")

TYPED = """
import { Detector, Tracker, type Face } from "mtcnn-native";
const detector = await Detector.create({ minFace: 20 });
const faces: Face[] = detector.detect(new ImageData(1, 1));
const track: number = new Tracker(detector).track(document.createElement("video"))[0].track;
// @ts-expect-error
faces[track].keypoints.ear;
"""
EVERY_SOURCE = """return (async () => {
    const { Detector } = await import("/package/dist/index.js");
    const detector = await Detector.create();
    const image = Object.assign(new Image(50, 50), { src: "/assets/astronaut.png" });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 512, height: 512 });
    canvas.getContext("2d").drawImage(image, 0, 0);
    const video = document.createElement("video");
    Object.assign(video, { src: "/own/clip.webm", muted: true });
    await video.play();
    await new Promise((shown) => video.requestVideoFrameCallback(shown));
    const sources = [image, canvas, await createImageBitmap(image), video];
    sources.push(new VideoFrame(canvas, { timestamp: 0 }));
    return sources.map((source) => detector.detect(source).map((face) => face.box));
})()"""
# A file is caught on its way to the disk, and the camera shows the sample.
STAND_INS = """
    window.faults = [];
    onerror = onunhandledrejection = (event) => faults.push(`${event}`);
    URL.createObjectURL = (blob) => (window.saved = blob) && "data:,";
    HTMLAnchorElement.prototype.click = function () { window.savedName = this.download; };
    navigator.mediaDevices.getUserMedia = async () => {
        const image = await createImageBitmap(await (await fetch("sample.png")).blob());
        const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
        setInterval(() => canvas.getContext("2d").drawImage(image, 0, 0, 256, 256), 50);
        canvas.getContext("2d");
        return (window.stream = canvas.captureStream());
    };
"""
SAVED = """return new Promise((done) => {
    const reader = Object.assign(new FileReader(), { onload: () => done(reader.result) });
    reader.readAsDataURL(saved);
})"""


@pytest.fixture(scope="module")
def user(built, tmp_path_factory):
    """A project that has installed it."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run(["npm", "install", "--offline", built("*.tgz")], cwd=folder, check=True)
    return folder


def test_it_is_small_and_has_its_terms(user, built, check_terms):
    package = user / "node_modules/mtcnn-native"
    check_terms(package, notices="c/THIRD-PARTY-NOTICES.md")
    assert built("*.tgz").stat().st_size <= 3_000_000
    version = json.loads((package / "package.json").read_text())["version"]
    assert version == importlib.metadata.version("mtcnn-native")


def test_in_node(user, shell, astronaut):
    (user / "photo.rgba").write_bytes(Image.fromarray(astronaut).convert("RGBA").tobytes())
    [example] = blocks((user / "node_modules/mtcnn-native/README.md").read_text(), "js")
    source = 'const data = (await import("node:fs")).readFileSync("photo.rgba");\n'
    source += "const source = { data, width: 512, height: 512 };\n"
    (user / "example.js").write_text(source + example)
    (user / "typed.ts").write_text(TYPED)
    said = shell(f"""
        mtcnn detect assets/astronaut.png > '{user}/native.json'
        cd '{user}'; cp -r '{ROOT}/web/tests/package.test.js' '{ROOT}/tests/released/v1' .
        node package.test.js >&2
        '{ROOT}/web/node_modules/.bin/tsc' --strict --noEmit --module nodenext typed.ts >&2
        node example.js
    """)
    assert said.stdout.count("179.") == 2 and said.stdout.endswith("512 512 1048576\n")


@pytest.mark.needs("ffmpeg")
@pytest.mark.browsers("chromium", "firefox")
def test_a_browser_gives_it_any_source(user, driver, shell, tmp_path, assets):
    import browsers

    shell("ffmpeg -v error -loop 1 -i assets/astronaut.png -t 2 -r 5 -pix_fmt yuv420p clip.webm")
    [native] = json.loads(shell("mtcnn detect assets/astronaut.png").stdout)["faces"]
    folders = {"package": user / "node_modules/mtcnn-native", "assets": assets, "own": tmp_path}
    with browsers.serving(folders) as address:
        driver.get(f"{address}/own/")
        driver.find_element("tag name", "h1").click()
        assert driver.execute_script(EVERY_SOURCE) == [[pytest.approx(native["box"], abs=3)]] * 5


def test_the_page_hides_a_photo_and_the_camera(built, driver, tmp_path, astronaut):
    import browsers

    def find(selector):
        return driver.find_element("css selector", selector)

    def wait_for(text):
        until(lambda: text in find("#status").text)

    def saved(name):
        find("#save").click()
        wait_for(f"Saved as {name}")
        assert driver.execute_script("return savedName") == name
        return Image.open(io.BytesIO(base64.b64decode(driver.execute_script(SAVED).split(",")[1])))

    tags = Image.Exif()
    tags.update({0x0112: 6, 0x010F: "Maker"})
    lying = Image.fromarray(astronaut[::2, ::2]).transpose(Image.Transpose.ROTATE_90)
    lying.save(tmp_path / "lying.jpg", exif=tags)
    (tmp_path / "notes.jpg").write_text("no photo")
    with browsers.serving({"site": ROOT / "web/site"}) as address:
        driver.get(f"{address}/site/")
        driver.execute_script(STAND_INS)
        find("#file").send_keys(str(tmp_path / "notes.jpg"))
        wait_for("notes.jpg could not be searched")
        find("#file").send_keys(str(tmp_path / "lying.jpg"))
        wait_for("1 face found")
        copy = saved("lying-hidden.jpg")
        assert (
            not copy.getexif() and copy.convert("L").crop((100, 45, 124, 75)).getextrema()[0] > 90
        )

        find("[value=solid] + span").click()
        find("#camera").click()
        wait_for("1 face in view")
        assert is_black(saved("camera-hidden.jpg"), 112, 60)
        assert not driver.execute_script("return stream.active")
        assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        fetched = driver.execute_script("return performance.getEntriesByType('resource')")
        assert fetched and all(each["name"].startswith(address) for each in fetched)
