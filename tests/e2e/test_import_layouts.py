"""Where copies of BP4D and DISFA differ."""

import shutil
from pathlib import Path

import pandas as pd
from support import HOPPER, ffmpeg, train


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_each_bp4d_sequence_is_matched_by_its_own_numbering():
    for task, pictures, frames in (("T1", [0, 1, 2], [1, 2]), ("T2", [1, 2, 3], [1, 2]), ("T3", [0, 1, 2], [0, 1])):
        Path(f"set/F001/{task}").mkdir(parents=True)
        for number in pictures:
            shutil.copy(HOPPER, f"set/F001/{task}/{number:04}.jpg")
        write(f"set/AU_OCC/F001_{task}.csv", f"0,12\n{frames[0]},0\n{frames[1]},1\n")
    write("set/AU_INT/AU12/F001_T1_AU12.csv", "1,9\n2,3\n")
    summary = train("import bp4d set -o m.csv").stdout
    rows = pd.read_csv("m.csv")
    assert [path[9:-4] for path in rows.query("AU12_c == 1").path] == ["T1/0001", "T2/0002", "T3/0001"]
    assert list(rows.AU12_r.fillna(-1)) == [-1, 3, -1, -1, -1, -1]
    assert "1 sequence(s), F001_T1 first: the pictures count from 0" in summary
    assert "2 sequence(s), F001_T2 first: the pictures and labels count alike" in summary


def test_disfa_takes_the_right_camera_where_there_is_no_left(clip):
    for subject in ("SN001", "SN002"):
        write(f"set/{subject}_au12.txt", "1,0\n2,4\n")
    for name in ("LeftVideoSN001", "RightVideoSN001", "RightVideoSN002"):
        ffmpeg("-i", clip, f"-frames 2 set/{name}_comp.avi")
    assert "1 subject(s) have no left" in train("import disfa set -o m.csv").stdout
    assert list(pd.read_csv("m.csv").path.unique()) == ["set/LeftVideoSN001_comp.avi", "set/RightVideoSN002_comp.avi"]
