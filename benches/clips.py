"""How well `anonymize` hides the faces in real clips, and how much else it hides."""

import json
import subprocess
import sys
from pathlib import Path

from harness import Findings, data, run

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
