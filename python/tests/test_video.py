"""The command on videos, as ffmpeg makes and reads them."""

import json
import os
import signal
import socket
import subprocess

import numpy as np
import psutil
import pytest

pytestmark = pytest.mark.needs("ffmpeg", "ffprobe")

FFMPEG = "ffmpeg -v error -nostdin -y"
PORTRAIT = "-loop 1 -i assets/astronaut.png"
# She enters from the right, crosses, and leaves by the left.
CROSSING = "scale=256:256,pad=600:256:180:0:gray,crop=200:150:'50+6*n':0,noise=alls=8:allf=t"
SMALL = "scale=256:256,crop=200:150:n:0"


def make(shell, name, options="", filters=SMALL, inputs="", frames=12):
    source = f"{PORTRAIT} {inputs} -t {frames / 25}"
    shell(f'{FFMPEG} {source} -vf "{filters}" -pix_fmt yuv420p {options} {name}')


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def probe(shell, name, entries, options=""):
    return json.loads(
        shell(f"ffprobe -v error {options} -show_entries {entries} -of json {name}").stdout
    )


def times(shell, name):
    field = "best_effort_timestamp_time"
    frames = probe(shell, name, f"frame={field}", "-select_streams v")["frames"]
    return [float(frame[field]) for frame in frames]


def frames_of(path, pixels="rgb24"):
    """Upright, as a player shows them."""
    command = [*FFMPEG.split(), "-i", path, "-pix_fmt", pixels, "-f", "rawvideo", "-"]
    return np.frombuffer(subprocess.check_output(command), "<u2" if "10" in pixels else np.uint8)


@pytest.mark.parametrize("options", ["", "--every 12"])
def test_a_face_is_hidden_from_its_first_sliver_to_its_last(shell, tmp_path, options):
    make(shell, "in.mp4", filters=CROSSING, frames=50)
    found = records(shell(f"mtcnn anonymize in.mp4 -o out.mp4 --with solid {options}"))
    assert [record["frame"] for record in found] == list(range(50))
    assert {face["track"] for record in found for face in record["faces"]} == {1}
    for number, frame in enumerate(frames_of(tmp_path / "out.mp4").reshape(50, 150, 200, 3)):
        left = 180 + 95 - 50 - 6 * number
        face = frame[38:82, max(left, 0) : max(left + 36, 0)]
        assert face.size == 0 or (face < 40).mean() > 0.97, number


def test_the_copy_keeps_times_sound_and_colours_and_nothing_else(shell, tmp_path):
    uneven = f"{SMALL},setpts='(N+N*N/7)/25/TB',scale=out_range=pc:out_color_matrix=bt709"
    timing = "-fps_mode" if "-fps_mode" in shell("ffmpeg -h full").stdout else "-vsync"
    options = f"{timing} passthrough -enc_time_base:v 1/90000 -color_range pc -colorspace bt709"
    options += " -color_trc bt709 -metadata location=+40.7-073.9/ -timecode 01:00:00:00"
    make(shell, "in.mov", options, uneven, "-f lavfi -i sine", frames=40)
    found = records(shell("mtcnn anonymize in.mov -o out.mp4"))

    before = times(shell, "in.mov")
    assert len(set(np.diff(before).round(3))) > 2
    assert times(shell, "out.mp4") == pytest.approx(before, abs=1e-5)
    assert [record["time"] for record in found] == pytest.approx(before, abs=1e-5)
    sounds = [
        shell(f"{FFMPEG} -i {name} -map 0:a -c copy -f md5 -") for name in ("in.mov", "out.mp4")
    ]
    assert sounds[0].stdout == sounds[1].stdout
    report = probe(shell, "out.mp4", "stream=codec_type,color_range,color_space:format_tags")
    video, sound = report["streams"]
    assert (video["color_range"], video["color_space"], sound["codec_type"]) == (
        "pc",
        "bt709",
        "audio",
    )
    assert b"+40.7" in (tmp_path / "in.mov").read_bytes()
    assert b"+40.7" not in (tmp_path / "out.mp4").read_bytes()


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le"])
def test_what_is_not_painted_comes_through_almost_exactly(shell, tmp_path, pixels):
    make(shell, "in.mkv", f"-pix_fmt {pixels} -c:v ffv1")
    shell("mtcnn anonymize in.mkv -o out.mkv --threshold 1")
    before, after = (frames_of(tmp_path / name, pixels) for name in ("in.mkv", "out.mkv"))
    assert np.abs(before.astype(int) - after).mean() < 0.4


def test_a_clip_on_its_side_is_read_and_written_upright(shell, tmp_path):
    make(shell, "flat.mp4", filters=f"{SMALL},transpose=clock")
    turn = (
        "-display_rotation 90 -i flat.mp4"
        if "-display_rotation" in shell("ffmpeg -h full").stdout
        else "-i flat.mp4 -metadata:s:v rotate=90"
    )
    shell(f"{FFMPEG} {turn} -c copy in.mp4")
    first = records(shell("mtcnn anonymize in.mp4 -o out.mp4 --keep track:1"))[0]
    assert (first["width"], first["height"], first["faces"][0]["keep"]) == (200, 150, True)
    before, after = (frames_of(tmp_path / name) for name in ("in.mp4", "out.mp4"))
    assert np.abs(before.astype(int) - after).mean() < 3


def test_tracks_are_spared_edited_and_cropped(shell, tmp_path):
    make(shell, "in.mp4", filters=f"{SMALL},split[a][b];[b]hflip[c];[a][c]hstack")
    found = records(shell("mtcnn detect in.mp4"))
    left, right = sorted(found[0]["faces"], key=lambda face: face["box"][0])

    def sides_left_by(options):
        shell(f"mtcnn anonymize {options} -o out.mp4 --overwrite --with solid")
        frames = frames_of(tmp_path / "out.mp4").reshape(12, 150, 400, 3)
        return [bool(frames[:, 60, x].min() > 60) for x in (106, 294)]

    assert sides_left_by(f"in.mp4 --keep track:{right['track']}") == [False, True]
    edited = [
        each | {"faces": [f for f in each["faces"] if f["track"] != left["track"]]}
        for each in found
    ]
    (tmp_path / "edited.jsonl").write_text("\n".join(map(json.dumps, edited)))
    assert sides_left_by("--faces edited.jsonl") == [True, False]

    assert len(records(shell("mtcnn crop in.mp4 -o crops"))) == 2
    assert sorted(path.name for path in tmp_path.glob("crops/*.png")) == [
        "in.mp4_1.png",
        "in.mp4_2.png",
    ]
    assert shell("mtcnn crop in.mp4 -o crops --resume").stdout == ""


def test_other_containers_codecs_and_odd_sizes(shell, tmp_path):
    make(
        shell,
        "in.avi",
        "-c:v mjpeg -pix_fmt yuvj444p -c:a pcm_s16le",
        f"{SMALL},scale=201:151",
        "-f lavfi -i sine",
    )
    make(shell, "late.m2ts", "-output_ts_offset 3600", inputs="-f lavfi -i sine")
    assert "encoded again" in shell("mtcnn draw in.avi -o out.webm").stderr
    shell("mtcnn draw in.avi -o out.avi; mtcnn draw in.avi -o out.mov --codec hevc --quality 40")
    assert shell("mtcnn draw . --exclude 'out*' --exclude assets -o none").stdout == ""
    shell("mtcnn draw . --exclude 'out*' --exclude assets --videos -o all")
    for name in ("out.webm", "out.avi", "out.mov", "all/in.avi", "all/late.m2ts.mp4"):
        own = probe(shell, name, "stream=nb_read_frames,start_time", "-count_frames")["streams"]
        assert own[0]["nb_read_frames"] == "12" and len(own) == 2, name
        assert all(abs(float(stream["start_time"])) < 0.1 for stream in own), name


def test_a_name_is_never_an_option_a_protocol_or_a_filter(shell, tmp_path):
    make(shell, "in.mp4", inputs="-f lavfi -i sine")
    for name in ("-y.mp4", "concat:a|b.mp4", "pipe:0", "a,b;[c]%d é.mp4"):
        (tmp_path / name).write_bytes((tmp_path / "in.mp4").read_bytes())
        assert len(records(shell(f"mtcnn anonymize -o out -- '{name}'"))) == 12
    assert len(list(tmp_path.glob("out/*.mp4"))) == 4


def test_a_playlist_opens_only_local_files(shell, tmp_path):
    make(shell, "part.ts")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/part.ts"
        for part, status in (("part.ts", 0), (address, 1)):
            lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", "#EXTINF:1,", part, "#EXT-X-ENDLIST"]
            (tmp_path / "list.m3u8").write_text("\n".join(lines))
            shell("mtcnn detect list.m3u8", status)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(("name", "options"), [("in.mp4", "-movflags faststart"), ("in.mkv", "")])
def test_a_cut_off_video_gives_what_decoded_and_a_warning(shell, tmp_path, name, options):
    make(shell, name, f"-g 5 {options}", inputs="-f lavfi -i sine", frames=40)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size // 2)
    found = records(shell(f"mtcnn anonymize {name} -o out.mp4"))
    assert 5 < len(found) == len(times(shell, "out.mp4")) < 40
    assert "cut off" in found[-1]["warnings"][0]
    os.truncate(tmp_path / name, 40)
    assert records(shell(f"mtcnn detect {name}", 1))[0]["error"]["kind"] == "corrupt_image"


def test_a_failure_leaves_no_file(shell, tmp_path):
    make(shell, "in.mp4")
    assert "nonesuch" in shell("mtcnn anonymize in.mp4 -o out/a.mp4 --codec nonesuch", 1).stderr
    assert list(tmp_path.glob("out/*")) == []
    assert "never written over" in shell("mtcnn draw in.mp4 -o in.mp4 --overwrite", 1).stderr
    result = shell('program=$(command -v mtcnn); PATH= "$program" detect in.mp4 assets', 1)
    assert "install ffmpeg" in result.stderr and len(records(result)) == 3


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGHUP, -1)]
)
def test_an_interrupted_run_leaves_no_file_and_no_ffmpeg(shell, command, tmp_path, sent, status):
    make(shell, "short.mp4")
    shell(f"{FFMPEG} -stream_loop 500 -i short.mp4 -c copy in.mp4")
    arguments = [command, "anonymize", "in.mp4", "-o", "out/a.mp4"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        children = psutil.Process(process.pid).children()
        process.send_signal(sent)
        process.communicate()
    assert (process.returncode, len(children)) == (status, 3)
    assert not any(child.is_running() for child in children)
    assert list(tmp_path.glob("out/*")) == []


def test_a_finished_video_is_not_done_again_by_an_update(shell, tmp_path):
    make(shell, "in.mp4")
    shell("mtcnn detect in.mp4 -o faces.jsonl --update")
    written = (tmp_path / "faces.jsonl").stat().st_mtime_ns
    shell("mtcnn detect in.mp4 -o faces.jsonl --update")
    assert (tmp_path / "faces.jsonl").stat().st_mtime_ns == written
    assert (
        shell("mtcnn detect in.mp4 --format csv").stdout.splitlines()[2].endswith(",1,0.04,1,false")
    )


def test_a_finished_video_keeps_its_records_when_another_is_added(shell, tmp_path):
    make(shell, "a.mp4")
    make(shell, "b.mp4", frames=5)
    shell("mtcnn detect a.mp4 -o faces.jsonl; mtcnn detect b.mp4 -o faces.jsonl --resume")
    assert (tmp_path / "faces.jsonl").read_text() == shell("mtcnn detect a.mp4 b.mp4").stdout


def test_cropping_again_leaves_no_crop_of_a_track_that_is_gone(shell, tmp_path):
    make(shell, "in.mp4")
    for tracks, how in (([2, 5, 9], ""), ([5], "--resume"), ([7], "--overwrite")):
        faces = [{"box": [70, 30, 50, 60], "track": track} for track in tracks]
        lines = [json.dumps({"file": "in.mp4", "frame": n, "faces": faces}) for n in range(12)]
        (tmp_path / "faces.jsonl").write_text("\n".join(lines))
        shell(f"mtcnn crop --faces faces.jsonl -o crops {how}")
        crops = sorted(path.name for path in tmp_path.glob("crops/*.png"))
        assert crops == [f"in.mp4_{track}.png" for track in tracks]


@pytest.mark.parametrize("trim", ["start_frame=10", "start_frame=6:end_frame=36"])
def test_the_records_of_a_clip_that_was_trimmed_are_refused(shell, tmp_path, trim):
    frames = 30 if "end" in trim else 50
    make(shell, "in.mp4", filters=CROSSING, frames=frames)
    shell("mtcnn anonymize in.mp4 -o out.mp4 --records faces.jsonl")
    shell(f"{FFMPEG} -i in.mp4 -crf 30 again.mp4; mv again.mp4 in.mp4")
    shell("mtcnn anonymize --faces faces.jsonl -o encoded_again.mp4")
    make(shell, "whole.mp4", filters=CROSSING, frames=50)
    shell(f"{FFMPEG} -i whole.mp4 -vf trim={trim},setpts=PTS-STARTPTS in.mp4")
    assert "if it was trimmed" in shell("mtcnn anonymize --faces faces.jsonl -o b.mp4", 1).stderr
    assert not (tmp_path / "b.mp4").exists()


@pytest.mark.parametrize("kind", ["mp4", "mkv", "webm", "avi", "ts"])
def test_a_write_that_fails_is_an_error_and_leaves_no_file(shell, tmp_path, kind):
    make(shell, "in.mp4", filters=CROSSING)
    shell(f"mtcnn draw in.mp4 -o whole.{kind}")
    last_block = ((tmp_path / f"whole.{kind}").stat().st_size - 1) // 512
    for blocks in (4, last_block):
        limited = f"trap '' XFSZ; ulimit -f {blocks}; mtcnn draw in.mp4 -o out/a.{kind}"
        assert "cannot write it" in shell(limited, 1).stderr
        assert list(tmp_path.glob("out/*")) == []


def test_an_avi_that_is_cut_between_frames_has_a_warning(shell, tmp_path):
    make(shell, "in.avi", "-c:v mpeg4")
    assert shell("mtcnn detect in.avi").stderr == ""
    packets = probe(shell, "in.avi", "packet=pos")["packets"]
    os.truncate(tmp_path / "in.avi", int(packets[9]["pos"]) - 8)
    assert "cut off" in records(shell("mtcnn detect in.avi"))[-1]["warnings"][0]


def test_numbered_drawings_show_every_track_that_would_be_hidden(shell):
    make(shell, "in.mp4", filters=CROSSING, frames=50)
    drawn, hidden = (
        [[face["track"] for face in record["faces"]] for record in records(shell(command))]
        for command in ("mtcnn draw in.mp4 --number -o a.mp4", "mtcnn anonymize in.mp4 -o b.mp4")
    )
    assert drawn == hidden and any(hidden)
