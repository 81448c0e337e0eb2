"""The closing line says what to try where faces were missed, and only then."""

from support import ffmpeg, mien


def test_a_video_that_is_upside_down_is_named_with_its_remedy(clip):
    ffmpeg("-i", clip, "-t 0.3 -vf hflip,vflip turned.mp4")
    assert "180 degrees" in mien("analyze turned.mp4").stderr


def test_so_is_a_sideways_one_whose_face_is_seen_only_at_times(clip):
    ffmpeg("-i", clip, "-t 1 -vf", ["transpose=clock,drawbox=t=fill:enable='gt(n,20)'"], "turned.mp4")
    assert "270 degrees" in mien("analyze turned.mp4").stderr


def test_a_face_under_the_least_size_is_named(clip):
    assert "try --min-face" in mien("analyze --end 0.3 --min-face 200", clip).stderr


def test_an_ordinary_video_gets_no_advice(clip):
    closing = mien("analyze --end 0.3", clip).stderr
    assert "100.0% with a face" in closing and "try" not in closing and "turned" not in closing
