"""Rebuilds the tests' images from the astronaut.

It needs pillow-heif, tifffile and imagecodecs, and ImageMagick, cjxl and ffmpeg.
"""

import struct
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

DATA = Path(__file__).with_name("data")
ORIENTATION = 0x0112
# What a camera stores so that each orientation, from 2, shows the upright picture.
STORED = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/"{}</rdf:Description>'
    "</rdf:RDF></x:xmpmeta>"
)


def exif(orientation: int) -> bytes:
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags.tobytes()


def convert(name: str, options: str) -> None:
    subprocess.run(
        ["convert", DATA / "clean.png", "-strip", *options.split(), name], cwd=DATA, check=True
    )


def metadata(clean: Image.Image) -> None:
    """Colours that are multiplied by their alpha, and Exif and XMP that are packed with Brotli."""
    folder = DATA.with_name("metadata")
    folder.mkdir(exist_ok=True)
    straight = clean.convert("RGBA")
    straight.putalpha(128)
    straight.save(folder / "half_clear.avif", quality=90, alpha_premultiplied=True)
    multiplied = straight.convert("RGBa")
    heif = pillow_heif.from_bytes("RGBa", multiplied.size, multiplied.tobytes())
    heif.save(folder / "half_clear.heic", quality=90)

    tags = Image.Exif()
    tags[0x010E] = "in its Exif"
    title = ' tiff:Artist="in its XMP">'
    clean.save(folder / "packed.jpg", exif=tags, xmp=XMP.format(title).encode())
    subprocess.run(["cjxl", "packed.jpg", "packed.jxl"], cwd=folder, check=True)
    (folder / "packed.jpg").unlink()


def orientations_elsewhere(clean: Image.Image) -> None:
    """Orientation 6, in each of the other places where programs put it."""
    stored = clean.transpose(Image.Transpose.ROTATE_90)
    as_long = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, ORIENTATION, 4, 1, 6, 0)
    stored.save(DATA / "turned_long.jpg", exif=as_long, quality=92)
    second = b"\xff\xe1" + struct.pack(">H", len(exif(1)) + 2) + exif(1)
    file = (DATA / "turned_6.jpg").read_bytes()
    tables = file.index(b"\xff\xdb")
    (DATA / "turned_twice.jpg").write_bytes(file[:tables] + second + file[tables:])

    stored.save(
        DATA / "turned_xmp.jpg", xmp=XMP.format(' tiff:Orientation="6">').encode(), quality=92
    )
    element = XMP.format("><tiff:Orientation>6</tiff:Orientation>")
    stored.save(DATA / "turned_xmp.webp", xmp=element.encode(), quality=92)
    stored.save(DATA / "turned_xmp.tif", tiffinfo={700: element.encode()})
    for name, keyword, text in [
        ("xmp", "XML:com.adobe.xmp", PngImagePlugin.iTXt(element, "", "")),
        ("text", "Raw profile type exif", f"\nexif\n{len(exif(6)):8}\n{exif(6).hex()}\n"),
    ]:
        chunks = PngImagePlugin.PngInfo()
        chunks.add_text(keyword, text, zip=True)
        stored.save(DATA / f"turned_{name}.png", pnginfo=chunks)


def odd_tiffs(clean: Image.Image) -> None:
    rgb = np.asarray(clean)
    grey = np.asarray(clean.convert("L"))
    planes = {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}
    tifffile.imwrite(DATA / "planar_tiles.tif", rgb.transpose(2, 0, 1), tile=(48, 32), **planes)
    deep = rgb.transpose(2, 0, 1).astype(np.uint16) * 257
    tifffile.imwrite(DATA / "planar_deep.tif", deep, rowsperstrip=7, **planes)
    for name, values in [("float", grey / np.float32(255)), ("double", grey / 255)]:
        tifffile.imwrite(DATA / f"grey_{name}.tif", values, compression="zlib")
    tifffile.imwrite(DATA / "grey_counts.tif", grey.astype(np.float32), compression="zlib")
    for name, pixels, photometric in [("grey", grey, "minisblack"), ("rgb", rgb, "rgb")]:
        tifffile.imwrite(
            DATA / f"extra_{name}.tif",
            np.dstack([pixels, np.zeros_like(grey)]),
            photometric=photometric,
            extrasamples=["unspecified"],
            compression="zlib",
            predictor=True,
        )
    halved = np.dstack([rgb // 2, np.full_like(grey, 128)])
    tifffile.imwrite(
        DATA / "premultiplied.tif", halved, extrasamples=["assocalpha"], compression="zlib"
    )
    for sampling in ("420", "422"):
        output = DATA / f"ycbcr_{sampling}.tif"
        ffmpeg = ["ffmpeg", "-v", "error", "-y", "-i", DATA / "clean.png"]
        subprocess.run([*ffmpeg, "-pix_fmt", f"yuv{sampling}p", output], check=True)


def newer_formats(clean: Image.Image) -> None:
    rgb = np.asarray(clean)
    clean.save(DATA / "plain.avif", quality=90)
    clean.save(DATA / "limited_444.avif", quality=90, subsampling="4:4:4", range="limited")
    clean.convert("L").save(DATA / "grey.avif", quality=90, subsampling="4:0:0")
    translucent = clean.copy()
    translucent.putalpha(200)
    translucent.save(DATA / "alpha.avif", quality=90)
    for orientation, turn in enumerate(STORED.split(), 2):
        stored = clean.transpose(Image.Transpose[turn])
        stored.save(DATA / f"turned_{orientation}.avif", exif=exif(orientation), quality=90)
    deep = imagecodecs.avif_encode(rgb.astype(np.uint16) * 4, 90, bitspersample=10)
    (DATA / "deep.avif").write_bytes(deep)
    (DATA / "lossy.jxl").write_bytes(imagecodecs.jpegxl_encode(rgb, distance=1))
    (DATA / "alpha.jxl").write_bytes(
        imagecodecs.jpegxl_encode(np.asarray(translucent), lossless=True)
    )

    named = {
        "save_nclx_profile": True,
        "matrix_coefficients": 6,
        "full_range_flag": 1,
        "quality": 90,
    }
    clean.save(DATA / "display_p3.heic", color_primaries=12, transfer_characteristics=13, **named)
    # With a profile, the encoder names the colour space only inside the stream.
    stale = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    named_p3 = {"color_primaries": 12, "transfer_characteristics": 13} | named
    clean.save(DATA / "display_p3_in_stream.heic", icc_profile=stale, **named_p3)
    signal = (perceptually_quantized(rgb / 255) * 65535).astype(np.uint16)
    hdr = pillow_heif.from_bytes("RGB;16", clean.size, signal.tobytes())
    hdr.save(DATA / "hdr_pq.heic", color_primaries=9, transfer_characteristics=16, **named)


def perceptually_quantized(srgb: np.ndarray) -> np.ndarray:
    """In BT.2020's primaries, with white at 203 candelas a square metre."""
    light = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    wider = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    power = (light @ np.transpose(wider) * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def sequences(clean: Image.Image) -> None:
    """A blank frame, then the face twice."""
    folder = DATA.with_name("sequences")
    folder.mkdir(exist_ok=True)
    blank = Image.new("RGB", clean.size, "teal")
    later = [clean, clean.transpose(Image.Transpose.FLIP_LEFT_RIGHT)]
    for extension in ("gif", "png", "webp"):
        timing = {"duration": [100, 250, 40], "loop": 3}
        blank.save(
            folder / f"three.{extension}", save_all=True, append_images=later, quality=92, **timing
        )
    pages = [clean.quantize(), clean.resize((60, 80)).convert("L")]
    blank.save(folder / "three.tif", save_all=True, append_images=pages, compression="tiff_lzw")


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
    orientations_elsewhere(clean)
    odd_tiffs(clean)
    newer_formats(clean)
    sequences(clean)
    metadata(clean)


if __name__ == "__main__":
    main()
