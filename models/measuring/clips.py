"""On video: expressions, blinks, face ids and trimming."""

from pathlib import Path

import numpy as np
import pandas as pd

from .served import Figures, Table, analyze, ffmpeg

ACTED = "clips/acted_640x480.mp4"
PARTS = {"happy": (64, 120), "angry": (121, 187), "disgusted": (188, 258), "fearful": (259, 324)}


def acted(data: Path) -> Figures:
    plain, calibrated = analyze(data / ACTED), analyze(data / ACTED, "--neutral", "0-2")

    def present(rows: Table, unit: str, *parts: str) -> float:
        frames = np.logical_or.reduce([rows.frame.between(*PARTS[part]) for part in parts])
        return float(rows[f"{unit}_c"][frames].fillna(0).mean())

    return {"AU12 when happy": present(plain, "AU12", "happy"),
            "AU12 in grimaces": present(plain, "AU12", "disgusted", "fearful"),
            "AU04 when angry": present(plain, "AU04", "angry"),
            "AU04 when angry, with --neutral": present(calibrated, "AU04", "angry"),
            "judged": plain.success.mean(), "ids": plain.face_id.nunique()}


def blinks(data: Path, scratch: Path, every: int = 1) -> Figures:
    """A blink is a run of AU45_c within four frames of a labelled one. `every` 2 halves the frame rate."""
    hits = misses = false = 0
    for clip, labels in pd.read_csv(data / "clips/blinks.csv").groupby("clip"):
        path = data / "clips" / clip
        if every > 1:
            ffmpeg("-i", path, "-an", "-vf", f"framestep={every}", "-c:v", "rawvideo", path := scratch / "slow.nut")
        rows = analyze(path, "--aus", 45)
        on = rows.AU45_c == 1
        frames = ((rows.frame - 1) * every + 1)[on].groupby((~on).cumsum()[on])
        runs = list(zip(frames.min(), frames.max(), strict=True))
        for label in labels.itertuples():
            match = next((run for run in runs if run[0] - 4 <= label.frame <= run[1] + 4), None)
            if match:
                runs.remove(match)
            hits += bool(label.certain and match)
            misses += bool(label.certain and not match)
        false += len(runs)
    return {"found": hits, "missed": misses, "false": false, "f1": 2 * hits / (2 * hits + misses + false)}


def ids(data: Path, scratch: Path) -> Figures:
    clips = data / "clips"
    ffmpeg("-i", clips / "speech_swiz3n.mpg", "-i", clips / "speech_lbax4n.mpg", "-an", "-filter_complex",
           "xfade=duration=1:offset=1", "-c:v", "rawvideo", scratch / "fade.nut")
    names = "turning_pair.mp4", "second_face_at_1s.mp4", "speech_one_minute.mp4", "signing_eat.mkv"
    return {path.stem: analyze(path).face_id.nunique() for path in [scratch / "fade.nut", *(clips / n for n in names)]}


def trimming(data: Path) -> Figures:
    """Of the presence flags from a second after a cut, the share that differ from the whole clip's."""
    differences = []
    for clip, start in (ACTED, 3), (ACTED, 7), ("clips/speech_one_minute.mp4", 40):
        whole, late = (analyze(data / clip, *flags).set_index("frame") for flags in ((), ("--start", start)))
        late = late[late.timestamp >= start + 1].filter(regex="_c$")
        differences.append((late - whole.loc[late.index, late.columns]).abs().mean().mean())
    return {"flags that differ": float(np.mean(differences))}
