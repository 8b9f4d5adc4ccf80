import numpy as np
import pytest
from PIL import Image

from .server import Server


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


@pytest.fixture
def page(driver, browser):
    from .browser import Page

    return Page(driver, browser)
