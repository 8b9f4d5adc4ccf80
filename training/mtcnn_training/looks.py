"""Light, colour, blur and things in front of the face."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import boxes
from .randomness import RandomGenerator
from .views import Views


class Looks(NamedTuple):
    """One of each for every view. Colours run from 0 to 1."""

    blur: Tensor  # multiplies the footprint of a sample
    skin: Tensor  # the gain on whatever has the colour of skin
    saturation: Tensor
    gains: Tensor  # [n, 3]
    gamma: Tensor
    haze: Tensor
    noise: Tensor
    shading: Tensor  # [n, 2], how the light's logarithm changes across the subject
    silhouette: Tensor  # [n, 4], an ellipse around the subject
    shadow: Tensor  # the gain inside that ellipse
    glare: Tensor  # how far what lies outside it is washed to white
    cover: Tensor  # [n, 4], a box in front of the subject
    cover_turn: Tensor
    cover_roundness: Tensor
    cover_colour: Tensor  # [n, 3]
    cover_stripes: Tensor  # [n, 3]: waves across and down, and their strength
    cover_shift: Tensor  # [n, 2]: unless zero, the cover shows what lies this far away
    slit: Tensor  # [n, 4], a box that the cover leaves open, as a veil does the eyes
    mosaic: Tensor  # [n, 4], a box over a censored subject
    mosaic_cells: Tensor  # along each of its sides


def draw_looks(views: Views, is_of_face: Tensor) -> Looks:
    rng = RandomGenerator(len(views.photo), views.photo.device)
    subject_size = boxes.side(views.subject)
    size_in_photo = subject_size / views.pixel
    # A face of a few pixels does not survive harsh treatment, and would only teach guessing.
    is_sturdy = size_in_photo >= 24

    # Faces are grey more often than background is. Otherwise grey ones get too little confidence.
    is_grey = torch.where(is_of_face, rng.chance(0.32), rng.chance(0.19))
    cast = (rng.normal(0.07, 3) * ~is_grey[:, None]).exp()
    hue = rng.uniform(0, 1, 3) ** 2
    coloured_light = (hue / hue.amax(1, keepdim=True)).clamp(min=0.03) * rng.uniform(0.7, 1.25, 1)
    cast = torch.where(rng.chance(0.07, 1), coloured_light, cast)
    is_dark = rng.chance(0.07) & is_sturdy
    exposure = torch.where(is_dark, rng.log_uniform(0.04, 0.4), (rng.normal(0.24) - 0.04).exp())
    is_backlit = rng.chance(0.045) & is_sturdy & ~is_dark
    is_well_lit = ~(is_dark | is_backlit)
    # Most faces in the photos are light, and the longer the training, the more that shows.
    is_darker_skinned = rng.chance(0.35) & is_well_lit & (size_in_photo >= 14)
    silhouette_extent = boxes.extent(views.subject) * rng.log_uniform(1.05, 2.2, 1)
    silhouette_centre = boxes.centre(views.subject) + rng.normal(0.06, 2) * subject_size[:, None]

    is_mask = rng.chance(0.25)
    mask_place = torch.stack([rng.normal(0.04), rng.normal(0.04) + 0.27], 1)
    mask_extent = torch.stack([rng.uniform(0.6, 0.85), rng.uniform(0.4, 0.55)], 1)
    place = torch.where(is_mask[:, None], mask_place, rng.uniform(-0.6, 0.6, 2))
    extent = torch.where(is_mask[:, None], mask_extent, rng.log_uniform(0.15, 0.8, 2))
    # A mask leaves the eyes, so a smaller face survives it.
    is_covered = rng.chance(0.28) & (size_in_photo >= torch.where(is_mask, 11, 16))
    extent = torch.where(is_covered[:, None], extent, 1e-4)
    # The eyes are where the slit is only if the view is about upright.
    is_upright = views.axes[:, 1, 1] > 0.97 * views.step
    is_veiled = rng.chance(0.015) & is_sturdy & is_upright & is_well_lit
    is_mask |= is_veiled
    veil_extent = torch.stack([rng.uniform(1, 1.6), rng.uniform(1.5, 2.6)], 1)
    veil_place = torch.stack([rng.normal(0.03), veil_extent[:, 1] / 2 - rng.uniform(0.4, 0.8)], 1)
    place = torch.where(is_veiled[:, None], veil_place, place)
    extent = torch.where(is_veiled[:, None], veil_extent, extent) * subject_size[:, None]
    slit_place = torch.stack([rng.normal(0.02), rng.normal(0.02) - 0.11], 1)
    slit_extent = torch.stack([rng.uniform(0.6, 0.8), rng.uniform(0.2, 0.34)], 1)
    slit = torch.cat([slit_place, torch.where(is_veiled[:, None], slit_extent, 1e-4)], 1)
    slit = slit * subject_size[:, None] + functional.pad(boxes.centre(views.subject), (0, 2))
    lightness = rng.uniform(0.02, 0.95, 1) ** torch.where(is_veiled[:, None], 2.5, 1)
    cover_centre = boxes.centre(views.subject) + place * subject_size[:, None]
    waves = rng.normal(9, 2) / subject_size[:, None]
    # Hands, signs and shoulders hide real faces, and they look like the rest of the photo.
    bearing = rng.uniform(-0.3, math.pi + 0.3)
    distance = rng.uniform(1, 2) * subject_size * (rng.chance(0.6) & ~is_mask)
    # Without these, hair and shoulders alone come to pass for a face.
    mosaic_extent = boxes.extent(views.subject) * rng.uniform(1.1, 1.6, 1)
    mosaic_extent = torch.where(views.censored[:, None], mosaic_extent, 1e-4)

    return Looks(
        blur=torch.where(rng.chance(0.1), rng.uniform(1.2, 2.6), rng.uniform(0.7, 1.1)),
        skin=torch.where(is_darker_skinned, rng.uniform(0.3, 0.75), 1),
        saturation=torch.where(is_grey, 0, rng.uniform(0.55, 1.4)),
        gains=cast * exposure[:, None],
        gamma=rng.normal(0.22).exp(),
        haze=rng.normal(0.045) * exposure.clamp(max=1) * ~is_backlit,
        noise=rng.log_uniform(0.001, 0.025) * exposure.clamp(max=1).sqrt(),
        shading=rng.normal(0.45, 2) * rng.chance(0.3, 1),
        silhouette=torch.cat([silhouette_centre, silhouette_extent], 1),
        shadow=torch.where(is_backlit, rng.log_uniform(0.05, 0.45), 1),
        glare=torch.where(is_backlit, rng.uniform(0.2, 0.95), 0),
        cover=torch.cat([cover_centre, extent], 1),
        cover_turn=torch.where(is_mask, rng.normal(0.1), rng.uniform(0, math.pi)),
        cover_roundness=rng.uniform(0, 1),
        cover_colour=(lightness * rng.normal(0.25, 3).exp()).clamp(max=1),
        cover_stripes=torch.cat([waves, rng.uniform(0, 0.3, 1)], 1),
        cover_shift=torch.stack([bearing.cos(), bearing.sin()], 1) * distance[:, None],
        slit=slit,
        mosaic=torch.cat([boxes.centre(views.subject), mosaic_extent], 1),
        mosaic_cells=rng.uniform(1, 5.5).floor(),
    )


def shown_at(looks: Looks, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The places in their views that the pixels at `x` and `y` show."""
    is_covered = _cover(looks, x, y)[0] > 0.5
    across, down = looks.cover_shift[:, None, None].unbind(3)
    centre_x, centre_y, width, height = looks.mosaic[:, None, None].unbind(3)
    is_censored = ((x - centre_x).abs() < width / 2) & ((y - centre_y).abs() < height / 2)
    cells = looks.mosaic_cells[:, None, None]
    cell_x = _cell_centre(x, centre_x - width / 2, width / cells)
    cell_y = _cell_centre(y, centre_y - height / 2, height / cells)
    return (
        torch.where(is_censored, cell_x, x + is_covered * across),
        torch.where(is_censored, cell_y, y + is_covered * down),
    )


def _cell_centre(place: Tensor, start: Tensor, cell: Tensor) -> Tensor:
    return start + (((place - start) / cell).floor() + 0.5) * cell


def apply(
    looks: Looks, subject: Tensor, rgb: list[Tensor], x: Tensor, y: Tensor, grain: Tensor
) -> list[Tensor]:
    """Changes planes `[n, height, width]` whose pixels lie at `x` and `y` in their views."""

    def each(values: Tensor) -> Tensor:
        return values[:, None, None]

    skin_gain = 1 + (each(looks.skin) - 1) * _likeness_to_skin(rgb)
    rgb = [plane * skin_gain for plane in rgb]
    covered, stripes = _cover(looks, x, y)
    covered = covered * each((looks.cover_shift == 0).all(1))
    rgb = [
        torch.lerp(plane, each(colour) * stripes, covered)
        for plane, colour in zip(rgb, looks.cover_colour.unbind(1), strict=True)
    ]
    luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
    slope = each(looks.shading[:, 0]) * (x - each(subject[:, 0]))
    slope = slope + each(looks.shading[:, 1]) * (y - each(subject[:, 1]))
    slope = 2 * slope / each(boxes.side(subject))
    log_light = 0.7 * slope / (1 + slope.square()).sqrt()
    across = (x - each(looks.silhouette[:, 0])) / each(looks.silhouette[:, 2])
    down = (y - each(looks.silhouette[:, 1])) / each(looks.silhouette[:, 3])
    # Below the head, the silhouette goes on as a body.
    radius = 2 * _length(across, down.clamp(max=0.35))
    inside = ((1 - radius) * 8 + 0.5).clamp(0, 1)
    grain = grain * each(looks.noise)

    changed = []
    for plane, gain in zip(rgb, looks.gains.unbind(1), strict=True):
        plane = luma + (plane - luma) * each(looks.saturation)
        plane = (plane.clamp(min=1e-4).log() * each(looks.gamma) + log_light).exp()
        washed = plane + (1 - plane) * each(looks.glare)
        plane = torch.lerp(washed, plane * each(looks.shadow), inside)
        changed.append((plane * each(gain) + each(looks.haze) + grain).clamp(0, 1))
    return changed


def _likeness_to_skin(rgb: list[Tensor]) -> Tensor:
    """From 0 to 1. Skin is warm in colour, unlike eyes, teeth and the sky."""
    red, green, blue = rgb
    redness = (2 * red - green - blue) / (red + green + blue + 0.1)
    return (redness / 0.16).clamp(0, 1)


def _cover(looks: Looks, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """How much of each pixel is covered, and the cover's own shading there."""
    centre_x, centre_y, width, height = looks.cover[:, None, None].unbind(3)
    turn = looks.cover_turn[:, None, None]
    across = (x - centre_x) * turn.cos() + (y - centre_y) * turn.sin()
    down = (y - centre_y) * turn.cos() - (x - centre_x) * turn.sin()
    as_rectangle = torch.maximum((across / width).abs(), (down / height).abs())
    as_ellipse = _length(across / width, down / height)
    radius = 2 * torch.lerp(as_rectangle, as_ellipse, looks.cover_roundness[:, None, None])
    wave_across, wave_down, strength = looks.cover_stripes[:, None, None].unbind(3)
    stripes = 1 + strength * (across * wave_across + down * wave_down).sin()
    slit_x, slit_y, slit_width, slit_height = looks.slit[:, None, None].unbind(3)
    from_slit = 2 * _length((x - slit_x) / slit_width, (y - slit_y) / slit_height)
    return (torch.minimum(1 - radius, from_slit - 1) * 7 + 0.5).clamp(0, 1), stripes


def _length(across: Tensor, down: Tensor) -> Tensor:
    """`torch.hypot` guards against overflow, and is several times slower."""
    return (across.square() + down.square()).sqrt()
