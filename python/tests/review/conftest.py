import os

import numpy as np
import pytest
from PIL import Image

from .server import Server

NEEDS = {
    "chromium": pytest.mark.needs("chromium", "chromedriver"),
    "firefox": pytest.mark.needs("firefox-esr", "geckodriver"),
    "phone": pytest.mark.needs("chromium", "chromedriver"),
}


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("browsers")
        kinds = [pytest.param(kind, marks=NEEDS[kind]) for kind in (mark.args if mark else NEEDS)]
        metafunc.parametrize("page", kinds, indirect=True)


@pytest.fixture
def review(command, tmp_path):
    servers = []

    def start(*arguments, folder=tmp_path):
        servers.append(Server([command, "review", *arguments], folder))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def holiday(shell, tmp_path, astronaut):
    """Two faces in `pair.png`, one in `day 2/one.png`, none in `sky.png`, and a broken file."""
    folder = tmp_path / "holiday"
    (folder / "day 2").mkdir(parents=True)
    small = astronaut[::2, ::2]
    Image.fromarray(np.hstack([small, small])).save(folder / "pair.png")
    Image.fromarray(small).save(folder / "day 2" / "one.png")
    Image.new("RGB", (512, 256), "skyblue").save(folder / "sky.png")
    (folder / "broken.jpg").write_text("no photo")
    return folder


@pytest.fixture(scope="session")
def drivers():
    os.environ["SE_OFFLINE"] = os.environ["SE_AVOID_STATS"] = "true"
    started = {}
    yield started
    for driver in started.values():
        driver.quit()


@pytest.fixture
def page(request, drivers):
    pytest.importorskip("selenium")
    from . import browser

    kind = request.param
    driver = drivers[kind] = drivers.get(kind) or browser.start(kind)
    page = browser.Page(driver, kind)
    yield page
    faults = page.run("return window.faults ?? []")
    for handle in driver.window_handles[1:]:
        driver.switch_to.window(handle)
        driver.close()
    driver.switch_to.window(driver.window_handles[0])
    driver.get("about:blank")
    assert faults == []
