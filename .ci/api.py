"""Checks that every item of the released Rust API is still there, with the same signature.

    python .ci/api.py              check against released-api.txt
    python .ci/api.py --list DIR   print the API of the crate in DIR, to record a new release

It reads rustdoc's pages, so it needs no network and no other tool.
"""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / ".ci/released-api.txt"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
# Traits that a type lacks, and those that only the compiler can name.
NO_PROMISE = re.compile(r"\s!\w+ for |StructuralPartialEq|Freeze|UnsafeUnpin")


def plain(markup: str) -> str:
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())
    return text.replace("( ", "(").replace(", )", ")").replace(" ⓘ", "")


def items_in(page: str) -> list[str]:
    page = page.split('id="blanket-implementations"')[0]
    own, *of_traits = re.split(r'id="(?:deref-methods|trait-implementations|implementors)', page)
    found = re.findall(r'<h[34] class="code-header">(.*?)</h[34]>', own, re.S)
    found += re.findall(r'class="structfield section-header">.*?<code>(.*?)</code>', own, re.S)
    for part in of_traits:
        found += re.findall(r'<h3 class="code-header">(.*?)</h3>', part, re.S)
        found += re.findall(r'<h4 class="code-header">(type .*?)</h4>', part, re.S)
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', own, re.S):
        # Where users can match or build it whole, adding a part breaks them too.
        is_open = "non_exhaustive" in declaration or "private fields" in declaration
        found.append(declaration.split("{")[0] if is_open else declaration)
    return [item for item in map(plain, found) if not NO_PROMISE.search(item)]


def api_of(crate: Path) -> set[str]:
    pages = TARGET / "doc/mtcnn"
    shutil.rmtree(pages, ignore_errors=True)
    command: list[str | Path] = ["cargo", "doc", "--quiet", "--no-deps", "--lib"]
    subprocess.run([*command, "--target-dir", TARGET], cwd=crate, check=True)
    api = set()
    for path in pages.rglob("*.*.html"):
        module = path.relative_to(pages).parent.parts
        name = "::".join([*module, path.name.split(".")[1]])
        api |= {f"{name}: {item}" for item in items_in(path.read_text(encoding="utf-8"))}
    return api


def main() -> None:
    if sys.argv[1:2] == ["--list"]:
        print("\n".join(sorted(api_of(Path(sys.argv[2])))))
        return
    missing = set(RELEASED.read_text(encoding="utf-8").splitlines()) - api_of(ROOT)
    if missing:
        sys.exit("\n".join(["These were released, and are gone or changed:", *sorted(missing)]))


if __name__ == "__main__":
    main()
