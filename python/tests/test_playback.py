"""A video is read as it plays, and its copy plays the same."""

import json
import shutil
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image
from test_video import CROSSING, FFMPEG, frames_of, make, probe, records

pytestmark = pytest.mark.needs("ffmpeg", "ffprobe")

STILL = "scale=256:256,crop=200:150:0:0"
# Her face in it.
FACE = [89, 31, 47, 60]
# The MP4 boxes that hold others, and the bytes that come before those.
PARENTS = {b"stsd": 8, b"avc1": 78} | dict.fromkeys(b"moov trak edts mdia minf stbl".split(), 0)


def box(name, contents):
    return struct.pack(">I4s", 8 + len(contents), name) + contents


def rewritten(data, name, change):
    """An MP4 whose index is at its end, with new contents for each box of this name."""
    result = b""
    while data:
        length, own = struct.unpack_from(">I4s", data)
        contents, data = data[8:length], data[length:]
        if own == name:
            contents = change(contents)
        elif own in PARENTS:
            skipped = PARENTS[own]
            contents = contents[:skipped] + rewritten(contents[skipped:], name, change)
        result += box(own, contents)
    return result


def add_to_video(path, part):
    path.write_bytes(rewritten(path.read_bytes(), b"avc1", lambda entry: entry + part))


def loudness(path, *options):
    command = [*FFMPEG.split(), *options, "-i", path, "-ac", "1", "-ar", "8000", "-f", "f32le", "-"]
    return np.abs(np.frombuffer(subprocess.check_output(command), np.float32))


def video_of(shell, name):
    entries = "stream=width,height,pix_fmt,codec_name,color_space,color_transfer"
    entries += ",sample_aspect_ratio:stream_side_data_list"
    return probe(shell, name, entries, "-select_streams v")["streams"][0]


def has_her_face(record, shift=(0, 0)):
    [face] = record["faces"]
    return face["box"] == pytest.approx(np.add(FACE, [*shift, 0, 0]), abs=5)


def difference(first, second):
    return np.abs(frames_of(first).astype(int) - frames_of(second)).mean()


@pytest.mark.parametrize("edits", [[(2.1, 1.9)], [(0, 0.9), (2.1, 1.9)]])
def test_sound_that_an_edit_list_leaves_out_is_not_in_the_copy(shell, tmp_path, edits):
    tone = "-f lavfi -i \"aevalsrc='sin(3000*t)*between(t,1.1,1.9)':s=48000\""
    make(shell, "in.mov", "-bf 0 -video_track_timescale 48000", STILL, tone, frames=100)
    path = tmp_path / "in.mov"
    [ticks] = struct.unpack_from(">I", path.read_bytes().rpartition(b"mvhd")[2], 12)
    rows = [struct.pack(">III", int(ticks * kept), int(48000 * at), 1 << 16) for at, kept in edits]
    edit_list = struct.pack(">II", 0, len(edits)) + b"".join(rows)
    path.write_bytes(rewritten(path.read_bytes(), b"elst", lambda _: edit_list))
    assert loudness(path).max() < 0.01 < loudness(path, "-ignore_editlist", "1").max()

    result = shell("mtcnn anonymize in.mov -o out.mp4")
    assert "what was cut" in result.stderr and "damaged" not in result.stderr
    sound = loudness(tmp_path / "out.mp4", "-ignore_editlist", "1")
    assert sound.max() < 0.01
    assert len(sound) / 8000 == pytest.approx(sum(kept for _, kept in edits), abs=0.15)


@pytest.mark.parametrize("kind", ["mov", "mkv"])
def test_what_the_container_crops_away_is_not_searched_or_written(shell, tmp_path, kind):
    path = tmp_path / f"in.{kind}"
    if kind == "mov":
        make(shell, path.name, filters=STILL)
        add_to_video(path, box(b"clap", struct.pack(">8i", 120, 1, 150, 1, 10, 1, 0, 1)))
    else:
        # Its two sizes for display become margins.
        make(shell, "whole.mp4", filters=STILL)
        shell(f"{FFMPEG} -i whole.mp4 -c copy -aspect 3:2 -write_crc32 0 in.mkv")
        sizes = path.read_bytes().index(b"\x54\xb0\x81")
        with path.open("r+b") as file:
            file.seek(sizes)
            file.write(b"\x54\xcc\x81\x32\x54\xdd\x81\x1e")
    make(shell, "shown.mkv", "-c:v ffv1", f"{STILL},crop=120:150:50:0")
    first = records(shell(f"mtcnn anonymize {path.name} -o out.mp4 --keep largest"))[0]
    assert (first["width"], first["height"]) == (120, 150) and has_her_face(first, (-50, 0))
    assert difference(tmp_path / "shown.mkv", tmp_path / "out.mp4") < 4


def test_pixels_that_are_not_square_are_searched_and_cropped_as_they_are_shown(shell, tmp_path):
    make(shell, "in.mp4", filters=f"{STILL},scale=100:150,setsar=2")
    make(shell, "plain.mp4", filters=STILL)
    first = records(shell("mtcnn anonymize in.mp4 -o out.mp4 --with solid"))[0]
    assert (first["width"], first["height"]) == (200, 150) and has_her_face(first)
    copy = video_of(shell, "out.mp4")
    assert (copy["width"], copy["sample_aspect_ratio"]) == (100, "2:1")
    frames = frames_of(tmp_path / "out.mp4").reshape(12, 150, 100, 3)
    assert frames[:, 35:88, 46:67].max() < 30 < frames[:, 60, 85].min()

    shell("mtcnn crop in.mp4 -o a.png --margin 50%; mtcnn crop plain.mp4 -o b.png --margin 50%")
    assert difference(tmp_path / "a.png", tmp_path / "b.png") < 12


@pytest.mark.parametrize("size", [{"width": 100, "height": 150}, {}])
def test_records_in_the_coded_pixels_still_apply(shell, size):
    make(shell, "in.mp4", filters=f"{STILL},scale=100:150,setsar=2", frames=2)
    faces = [{"box": [44, 31, 24, 60], "confidence": 0.99}]
    lines = [json.dumps({"file": "in.mp4", "frame": n, "faces": faces} | size) for n in range(2)]
    shell(f"echo '{' '.join(lines)}' > faces.jsonl")
    result = shell("mtcnn anonymize --faces faces.jsonl -o out.mp4")
    assert [own["faces"][0]["box"] for own in records(result)] == [[88, 31, 48, 60]] * 2
    assert ("no width and height" in result.stderr) == (not size)


def test_a_picture_that_changes_its_size_keeps_its_shape(shell, tmp_path):
    make(shell, "a.h264", filters="scale=256:256,crop=200:256:0:0", frames=5)
    make(shell, "b.h264", filters=f"{STILL},scale=400:300", frames=5)
    shell("cat a.h264 b.h264 > in.h264")
    found = records(shell("mtcnn anonymize in.h264 -o out.mp4"))
    assert len(found) == 10 and has_her_face(found[0]) and has_her_face(found[9], (0, 53))
    [warning] = found[9]["warnings"]
    assert "fitted into 200x256" in warning


def test_a_turn_inside_the_stream_is_followed(shell, tmp_path):
    make(shell, "shown.mp4", filters=STILL)
    make(shell, "flat.mp4", filters=f"{STILL},transpose=clock")
    # Its first frame says to turn it a quarter anticlockwise, from then on.
    message = b"\x00\x00\x00\x01\x06\x2f\x03\x08\x00\x09\x80"
    shell(f"{FFMPEG} -i flat.mp4 -c copy flat.h264")
    stream = (tmp_path / "flat.h264").read_bytes()
    picture = stream.index(b"\x00\x00\x01\x65")
    (tmp_path / "in.h264").write_bytes(stream[:picture] + message + stream[picture:])
    found = records(shell("mtcnn anonymize in.h264 -o out.mp4 --keep largest"))
    assert all(has_her_face(record) and "warnings" not in record for record in found)
    assert difference(tmp_path / "shown.mp4", tmp_path / "out.mp4") < 4


def as_hdr(picture, transfer):
    """By ITU-R BT.2100 and BT.2408."""
    to_wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    light = 203 * (picture / 255) ** 2.4 @ np.transpose(to_wide)
    if transfer == "smpte2084":
        root = (light / 10000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375
    brightness = (light @ [0.2627, 0.678, 0.0593])[..., None] / 1000 + 1e-9
    scene = light / 1000 * brightness ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped_for_stills_and_stays_hdr_in_a_copy(
    shell, tmp_path, astronaut, transfer
):
    picture = astronaut[:256, 96:352]
    Image.fromarray(picture).save(tmp_path / "plain.png")
    (tmp_path / "in.raw").write_bytes((as_hdr(picture, transfer) * 65535).astype("<u2").tobytes())
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    labels = f"setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}"
    options = f"-vf scale=out_color_matrix=bt2020,format=yuv420p10le,{labels} -c:v libx265 -crf 12"
    options += f" -x265-params 'log-level=error:master-display={display}:max-cll=1000,400'"
    shell(f"{FFMPEG} -f rawvideo -s 256x256 -pix_fmt rgb48le -i in.raw {options} in.mp4")

    shell("mtcnn crop in.mp4 -o ours.png; mtcnn crop plain.png -o theirs.png")
    ours, theirs = (
        frames_of(tmp_path / name).reshape(-1, 3) for name in ("ours.png", "theirs.png")
    )
    assert ours.mean(0) == pytest.approx(theirs.mean(0), abs=6)

    shell("mtcnn anonymize in.mp4 -o out.mp4 --keep largest")
    copy = video_of(shell, "out.mp4")
    assert (copy["pix_fmt"], copy["color_transfer"]) == ("yuv420p10le", transfer)
    assert difference(tmp_path / "in.mp4", tmp_path / "out.mp4") < 4
    mastering = json.dumps(probe(shell, "out.mp4", "frame_side_data_list"))
    assert '"red_x": "34000/50000"' in mastering and '"max_average": 400' in mastering


def test_hd_with_no_label_is_bt709_and_its_copy_gains_none(shell, tmp_path):
    wide = f"{STILL},pad=1280:720,scale=out_color_matrix=bt709,format=yuv420p"
    make(shell, "in.mp4", filters=f"{wide},setparams=colorspace=unknown", frames=1)
    make(shell, "labelled.mp4", "-colorspace bt709", wide, frames=1)
    shell("mtcnn crop in.mp4 -o a.png; mtcnn crop labelled.mp4 -o b.png")
    assert difference(tmp_path / "a.png", tmp_path / "b.png") < 0.5
    shell("mtcnn draw in.mp4 -o out.mp4")
    assert video_of(shell, "out.mp4").get("color_space", "unknown") == "unknown"


@pytest.mark.parametrize("jump", [0, 600])
def test_joined_recordings_play_straight_through_with_their_sound_in_step(shell, tmp_path, jump):
    # The picture is dark but for the moment of a beep. The sound ends before it does.
    beep = "-f lavfi -i \"aevalsrc='sin(3000*t)*between(t,0.4,0.6)':d=1.7:s=48000\""
    flash = f"{STILL},drawbox=t=fill:enable='not(between(t,0.39,0.6))'"
    for number in range(3):
        make(shell, f"{number}.ts", f"-output_ts_offset {1 + number * jump}", flash, beep, 50)
    shell("cat 0.ts 1.ts 2.ts > in.ts")
    found = records(shell("mtcnn draw in.ts -o out.mp4"))
    assert len(found) == 150 and found[-1]["time"] < 6.5 and "warnings" not in found[-1]

    is_lit = frames_of(tmp_path / "out.mp4").reshape(150, -1).mean(1) > 60
    starts = np.flatnonzero(is_lit[1:] & ~is_lit[:-1]) + 1
    shell(f"{FFMPEG} -i out.mp4 -af aresample=async=1:first_pts=0 out.wav")
    loud = np.flatnonzero(loudness(tmp_path / "out.wav") > 0.3)
    beeps = loud[np.diff(loud, prepend=-8000) > 4000] / 8000
    assert len(starts) == 3
    assert beeps == pytest.approx([found[frame]["time"] for frame in starts], abs=0.06)


def test_a_second_video_stream_is_named(shell):
    make(shell, "one.mp4")
    shell(f"{FFMPEG} -i one.mp4 -map 0 -map 0 -c copy in.mp4")
    for command in ("detect in.mp4", "anonymize in.mp4 -o out.mp4"):
        assert (
            "video stream 1 was left out" in records(shell(f"mtcnn {command}"))[-1]["warnings"][0]
        )


def test_a_video_of_360_degrees_stays_one_or_says_that_it_cannot(shell, tmp_path):
    make(shell, "in.mp4")
    pose = box(b"prhd", struct.pack(">4i", 0, 30 << 16, 0, 0))
    projection = box(b"proj", pose + box(b"equi", bytes(20)))
    add_to_video(tmp_path / "in.mp4", box(b"sv3d", box(b"svhd", bytes(5)) + projection))
    for name in ("out.mp4", "out.mkv"):
        assert "flat" not in shell(f"mtcnn anonymize in.mp4 -o {name}").stderr
        [sphere] = video_of(shell, name)["side_data_list"]
        assert sphere["projection"] == "equirectangular"
        # Not every ffprobe reports an MP4's pose.
        assert sphere["yaw"] == 30 or pose in (tmp_path / name).read_bytes()
    (tmp_path / "faces.jsonl").write_text('{"file": "in.mp4", "faces": [{"box": [0, 40, 20, 60]}]}')
    shell("mtcnn anonymize --faces faces.jsonl -o seam.mp4 --with solid")
    assert frames_of(tmp_path / "seam.mp4").reshape(12, 150, 200, 3)[0, 50:90, 180:].max() < 30
    assert "will play flat" in shell("mtcnn anonymize in.mp4 -o out.avi").stderr


def test_h264_from_another_codec_is_420(shell):
    make(shell, "in.avi", "-c:v mjpeg -pix_fmt yuvj444p", f"{STILL},scale=201:151")
    assert "padded to 202x152" in shell("mtcnn draw in.avi -o out.mp4").stderr
    assert video_of(shell, "out.mp4")["pix_fmt"] == "yuv420p"


@pytest.mark.parametrize("pixels", ["yuvj422p", "yuvj444p"])
def test_hevc_from_motion_jpeg_keeps_its_colours(shell, tmp_path, pixels):
    make(shell, "in.avi", f"-c:v mjpeg -q:v 2 -pix_fmt {pixels}", STILL)
    shell("mtcnn draw in.avi -o out.mp4 --codec hevc --threshold 1 --quality 95")
    assert difference(tmp_path / "in.avi", tmp_path / "out.mp4") < 3


def with_altered(program, edit, tmp_path):
    """A `PATH` on which the program's listings and reports pass through `sed`."""
    script = tmp_path / "bin" / program
    script.parent.mkdir()
    real = shutil.which(program)
    altered = f"*-encoders*|*-show_entries*) {real} \"$@\" | sed '{edit}'"
    script.write_text(f'#!/bin/sh\ncase "$*" in {altered} ;; *) exec {real} "$@" ;; esac')
    script.chmod(0o755)
    return f'PATH="{script.parent}:$PATH"'


@pytest.mark.parametrize("lacking", ["libx264", "264"])
def test_without_libx264_another_encoder_is_used_and_named(shell, tmp_path, lacking):
    make(shell, "in.mp4")
    path = with_altered("ffmpeg", f"/{lacking}/d", tmp_path)
    said = shell(f"{path} mtcnn anonymize in.mp4 -o out.mp4 --keep largest").stderr
    assert "has no libx264, so the copy was encoded with" in said
    assert difference(tmp_path / "in.mp4", tmp_path / "out.mp4") < 6


def test_an_ffmpeg_that_is_too_old_is_told_from_a_bad_file(shell, tmp_path):
    make(shell, "in.mp4")
    path = with_altered("ffprobe", 's/"major": [0-9]*/"major": 57/', tmp_path)
    assert "install 4.4 or later" in shell(f"{path} mtcnn detect in.mp4", 1).stderr


def test_a_crop_to_a_video_file_follows_one_face_steadily_with_its_sound(shell, tmp_path):
    wander = "scale=512:512,pad=900:512:200:0:gray,crop=640:400:'130+100*sin(n/25)':0"
    make(
        shell,
        "in.mp4",
        filters=f"{wander},noise=alls=8:allf=t",
        inputs="-f lavfi -i sine",
        frames=75,
    )
    shell("mtcnn crop in.mp4 -o face.mp4 --size 9:16")
    found = records(shell("mtcnn detect face.mp4"))
    width, height = found[0]["width"], found[0]["height"]
    assert len(found) == 75 and width / height == pytest.approx(9 / 16, abs=0.01)
    middles = np.array([own["faces"][0]["box"] for own in found]) @ [1, 0, 0.5, 0]
    assert np.abs(middles - width / 2).max() < 0.15 * width
    assert np.abs(np.diff(middles, 2)).max() < 3
    assert loudness(tmp_path / "face.mp4").max() > 0.1

    make(shell, "crossing.mp4", filters=CROSSING, frames=50)
    shell("mtcnn crop crossing.mp4 -o small.webm --size 64x96")
    assert frames_of(tmp_path / "small.webm").size == 50 * 64 * 96 * 3
    assert "only a size" in shell("mtcnn crop in.mp4 -o a.mp4 --align eyes", 2).stderr
    assert "from one video" in shell("mtcnn crop assets -o a.mp4", 2).stderr
    assert "no face" in shell("mtcnn crop in.mp4 -o a.mp4 --threshold 1", 1).stderr
