"""The server's side of reviewing videos, animations and pages."""

import numpy as np
import pytest
from PIL import Image
from test_video import FFMPEG, frames_of, make

from .server import add, is_black, records_in, span

needs_ffmpeg = pytest.mark.needs("ffmpeg", "ffprobe")
# Each frame has its number in its brightness, in two digits of base 20.
NUMBERED = "color=s=64x32:r=25:d=16,format=gray,geq='12*if(lt(X,32),mod(N,20),floor(N/20))+10'"
# A patch of her suit, which no network takes for a face.
PAN = "scale=256:256,crop=200:200:n:0"


def number_in(picture):
    units, twenties = (round((picture.getpixel((x, 16))[1] - 10) / 12) for x in (16, 48))
    return 20 * twenties + units


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", "-g 100"),
        ("in.ts", "-c:v libx264 -g 60"),
        ("in.mpg", "-q:v 2"),
        ("in.avi", "-c:v mpeg4 -q:v 2 -bf 2"),
        ("in.h264", ""),
        ("in.mkv", "-vf setpts='PTS+N*N/400' -vsync vfr"),
    ],
)
def test_scrubbing_shows_the_frame_that_was_asked_for(review, shell, name, options):
    shell(f'{FFMPEG} -f lavfi -i "{NUMBERED}" -pix_fmt yuv420p {options} {name}')
    server = review(name, "-o", "out/")
    wanted = [399, 0, 250, 251, 249, 101, 330, 59]
    assert [number_in(server.picture(name, frame, "original")) for frame in wanted] == wanted


@needs_ffmpeg
def test_a_drawn_box_is_followed_and_what_is_trimmed_stays_off(review, shell, tmp_path):
    make(shell, "in.mp4", filters=PAN, frames=40)
    server = review("in.mp4", "-o", "out.mp4", "--with", "solid")
    undoing = server.edit("in.mp4", add([50, 160, 30, 30], frame=20))
    face, drawn = server.tracks("in.mp4")
    assert (drawn["first"], drawn["last"]) == (0, 39)
    assert is_black(server.picture("in.mp4", 0), 85, 175)

    drawn = {"frame": 20, "box": [50, 160, 30, 30]}
    server.edit("in.mp4", {"remove": span(drawn, last=19)}, {"remove": span(drawn, first=21)})
    server.edit("in.mp4", {"keep": span(face, first=30)})
    assert server.export()["written"] == [str(tmp_path / "out.mp4")]
    frames = frames_of(tmp_path / "out.mp4").reshape(40, 200, 200, 3)
    assert [n for n, frame in enumerate(frames) if is_black(frame, 85 - n, 175)] == [20]
    assert [n for n, frame in enumerate(frames) if is_black(frame, 112 - n, 60)] == list(range(30))

    server.edit("in.mp4", *undoing)
    assert {len(record["faces"]) for record in records_in(tmp_path / "in.mp4.faces.jsonl")} == {1}


@needs_ffmpeg
def test_records_that_lack_frames_are_shown_as_they_would_be_hidden(review, shell, tmp_path):
    make(shell, "in.mp4", filters=PAN)
    record = '{"file": "in.mp4", "frame": 5, "faces": [{"box": [65, 160, 30, 30], "name": "x"}]}'
    (tmp_path / "faces.jsonl").write_text(record)
    server = review("faces.jsonl", "--with", "solid")
    last = server.picture("in.mp4", 11)
    assert is_black(last, 101, 60) and is_black(last, 74, 175)
    assert not is_black(server.picture("in.mp4", 5), 107, 60)
    server.edit("in.mp4", add([5, 5, 20, 20]))
    assert records_in(tmp_path / "faces.jsonl")[5]["faces"][0]["name"] == "x"


@pytest.mark.parametrize("through_records", [False, True])
def test_keeping_a_track_of_an_animation_spares_no_stranger(
    review, shell, tmp_path, astronaut, assets, through_records
):
    first = Image.fromarray(astronaut[::2, ::2])
    second = first.copy()
    stranger = Image.open(assets / "grace_hopper.jpg").crop((150, 90, 380, 360))
    second.paste(stranger.resize((60, 70)), (82, 26))
    frames = [first.rotate(0, translate=(n, 0)) for n in range(3)] + [second]
    frames[0].save(tmp_path / "in.png", save_all=True, append_images=frames[1:], duration=100)
    if through_records:
        shell("mtcnn anonymize in.png -o out/ --records faces.jsonl")
    server = review("faces.jsonl" if through_records else "in.png", "-o", "out/", "--with", "solid")
    tracks = server.tracks("in.png")
    assert [(track["first"], track["last"]) for track in tracks] == [(0, 2), (3, 3)]
    server.edit("in.png", {"keep": span(tracks[0])}, add([60, 160, 30, 30], frame=1))
    assert server.export()["failures"] == []
    copy = Image.open(tmp_path / "out" / "in.png")
    for number in range(4):
        copy.seek(number)
        assert is_black(copy.convert("RGB"), 112, 60) == (number == 3)
        assert is_black(copy.convert("RGB"), 75, 175)


def test_each_page_has_its_own_size_and_faces(review, shell, tmp_path, astronaut):
    pages = [Image.new("RGB", (90, 60), "white"), Image.fromarray(astronaut[::2, ::2])]
    pages[0].save(tmp_path / "in.tif", save_all=True, append_images=pages[1:])
    server = review("in.tif", "-o", "out.tif", "--with", "solid")
    server.edit("in.tif", add([10, 10, 20, 20]))
    assert [track["frame"] for track in server.tracks("in.tif")] == [0, 1]
    server.export()
    copy = Image.open(tmp_path / "out.tif")
    for number in (1, 0):
        copy.seek(number)
        shown = np.asarray(server.picture("in.tif", number), float)
        assert np.abs(shown - np.asarray(copy.convert("RGB"))).mean() < 6
        assert is_black(shown, *[(20, 20), (112, 60)][number])
