"""From recordings and stimulus onsets to a tidy, time-locked table and a figure.

Usage: time_locked.py RECORDINGS TRIALS.csv OUT

TRIALS.csv has a row for each trial: participant, condition, recording (a file in the folder RECORDINGS) and onset
(seconds from that file's start). It writes OUT/time_locked.csv and OUT/time_locked.png.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import mien
import numpy as np
import pandas as pd

AUS = [4, 6, 12]
BEFORE, AFTER, STEP = 1.0, 2.0, 0.1  # Seconds.


def time_locked(recordings: Path, trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial, AU and step of time, with the change from the trial's own baseline."""
    trials = trials.assign(
        source=[str(recordings / name) for name in trials.recording],
        trial=trials.groupby("participant").cumcount() + 1,
    )
    frames = mien.analyze(trials.source.unique(), aus=AUS, max_faces=1)
    windows = []
    for trial in trials.itertuples():
        own = frames[frames.source == trial.source]
        # Each step is named by its start, so the baseline holds nothing from after the onset.
        steps = np.floor((own.timestamp - trial.onset) / STEP + 1e-3).astype(int)
        window = (
            own.filter(regex="_p$").groupby(steps).mean().reindex(range(-round(BEFORE / STEP), round(AFTER / STEP)))
        )
        window = window.rename(columns=lambda name: name[:-2]).assign(time=(window.index * STEP).to_numpy().round(3))
        tidy = window.melt("time", var_name="au", value_name="probability")
        baseline = tidy[tidy.time < 0].groupby("au").probability.mean()
        tidy["change"] = tidy.probability - tidy.au.map(baseline)
        windows.append(tidy.assign(participant=trial.participant, condition=trial.condition, trial=trial.trial))
    return pd.concat(windows)[["participant", "condition", "trial", "au", "time", "probability", "change"]]


def draw(table: pd.DataFrame, path: Path) -> None:
    """Means and standard errors over participants, whose own trials are averaged first."""
    by_person = table.groupby(["au", "condition", "time", "participant"]).change.mean()
    curves = by_person.groupby(["au", "condition", "time"]).agg(["mean", "sem"]).reset_index()
    figure, axes = plt.subplots(1, len(AUS), sharey=True, figsize=(10, 3), constrained_layout=True)
    for panel, (au, rows) in zip(axes, curves.groupby("au"), strict=True):
        for condition, curve in rows.groupby("condition"):
            panel.plot(curve.time, curve["mean"], label=condition)
            panel.fill_between(curve.time, curve["mean"] - curve["sem"], curve["mean"] + curve["sem"], alpha=0.2)
        panel.axvline(0, color="grey", linewidth=0.5)
        panel.set(title=au, xlabel="Seconds from the onset")
    axes[0].set_ylabel("Change in probability")
    axes[0].legend()
    figure.savefig(path, dpi=150)


def main(recordings: Path, trials: Path, out: Path) -> None:
    table = time_locked(recordings, pd.read_csv(trials, dtype={"participant": str}))
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(out / "time_locked.csv", index=False, float_format="%.4f")
    draw(table, out / "time_locked.png")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
