"""Rebuilds tests/data and tests/grids from the astronaut, with pillow-heif and ImageMagick."""

import subprocess
from pathlib import Path

import pillow_heif
from PIL import Image

DATA = Path(__file__).with_name("data")
ORIENTATION = 0x0112
# What a camera stores so that each orientation, from 2, shows the upright picture.
STORED = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"


def exif(orientation: int) -> bytes:
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags.tobytes()


def convert(name: str, options: str) -> None:
    subprocess.run(
        ["convert", DATA / "clean.png", "-strip", *options.split(), name], cwd=DATA, check=True
    )


def main() -> None:
    pillow_heif.register_heif_opener()
    photo = Image.open(DATA.parents[1] / "assets" / "astronaut.png").convert("RGB")
    clean = photo.resize((48, 64), box=(140, 10, 308, 234))
    clean.info.clear()
    clean.save(DATA / "clean.png")
    other = clean.rotate(180)
    clean.convert("CMYK").save(DATA / "cmyk.jpg", quality=92)
    clean.save(DATA / "progressive.jpg", quality=92, progressive=True)
    for name, image, options in [
        ("422", clean, {"subsampling": 1}),
        ("cmyk", clean.convert("CMYK"), {"quality": 100}),
        ("restarts", clean, {"subsampling": 0, "restart_marker_blocks": 5}),
    ]:
        image.save(DATA / f"progressive_{name}.jpg", progressive=True, **{"quality": 92} | options)
    clean.save(DATA / "two_pictures.mpo", quality=92, save_all=True, append_images=[other])
    for extension in ("gif", "png", "webp"):
        clean.save(DATA / f"animated.{extension}", save_all=True, append_images=[other], quality=92)
    for extension in ("png", "tif", "bmp"):
        clean.quantize().save(DATA / f"palette.{extension}")
    clean.convert("YCbCr").save(DATA / "ycbcr_jpeg.tif", compression="jpeg", quality=92)
    clean.save(DATA / "big.tif", big_tiff=True)
    clean.convert("CMYK").save(DATA / "cmyk.tif", compression="tiff_lzw")
    for extension in ("png", "tif"):
        clean.convert("LA").save(DATA / f"grey_alpha.{extension}")
    clean.convert("L").save(DATA / "grey.jpg", quality=92)
    convert("ycck.jpg", "-colorspace CMYK -quality 92")
    convert("interlaced.png", "-interlace PNG")
    convert("planar.tif", "-interlace plane")
    convert("deep.tif", "-depth 16 -define tiff:endian=msb")
    convert("deep_strips.tif", "-depth 16 -define tiff:rows-per-strip=7")
    convert("deep_tiles.tif", "-depth 16 -define tiff:tile-geometry=32x32")
    floats = "-define quantum:format=floating-point -compress zip -define tiff:predictor=1"
    convert("float.tif", f"-depth 32 {floats} -define tiff:rows-per-strip=7")
    convert("refused_half_float.tif", f"-resize 8x8 -depth 16 {floats}")
    convert("grey_4_bits.tif", "-colorspace Gray -depth 4")
    convert("refused_lab.tif", "-resize 8x8 -colorspace Lab")
    for orientation, turn in enumerate(STORED.split(), 2):
        stored = clean.transpose(Image.Transpose[turn])
        for extension in ("jpg", "png", "webp", "tif", "heic"):
            quality = {} if extension == "tif" else {"quality": 92}
            path = DATA / f"turned_{orientation}.{extension}"
            stored.save(path, exif=exif(orientation), **quality)
        if orientation in (3, 6, 8):
            # A tile is at least 64 pixels wide, so these cannot be copies of the clean image.
            larger = stored.resize((2 * stored.width, 2 * stored.height))
            path = DATA.with_name("grids") / f"turned_{orientation}.heic"
            larger.save(path, exif=exif(orientation), quality=30, tile_size=64)


if __name__ == "__main__":
    main()
