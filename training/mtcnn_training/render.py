"""Squares of the views as a network's input, resampled by area as the engine does it."""

import torch
from torch import Tensor

from . import looks as looks_module
from .looks import Looks
from .store import MIPMAPS, Pictures
from .views import Views

# A sample covers at most two pixels of its mipmap, so it touches three.
TAPS = 3


def render(
    pictures: Pictures,
    views: Views,
    looks: Looks,
    view: Tensor,
    centres: Tensor,
    sides: Tensor,
    grain: Tensor,
) -> Tensor:
    """`[n, 3, size, size]`, for squares in the views numbered by `view`. Outside is black.

    `grain` is `[size, size]` of noise. All squares share it, since drawing it costs the most.
    """
    size = len(grain)
    views = Views(*(values[view] for values in views))
    looks = Looks(*(values[view] for values in looks))
    spacing = sides / size
    offsets = (torch.arange(size, device=sides.device) + (1 - size) / 2) * spacing[:, None]
    x = (centres[:, :1] + offsets)[:, None, :]
    y = (centres[:, 1:] + offsets)[:, :, None]

    # An imagined photo that is smaller than the stored one has the blur of its own pixels too.
    pixel = views.pixel * views.step
    footprint = torch.maximum(spacing * views.step, pixel) * looks.blur
    footprint = (footprint.square() + (pixel.square() - 1).clamp(min=0)).sqrt()
    axes = views.axes[:, :, :, None, None]
    shown_x, shown_y = looks_module.shown_at(looks, x, y)
    stored_x = views.origin[:, 0, None, None] + axes[:, 0, 0] * shown_x + axes[:, 0, 1] * shown_y
    stored_y = views.origin[:, 1, None, None] + axes[:, 1, 0] * shown_x + axes[:, 1, 1] * shown_y
    rgb, inside = _sample(pictures, views.photo, stored_x, stored_y, footprint)

    frame_x, frame_y, frame_width, frame_height = views.frame[:, None, None].unbind(3)
    unit = spacing[:, None, None]
    inside = inside * ((frame_width / 2 - (x - frame_x).abs()) / unit + 0.5).clamp(0, 1)
    inside = inside * ((frame_height / 2 - (y - frame_y).abs()) / unit + 0.5).clamp(0, 1)
    planes = looks_module.apply(looks, views.subject, rgb, x, y, grain)
    scaled = torch.stack([(plane * inside * 255 - 127.5) / 128 for plane in planes], 3)
    return scaled.permute(0, 3, 1, 2)


def _sample(
    pictures: Pictures, photo: Tensor, x: Tensor, y: Tensor, footprint: Tensor
) -> tuple[list[Tensor], Tensor]:
    """The mean colour around each point, and the share of that area inside the photo."""
    mipmap = footprint.log2().floor().clamp(0, MIPMAPS - 1)
    start, width, height = pictures.layout[photo, mipmap.long()][:, None, None].unbind(3)
    scale = (0.5**mipmap)[:, None, None]
    window = (footprint[:, None, None] * scale).clamp(1, TAPS - 1)
    columns = _taps(x * scale, window, width)
    rows = _taps(y * scale, window, height)
    rgb = [torch.zeros_like(x) for _ in range(3)]
    inside = torch.zeros_like(x)
    for row, row_weight in rows:
        for column, column_weight in columns:
            packed = pictures.pixels[start + row * width + column]
            weight = row_weight * column_weight
            rgb = [total + weight * ((packed >> 8 * i) & 255) for i, total in enumerate(rgb)]
            inside = inside + weight
    return [total / (255 * inside.clamp(min=1e-4)) for total in rgb], inside


def _taps(centre: Tensor, window: Tensor, length: Tensor) -> list[tuple[Tensor, Tensor]]:
    low = (centre - window / 2).clamp(min=0)
    high = torch.minimum(centre + window / 2, length)
    taps = []
    for tap in range(TAPS):
        edge = low.floor() + tap
        weight = (torch.minimum(high, edge + 1) - torch.maximum(low, edge)).clamp(min=0) / window
        taps.append((torch.minimum(edge.long(), length - 1), weight))
    return taps
