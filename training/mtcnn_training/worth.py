"""How much a face of each size counts in training.

Specks in a crowd abound and are never learnt for sure. Left to compete on their errors, they take
half of the crops, and the faces that can be recognised get too few.
"""

from torch import Tensor

FULL_SIZE = 33
STEEPNESS = 1.7
# A false face grows more harmful up to this many times that size.
MOST_HARMFUL = 4


def worth(size: Tensor) -> Tensor:
    """From 0 to 1, for a longer side in a photo's pixels."""
    return (size / FULL_SIZE).clamp(0.2, 1) ** STEEPNESS


def harm(size: Tensor) -> Tensor:
    """What a false face counts for. A large one spoils a picture, and a speck goes unseen."""
    return worth(size) * (size / FULL_SIZE).clamp(1, MOST_HARMFUL).sqrt()
