"""The crate, the wheel, the command's archive and the C library."""

import importlib.metadata
import json

import pytest
from PIL import Image
from test_docs import ROOT, blocks, make_crate, run_the_readmes_commands

VERSION = importlib.metadata.version("mtcnn-native")
STRICT = "-Wall -Wextra -Werror -pedantic"


def test_the_wheel_has_its_terms(check_terms):
    files = importlib.metadata.files("mtcnn-native")
    check_terms(next(file for file in files if file.name == "LICENSE-MIT").locate().parent)


def test_the_commands_archive_runs_its_readme(unpack, check_terms, shell):
    folder = unpack("mtcnn-linux*.tar.gz")
    check_terms(folder)
    run_the_readmes_commands(shell, f"{folder}/", folder / "README.md")


def test_the_crate_runs_its_readme(built, unpack, check_terms, shell, tmp_path):
    assert built("*.crate").stat().st_size < 10_000_000, "the registry takes no more"
    crate = unpack("*.crate") / f"mtcnn-native-{VERSION}"
    check_terms(crate, card="models/README.md")
    make_crate("README.md", tmp_path, crate)
    # With the repository's own profile, the dependencies are built already.
    profiles = (ROOT / "Cargo.toml").read_text().partition("[profile.dev]")
    with (tmp_path / "user" / "Cargo.toml").open("a") as manifest:
        manifest.write("".join(profiles[1:]))
    Image.open(ROOT / "assets/astronaut.png").resize((128, 128)).save(tmp_path / "user/photo.jpg")
    said = shell(f"cd user && cargo run --offline --target-dir '{ROOT}/target'").stdout
    assert said.count("BoundingBox") == 1


@pytest.fixture
def with_c(unpack, check_terms, shell):
    """Runs lines of `sh` where the C library is installed."""
    prefix = unpack("mtcnn-c-*.tar.gz")
    check_terms(prefix / "share/doc/mtcnn", notices="c/THIRD-PARTY-NOTICES.md")
    setting = f"PREFIX='{prefix}'; export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig"
    return lambda lines: shell(f"{setting}\n{lines}").stdout


@pytest.mark.needs("cc", "c++", "pkg-config")
def test_the_c_example_runs_shared_and_static(with_c, astronaut, tmp_path):
    Image.fromarray(astronaut).save(tmp_path / "photo.ppm")
    [face] = json.loads(with_c("mtcnn detect photo.ppm"))["faces"]
    expected = " ".join(f"{side:.0f}" for side in face["box"]) + " 1.00\n"
    assert with_c("".join(blocks((ROOT / "c/README.md").read_text(), "sh"))) == expected

    flags = "$(pkg-config --static --cflags --libs mtcnn)"
    static = f"cc -std=c99 {STRICT} $PREFIX/share/doc/mtcnn/detect.c {flags} -o static"
    assert with_c(f"rm $PREFIX/lib/*.so; {static}; ./static photo.ppm") == expected
    (tmp_path / "user.cpp").write_text("#include <mtcnn.h>\nint main() { mtcnn_version(); }")
    versions = with_c(f"c++ {STRICT} user.cpp {flags}; ./a.out; pkg-config --modversion mtcnn")
    assert versions == f"{VERSION}\n"


@pytest.mark.needs("cc", "pkg-config", "valgrind")
def test_the_c_interface_is_clean_under_valgrind(with_c, astronaut, tmp_path):
    portrait = Image.fromarray(astronaut).convert("L").resize((85, 71), box=(90, 0, 375, 238))
    (tmp_path / "portrait").write_bytes(portrait.tobytes())
    flags = "$(pkg-config --cflags --libs mtcnn) -Wl,-rpath,$PREFIX/lib -pthread"
    said = with_c(f"""
        cc -std=c11 {STRICT} '{ROOT}/c/tests/interface.c' {flags} -o interface
        # The kernels share one body, and valgrind is very slow at fused multiply-adds.
        export MTCNN_KERNEL=portable
        released='{ROOT}/tests/released/v1'
        valgrind --leak-check=full --error-exitcode=9 ./interface portrait "$released"
    """)
    assert said == f"{VERSION}\n"
