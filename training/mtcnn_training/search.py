"""How the networks search a photo. All of it is stored in the model's files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    thresholds: tuple[float, ...] = (0.1, 0.05, 0.5)
    # After each stage, the most IoU that a box may have with a better one.
    most_ious: tuple[float, float, float] = (0.4, 0.35, 0.35)
    min_face: float = 12
    scale_factor: float = 0.5
    # In a level's pixels: the smallest and the largest face that P is relied on for.
    level_faces: tuple[float, float] = (6, 15)
    # Each stage's threshold is on a weighted sum: of the logits so far, of ln(size), and of 1.
    # The last stage also weighs, after the logits, O's times ln(size / 8), and the context prior.
    # P sees every level alike, though faces are far denser in the coarse ones.
    scores: tuple[tuple[float, ...], ...] = ((1, 1, -3), (0, 1, 0, 0), (0, 0, 1, 0, 0, 0, 0))
    # O looks again, in a mirror, if its logit is this near zero, or higher on a large face.
    mirror_doubt: float = 1.25
    mirror_size: float = 48
