import json
import os
import shutil
import signal
import subprocess
from pathlib import Path


import pandas as pd
import pytest
from PIL import Image
from support import ASTRONAUT, HOPPER, analyze, ffmpeg, mien, run, start_mien, table, wait_for

REGIONS = "--region left=0,0,320,240 --region right=320,0,256,240"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_batch_that_is_killed_and_run_again_gives_the_same_outputs(clip):
    good = [Path(f"in/p{i}/{name}") for i in range(8) for name in ("i.mp4", "i.mov", 'a, "b" 顔.mp4')]
    for path in good:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, path)
    Path("in/empty.mp4").touch()
    Path("in/p3/corrupt.mp4").write_bytes(b"junk" * 999)

    def flags(out):
        return f"analyze in --out-dir {out} --summary {out}/s.csv --events {out}/e.csv --report {out}/r.html"

    whole = mien(flags("whole"), code=1)
    assert "in/empty.mp4: the file is empty" in whole.stderr and "in/p3/corrupt.mp4: " in whole.stderr
    assert "24 of 26 inputs done, 2 failed; 2160 frames, 100.0% with a face" in whole.stderr
    for path in good:
        assert list(pd.read_csv(f"whole/{path}.csv").source) == [str(path)] * 90

    killed = start_mien(flags("broken"))
    wait_for(Path("broken/in/p1/i.mp4.csv").exists)
    killed.kill()
    killed.communicate()
    for _ in range(2):
        assert "of them before" in mien(flags("broken"), code=1).stderr
        assert contents("broken") == contents("whole")


def test_nothing_is_replaced_without_force(clip):
    shutil.copy(clip, "a.mp4")
    Path("mine.csv").write_text("mine")
    assert "--force" in mien("analyze a.mp4 -o mine.csv", code=2).stderr
    mien("analyze a.mp4 --out-dir out --summary mine.csv", code=1)
    assert Path("mine.csv").read_text() == "mine"
    assert "other settings" in mien("analyze a.mp4 --out-dir out --fps 1", code=1).stderr
    assert "is an input" in mien("analyze a.mp4 --overlay a.mp4 --force", code=2).stderr
    mien("analyze a.mp4 --out-dir out --fps 1 --force")
    assert len(pd.read_csv("out/a.mp4.csv")) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_is_named_partial(long_clip, stop):
    process = start_mien("analyze", long_clip, "-o out.csv")
    wait_for(lambda: Path("out.csv.partial").exists() and Path("out.csv.partial").stat().st_size > 0)
    process.send_signal(stop)
    process.communicate()
    assert process.returncode != 0 and os.listdir() == ["out.csv.partial"]


def test_files_in_parallel_come_out_in_order(clip, dyad):
    inputs = [dyad, HOPPER, clip, ASTRONAUT]
    assert mien("analyze -j 4", inputs).stdout == mien("analyze -j 1", inputs).stdout


def test_a_full_disk_is_an_error(clip):
    assert "No space left" in mien("analyze", clip, "-o /dev/full", code=1).stderr


def test_regions_have_a_row_in_every_frame(dyad):
    rows = analyze(dyad, REGIONS)
    assert list(rows.region) == ["left", "right"] * 90
    right = rows[rows.region == "right"]
    assert right.success.iloc[0] == 0 and right.success.iloc[-1] == 1


def test_json_lines_hold_the_same_numbers_and_the_run_is_recorded(dyad):
    mien("analyze", dyad, "-o out.jsonl --landmarks --aus 12,45")
    faces = [face for line in open("out.jsonl") for face in json.loads(line)["faces"]]
    rows = analyze(dyad, "--landmarks --aus 12,45")
    assert list(rows.filter(like="AU")) == ["AU12_p", "AU12_c", "AU45_c", "AU12_r", "AU45_r"]
    assert [face["AU12_p"] for face in faces] == pytest.approx(list(rows.AU12_p), abs=1e-9)
    assert [face["landmarks"][30][1] for face in faces] == pytest.approx(list(rows.y_30))
    record = json.loads(Path("out.jsonl.run.json").read_text())
    assert record["model"]["checksum"] == table(mien("models")).checksum[0]
    assert record["settings"]["options"]["action_units"] == [12, 45]


def test_events_and_summary_follow_the_rows(clip):
    ffmpeg("-i", clip, "-vf", ["drawbox=t=fill:enable='between(n,30,44)'"], "gap.mp4")
    rows = analyze("gap.mp4 --events e.csv --summary s.csv")
    seen = rows[rows.success == 1]
    smiles = pd.read_csv("e.csv").query("au == 'AU12'")
    assert list(smiles.onset) == pytest.approx([0, seen.timestamp[seen.frame > 30].min()], abs=1e-3)
    assert list(smiles.offset) == [1, 3] and smiles.peak.between(smiles.onset, smiles.offset).all()
    summary = pd.read_csv("s.csv").set_index("au")
    assert summary.episodes["AU12"] == 2 and summary.frames["AU12"] == len(seen)
    for unit in ("AU04", "AU06", "AU25"):
        assert summary.share_present[unit] == pytest.approx(seen[f"{unit}_c"].mean(), abs=1e-3)
        assert summary.mean_intensity[unit] == pytest.approx(seen[f"{unit}_r"].mean(), abs=1e-2)


def test_hostile_names_stay_text(clip):
    for name in ("=cmd.mp4", "<b>.mp4"):
        shutil.copy(clip, name)
    rows = analyze("=cmd.mp4 <b>.mp4 --events e.csv --summary s.csv --report r.html --region @<i>=0,0,320,240")
    for written in (rows, pd.read_csv("e.csv"), pd.read_csv("s.csv")):
        assert set(written.source) == {"'=cmd.mp4", "<b>.mp4"} and set(written.region) == {"'@<i>"}
    page = Path("r.html").read_text()
    assert "<b>" not in page and "<i>" not in page and "\\u003cb>.mp4" in page


def test_overlays(clip):
    row = analyze(ASTRONAUT, "--overlay face.png --landmarks").iloc[0]
    red, green, _ = Image.open("face.png").getpixel((round(row.x_30), round(row.y_30)))
    assert green > red + 30
    mien("analyze", clip, "--overlay out.mp4 --start 1")
    probe = "ffprobe -v error -count_frames -show_entries stream=nb_read_frames,duration -of csv=p=0 out.mp4"
    assert [float(value) for value in subprocess.check_output(probe.split()).split(b",")] == pytest.approx([2, 60], abs=0.01)


def test_bars():
    assert "Lip corner puller     ████████████████" in mien("analyze --bars", ASTRONAUT).stderr


def test_neutral_from_a_picture_a_range_and_a_table(clip, dyad):
    assert analyze(clip).AU12_c.all()
    assert not analyze(clip, "--neutral", ASTRONAUT).AU12_c.any()
    assert not analyze(clip, "--neutral 2-3").AU12_c.any()
    assert "several faces" in mien("analyze", dyad, "--neutral 2-3", code=1).stderr
    Path("n.csv").write_text(f"source;region;picture;start;end\n{dyad};left;{HOPPER};;\n{dyad};right;;2,5E+00;3\n")
    last = analyze(dyad, REGIONS, "--neutral n.csv").tail(2)
    assert list(last.AU12_c) == [1, 0] and last.filter(regex="_c$").iloc[1].sum() == 0
    assert "no row for it" in mien("analyze", clip, REGIONS, "--neutral n.csv", code=1).stderr





@pytest.mark.parametrize("command", ["mien", "mien analyze", "mien models", "mien bench", "mien-server", "mien-train"] + [
    f"mien-train {name}" for name in "fit evaluate study import reduce landmarks".split()])
def test_help_and_version(command):
    assert "Example:" in run(*command.split(), "--help").stdout
    assert run(*command.split(), "--version").stdout.startswith(command.split()[0] + " ")
