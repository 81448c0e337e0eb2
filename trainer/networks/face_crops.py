"""The face network's training examples: a crop, and what it should say of it."""

import cmath
import math
import random
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from cover import PART_POINTS, Covers, random_view
from degrade import cut_off, lose_detail, relight
from geometry import OPPOSITE, Array, Pyramid, Similarity, as_pairs, lid_gap
from photos import ACTION_UNITS, Photo, frame_of
from torch import Tensor

CROP = (98, 114)
CROP_FROM_FRAME = Similarity(84, complex((CROP[0] - 1) / 2, 59))
# The brightness and contrast are taken from this part of a crop.
MIDDLE = (slice(CROP[1] // 4, CROP[1] // 4 + CROP[1] // 2), slice(CROP[0] // 4, CROP[0] // 4 + CROP[0] // 2))
PART_OF_UNIT = np.array([0 if unit in (1, 2, 4) else 1 if unit in (5, 6, 7, 9, 43) else 2 for unit in ACTION_UNITS])

_UNITS, _SMILE = len(ACTION_UNITS), ACTION_UNITS.index(12)
# Points are in pixels from the mean face, angles in degrees, and the roll is within the crop.
LABELS = {"points": 140, "pose": 3, "gaze": 2, "lids": 1, "face": 1, "hidden": 3, "units": _UNITS,
          "intensities": _UNITS, "blendshapes": 31, "person": 1, "acted": 1}
_ENDS = np.cumsum(list(LABELS.values())).tolist()
AT = {name: slice(end - size, end) for (name, size), end in zip(LABELS.items(), _ENDS, strict=True)}

# For two faces in one crop: the second's share of each row of pixels, and of each label, NaN for one that is lost.
LOWER_HALF = np.interp(np.arange(CROP[1]), [46, 60], [0, 1]).astype(np.float32)[:, None]
BELOW_THE_EYES = np.full(_ENDS[-1], np.nan)
BELOW_THE_EYES[AT["points"]] = np.repeat([np.nan] * 17 + [0] * 10 + [np.nan] * 9 + [0] * 12 + [1] * 20 + [0] * 2, 2)
BELOW_THE_EYES[AT["units"]] = BELOW_THE_EYES[AT["intensities"]] = np.where(
    np.isin(ACTION_UNITS, (6, 9)), np.nan, PART_OF_UNIT == 2)
BELOW_THE_EYES[AT["hidden"]], BELOW_THE_EYES[AT["lids"]] = (0, 0, 1), 0
IS_EXPRESSION = np.isin(np.arange(_ENDS[-1]), np.r_[AT["units"], AT["intensities"], AT["blendshapes"]])


def normalised(crop: Array) -> Array:
    """As the engine does it: a mean of 128 and a spread of 32, whatever the light."""
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(crop[MIDDLE]))
    gain = 32 / (spread + 1)
    return cv2.addWeighted(crop, gain, crop, 0, 128 - gain * mean)


def plain_crop(picture: Pyramid, frame: Similarity) -> tuple[Array, Similarity]:
    image_from_crop = Similarity.taking(CROP_FROM_FRAME.shift, frame.shift, frame.factor / CROP_FROM_FRAME.factor)
    return normalised(picture.warp(image_from_crop, CROP)), image_from_crop


def rough_frame(photo: Photo, mean: Array) -> Similarity:
    if photo.points is not None:
        return frame_of(photo.points, mean)
    box = photo.boxes[0]
    return Similarity(0.94 * box.size, box.centre - 0.05j * box.size)


@dataclass(frozen=True)
class Shake:
    """How a crop differs from the one that the landmarks ask for."""

    change: Similarity
    stretch: float
    # -1 mirrors it.
    side: int

    @staticmethod
    def by(amount: float) -> "Shake":
        factor = cmath.exp(complex(random.gauss(0, 1.5 * amount), random.gauss(0, 2.2 * amount)))
        shift = amount * complex(random.gauss(0, 1), random.gauss(0, 1))
        return Shake(Similarity(factor, shift), math.exp(random.gauss(0, 0.035)), random.choice((1, -1)))

    def crop(self, picture: Pyramid, frame: Similarity) -> tuple[Array, Similarity]:
        view = Similarity.taking(CROP_FROM_FRAME.shift, frame(self.change.shift),
                                 frame.factor * self.change.factor / CROP_FROM_FRAME.factor)
        pixels = picture.warp(view, CROP, largest_step=random.uniform(1.4, 2.2), stretch=self.stretch)
        return pixels[:, :: self.side].copy(), view


def _usual_shake() -> Shake:
    return Shake.by(random.choices((0.015, 0.03, 0.11), (4, 4, 1.5))[0])


def presence(intensities: Array) -> Array:
    """The chance that an AU is there. An intensity of 1 or 1.5 is a face on which two passes differed."""
    return np.asarray(np.interp(intensities, [0, 1, 1.5, 2, 3], [0, 0.45, 0.6, 0.93, 1]))


def _share(photo: Photo) -> float:
    """Rare AUs, turned faces and covered ones come up more often."""
    rare = any(value >= 2 for unit, value in zip(ACTION_UNITS, photo.intensities, strict=True)
               if unit not in (6, 12, 25, 26, 43))
    return float(1 + 0.8 * rare + (abs(photo.pose_deg[0]) > 40) + 0.7 * (photo.hidden == 1).any())


def _mismatch(photo: Photo, other: Photo) -> float:
    """Their poses should agree, and so should their smiles, which the brows help to tell from grimaces."""
    smiles = (photo.intensities[_SMILE] >= 2) != (other.intensities[_SMILE] >= 2)
    return float(np.nan_to_num(abs(photo.pose_deg - other.pose_deg).sum(), nan=999) + 50 * smiles)


@dataclass
class FaceCrops:
    photos: list[Photo]
    acted: list[Photo]
    mistakes: list[tuple[Pyramid, Similarity]]
    things: list[Pyramid]
    covers: Covers
    mean: Array
    # A teacher's opinion of each photo's AUs, by name.
    opinions: dict[str, Array]
    mixed_share: float = 0.22

    def __post_init__(self) -> None:
        self.people = {photo.name: i for i, photo in enumerate(self.photos)}
        self.shares = np.cumsum([_share(photo) for photo in self.photos]).tolist()
        self.mean_in_crop = CROP_FROM_FRAME(self.mean)

    def batch(self, photos: int, acted: int, others: int) -> tuple[Tensor, Tensor]:
        labels = np.full((photos + acted + others, _ENDS[-1]), np.nan, np.float32)
        labels[:, AT["face"].start] = np.arange(len(labels)) < photos + acted
        crops = [self._real(row) for row in labels[:photos]]
        crops += [self._face(random.choice(self.acted), _usual_shake(), row, True) for row in labels[photos:][:acted]]
        crops += [self._no_face() for _ in range(others)]
        crops = [normalised(relight(lose_detail(crop, 0.3) if random.random() < 0.65 else crop)) for crop in crops]
        return torch.from_numpy(np.stack(crops)), torch.from_numpy(labels)

    def _real(self, row: Array) -> Array:
        photo, other, *more = random.choices(self.photos, cum_weights=self.shares, k=8)
        if random.random() > self.mixed_share or np.isnan(photo.pose_deg[0]):
            return self._face(photo, _usual_shake(), row, False)
        # Two faces in one, so that an AU cannot be told from who it is.
        other = min((other, *more), key=lambda one: _mismatch(photo, one))
        shake, other_row = Shake.by(0.028), row.copy()
        first, second = (normalised(self._face(face, shake, labels, False, plain=True))
                         for face, labels in ((photo, row), (other, other_row)))
        if random.random() < 0.6:
            share, weight = BELOW_THE_EYES, np.repeat(LOWER_HALF, CROP[0], axis=1)
        else:
            amount = random.uniform(0.1, 0.5)
            share, weight = np.where(IS_EXPRESSION, amount, np.nan), np.full(first.shape, amount, np.float32)
        row[:] = np.where(share == 0, row, np.where(share == 1, other_row, row + share * (other_row - row)))
        row[AT["face"]], row[AT["acted"]] = 1, 0
        return cv2.blendLinear(second, first, weight, 1 - weight)

    def _no_face(self) -> Array:
        kind = random.random()
        if kind < 0.5:
            return Shake.by(0.05).crop(*random.choice(self.mistakes))[0]
        if kind < 0.6:
            return random_view(random.choice(self.things), CROP, 0.3, 3)
        photo = random.choice(self.photos)
        frame = rough_frame(photo, self.mean)
        if kind < 0.65:
            return self.covers.blot_out(Shake.by(0.08).crop(photo.picture, frame)[0])
        # A face that is upside down or far too small, or a part of one, or what is beside it.
        way = cmath.rect(1, random.uniform(-math.pi, math.pi))
        turned = cmath.rect(1, random.uniform(1.4, 2 * math.pi - 1.4))
        factor, shift = random.choice(((turned, 0), (random.uniform(2, 3.2), 0.5 * way), (1, 0.9 * way),
                                       (random.uniform(0.2, 0.45), random.uniform(0.1, 0.7) * way)))
        if any(abs(box.centre - frame(shift)) < 0.6 * box.size for box in photo.boxes[1:]):
            return self._no_face()
        return Shake.by(0.04).crop(photo.picture, Similarity(frame.factor * factor, frame(shift)))[0]

    def _face(self, photo: Photo, shake: Shake, row: Array, acted: bool, plain: bool = False) -> Array:
        crop, view = shake.crop(photo.picture, rough_frame(photo, self.mean))
        stretch, side = shake.stretch, shake.side
        hidden, intensities = photo.hidden.copy(), photo.intensities.copy()
        covered = np.zeros(3)
        if photo.points is not None:
            points = view.inverse()(photo.points) - CROP_FROM_FRAME.shift.real
            points = side * stretch * points.real + 1j * points.imag + CROP_FROM_FRAME.shift.real
            points = points if side == 1 else points[OPPOSITE]
            crop, covered = (crop, covered) if plain else self._obstruct(crop, points)
            row[AT["points"]] = as_pairs(points - self.mean_in_crop).ravel()
            yaw, pitch, roll = photo.pose_deg
            row[AT["pose"]] = side * yaw, pitch, side * (roll - math.degrees(cmath.phase(view.factor)))
            if covered[1] < 0.2 and hidden[1] != 1 and not np.isnan(yaw):
                row[AT["lids"]] = np.clip(lid_gap(photo.points), 0, 0.6)
                if row[AT["lids"]] > 0.1:
                    row[AT["gaze"]] = photo.gaze_deg * (side, 1)
        hidden[(covered > 0.3) & (hidden != 1)] = np.nan
        hidden[covered > 0.65] = 1
        units = presence(intensities)
        if not acted and photo.name in self.opinions:
            opinion = self.opinions[photo.name]
            units = np.where(np.isnan(units), opinion, 0.65 * units + 0.35 * opinion)
        unseen = ((covered > 0.3) | (hidden == 1))[PART_OF_UNIT]
        units[unseen] = intensities[unseen] = np.nan
        row[AT["hidden"]], row[AT["units"]], row[AT["intensities"]] = hidden, units, intensities
        row[AT["acted"]] = acted
        if covered[1:].min() > 0.65:
            row[AT["face"]] = np.nan
        if covered.max() < 0.3:
            row[AT["blendshapes"]], row[AT["person"]] = photo.blendshapes, self.people[photo.name]
        return crop

    def _obstruct(self, crop: Array, points: Array) -> tuple[Array, Array]:
        kind = random.random()
        if kind < 0.16:
            return self.covers.apply(crop, points)
        if kind > 0.23:
            return crop, np.zeros(3)
        # The picture ends close around the face, or across it on one side.
        deep = random.randrange(6)
        cuts = [random.uniform(0, 0.45 if side == deep else 0.2) * CROP[side % 2] for side in range(4)]
        left, top, right, bottom = cuts[0], cuts[1], CROP[0] - cuts[2], CROP[1] - cuts[3]
        outside = (points.real < left) | (points.real > right) | (points.imag < top) | (points.imag > bottom)
        return cut_off(crop, left, top, right, bottom), np.array([outside[at].mean() for at in PART_POINTS])
