"""Writes the third-party notices of the packages, from the crates that are linked into them.

With --check it writes nothing, and fails if one is out of date.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
# Each file, what it goes with, and how those are built.
NOTICES = {
    "THIRD-PARTY-NOTICES.md": (
        "the `mtcnn` command, the crate and the Python package",
        ["--package", "mtcnn-python", "--features", "gpu"],
    ),
    "c/THIRD-PARTY-NOTICES.md": ("the C library and the npm package", ["--package", "mtcnn-c"]),
}
TARGETS = ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
TERMS = re.compile(r"(un)?licen[cs]e|copying|notice|patents|ofl\b|ufl\b", re.I)
INTRODUCTION = """# Third-party notices

These are the terms of other people's work in {}.
A build for one system, or with fewer features, has only some of it.
Rust's standard library is MIT OR Apache-2.0.
A crate with no section below ships no licence file, and has the standard text of its licence.
The model card has the weights' terms. This file is generated from `Cargo.lock`.
"""
JPEG_CREDIT = "This software is based in part on the work of the Independent JPEG Group.\n"


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def texts_of(crate: dict[str, Any]) -> list[str]:
    """The files of terms at its top, or beside the fonts that it holds."""
    folder = Path(crate["manifest_path"]).parent
    files = [path for path in folder.iterdir() if TERMS.match(path.name)]
    files = [own for path in files for own in (path.iterdir() if path.is_dir() else [path])]
    files += folder.glob("fonts/*.txt")
    return [path.read_text("utf-8", "replace").strip("\n") for path in sorted(files)]


def notices(holder: str, selection: list[str], crates: list[dict[str, Any]]) -> str:
    targets = [f"--target={target}" for target in TARGETS]
    tree = cargo("tree", *selection, *targets, "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    rows = ["| Crate | Licence | By |", "|---|---|---|"]
    # Texts that differ only in their spacing stand once.
    texts: dict[str, str] = {}
    users = defaultdict(list)
    for crate in sorted(crates, key=lambda own: (own["name"], own["version"])):
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            name = f"{crate['name']} {crate['version']}"
            authors = ", ".join(author.split("<")[0].strip() for author in crate["authors"])
            rows.append(f"| {name} | {crate['license']} | {authors} |")
            for text in texts_of(crate):
                users[texts.setdefault("".join(text.split()), text)].append(name)
    sections = [
        f"## {', '.join(names)}\n\n````text\n{text}\n````\n" for text, names in users.items()
    ]
    credits = [JPEG_CREDIT] if any("IJG" in row for row in rows) else []
    return "\n".join([INTRODUCTION.format(holder), *credits, *rows, "", *sections])


def main() -> None:
    crates = json.loads(cargo("metadata", "--all-features", "--format-version=1"))["packages"]
    for name, (holder, selection) in NOTICES.items():
        text = notices(holder, selection, crates)
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, "utf-8")
        elif (ROOT / name).read_text("utf-8") != text:
            sys.exit(f"{name} is out of date: run python .ci/notices.py")


if __name__ == "__main__":
    main()
