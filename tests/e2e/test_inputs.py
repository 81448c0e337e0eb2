"""Pictures and videos as people really have them."""

import io
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from support import ASTRONAUT, CAMERA_FILES, HOPPER, analyze, ffmpeg, mien, probabilities, table


def assert_same_face(rows, plain, tolerance=0.1):
    assert list(rows.success) == [1] * len(plain)
    assert np.abs(probabilities(rows) - probabilities(plain)).max() < tolerance
    assert np.abs(rows.box_x.to_numpy() - plain.box_x.to_numpy()).max() < 3


def test_the_columns_and_a_smile():
    rows = analyze(ASTRONAUT, HOPPER)
    assert ",".join(rows.columns).startswith(
        "source,frame,timestamp,face_id,success,confidence,box_x,box_y,box_width,box_height,"
        "yaw_deg,pitch_deg,roll_deg,AU01_p,AU02_p")
    assert list(rows.AU12_c) == list(rows.AU25_c) == [1, 0]
    assert rows.AU45_c.isna().all()


def test_pictures_without_people_give_empty_cells():
    rows = analyze(CAMERA_FILES / "pic1", CAMERA_FILES / "pic2", CAMERA_FILES / "movie1")
    assert len(rows) > 40 and (rows.success == 0).all()
    assert rows.drop(columns=["source", "frame", "timestamp", "success"]).isna().all().all()


def test_one_picture_equals_the_same_in_a_list():
    assert mien("analyze", HOPPER).stdout.splitlines()[1] == mien("analyze", ASTRONAUT, HOPPER).stdout.splitlines()[2]


@pytest.mark.parametrize("tag,stored", [(2, Image.FLIP_LEFT_RIGHT), (3, Image.ROTATE_180), (4, Image.FLIP_TOP_BOTTOM),
                                        (5, Image.TRANSPOSE), (6, Image.ROTATE_90), (7, Image.TRANSVERSE), (8, Image.ROTATE_270)])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_orientation(tag, stored, name):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.open(ASTRONAUT).transpose(stored).save(name, exif=exif, **{"a.jpg": {"quality": 98}, "a.webp": {"lossless": True}}.get(name, {}))
    assert_same_face(analyze(name), analyze(ASTRONAUT))


@pytest.mark.parametrize("bits", [10, 12])
def test_a_cameras_low_bits_are_not_black(bits):
    Image.fromarray(np.asarray(Image.open(ASTRONAUT).convert("L")).astype("u2") << (bits - 8)).save("a.tif")
    assert_same_face(analyze("a.tif"), analyze(ASTRONAUT))


@pytest.mark.parametrize("size,compression,cause", [(512, "jpeg", "JPEG compression"), (12000, "tiff_lzw", "12000x12000, over the limit")])
def test_a_tiff_that_is_not_read_says_why(size, compression, cause):
    Image.new("L", (size, size), 99).save("a.tif", compression=compression)
    assert cause in mien("analyze a.tif", code=1).stderr


def test_motion_jpeg_with_a_picture_for_each_field(serve):
    grey = np.asarray(Image.open(ASTRONAUT).convert("L"))
    fields = io.BytesIO()
    for first in (0, 1):
        Image.fromarray(grey[first::2]).save(fields, "JPEG", quality=98)
    with av.open("a.avi", "w") as video:
        stream = video.add_stream("mjpeg", 25, width=512, height=512, pix_fmt="yuvj420p")
        packet = av.Packet(fields.getvalue())
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        video.mux(packet)
    Image.fromarray(grey[::2]).resize((512, 512), Image.BILINEAR).save("first.png")
    assert_same_face(analyze("a.avi", serve().flag), analyze("first.png"))


@pytest.mark.parametrize("name,options", [
    ("deep.png", "-pix_fmt rgb48be"), ("grey.png", "-pix_fmt gray"), ("grey16.png", "-pix_fmt gray16be"),
    ("alpha.png", "-pix_fmt rgba"), ("odd.jpg", "-vf crop=501:333:0:0 -q:v 1"), ("a.bmp", ""), ("a.tif", ""),
    ("a.webp", "-lossless 1"), ("ten.mkv", "-pix_fmt yuv420p10le -c:v libx264 -qp 0"),
    ("limited.mp4", "-pix_fmt yuv420p -qp 0"), ("grey.mov", "-pix_fmt gray -c:v rawvideo"),
    ("palette.avi", "-vf format=gray,split[a][b];[a]palettegen[p];[b][p]paletteuse -c:v rawvideo"),
    ("narrow.mkv", "-vf scale=768:512,setsar=2/3 -c:v ffv1")])
def test_pixel_formats(name, options):
    ffmpeg("-i", ASTRONAUT, options, name)
    assert_same_face(analyze(name), analyze(ASTRONAUT))


@pytest.mark.parametrize("degrees,stored", [(90, "transpose=clock"), (180, "hflip,vflip"), (270, "transpose=cclock")])
def test_portrait_video(clip, degrees, stored):
    ffmpeg("-i", clip, f"-vf {stored} -qp 0 stored.mp4")
    ffmpeg(f"-i stored.mp4 -c copy -metadata:s:v rotate={degrees} phone.mp4")
    assert_same_face(analyze("phone.mp4"), analyze(clip), 1e-9)


def test_a_variable_frame_rate_keeps_the_containers_times(clip):
    ffmpeg("-i", clip, "-vf", ["select='lt(n,30)+not(mod(n,7))'"], "-vsync vfr vfr.mp4")
    expected = [n / 30 for n in range(90) if n < 30 or n % 7 == 0]
    assert list(analyze("vfr.mp4").timestamp) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name,options,frames", [("fast.mp4", "-r 120 -bf 8", 360), ("a.ts", "", 90), ("a.avi", "-q:v 2", 90),
                                                 ("a.h264", "", 90), ("a.mpg", "-q:v 2", 90)])
def test_every_frame_has_a_row(clip, name, options, frames):
    ffmpeg("-i", clip, options, name)
    rows = analyze(name)
    assert list(rows.frame) == list(range(1, frames + 1))
    assert list(rows.timestamp) == pytest.approx(list(np.arange(frames) * 3 / frames), abs=2e-3)
    assert (rows.success == 1).all() and (rows.face_id == 0).all()


def test_presence_and_intensity_agree(dyad):
    rows = analyze(dyad)
    intensities = rows.filter(regex="_r$")
    present = rows[[name[:-1] + "c" for name in intensities]].to_numpy() == 1
    assert intensities.to_numpy()[present].min() >= 1
    assert 0 <= intensities.min().min() and intensities.max().max() <= 5


def test_two_people_keep_their_ids(dyad):
    first, second = (rows for _, rows in analyze(dyad).groupby("face_id"))
    assert len(first) == 90 and first.box_x.max() < 320 < second.box_x.min()
    assert 1 <= second.timestamp.min() <= 1.5 and len(second) == 91 - second.frame.min()
    assert set(analyze(dyad, "--max-faces 1").face_id) == {0}


def test_a_trimmed_clip_keeps_its_flags(clip):
    whole = analyze(clip).set_index("frame").filter(regex="_c$")
    trimmed = analyze(clip, "--start 0.7").set_index("frame").filter(regex="_c$")
    assert trimmed.index[0] == 22
    assert (whole.loc[52:] != trimmed.loc[52:]).mean().mean() < 0.01


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_start_end_and_fps(clip, codec):
    ffmpeg("-i", clip, "-c:v", codec, "a.mp4")
    assert list(analyze("a.mp4 --start 0:01 --end 2 --fps 5").frame) == [31, 37, 43, 49, 55]
    assert "no frame" in mien("analyze a.mp4 --start 10", code=1).stderr


@pytest.mark.parametrize("name,options,jumps", [
    ("closed.mp4", "-g 10", True), ("open.ts", "-x264-params open-gop=1:keyint=10:b-adapt=0:scenecut=0", True),
    ("open.mp4", "-c:v libx265 -preset ultrafast -x265-params keyint=10:log-level=none", True),
    ("a.webm", "-c:v libvpx-vp9 -g 10 -deadline realtime", True), ("a.avi", "-c:v mjpeg -q:v 3", True),
    ("stripes.mp4", "-x264-params intra-refresh=1:keyint=10", False)])
def test_a_late_start_jumps_and_gives_what_decoding_everything_gives(serve, clip, name, options, jumps):
    ffmpeg("-i", clip, options, name)
    ffmpeg("-i", name, "-c:v ffv1 whole.nut")
    server = serve()
    rows, whole = (analyze(video, "--start 2.25 --fps 20 --no-smoothing", *flags) for video, *flags in ((name, server.flag), ("whole.nut",)))
    assert list(rows.frame) == list(whole.frame) and rows.frame[0] == 69
    assert list(rows.timestamp) == pytest.approx(list(whole.timestamp), abs=1e-3)
    assert_same_face(rows, whole, 0.1 if name == "a.avi" else 1e-9)
    assert (server.metric('mien_stage_seconds_count{stage="decode"}') < 50) == jumps


def test_a_joined_file_whose_settings_change(serve, clip):
    ffmpeg("-i", clip, "-t 1 -c:v libx264 a.flv")
    ffmpeg("-i", clip, "-t 1 -vf scale=400:300 -c:v libx264 -profile:v baseline -output_ts_offset 1.2 b.flv")
    header_bytes = 13
    Path("joined.flv").write_bytes(Path("a.flv").read_bytes() + Path("b.flv").read_bytes()[header_bytes:])
    rows = analyze("joined.flv", serve().flag)
    assert list(rows.frame.unique()) == list(range(1, 61)) and rows.success.iloc[-1] == 1


def test_a_sequence_is_one_video_in_natural_order(clip):
    Path("frames").mkdir()
    ffmpeg("-i", clip, "-frames 12 frames/%d.png")
    rows = analyze("frames --sequence 30")
    assert list(rows.frame) == list(range(1, 13)) and set(rows.source) == {"frames"}
    assert_same_face(rows, analyze(clip).head(12))


@pytest.mark.parametrize("name,options", [("a.mp4", "-movflags faststart"), ("a.mp4", ""), ("a.mkv", ""), ("a.avi", "-bsf h264_mp4toannexb")])
def test_a_cut_file_is_named_and_the_rest_are_done(clip, name, options):
    ffmpeg("-i", clip, "-c copy", options, name)
    Path(name).write_bytes(Path(name).read_bytes()[: clip.stat().st_size * 2 // 3])
    done = mien("analyze", name, "missing.mp4", HOPPER, code=1)
    assert f"{name}: " in done.stderr and "missing.mp4: No such file" in done.stderr
    assert table(done).source.iloc[-1] == str(HOPPER)


def test_a_playlist_does_not_open_other_files(clip):
    shutil.copy(clip, "private.mp4")
    Path("list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    assert "private" not in mien("analyze list.mp4", code=1).stdout


def test_a_file_on_standard_input_equals_the_file(clip):
    with open(clip) as redirected:
        assert np.array_equal(probabilities(analyze("-", stdin=redirected)), probabilities(analyze(clip)))


def test_the_same_frames_through_a_pipe_are_equal(clip):
    with subprocess.Popen(["ffmpeg", "-v", "error", "-i", clip, "-c", "copy", "-f", "nut", "-"], stdout=subprocess.PIPE) as source:
        live = analyze("-", stdin=source.stdout)
    assert np.array_equal(probabilities(live), probabilities(analyze(clip)))


def test_a_list_may_have_spaces():
    assert list(analyze(HOPPER, ["--aus", "6, AU12"]).filter(regex="_p$")) == ["AU06_p", "AU12_p"]


@pytest.mark.parametrize("flags,cause", [
    ("--aus 23", "no AU23"), ("--aus smile", "not an AU"), ("--no-such-flag", "no-such-flag"), ("--start 2 --end 1", "--end"),
    ("--region a=1,2,3", "--region"), ("--neutral 5-1", "--neutral"), ("--min-face 3", "min_face"), ("--overlay a.gif", "--overlay")])
def test_wrong_usage(flags, cause):
    assert cause in mien("analyze", HOPPER, flags, code=2).stderr
