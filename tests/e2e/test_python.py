"""The package `mien`, as laid out in the build folder."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import av
import matplotlib
import numpy as np
import pandas as pd
import pytest
import support
from PIL import Image
from rtsp_camera import Camera
from support import ASTRONAUT, BUILD, HOPPER, ROOT, ffmpeg

PACKAGE = BUILD / "package"
sys.path.insert(0, str(PACKAGE))
matplotlib.use("agg")

import mien  # noqa: E402


def python(*arguments, path=(), **options):
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [*path, PACKAGE])), "MPLBACKEND": "agg"}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=env, stdout=subprocess.PIPE, text=True, **options
    )


def output_of(*arguments, **options):
    with python(*arguments, **options) as process:
        output = process.stdout.read()
    assert process.returncode == 0
    return output


def assert_equals_csv(table, path):
    written = pd.read_csv(path, float_precision="round_trip")
    assert list(table) == list(written) and len(table) > 0
    for name in table:
        plain = table[name].astype(object).where(table[name].notna(), None)
        assert list(plain) == list(written[name].astype(object).where(written[name].notna(), None)), name


def grey_frames(video):
    with av.open(str(video)) as container:
        return [(frame.to_ndarray(format="yuv420p")[: frame.height], frame.time) for frame in container.decode(video=0)]


@pytest.mark.parametrize("remote", [False, True])
def test_the_tables_equal_the_command_lines(serve, dyad, remote):
    support.mien(
        "analyze",
        dyad,
        HOPPER,
        "--landmarks --aus 6,12,45 --start 0.5 --combine 6+12",
        "-o results.csv --events events.csv --summary summary.csv",
    )
    analysis = mien.analyze_all(
        [dyad, HOPPER],
        landmarks=True,
        aus=[6, 12, 45],
        start=0.5,
        combine=["6+12"],
        server=serve().address if remote else None,
    )
    for name in ("results", "events", "summary"):
        assert_equals_csv(getattr(analysis, name), f"{name}.csv")
    assert (
        list(analysis.sources.frames) == [75, 1] and analysis.model.checksum in Path("results.csv.run.json").read_text()
    )


@pytest.mark.parametrize(
    "options,flags",
    [
        (
            {"regions": {"a": (0, 0, 320, 240), "b": (320, 0, 256, 240)}, "fps": 5},
            "--region a=0,0,320,240 --region b=320,0,256,240 --fps 5",
        ),
        (
            {"max_faces": 1, "neutral": (0, 0.5), "end": "0:01", "smoothing": False},
            "--max-faces 1 --neutral 0-0.5 --end 1 --no-smoothing",
        ),
        ({"format": "openface", "end": 0.5}, "--format openface --end 0.5"),
    ],
)
def test_options_are_the_flags(dyad, options, flags):
    support.mien("analyze", dyad, flags, "-o o.csv")
    assert_equals_csv(mien.analyze(dyad, **options), "o.csv")


def test_columns_keep_their_types_without_a_face():
    Image.new("L", (64, 64)).save("blank.png")
    for table in (mien.analyze("blank.png"), mien.analyze(HOPPER)):
        types = table.dtypes[["source", "frame", "face_id", "success", "AU12_p", "AU12_c"]]
        assert list(map(str, types)) == ["category", "int64", "Int64", "int64", "float64", "Int64"]


@pytest.mark.parametrize("remote", [False, True])
def test_frames_give_what_their_file_gives(serve, clip, remote):
    with mien.Session(server=serve().address if remote else None, landmarks=True, max_faces=1) as session:
        faces = [session.process(frame, time)[0] for frame, time in grey_frames(clip)]
    table = mien.analyze(clip, landmarks=True, max_faces=1)
    assert [face.action_units[12].probability for face in faces] == pytest.approx(list(table.AU12_p), abs=6e-4)
    assert [face.action_units[12].present for face in faces] == list(table.AU12_c == 1)
    assert faces[-1].landmarks[30] == pytest.approx(table[["x_30", "y_30"]].iloc[-1], abs=0.06)
    with pytest.raises(mien.UsageError, match="closed"):
        session.process(np.zeros((9, 9), np.uint8), 9)


def test_arrays_of_any_layout_give_one_result():
    rgb = np.asarray(Image.open(ASTRONAUT).convert("RGB"))
    session = mien.Session(unrelated=True)

    def reading(frame, **options):
        (face,) = session.process(frame, **options)
        return face.box, face.action_units[12].probability

    padded = np.pad(rgb, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5]
    for frame in (padded, np.asfortranarray(rgb), rgb[::-1].copy()[::-1]):
        assert reading(frame) == reading(rgb)
    assert reading(rgb[..., ::-1], bgr=True) == reading(rgb)
    assert reading(rgb[..., 1:2]) == reading(rgb[..., 1].copy())
    assert np.shares_memory(mien._session._pixels_of(padded), padded)
    assert session.process(np.zeros((1, 1), np.uint8)) == []


@pytest.mark.parametrize(
    "call,error,cause",
    [
        (lambda: mien.analyze(HOPPER, aus=[23]), mien.UsageError, "no AU23"),
        (lambda: mien.analyze(HOPPER, start=2, end=1), mien.UsageError, "`end` must be after `start`"),
        (lambda: mien.analyze(HOPPER, fps=0), mien.UsageError, "`fps` is 0"),
        (lambda: mien.analyze(HOPPER, au=[1]), TypeError, "no option 'au'"),
        (lambda: mien.analyze([]), mien.UsageError, "empty"),
        (lambda: mien.analyze(np.zeros((9, 9))), TypeError, "Session"),
        (lambda: mien.analyze(HOPPER, model="missing.mien"), mien.Error, "missing.mien"),
        (lambda: mien.Session(aus=[23]), mien.UsageError, "no AU23"),
        (lambda: mien.Session().process(np.zeros((9, 9)), 0), mien.UsageError, "uint8"),
        (lambda: mien.Session().process(np.zeros((3, 9, 9), np.uint8), 0), mien.UsageError, r"not \(3, 9, 9\)"),
        (lambda: mien.Session().process(np.zeros((9, 9), np.uint8)), mien.UsageError, "timestamps"),
    ],
)
def test_mistakes_name_their_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_server_that_goes_away_is_a_server_error(serve):
    server = serve()
    session = mien.Session(server=server.address)
    server.kill()
    with pytest.raises(mien.ServerError):
        session.process(np.zeros((9, 9), np.uint8), 0)


def test_a_failed_input_is_raised_after_the_rest_are_done(caplog):
    Path("in").mkdir()
    shutil.copy(HOPPER, os.fsdecode(b"in/caf\xe9.jpg"))
    Path("in/bad.jpg").write_bytes(HOPPER.read_bytes()[:9000])
    Path("in/notes.txt").touch()
    with pytest.raises(mien.InputError, match="in/bad.jpg: ") as raised:
        mien.analyze("in")
    assert list(raised.value.failures) == ["in/bad.jpg"]
    assert list(raised.value.analysis.results.source) == [r"in/caf\xe9.jpg"]
    assert len(mien.analyze("in", errors="warn")) == 1
    assert ".txt" in caplog.text and caplog.record_tuples[-1][:2] == ("mien", logging.WARNING)


def test_other_threads_run_and_ctrl_c_stops_the_work():
    # Nothing is ever written, so the call ends only if Python runs beside it and it heeds the signal.
    os.mkfifo("pipe")
    program = f"""
import mien, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    mien.analyze([{str(HOPPER)!r}, "pipe"], progress=lambda share: print("waiting", flush=True))
except KeyboardInterrupt:
    print("stopped")
"""
    with python("-c", program) as process:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0].endswith("stopped\n")


def test_ctrl_c_is_how_a_camera_ends(clip):
    with Camera(clip) as camera:

        def interrupt(_):
            if camera.frames_sent > 60 and not interrupted.is_set():
                interrupted.set()
                raise KeyboardInterrupt

        interrupted = threading.Event()
        assert mien.analyze(f"rtsp://127.0.0.1:{camera.port}/", progress=interrupt).success.any()


def test_figures(dyad):
    table = mien.analyze(dyad, aus=[6, 12], regions={"a": (0, 0, 320, 240), "b": (320, 0, 256, 240)})
    first, second, _ = mien.plot_timeline(table).axes
    assert [label.get_text() for label in first.get_yticklabels()] == ["AU06", "AU12"]
    assert second.get_title("left").endswith(", b") and first.collections[0].get_array().count() > 160
    plain = Image.open(HOPPER).convert("RGB")
    session = mien.Session(unrelated=True, landmarks=True)
    session.process(np.asarray(plain))
    for drawn in (mien.annotate(HOPPER), session.annotate(np.asarray(plain))):
        changed = np.abs(np.asarray(drawn.crop((0, 0, *plain.size)), int) - np.asarray(plain)).max(axis=2) > 20
        assert drawn.width > plain.width and 0 < changed.mean() < 0.05
    assert (
        np.asarray(mien.annotate(dyad, 0.5))[:240, 400:560].max()
        < 30
        < np.asarray(mien.annotate(dyad, 2))[:240, 400:560].max()
    )


def test_the_command_is_the_program():
    assert output_of("-m", "mien", "analyze", HOPPER) == support.mien("analyze", HOPPER).stdout
    assert python("-m", "mien", "analyze", "--no-such-flag").wait() == 2


@pytest.mark.parametrize("before", ["", "import mien; mien.Session();"])
def test_generated_modules_are_found_beside_the_package(generated, before):
    program = f"""{before} import sys; sys.path.append({str(generated)!r})
from mien.v1 import analysis_pb2 as pb
import mien
assert "pandas" not in sys.modules
print(pb.Picture(id=7).id, mien.Session().model.name)"""
    assert output_of("-c", program.strip()) == "7 default\n"


def test_the_worked_example():
    # A smiling face takes an unsmiling one's place for the second after 1.5 s.
    Path("recordings").mkdir()
    ffmpeg(
        "-loop 1 -r 10 -i",
        HOPPER,
        "-loop 1 -r 10 -i",
        ASTRONAUT,
        "-t 7 -filter_complex",
        ["[0]scale=256:300,crop=256:240:0:0[a];[1]crop=256:240:100:20[b];[a][b]overlay=enable='between(t,1.5,2.45)'"],
        "-pix_fmt yuv420p -crf 18 recordings/01.mp4",
    )
    shutil.copy("recordings/01.mp4", "recordings/02.mp4")
    trials = [
        f"{who},{condition},{who}.mp4,{onset}"
        for who in ("01", "02")
        for condition, onset in (("joke", 1.5), ("news", 5.5))
    ]
    Path("trials.csv").write_text("\n".join(["participant,condition,recording,onset", *trials]))
    output_of(ROOT / "examples/python/time_locked.py", "recordings", "trials.csv", "out")
    table = pd.read_csv("out/time_locked.csv").query("au == 'AU12'")
    change = table.groupby(["condition", "time"]).change.mean()
    assert len(table) == 4 * 30 and change["joke"][0.5:0.9].min() > 0.3
    assert change["joke"][:-0.1].abs().max() < 0.1 and change["news"].abs().max() < 0.1
    assert change["news"][1.5:].isna().all()  # The recording has ended.
    assert Image.open("out/time_locked.png").width == 1500
