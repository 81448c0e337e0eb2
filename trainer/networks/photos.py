"""The training folder: labelled photos of faces, pictures of things, and hands."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from geometry import LANDMARKS, OPPOSITE, Array, Pyramid, Similarity

ACTION_UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 18, 20, 24, 25, 26, 28, 43)
PARTS = ("brows", "eyes", "mouth")
# A cat (CC0) that Debian's python3-imageio ships: the only furry face among the negatives.
CAT = Path("/usr/lib/python3/dist-packages/imageio/resources/images/chelsea.png")


def read_grey(path: Path) -> Array:
    pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise SystemExit(f"cannot read {path}")
    return pixels


def is_kept_back(name: str) -> bool:
    """One picture in six stays unseen by the networks, so that thresholds can be set on it."""
    return zlib.crc32(name.encode()) % 6 == 0


@dataclass
class Box:
    centre: complex
    size: float
    certain: bool


@dataclass
class Photo:
    """Labels are of the central face, whose box is first. Those that are unknown are NaN."""

    path: Path
    name: str
    boxes: list[Box]
    # The landmarks, then the irises.
    points: Array | None
    pose_deg: Array
    gaze_deg: Array
    blendshapes: Array
    intensities: Array
    hidden: Array

    @cached_property
    def picture(self) -> Pyramid:
        return Pyramid(read_grey(self.path))


def gaze_labels(marks: pd.DataFrame, shapes: pd.DataFrame) -> Array:
    """The head's direction plus the eyes' in the head.

    The degrees for a unit of blendshape are those at which the eyes make up for the head's turn in portraits.
    Most people in a photo look into the lens, so the median is taken as zero.
    """
    across = shapes.eyeLookOutLeft - shapes.eyeLookInLeft + shapes.eyeLookInRight - shapes.eyeLookOutRight
    up = shapes.eyeLookUpLeft + shapes.eyeLookUpRight - shapes.eyeLookDownLeft - shapes.eyeLookDownRight
    gaze = np.c_[marks.yaw_deg + 33 * across / 2, marks.pitch_deg + 40 * up / 2]
    open_eyed = (marks.split == "train") & (shapes.eyeBlinkLeft + shapes.eyeBlinkRight < 0.5)
    return np.asarray(gaze - np.median(gaze[open_eyed], axis=0))


def read_photos(folder: Path, split: str = "train") -> list[Photo]:
    boxes = pd.read_csv(folder / "boxes.csv").query("split == @split").sort_values("central", ascending=False)
    marks = pd.read_csv(folder / "landmarks.csv", index_col="path")
    shapes = pd.read_csv(folder / "blendshapes.csv", index_col="path").loc[marks.index]
    names = sorted(set(boxes.path))
    labels = pd.read_csv(folder / f"{split}.csv", index_col="path").reindex(names)
    gaze = pd.DataFrame(gaze_labels(marks, shapes), index=marks.index).reindex(names).to_numpy()
    marks = marks.reindex(names)
    points = marks.filter(regex="^(iris_)?x_").to_numpy() + 1j * marks.filter(regex="^(iris_)?y_").to_numpy()
    # Both sides together, so that a mirrored face has the same labels.
    sideless = shapes.columns.str.replace("(Left|Right)$", "", regex=True)
    both_sides = shapes.T.groupby(sideless).mean().T.reindex(names).to_numpy()
    boxes_of: dict[str, list[Box]] = {name: [] for name in names}
    for name, x, y, size, score in boxes[["path", "x", "y", "size", "score"]].to_numpy():
        boxes_of[name].append(Box(complex(x, y), size, score >= 0.6))
    pose = marks[["yaw_deg", "pitch_deg", "roll_deg"]].to_numpy()
    intensities = labels[[f"AU{unit:02}_r" for unit in ACTION_UNITS]].to_numpy()
    hidden = labels[[f"{part}_hidden" for part in PARTS]].to_numpy()
    return [Photo(folder / name, name, boxes_of[name], None if np.isnan(points[i, 0]) else points[i], pose[i],
                  gaze[i], both_sides[i], intensities[i], hidden[i]) for i, name in enumerate(names)]


def read_things(folder: Path, kept_back: bool = False) -> list[Pyramid]:
    paths = [path for path in sorted((folder / "no_people").glob("*.jpg")) if is_kept_back(path.name) == kept_back]
    return [Pyramid(read_grey(path)) for path in paths] + ([] if kept_back else [Pyramid(read_grey(CAT))] * 25)


def mean_face(photos: list[Photo]) -> Array:
    """The average frontal face's points, symmetric, with its landmarks centred on 0 and 1 from jaw to jaw."""
    mean = np.mean([p.points for p in photos if p.points is not None and abs(p.pose_deg[0]) < 10], axis=0)
    mean -= mean[:LANDMARKS].mean()
    mean = (mean - mean[OPPOSITE].conj()) / 2
    return np.asarray(mean / np.ptp(mean.real))


def frame_of(points: Array, mean: Array) -> Similarity:
    """Maps the mean face onto this one. A turned face is narrow, and is sized by its height instead."""
    mean, points = mean[:LANDMARKS], points[:LANDMARKS]
    frame = Similarity.fit(mean, points)
    tallness = frame.inverse()(points).imag @ mean.imag / (mean.imag @ mean.imag)
    return Similarity(frame.factor * max(1, 0.92 * float(tallness)), frame.shift)
