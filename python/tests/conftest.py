import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

BROWSERS = {
    "chromium": ("chromium", "chromedriver"),
    "firefox": ("firefox-esr", "geckodriver"),
    "phone": ("chromium", "chromedriver"),
}


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skipped without them, except in CI")
    config.addinivalue_line("markers", "browsers(*kinds): only in these, and not in all")
    # A child inherits a signal that is ignored, as under `nohup`, but not one that is handled.
    for name in ("SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


def pytest_generate_tests(metafunc):
    if "browser" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("browsers")
        kinds = mark.args if mark else BROWSERS
        marked = [pytest.param(kind, marks=pytest.mark.needs(*BROWSERS[kind])) for kind in kinds]
        metafunc.parametrize("browser", marked)


def pytest_runtest_setup(item):
    wanted = [name for mark in item.iter_markers("needs") for name in mark.args]
    if missing := [name for name in wanted if not shutil.which(name)]:
        (pytest.fail if os.environ.get("MTCNN_SKIP_NOTHING") else pytest.skip)(f"needs {missing}")


@pytest.fixture(scope="session")
def assets():
    return Path(__file__).parents[2] / "assets"


@pytest.fixture(scope="session")
def astronaut(assets):
    return np.asarray(Image.open(assets / "astronaut.png").convert("RGB"))


@pytest.fixture(scope="session")
def command():
    return Path(sys.executable).with_name("mtcnn")


@pytest.fixture
def shell(command, assets, tmp_path):
    """Runs lines of `sh` in a folder that holds only a copy of `assets`."""
    shutil.copytree(assets, tmp_path / "assets")
    environment = os.environ | {"PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}"}

    def run(lines, status=0):
        result = subprocess.run(
            ["sh", "-ec", lines], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def drivers():
    started = {}
    yield started
    for driver in started.values():
        driver.quit()


@pytest.fixture
def driver(browser, drivers):
    """A page's errors fail the test, if it has put them in `window.faults`."""
    pytest.importorskip("selenium")
    import browsers

    driver = drivers[browser] = drivers.get(browser) or browsers.start(browser)
    yield driver
    faults = driver.execute_script("return window.faults ?? []")
    for handle in driver.window_handles[1:]:
        driver.switch_to.window(handle)
        driver.close()
    driver.switch_to.window(driver.window_handles[0])
    driver.get("about:blank")
    assert faults == []
