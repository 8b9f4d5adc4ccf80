"""The manual's commands and snippets, run as they are written, and the Rust examples."""

import json
import os
import re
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


def run_in_order(text, shell, folder):
    for language, code in blocks(text, "(sh|python)"):
        # A review goes on until it is interrupted.
        code = re.sub(
            r"^mtcnn review .*", r"timeout --preserve-status -s INT 2 \g<0>", code, flags=re.M
        )
        if language == "sh":
            shell(code)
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


def test_the_readmes_commands_run(shell):
    lines = "".join(blocks((ROOT / "README.md").read_text(), "sh")).splitlines()
    own = [line for line in lines if line.startswith("mtcnn ") and "authors" not in line]
    shell("cp assets/grace_hopper.jpg photo.jpg; cp -r assets photos; cp -r assets holiday")
    shell("\n".join(line for line in own if ".mp4" not in line))
    assert len(own) >= 3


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
