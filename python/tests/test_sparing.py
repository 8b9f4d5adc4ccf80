"""Who is hidden in a video: --keep, --only, and boxes drawn by hand."""

import json

import numpy as np
import pytest
from test_video import CROSSING, FFMPEG, SMALL, frames_of, make, records

pytestmark = pytest.mark.needs("ffmpeg", "ffprobe")

PAIR = f"{SMALL},split[a][b];[b]hflip[c];[a][c]hstack"
# The middles of the two faces in it.
LEFT, RIGHT = 106, 294


def hidden_frames(shell, tmp_path, options, width=200, place=(112, 60)):
    result = shell(f"mtcnn anonymize {options} -o out.mp4 --overwrite --with solid")
    frames = frames_of(tmp_path / "out.mp4").reshape(-1, 150, width, 3)
    x, y = place
    return (frames[:, y - 4 : y + 4, x - 4 : x + 4].max((1, 2, 3)) < 30).tolist(), result.stderr


def make_two_people(shell, dissolve):
    """On one set, the second takes the place of the first from one second on."""
    graph = "[0]scale=256:256,crop=200:150:0:0[set];"
    graph += f"[1]crop=230:270:150:90,scale=60:70,format=rgba,fade=in:25:{dissolve}:alpha=1[face];"
    graph += "[set][face]overlay=82:26,noise=alls=6:allf=t"
    inputs = "-loop 1 -i assets/astronaut.png -loop 1 -i assets/grace_hopper.jpg"
    shell(f'{FFMPEG} {inputs} -t 3 -filter_complex "{graph}" -pix_fmt yuv420p in.mp4')


@pytest.mark.parametrize("dissolve", [1, 15])
def test_sparing_ends_where_someone_else_takes_the_place(shell, tmp_path, dissolve):
    make_two_people(shell, dissolve)
    hidden, said = hidden_frames(shell, tmp_path, "in.mp4 --keep 112,60@0.2")
    assert not any(hidden[:10]) and all(hidden[26 + dissolve // 5 :])
    assert "from 0:00.00 until its track ends at 0:0" in said

    hidden, _ = hidden_frames(shell, tmp_path, "in.mp4 --keep 112,60@0:02.5")
    assert all(hidden[: 26 + dissolve * 3 // 5]) and not any(hidden[45:])

    for time in (0.2, 2.5):
        assert all(hidden_frames(shell, tmp_path, f"in.mp4 --only 112,60@{time}")[0])


def test_a_place_and_a_time_name_a_face_for_its_whole_track(shell, tmp_path):
    make(shell, "in.mp4", filters=CROSSING, frames=50)
    shell("mtcnn anonymize in.mp4 -o all.mp4 --records faces.jsonl")
    for source in ("in.mp4", "in.mp4 --threshold 0.8", "--faces faces.jsonl"):
        # She is at that place only then.
        for time, is_spared in (("1", True), ("0.2", False), ("1:00", False)):
            result = shell(f"mtcnn anonymize {source} -o out.mp4 --overwrite --keep 92,60@{time}")
            kept = {face.get("keep", False) for own in records(result) for face in own["faces"]}
            assert kept == {is_spared}
            assert ("no face matches" in result.stderr) != is_spared


def test_only_hides_the_faces_that_it_names_and_fails_without_them(shell, tmp_path):
    make(shell, "in.mp4", filters=PAIR)
    for x, expected in ((LEFT, False), (RIGHT, True)):
        hidden, _ = hidden_frames(shell, tmp_path, f"in.mp4 --only {RIGHT},60@0.3", 400, (x, 60))
        assert hidden == [expected] * 12
    assert "was not found" in shell("mtcnn anonymize in.mp4 --only 5,5 -o none.mp4", 1).stderr
    assert not (tmp_path / "none.mp4").exists()


@pytest.mark.parametrize("kind", ["mp4", "ts"])
def test_a_box_drawn_on_one_frame_is_followed_both_ways_through_its_shot(shell, tmp_path, kind):
    # A pan over the badge on her suit, between two other shots. It is large, so that it is played
    # backwards in more than one stretch.
    pan = "scale=1024:1024,crop=880:660:'72+60*sin(n/20)':360,trim=end_frame=220,setsar=1"
    graph = f"[0]{pan}[pan];[1]trim=end_frame=5,split[a][b];[a][pan][b]concat=3"
    inputs = "-loop 1 -i assets/astronaut.png -f lavfi -i smptebars=880x660"
    options = "-pix_fmt yuv420p -preset ultrafast -g 50"
    shell(f'{FFMPEG} {inputs} -filter_complex "{graph}" {options} in.{kind}')

    def middle(frame):
        return 340 - 72 - 60 * np.sin((frame - 5) / 20)

    lines = [{"file": f"in.{kind}", "frame": frame, "faces": []} for frame in range(230)]
    lines[215]["faces"] = [{"box": [middle(215) - 50, 290, 100, 100]}]
    (tmp_path / "faces.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = records(shell("mtcnn anonymize --faces faces.jsonl -o out.avi --codec mpeg4"))
    assert [len(own["faces"]) for own in found] == [0] * 5 + [1] * 220 + [0] * 5
    (tmp_path / "faces.jsonl").write_text("\n".join(map(json.dumps, found)))
    again = records(shell("mtcnn anonymize --faces faces.jsonl -o again.avi --codec mpeg4"))
    assert [own["faces"] for own in again] == [own["faces"] for own in found]
    for frame in range(5, 225):
        x, _, width, _ = found[frame]["faces"][0]["box"]
        assert abs(x + width / 2 - middle(frame)) < 6 and 99 < width < 115, frame
