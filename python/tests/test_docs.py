"""The manual's commands and snippets, run as they are written, and the Rust examples."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = os.environ.get("MTCNN_EXAMPLES")
needs_examples = pytest.mark.skipif(
    not EXAMPLES, reason="MTCNN_EXAMPLES is not Cargo's output folder"
)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def recipes(page):
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / page).read_text(), re.M)
    return [pytest.param(text, id=name) for name, text in sections if blocks(text, "(?:sh|python)")]


def rust_program(page):
    snippets = blocks((ROOT / page).read_text(), "rust")
    assert snippets
    return f"fn main() -> Result<(), Box<dyn std::error::Error>> {{ {''.join(snippets)} Ok(()) }}"


def make_crate(page, folder, library=ROOT):
    """`folder/user`, beside a link to the library, with the page's dependencies and code."""
    (folder / "mtcnn-native").symlink_to(library)
    crate = folder / "user"
    (crate / "src").mkdir(parents=True)
    [dependencies] = blocks((ROOT / page).read_text(), "toml")
    (crate / "Cargo.toml").write_text(f'[package]\nname = "user"\nedition = "2024"\n{dependencies}')
    (crate / "src/main.rs").write_text(rust_program(page))
    shutil.copy(ROOT / "Cargo.lock", crate)


def interrupting_reviews(code):
    return re.sub(
        r"^mtcnn review .*", r"timeout --preserve-status -s INT 2 \g<0>", code, flags=re.M
    )


def run_in_order(text, shell, folder):
    for language, code in blocks(text, "(sh|python)"):
        if language == "sh":
            shell(interrupting_reviews(code))
        else:
            subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)


@pytest.mark.parametrize("recipe", recipes("docs/recipes.md"))
def test_a_recipe_runs_in_an_empty_folder(recipe, shell, tmp_path):
    run_in_order(recipe, shell, tmp_path)


@pytest.mark.needs("ffmpeg")
def test_the_video_recipes_run_one_after_another(shell, tmp_path):
    run_in_order((ROOT / "docs/video.md").read_text(), shell, tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "python/README.md"])
def test_the_python_snippets_run(page, shell, tmp_path):
    snippets = blocks((ROOT / page).read_text(), "python")
    assert snippets
    shell("cp assets/grace_hopper.jpg photo.jpg")
    for code in snippets:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def run_the_readmes_commands(shell, folder="", readme=ROOT / "README.md"):
    """With the `mtcnn` that is in a folder, or else the one on the PATH."""
    lines = "".join(blocks(readme.read_text(), "sh")).splitlines()
    own = [line for line in lines if line.startswith("mtcnn ") and "authors" not in line]
    shell("cp assets/grace_hopper.jpg photo.jpg; cp -r assets photos; cp -r assets holiday")
    commands = interrupting_reviews("\n".join(line for line in own if ".mp4" not in line))
    shell(commands.replace("mtcnn ", f"{folder}mtcnn "))
    assert len(own) >= 3


def test_the_readmes_commands_run(shell):
    run_the_readmes_commands(shell)


@needs_examples
@pytest.mark.parametrize("page", ["README.md", "docs/arrays.md", "docs/outputs.md"])
def test_the_rust_snippets_run(page, shell, tmp_path):
    (tmp_path / "main.rs").write_text(rust_program(page))
    shell("cp assets/grace_hopper.jpg photo.jpg; cp -r assets photos")
    library = f"--extern 'mtcnn={EXAMPLES}/libmtcnn.rlib' -L '{EXAMPLES}/deps'"
    shell(f"rustc --edition 2024 {library} main.rs && ./main")


@pytest.mark.needs("cargo")
def test_the_readmes_dependency_gives_every_default_feature(shell, tmp_path):
    make_crate("README.md", tmp_path)
    found = shell("cd user && cargo tree --offline --depth 1 --format '{p} {f}'").stdout
    assert found.split()[-1] == "avif,cli,default,heic,image,jobs,jxl,review"


@pytest.mark.needs("cargo", "ffmpeg")
def test_a_program_on_the_core_has_few_crates_and_no_weights(shell, tmp_path):
    make_crate("docs/library.md", tmp_path)
    tree = shell("cd user && cargo tree --offline --prefix none --no-dedupe").stdout
    crates = set(tree.splitlines()[1:])
    assert len(crates) <= 35

    shell("cd user && cargo build --offline --target-dir target")
    shell("mtcnn model export -o model")
    shell("ffmpeg -i assets/astronaut.png -f rawvideo -pix_fmt nv12 frame.nv12")
    assert shell("user/target/debug/user").stdout == "1 faces\n"
    weights = (ROOT / "models/v2/onet.onnx").read_bytes()
    assert weights not in (tmp_path / "user/target/debug/user").read_bytes()

    program = 'fn main() { print!("{}", mtcnn::Detector::builder().build().unwrap_err()) }'
    (tmp_path / "user/src/main.rs").write_text(program)
    said = shell("cd user && MTCNN_NO_WEIGHTS=1 cargo run --offline --target-dir target").stdout
    assert "without weights" in said
    assert weights not in (tmp_path / "user/target/debug/user").read_bytes()


@needs_examples
@pytest.mark.needs("ffmpeg")
def test_the_small_examples():
    def output(name):
        return subprocess.check_output([Path(EXAMPLES) / "examples" / name], cwd=ROOT, text=True)

    assert len(json.loads(output("folder_to_coco"))["annotations"]) == 2
    assert "track 1 " in output("track") and "astronaut.png" in output("detect")


@needs_examples
def test_the_service_example(assets):
    def post(route, body):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url + route, body
            ) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    with subprocess.Popen(
        [Path(EXAMPLES) / "mtcnn-service", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().strip()
            photo = (assets / "astronaut.png").read_bytes()
            assert len(json.loads(post("/faces", photo)[1])["faces"]) == 1
            assert post("/crop", photo)[1].startswith(b"\x89PNG")
            assert post("/faces", b"%PDF")[0] == 415
            assert post("/crop", b"P5 9000 9000 255\n")[0] == 413
            assert post("/faces", bytes((16 << 20) + 1))[0] == 413
        finally:
            server.terminate()
