"""On people who were photographed at rest and smiling, looking into the lens."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from .served import Figures, analyze, faces_at, grey, points_of, write_video

CENTRE = 224 + 240j


def at_rest_and_smiling(data: Path, scratch: Path) -> Figures:
    neutral, smiling = (sorted(data.glob(f"posed/*_{pose}.jpg")) for pose in ("neutral", "smiling"))
    pictures, table = neutral + smiling, scratch / "neutral.csv"
    pd.DataFrame({"source": pictures, "picture": 2 * neutral}).to_csv(table, index=False)
    truth = [0] * len(neutral) + [1] * len(smiling)
    plain, calibrated = faces_at(pictures, CENTRE), faces_at(pictures, CENTRE, "--neutral", table)
    at_rest = plain.head(len(neutral)).filter(regex="_c$").mean().nlargest(3)
    return {"most present at rest": at_rest.max(), **{f"{name[:4]} at rest": share for name, share in at_rest.items()},
            "smile auc": roc_auc_score(truth, plain.AU12_p.fillna(0)),
            "smile auc with --neutral": roc_auc_score(truth, calibrated.AU12_p.fillna(0)),
            "cells answered": plain.filter(regex="_p$").notna().mean().mean(),
            "gaze off the lens": np.hypot(plain.gaze_yaw_deg, plain.gaze_pitch_deg).mean()}


def cuts(data: Path, scratch: Path) -> Figures:
    """Each person is shown for two seconds, in the same place and light as the one before."""
    frames = np.stack([grey(path) for path in sorted(data.glob("posed/*_neutral.jpg"))])
    rows = analyze(write_video(frames.repeat(2, axis=0), scratch / "cuts.nut", rate=1))
    return {"people": len(frames), "ids": rows.face_id.nunique()}


def jitter(data: Path, scratch: Path, *flags: object) -> Figures:
    """From frame to frame of a still face with noise of 4 grey levels."""
    noise, steps, flips = np.random.default_rng(0), [], []
    for path in sorted(data.glob("posed/*.jpg"))[::25]:
        frames = (grey(path) + 4 * noise.standard_normal((60, 448, 448), "f4")).round().clip(0, 255).astype("u1")
        rows = analyze(write_video(frames, scratch / "still.nut"), "--landmarks", *flags).iloc[15:]
        steps.append(np.abs(np.diff(points_of(rows), axis=0)).mean() / rows.box_width.mean())
        flips.append(rows.filter(regex="_c$").diff().abs().mean().mean())
    return {"landmark step, percent of width": 100 * float(np.mean(steps)), "flags that flip": float(np.mean(flips))}
