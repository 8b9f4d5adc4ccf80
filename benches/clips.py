"""How well `anonymize` hides the faces in real clips, and how much else it hides."""

import json
import subprocess
import sys
from pathlib import Path

from harness import Findings, Record, data, run

LEAST_HIDDEN = 0.998
MOST_NEEDLESS = {"with faces": 0.007, "no faces": 0.003, "worst clip": 0.03}


def _totals(work: Path) -> Record:
    run("anonymize", data("clips"), "--videos", "--with", "solid", "-o", work)
    scores = subprocess.check_output([sys.executable, data("tools/masks.py"), data("clips"), work])
    return dict(json.loads(scores.splitlines()[-1]))


def _needless(totals: Record) -> Findings:
    for kind, most in MOST_NEEDLESS.items():
        share = totals[f"needless, {kind}"]
        yield f"clips, needlessly hidden, {kind}", {"share": share}, share <= most


def needless_hiding(work: Path) -> Findings:
    yield from _needless(_totals(work))


def clips(work: Path) -> Findings:
    totals = _totals(work)
    yield "clips, faces hidden", {"share": totals["hidden"]}, totals["hidden"] >= LEAST_HIDDEN
    yield from _needless(totals)
