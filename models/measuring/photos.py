"""On held-out photos: faces found, landmarks, hidden parts, gaze and AUs."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import f1_score, roc_auc_score

from .served import Figures, Table, analyze, faces_at, grey, points_of

HEADLINE = [f"AU{number:02}" for number in (1, 2, 4, 5, 6, 7, 10, 12, 15, 17, 25, 26, 43)]
OTHERS = [f"AU{number:02}" for number in (9, 14, 18, 20, 24, 28)]


class HeldOut:
    """Every held-out photo's central face: its labels, and what the model finds. All tables are by path."""

    def __init__(self, data: Path, *flags: object) -> None:
        self.data, self.flags = data, flags
        self.boxes = pd.read_csv(data / "boxes.csv", index_col="path").query("split == 'dev' and central == 1")
        self.labels, self.marks, self.shapes = (
            pd.read_csv(data / name, index_col="path").reindex(self.boxes.index)
            for name in ("dev.csv", "landmarks.csv", "blendshapes.csv"))
        self.found = self._analyze([data / path for path in self.boxes.index])

    def _analyze(self, paths: list[Path]) -> Table:
        return faces_at(paths, self.boxes.x + 1j * self.boxes.y, "--landmarks", *self.flags).set_index(self.boxes.index)

    def changed(self, change: Callable[[Any], Any], scratch: Path) -> Table:
        """What the model finds once `change` has been made to each photo's greys."""
        paths = [scratch / f"{i}.jpg" for i in range(len(self.boxes))]
        for name, path in zip(self.boxes.index, paths, strict=True):
            Image.fromarray(change(grey(self.data / name))).save(path, quality=100)
        return self._analyze(paths)

    def skin_thirds(self) -> Any:
        """0 for the darkest third of the faces as photographed, to 2 for the lightest."""
        tones = [grey(self.data / path)[190:290, 180:268].mean() for path in self.boxes.index]
        return pd.qcut(pd.Series(tones, self.boxes.index), 3, labels=False)


def dimmer() -> Callable[[Any], Any]:
    """A fifth of the brightness, with noise of 2 grey levels."""
    noise = np.random.default_rng(0)
    return lambda pixels: (pixels / 5 + 2 * noise.standard_normal(pixels.shape, "f4")).round().clip(0, 255).astype("u1")


def found_when_rolled(photos: HeldOut, scratch: Path, degrees: int) -> float:
    """Each photo is turned about its middle, which is near enough to the face's."""
    rolled = photos.changed(lambda pixels: np.asarray(Image.fromarray(pixels).rotate(degrees, Image.BILINEAR)), scratch)
    return float(rolled.box_x.notna().mean())


def faces_found(photos: HeldOut, in_dim_light: Table) -> Figures:
    dim = in_dim_light.box_x.notna()
    thirds = dim.groupby(photos.skin_thirds()).mean()
    return {"found": photos.found.box_x.notna().mean(), "dim": dim.mean(), "dim, darkest third": thirds[0],
            "dim, lightest third": thirds[2]}


def false_faces(data: Path) -> Figures:
    """On the pictures of things that training kept back."""
    things = [path for path in sorted(data.glob("no_people/*.jpg")) if zlib.crc32(path.name.encode()) % 6 == 0]
    return {"pictures": len(things), "with a face": analyze(*things).dropna(subset="box_x").source.nunique()}


def landmark_errors(photos: HeldOut) -> Any:
    """For each photo, the mean distance from the labels over the larger side of their bounding box."""
    truth = points_of(photos.marks)
    size = np.maximum(np.ptp(truth.real, axis=1), np.ptp(truth.imag, axis=1))
    return pd.Series(np.abs(points_of(photos.found) - truth).mean(axis=1) / size, photos.boxes.index)


def landmarks(photos: HeldOut) -> Figures:
    errors, yaw = landmark_errors(photos), photos.marks.yaw_deg.abs()
    figures = {f"yaw {low} to {low + 15}": errors[yaw.between(low, low + 15)].mean() for low in (0, 15, 30, 45)}
    angles = {name: (photos.found[name] - photos.marks[name]).abs().mean() for name in ("yaw_deg", "pitch_deg")}
    return {"all": errors.mean(), **figures, "not found": int((yaw.notna() & errors.isna()).sum()), **angles}


def hidden_parts(photos: HeldOut) -> Figures:
    figures = {}
    for part, column in ("brows", "AU04_p"), ("eyes", "AU43_p"), ("mouth", "AU12_p"):
        answered, hidden = photos.found[column].notna(), photos.labels[f"{part}_hidden"]
        figures[f"hidden {part} left empty"] = 1 - answered[hidden == 1].mean()
        figures[f"visible {part} answered"] = answered[(hidden == 0) & (photos.marks.yaw_deg.abs() <= 45)].mean()
    return figures


def gaze(photos: HeldOut) -> Figures:
    """The correlation with the labels' head pose plus 30 degrees for each unit of their eye direction."""
    shapes, marks = photos.shapes, photos.marks
    across = shapes.eyeLookOutLeft - shapes.eyeLookInLeft + shapes.eyeLookInRight - shapes.eyeLookOutRight
    up = shapes.eyeLookUpLeft + shapes.eyeLookUpRight - shapes.eyeLookDownLeft - shapes.eyeLookDownRight
    return {"yaw": photos.found.gaze_yaw_deg.corr(marks.yaw_deg + 15 * across),
            "pitch": photos.found.gaze_pitch_deg.corr(marks.pitch_deg + 15 * up),
            "answered": photos.found.gaze_yaw_deg[marks.yaw_deg.notna()].notna().mean()}


def unit_scores(labels: Table, found: Table, units: list[str] = HEADLINE) -> Table:
    """By AU. One with too few of either class has no AUC or F1."""
    scores = {}
    for unit in units:
        labelled = labels[f"{unit}_c"].dropna()
        answers = found.loc[labelled.index].dropna(subset=f"{unit}_p")
        truth = labelled[answers.index]
        scores[unit] = {"labelled": len(labelled), "answered": len(truth), "positives": truth.sum()}
        if 0 < truth.sum() < len(truth):
            scores[unit] |= {"auc": roc_auc_score(truth, answers[f"{unit}_p"]),
                             "f1": f1_score(truth, answers[f"{unit}_c"]),
                             "false_positives": answers[f"{unit}_c"][truth == 0].mean()}
    return pd.DataFrame(scores).T


def mean_scores(labels: Table, found: Table, units: list[str] = HEADLINE) -> Figures:
    scores = unit_scores(labels, found, units)
    return {"photos": len(labels), "found": found.box_x[labels.index].notna().mean(),
            "answered": scores.answered.sum() / scores.labelled.sum(), "AUs scored": scores.auc.count(),
            "auc": scores.auc.mean(), "f1": scores.f1.mean(), "false positives": scores.false_positives.mean()}


def by_group(photos: HeldOut, in_dim_light: Table) -> Table:
    labels = photos.labels.dropna(subset="subject")
    groups = {name: labels[name] for name in ("kind", "gender", "race") if name in labels}
    if "age" in labels:
        years = labels.age.str.extract(r"(\d+)")[0].astype(int)
        groups["age"] = pd.cut(years, [0, 3, 10, 20, 40, 60, 200], right=False)
    groups["yaw"] = pd.cut(photos.marks.yaw_deg.abs().fillna(999), [0, 15, 30, 45, 90, 1000], right=False)
    groups["skin third"] = photos.skin_thirds()
    rows = {"all": mean_scores(labels, photos.found), "all, in dim light": mean_scores(labels, in_dim_light)}
    for name, values in groups.items():
        for value, members in labels.groupby(values[labels.index]):
            rows[f"{name} {value}"] = mean_scores(members, photos.found)
    return pd.DataFrame(rows).T
