"""Sidecars and carried metadata, as exiftool and exiv2 read them."""

import base64
import json

import numpy as np
import pytest
from PIL import Image, ImageOps

pytestmark = pytest.mark.needs("exiftool", "exiv2")

FACE = (179, 64, 91, 110)
AREA = "Area={X=%s,Y=%s,W=%s,H=%s,Unit=normalized}"


def tags(shell, name):
    return json.loads(shell(f"exiftool -json -struct -n -G0 -a {name}").stdout)[0]


def stored(upright, orientation):
    """What a camera that says `orientation` would store."""
    undoing = Image.fromarray(upright)
    undoing.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    return np.asarray(ImageOps.exif_transpose(undoing))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_lies_on_the_face_in_the_stored_pixels(shell, tmp_path, astronaut, orientation):
    upright = astronaut[:400]
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored(upright, orientation)).save(tmp_path / "a.jpg", exif=exif)
    mask = np.zeros(upright.shape[:2], np.uint8)
    mask[FACE[1] : FACE[1] + FACE[3], FACE[0] : FACE[0] + FACE[2]] = 1
    mask = stored(mask, orientation)
    rows, columns = mask.nonzero()
    height, width = mask.shape

    shell("mtcnn detect a.jpg --format xmp")
    regions = tags(shell, "a.jpg.xmp")["XMP:RegionInfo"]
    assert regions["AppliedToDimensions"] == {"W": width, "H": height, "Unit": "pixel"}
    [region] = regions["RegionList"]
    found = np.array([region["Area"][name] for name in "XYWH"]) * (width, height, width, height)
    assert found == pytest.approx(
        [columns.mean(), rows.mean(), np.ptp(columns), np.ptp(rows)], abs=9
    )
    key = "Xmp.mwg-rs.Regions/mwg-rs:RegionList[1]/mwg-rs:Area/stArea:x"
    assert float(shell(f"exiv2 -K '{key}' -Pv a.jpg.xmp").stdout) == region["Area"]["X"]


def test_a_sidecar_keeps_its_named_regions_and_all_else(shell, tmp_path, astronaut):
    Image.fromarray(np.hstack([astronaut, astronaut])).save(tmp_path / "a.png")
    named = "{Name=Commander,Type=Face," + AREA % (0.22, 0.22, 0.1, 0.25) + "}"
    shell(f"exiftool -Rating=4 -XMP:Subject=café '-RegionInfo={{RegionList=[{named}]}}' a.png.xmp")
    shell("mtcnn detect a.png --format xmp")
    once = (tmp_path / "a.png.xmp").read_bytes()
    shell("mtcnn detect a.png --format xmp")
    assert (tmp_path / "a.png.xmp").read_bytes() == once

    after = tags(shell, "a.png.xmp")
    assert (after["XMP:Rating"], after["XMP:Subject"]) == (4, ["café"])
    old, new = after["XMP:RegionInfo"]["RegionList"]
    assert old["Name"] == "Commander" and new["Area"]["X"] == pytest.approx(0.72, abs=0.01)
    assert "RegionList[2]/mwg-rs:Type" in shell("exiv2 -px a.png.xmp").stdout


@pytest.mark.parametrize("source", ["jpg", "png", "tif"])
@pytest.mark.parametrize("output", ["jpg", "png", "webp", "tif"])
def test_metadata_is_carried_without_any_picture_or_region(
    shell, tmp_path, astronaut, source, output
):
    Image.fromarray(np.rot90(astronaut)).save(tmp_path / f"a.{source}", dpi=(240, 240))
    Image.fromarray(astronaut[::8, ::8]).save(tmp_path / "small.jpg")
    region = "{RegionList=[{Type=Face," + AREA % (0.4, 0.2, 0.2, 0.2) + "}]}"
    shell(
        f"exiftool -m -EXIF:Copyright=NASA -GPSLatitude=29.5 -Orientation#=6 -IPTC:City=Houston "
        f"-XMP:Creator=NASA '-RegionInfo={region}' '-XMP-xmp:ThumbnailImage<=small.jpg' "
        f"'-IPTC:ObjectPreviewData<=small.jpg' '-SubjectArea=9 9 9 9' a.{source}"
    )
    if source == "jpg":
        shell("exiftool '-EXIF:ThumbnailImage<=small.jpg' '-PhotoshopThumbnail<=small.jpg' a.jpg")
    shell(f"mtcnn anonymize a.{source} -o kept.{output} --keep-metadata")

    kept = tags(shell, f"kept.{output}")
    assert (kept["EXIF:Copyright"], kept["EXIF:GPSLatitude"]) == ("NASA", 29.5)
    assert kept["XMP:Creator"] == ["NASA"] and kept["EXIF:XResolution"] == 240
    assert kept.get("IPTC:City") == (None if output == "webp" else "Houston")
    words = ("Thumbnail", "Preview", "Region", "Orientation", "SubjectArea", "Warning")
    assert [name for name in kept if any(word in name for word in words)] == []
    picture = (tmp_path / "small.jpg").read_bytes()
    written = (tmp_path / f"kept.{output}").read_bytes()
    assert picture[-40:] not in written and base64.b64encode(picture)[:40] not in written
    assert Image.open(tmp_path / f"kept.{output}").convert("RGB").size == (512, 512)


@pytest.mark.parametrize("output", ["jpg", "png", "tif", "bmp"])
def test_dpi_is_what_pillow_reads(shell, tmp_path, output):
    shell(f"mtcnn crop assets/astronaut.png -o a.{output} --size 35:45 --head 70% --dpi 600")
    assert Image.open(tmp_path / f"a.{output}").info["dpi"] == pytest.approx((600, 600), abs=0.1)


NAME = "Cmdr <C> & co"
HER_AREA = AREA % (0.22, 0.22, 0.1, 0.25)
NAMED_REGIONS = {
    "mwg": f"'-RegionInfo={{RegionList=[{{Name={NAME},Type=Face,{HER_AREA}}}]}}'",
    "windows": f"'-RegionPersonDisplayName={NAME}' '-RegionRectangle=0.17, 0.1, 0.1, 0.25'",
}


@pytest.mark.parametrize("schema", NAMED_REGIONS)
@pytest.mark.parametrize("holder", ["a.jpg", "a.xmp"])
@pytest.mark.parametrize("has_a_nameless_sidecar", [False, True])
def test_a_sidecar_hides_no_name_and_adds_no_twin(
    shell, tmp_path, astronaut, schema, holder, has_a_nameless_sidecar
):
    Image.fromarray(np.hstack([astronaut, astronaut])).save(tmp_path / "a.jpg")
    if has_a_nameless_sidecar:
        shell("mtcnn detect a.jpg --format xmp")
    shell(f"exiftool -overwrite_original -Rating=4 {NAMED_REGIONS[schema]} {holder}")
    shell("mtcnn detect a.jpg --format xmp")
    once = (tmp_path / "a.jpg.xmp").read_bytes()
    shell("mtcnn detect a.jpg --format xmp")
    assert (tmp_path / "a.jpg.xmp").read_bytes() == once

    sidecar = tags(shell, "a.jpg.xmp")
    regions = sorted(sidecar["XMP:RegionInfo"]["RegionList"], key=lambda own: own["Area"]["X"])
    assert [region.get("Name") for region in regions] == [NAME, None]
    assert NAME in shell("exiv2 -px a.jpg.xmp").stdout
    if holder == "a.xmp" and not has_a_nameless_sidecar:
        assert sidecar["XMP:Rating"] == 4


def test_a_spheres_copy_is_a_sphere_and_its_crop_is_flat(shell, tmp_path, astronaut):
    Image.fromarray(np.hstack([astronaut, astronaut * 0])).save(tmp_path / "a.jpg")
    shell("exiftool -ProjectionType=equirectangular -PoseHeadingDegrees=33 -Rating=4 a.jpg")
    shell("mtcnn anonymize a.jpg -o copy.jpg; mtcnn crop a.jpg -o crop.jpg --keep-metadata")
    copy, crop = tags(shell, "copy.jpg"), tags(shell, "crop.jpg")
    assert copy["XMP:ProjectionType"] == "equirectangular"
    assert not {"XMP:PoseHeadingDegrees", "XMP:Rating"} & copy.keys()
    assert crop["XMP:Rating"] == 4 and "XMP:ProjectionType" not in crop
