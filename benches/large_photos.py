"""Writes one large photo, tiled from a crowd, in each of the formats that are asked for."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from harness import data
from numpy.typing import NDArray
from PIL import Image

# Of the WIDER set, the photo with the most faces found.
CROWD = "10_People_Marching_People_Marching_10_People_Marching_People_Marching_10_447.jpg"
TURNED = Image.Exif()
TURNED[0x0112] = 6
QUICK_HEIC: dict[str, Any] = {"quality": 40, "enc_params": {"preset": "ultrafast"}}

Pixels = NDArray[np.uint8]


def pillow(mode: str = "RGB", **options: object) -> Callable[[Pixels, Path], object]:
    def write(pixels: Pixels, path: Path) -> None:
        image = Image.fromarray(pixels).convert(mode)
        if mode == "RGBA":
            # An encoder would drop an alpha channel that is all opaque.
            image.putpixel((0, 0), (0, 0, 0, 0))
        image.save(path, None, **options)

    return write


def deep(conversion: int, kind: type, white: float) -> Callable[[Pixels, Path], object]:
    return lambda pixels, path: cv2.imwrite(
        str(path), cv2.cvtColor(pixels, conversion).astype(kind) * kind(white / 255)
    )


FORMATS = {
    "baseline.jpg": pillow(quality=90),
    "turned.jpg": pillow(quality=90, exif=TURNED),
    "progressive-420.jpg": pillow(quality=90, progressive=True),
    "progressive-422.jpg": pillow(quality=90, progressive=True, subsampling=1),
    "progressive-444.jpg": pillow(quality=95, progressive=True, subsampling=0),
    "progressive-cmyk.jpg": pillow("CMYK", quality=90, progressive=True),
    "rgb.png": pillow(compress_level=1),
    "rgba-turned.png": pillow("RGBA", compress_level=1, exif=TURNED),
    "rgb-16.png": deep(cv2.COLOR_RGB2BGR, np.uint16, 65535),
    "rgba-16.png": deep(cv2.COLOR_RGB2BGRA, np.uint16, 65535),
    "rgb.tif": pillow(),
    "cmyk.tif": pillow("CMYK"),
    "rgb-16.tif": deep(cv2.COLOR_RGB2BGR, np.uint16, 65535),
    "rgba-16.tif": deep(cv2.COLOR_RGB2BGRA, np.uint16, 65535),
    "float.tif": deep(cv2.COLOR_RGB2BGR, np.float32, 1),
    "lossy.webp": pillow(method=3, quality=60),
    "lossy-alpha.webp": pillow("RGBA", method=3, quality=60),
    "lossless.webp": pillow(lossless=True, method=0, quality=0),
    "tiled-turned.heic": pillow(tile_size=512, exif=TURNED.tobytes(), **QUICK_HEIC),
    "untiled.heic": pillow(**QUICK_HEIC),
    "palette.gif": pillow("P"),
    "rgb.bmp": pillow(),
    "rgb.ppm": pillow(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("megapixels", type=int)
    parser.add_argument("formats", nargs="*", help=f"of {', '.join(FORMATS)}; all by default")
    parser.add_argument("--enlarged", action="store_true", help="enlarge the crowd instead")
    args = parser.parse_args()
    pillow_heif.register_heif_opener()
    height = round((args.megapixels * 1e6 * 3 / 4) ** 0.5)
    crowd = np.asarray(Image.open(data("wider-dev/images") / CROWD).convert("RGB"))
    rows = np.arange(height) % len(crowd)
    columns = np.arange(height * 4 // 3) % len(crowd[0])
    pixels = crowd[rows][:, columns]
    if args.enlarged:
        pixels = cv2.resize(crowd, (len(columns), height), interpolation=cv2.INTER_CUBIC)
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.formats or FORMATS:
        FORMATS[name](pixels, args.folder / name)


if __name__ == "__main__":
    main()
