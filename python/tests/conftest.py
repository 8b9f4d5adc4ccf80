import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def assets():
    return Path(__file__).parents[2] / "assets"


@pytest.fixture(scope="session")
def astronaut(assets):
    return np.asarray(Image.open(assets / "astronaut.png").convert("RGB"))


@pytest.fixture(scope="session")
def command():
    return Path(sys.executable).with_name("mtcnn")
