"""The engine's callers: outputs that are never lost, the formats, and programs of one's own."""

import io
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import ASTRONAUT, BIN, BUILD, HOPPER, ROOT, analyze, ffmpeg, mien, start_mien, wait_for

REGIONS = "--region left=0,0,320,240 --region right=320,0,256,240"


@pytest.fixture
def piped(clip):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-i", clip, "-c", "copy", "-f", "nut", "-"])


def start_recording(piped, *flags):
    """A run on a pipe that stays open, once it has written some rows."""
    process = start_mien("analyze - -o live.csv", *flags, stdin=subprocess.PIPE)
    process.stdin.buffer.write(piped)
    process.stdin.flush()
    partial = Path("live.csv.partial")
    wait_for(lambda: partial.exists() and partial.read_text().count("\n") > 20)
    return process


def test_no_run_destroys_anothers_recording(piped):
    first = start_recording(piped)
    assert "another run is writing" in mien("analyze", HOPPER, "-o live.csv --force", code=1).stderr
    first.kill()
    first.communicate()
    rows = Path("live.csv.partial").read_bytes()
    assert "live.csv.partial.1" in mien("analyze", HOPPER, "-o live.csv").stderr
    assert Path("live.csv.partial.1").read_bytes() == rows and len(pd.read_csv("live.csv")) == 1


def test_two_signals_together_end_a_live_run_normally(piped):
    process = start_recording(piped, "--summary s.csv")
    # Both wait while it is stopped, and so come together however busy the machine is.
    for number in (signal.SIGSTOP, signal.SIGTERM, signal.SIGINT, signal.SIGCONT, signal.SIGTERM):
        process.send_signal(number)
    assert process.wait() == 0
    assert pd.read_csv("s.csv").frames.max() == len(pd.read_csv("live.csv"))
    process.communicate()


def test_a_pipe_drops_nothing_however_far_behind(clip):
    fast = ["ffmpeg", "-v", "error", "-itsscale", "0.001", "-stream_loop", "5", "-i", clip, "-c", "copy", "-f", "nut"]
    with subprocess.Popen([*fast, "-"], stdout=subprocess.PIPE) as source:
        assert list(analyze("-", stdin=source.stdout).frame) == list(range(1, 541))


def test_a_result_that_was_changed_is_not_taken_as_done():
    shutil.copy(HOPPER, "a.jpg")
    mien("analyze a.jpg --out-dir out")
    result = Path("out/a.jpg.csv")
    result.write_text(result.read_text().splitlines()[0])
    assert "has changed" in mien("analyze a.jpg --out-dir out", code=1).stderr


@pytest.mark.parametrize("flags", ["--overlay rest.png", "-o n.csv", "--events regions.csv"])
def test_no_output_replaces_an_input(flags):
    shutil.copy(ASTRONAUT, "rest.png")
    Path("n.csv").write_text("source,picture\n,rest.png\n")
    Path("regions.csv").write_text("source,region,x,y,width,height\n,a,0,0,500,500\n")
    assert (
        "is an input" in mien("analyze", HOPPER, "--neutral n.csv --regions regions.csv --force", flags, code=2).stderr
    )


def test_a_closed_standard_output_is_an_error():
    done = subprocess.run(["sh", "-c", '"$0" analyze "$1" --summary s.csv >&-', BIN / "mien", HOPPER], check=False)
    assert done.returncode == 1 and not any("box_x" in path.read_text() for path in Path().iterdir())


@pytest.mark.parametrize(
    "flags,seconds", [("--fps 7", 30), ("--fps 0.09", 30), ("--fps 0.01", 30), ("--fps 0.07 --end 20", 20)]
)
def test_a_summary_at_a_low_rate_keeps_its_seconds_and_knows_no_blinks(long_clip, flags, seconds):
    ffmpeg("-i", long_clip, "-frames 900 -c copy a.mp4")
    rows = analyze("a.mp4 --summary s.csv --region all=0,0,320,240", flags)
    summary = pd.read_csv("s.csv").set_index("au")
    assert summary.seconds["AU12"] == pytest.approx(seconds, abs=0.05)
    assert rows.AU45_c.isna().all() and summary.frames["AU45"] == 0 and pd.isna(summary.episodes_per_minute["AU45"])


def test_combinations_and_rates_follow_the_rows(dyad):
    rows = analyze(dyad, REGIONS, "--summary s.csv --events e.csv --combine 25+12").query("region == 'left'")
    both = pd.read_csv("s.csv").set_index(["region", "au"]).loc["left", "AU12+AU25"]
    assert both.share_present == pytest.approx((rows.AU12_c * rows.AU25_c).mean(), abs=1e-3)
    assert both.episodes == len(pd.read_csv("e.csv").query("tier == 'left AU12+AU25'")) > 0
    assert both.episodes_per_minute == pytest.approx(60 * both.episodes / both.seconds, abs=0.01)
    assert "AU06" in mien("analyze", dyad, "--aus 12 --combine 6+12", code=2).stderr


def test_regions_by_file(clip, dyad):
    shutil.copy(clip, "one.mp4")
    shutil.copy(dyad, "two.mp4")
    table = "source;region;x;y;width;height\ntwo.mp4;host;0;0;320;240\n./two.mp4;guest;320;0;256;240\n"
    Path("regions.csv").write_text(table)
    rows = analyze("one.mp4 two.mp4 --regions regions.csv --neutral 2-3 --summary s.csv").fillna({"region": ""})
    assert rows.groupby(["source", "region"]).size().to_dict() == {
        ("one.mp4", ""): 90,
        ("two.mp4", "host"): 90,
        ("two.mp4", "guest"): 90,
    }
    recorded = json.loads(Path("s.csv.run.json").read_text())["inputs"]
    assert [[face["region"] for face in one["resting_faces"]] for one in recorded] == [[""], ["host", "guest"]]
    smiles = [
        next(unit["probability"] for unit in face["baseline"] if unit["action_unit"] == 12)
        for face in recorded[1]["resting_faces"]
    ]
    assert smiles[0] > 0.5 > smiles[1]
    Path("regions.csv").write_text(table.replace("./two", "tow"))
    assert "tow.mp4" in mien("analyze one.mp4 two.mp4 --regions regions.csv", code=1).stderr


def test_blinks_alone_can_be_calibrated(clip):
    assert len(analyze(clip, "--aus 45 --neutral 0-1")) == 90


def test_a_sequence_names_each_picture(clip):
    Path("frames").mkdir()
    ffmpeg("-i", clip, "-frames 3 frames/%d.png")
    assert list(analyze("frames --sequence 30").picture) == [f"frames/{n}.png" for n in (1, 2, 3)]


def test_the_openface_layout(clip):
    own, rows = analyze(clip, "--landmarks"), analyze(clip, "--format openface")
    assert list(rows.columns[:6]) == ["frame", "face_id", "timestamp", "confidence", "success", "gaze_0_x"]
    assert len(rows.filter(regex="_r$").columns) == 17 and len(rows.filter(regex="_c$").columns) == 18
    assert rows.AU12_r.equals(own.AU12_r) and rows.y_67.equals(own.y_67) and rows.AU23_c.isna().all()
    eye_line = np.arctan2(rows.y_45 - rows.y_36, rows.x_45 - rows.x_36)
    assert np.polyfit(eye_line, rows.pose_Rz, 1)[0] == pytest.approx(1, abs=0.25)
    # Seen through OpenFace's lens for this size, the position is the landmarks' centre.
    assert list(160 + 250 * rows.pose_Tx / rows.pose_Tz) == pytest.approx(
        list(rows.filter(regex="^x_").mean(axis=1)), abs=0.2
    )
    assert (rows.pose_Tz * own.box_width / 250).between(120, 175).all()


def test_overlays_of_a_batch_leave_the_faces_clear(dyad):
    shutil.copy(dyad, "a.mp4")
    shutil.copy(ASTRONAUT, "b.png")
    flags = "analyze a.mp4 b.png --end 0.2 --out-dir out --overlay-dir drawn"
    mien(flags)
    drawn, plain = (np.asarray(Image.open(name).convert("RGB")) for name in ("drawn/b.png.png", "b.png"))
    assert drawn.shape[1] > 512 and drawn[:, 512:].max() > 200
    assert 0 < (drawn[:512, :512] != plain).any(axis=2).mean() < 0.03
    os.remove("drawn/a.mp4.mp4")
    assert "1 of them before" in mien(flags).stderr
    with av.open("drawn/a.mp4.mp4") as video:
        assert len(list(video.decode(video=0))) == 6


def test_the_closing_line_says_what_to_try():
    Image.new("L", (200, 200), 99).save("blank.png")
    assert "no face was found in blank.png" in mien("analyze blank.png").stderr
    assert "try" not in mien("analyze", ASTRONAUT).stderr


def test_a_stream_gives_episodes_and_measures_a_resting_face(serve, pb, clip):
    with av.open(str(clip)) as video:
        frames = [frame.to_ndarray()[:240].tobytes() for frame in video.decode(video=0)]
    stub = serve().stub()

    def stream(**config):
        pictures = (
            pb.Picture(
                id=n + 1,
                timestamp_us=round(n * 1e6 / 30),
                raw=pb.RawPixels(format=pb.PIXEL_FORMAT_GREY, width=320, height=240, data=data),
            )
            for n, data in enumerate(frames)
        )
        first = pb.AnalyzeRequest(config=pb.StreamConfig(episodes=True, **config))
        whole = pb.AnalyzeResponse()
        for response in stub.Analyze(iter([first, *(pb.AnalyzeRequest(picture=picture) for picture in pictures)])):
            whole.MergeFrom(response)
        return whole

    def smiles(response, units):
        return [(one.onset_us / 1e6, one.offset_us / 1e6) for one in response.episodes if one.action_units == units]

    plain = stream(combinations=[pb.Combination(action_units=[12, 25])])
    assert smiles(plain, [12]) == smiles(plain, [12, 25]) == [pytest.approx((0, 3), abs=1e-3)]
    rested = stream(resting=pb.Stretch(start_us=0, end_us=1_000_000))
    assert rested.results[:30] == plain.results[:30] and {result.faces[0].id for result in rested.results} == {0}
    assert 1 <= smiles(rested, [12])[0][1] < 1.5
    mien("analyze", clip, "--neutral 0-1 -o a.csv")
    measured = json.loads(Path("a.csv.run.json").read_text())["inputs"][0]["resting_faces"][0]["baseline"]
    assert [unit.probability for unit in rested.resting_faces[0].baseline] == pytest.approx(
        [unit["probability"] for unit in measured], abs=0.05
    )
    assert "no face" in stream(resting=pb.Stretch(start_us=9_000_000, end_us=9_500_000)).resting_faces[0].error


def test_the_client_knows_nothing_of_the_server():
    sources = [path for path in (ROOT / "client").rglob("*") if path.suffix in (".h", ".cc")]
    assert sources and not [path for path in sources if '#include "server/' in path.read_text()]
    assert "prometheus" not in subprocess.check_output(["ldd", BIN / "mien"], text=True)


def test_a_program_outside_the_checkout_runs_the_engine_without_grpc(clip):
    for component in ("dev", "model"):
        subprocess.run(["cmake", "--install", BUILD, "--prefix", "prefix", "--component", component], check=True)
    shutil.copytree(ROOT / "examples/cpp", "example")
    subprocess.run(
        ["cmake", "-GNinja", "-Sexample", "-Bbuilt", f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()}"], check=True
    )
    subprocess.run(["cmake", "--build", "built", "--target", "smile_episodes"], check=True)
    assert "grpc" not in subprocess.check_output(["ldd", "built/smile_episodes"], text=True)
    found = pd.read_csv(io.BytesIO(subprocess.check_output(["built/smile_episodes", clip])))
    mien("analyze", clip, "--aus 12 --events e.csv")
    assert len(found) > 0
    assert found.to_numpy() == pytest.approx(pd.read_csv("e.csv")[list(found.columns)].to_numpy(), abs=1e-3)


@pytest.mark.parametrize(
    "name,codec",
    [
        ("a.mp4", "libx264 -bf 3"),
        ("a.mov", "libx265 -preset ultrafast -x265-params log-level=none"),
        ("a.webm", "libvpx-vp9 -deadline realtime"),
        ("a.avi", "mjpeg"),
        ("a.mpg", "mpeg2video"),
        ("a.mkv", "mpeg4 -bf 2"),
    ],
)
def test_one_video_gives_the_same_rows_on_any_number_of_cores(clip, name, codec):
    ffmpeg("-i", clip, "-t 1.5 -g 15 -b:v 1M -c:v", codec, name)

    def outcome(cores):
        done = subprocess.run([BIN / "mien", "analyze", name, "-j", cores], capture_output=True, check=False)
        return done.returncode, done.stdout

    whole = outcome("1")
    assert whole[0] == 0 and whole[1].count(b"\n") == 46 and outcome("4") == whole
    data = bytearray(Path(name).read_bytes())
    for at in (len(data) * tenths // 10 for tenths in (4, 5, 6, 7)):
        data[at : at + 2000] = np.random.default_rng(at).bytes(2000)
    Path(name).write_bytes(data)
    assert outcome("4") == outcome("1") != whole
