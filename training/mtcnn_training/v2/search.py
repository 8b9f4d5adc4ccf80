"""How the networks search a photo. All of it is stored in the model's files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    thresholds: tuple[float, float, float] = (0.1, 0.05, 0.5)
    # After each stage, a box may overlap a better one by this share of their union.
    overlaps: tuple[float, float, float] = (0.4, 0.4, 0.35)
    min_face: float = 12
    scale_factor: float = 0.5
    # In a level's pixels: the smallest and the largest face that P is relied on for.
    level_faces: tuple[float, float] = (6, 15)
    # The final logit's weights for P's, R's and O's logits, ln(size), and 1.
    score: tuple[float, ...] = (0, 0, 1, 0, 0)
