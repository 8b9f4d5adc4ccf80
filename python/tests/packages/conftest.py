import os
import tarfile
from pathlib import Path

import pytest
from test_docs import ROOT


@pytest.fixture(scope="session")
def built():
    """The one package that matches a pattern."""
    folder = os.environ.get("MTCNN_PACKAGES") or pytest.skip("MTCNN_PACKAGES is not set")

    def find(pattern):
        [path] = Path(folder).glob(pattern)
        return path

    return find


@pytest.fixture
def unpack(built, tmp_path):
    def unpack(pattern):
        with tarfile.open(built(pattern)) as archive:
            archive.extractall(tmp_path / "unpacked", filter="data")
        return tmp_path / "unpacked"

    return unpack


@pytest.fixture
def check_terms():
    def check(folder, notices="THIRD-PARTY-NOTICES.md", card="MODEL-CARD.md"):
        sources = {name: name for name in ("LICENSE-MIT", "LICENSE-APACHE")}
        sources |= {card: "models/README.md", "THIRD-PARTY-NOTICES.md": notices}
        for name, source in sources.items():
            assert (folder / name).read_bytes() == (ROOT / source).read_bytes()

    return check
