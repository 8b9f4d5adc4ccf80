"""How well `anonymize` hides the faces in real clips, and how much else it hides.

It exits with 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Findings, data, report, run

LEAST_HIDDEN = 0.998
MOST_NEEDLESS = {"with faces": 0.007, "no faces": 0.003, "worst clip": 0.03}


def clips(work: Path) -> Findings:
    run("anonymize", data("clips"), "--videos", "--with", "solid", "-o", work)
    scores = subprocess.check_output([sys.executable, data("tools/masks.py"), data("clips"), work])
    totals = json.loads(scores.splitlines()[-1])
    yield "clips, faces hidden", {"share": totals["hidden"]}, totals["hidden"] >= LEAST_HIDDEN
    for which, most in MOST_NEEDLESS.items():
        share = totals[f"needless, {which}"]
        yield f"clips, needlessly hidden, {which}", {"share": share}, share <= most


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(int(report(clips(Path(folder))) > 0))
