"""Makes the faces of photos act out AUs that photos seldom show.

The rig moves and shades the photo's own skin. What a rig cannot give is borrowed from photos of other people who
really do it: the creases, and the inside of the mouth.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from actions import LOWER_UNITS, Act, choose_act
from geometry import LANDMARKS, Array, Pyramid, as_pairs, lid_gap
from photos import ACTION_UNITS, Photo
from rig import Head, Rig, draw, normals

# The part of a photo that is re-enacted.
CORNER, SIDE = 96 + 96j, 256
# Where each AU creases the skin: x (mirrored), y, and their spreads, in the rig's centimetres.
CREASES = {1: (0, 8.6, 2.4, 1.0), 2: (3, 8.6, 1.8, 0.9), 4: (0, 5.7, 0.8, 1.1), 6: (5.1, 2.8, 0.7, 1.0),
           9: (0.6, 3.2, 0.6, 1.0), 10: (2.9, -0.6, 0.6, 1.3), 12: (3.4, -1.8, 0.6, 1.6), 15: (3.2, -4.8, 0.6, 0.9),
           17: (0, -6.3, 1.5, 0.8)}
UPPER_LIP, LOWER_LIP = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
COLUMNS, ROWS = np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2)


@dataclass
class Sitter:
    photo: Photo
    pixels: Array
    points: Array
    head: Head

    def does(self, unit: int) -> float:
        return float(self.photo.intensities[ACTION_UNITS.index(unit)])

    def skin(self) -> float:
        x, y = as_pairs(self.points[29]).astype(int)
        return float(np.median(self.pixels[y - 10 : y + 30, x - 30 : x + 30])) + 1


def lips_part(points: Array) -> float:
    return float(((points[66] - points[62]) / (points[64] - points[60])).imag)


def _sample(pixels: Array, x: Array, y: Array) -> Array:
    return cv2.remap(pixels, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR,
                     borderMode=cv2.BORDER_REPLICATE)


def _height_at(x: Array, curve: Array) -> Array:
    order = curve.real.argsort()
    return np.asarray(np.interp(x, curve.real[order], curve.imag[order]))


def _around(points: Array, margin: int) -> tuple[slice, slice]:
    low, high = (pick(as_pairs(points), axis=0).astype(int) for pick in (np.min, np.max))
    return slice(max(0, low[1] - margin), high[1] + margin + 1), slice(max(0, low[0] - margin), high[0] + margin + 1)


class Stage:
    def __init__(self, kit: Path, photos: list[Photo]) -> None:
        self.rig = Rig(kit)
        self.sitters = [sitter for photo in photos
                        if abs(photo.pose_deg[0]) < 38 and (photo.hidden == 0).all() and (sitter := self._seat(photo))]
        frontal = [sitter for sitter in self.sitters if abs(sitter.photo.pose_deg[0]) < 20]
        self.creased = {unit: [s for s in frontal if s.does(unit) >= (2.5 if unit in (4, 6, 12) else 2)]
                        for unit in CREASES}
        self.smooth = {unit: [s for s in frontal if s.does(unit) == 0] for unit in CREASES}
        self.mouths = sorted((s for s in frontal if s.does(25) >= 2 and lips_part(s.points) > 0.06),
                             key=lambda s: lips_part(s.points))
        self.mouth_gaps = [lips_part(sitter.points) for sitter in self.mouths]
        x, y = np.abs(self.rig.neutral[:, 0]), self.rig.neutral[:, 1]
        self.crease_areas = {unit: np.exp(-(((x - cx) / sx) ** 2 + ((y - cy) / sy) ** 2) ** 1.5 / 4)
                             for unit, (cx, cy, sx, sy) in CREASES.items()}

    def cast(self, count: int) -> list[Photo]:
        # Faces with a resting mouth are scarce, and can act the most.
        shares = [3 if all(s.does(unit) == 0 for unit in LOWER_UNITS) else 1 for s in self.sitters]
        acted: list[Photo] = []
        while len(acted) < count:
            for sitter in random.choices(self.sitters, shares, k=count - len(acted)):
                if (act := choose_act(sitter.photo.intensities)).settles:
                    acted.append(self.perform(sitter, act))
        return acted

    def turned(self, photos: list[Photo], count: int) -> list[Photo]:
        """Faces that are turned already, turned on to profiles, for which there are no landmarks otherwise."""
        sitters = [sitter for photo in photos if abs(photo.pose_deg[0]) > 33 and (sitter := self._seat(photo))]
        return [self._turn(sitter) for sitter in random.choices(sitters, k=count)]

    def _seat(self, photo: Photo) -> Sitter | None:
        if photo.points is None:
            return None
        top, left, points = int(CORNER.imag), int(CORNER.real), photo.points - CORNER
        if as_pairs(points).min() <= 10 or as_pairs(points).max() >= SIDE - 10:
            return None
        pixels = photo.picture.levels[0][top : top + SIDE, left : left + SIDE]
        return Sitter(photo, pixels, points, self.rig.fit(points))

    def _turn(self, sitter: Sitter) -> Photo:
        before, head = sitter.photo, sitter.head
        yaw = before.pose_deg[0]
        more = np.sign(yaw) * min(random.uniform(10, 32), max(5, 85 - abs(yaw)))
        # About the near ear, so that the face comes to cover where it was.
        ground = head.vertices[:, 2] + 1j * head.vertices[:, 0]
        ear = ground[self.rig.landmarks[0 if yaw > 0 else 16]]
        ground = ear + (ground - ear) * np.exp(1j * np.radians(more))
        flow = head.pixels_per_cm * (ground.imag - head.vertices[:, 0])
        planes, x, y = self._pull(head, flow, ground.real, [])
        # Where its far side has drawn back, the background is mirrored in.
        outward = np.sign(yaw) * COLUMNS
        old_edge, new_edge = (np.where(mesh[0] > 0.5, outward, -SIDE).max(axis=1, keepdims=True)
                              for mesh in (self._pull(head, 0 * flow, ground.real, [])[0], planes))
        beyond = (outward > new_edge) & (old_edge > -SIDE) & (new_edge > -SIDE)
        x[beyond] = (np.sign(yaw) * (old_edge + 5 + np.abs(outward - old_edge - 5)))[beyond]
        points = sitter.points + flow[self.rig.landmarks[np.r_[:LANDMARKS, 37, 44]]]
        photo = replace(before, boxes=[], points=points, pose_deg=before.pose_deg + (more, 0, 0),
                        gaze_deg=before.gaze_deg + (more, 0), blendshapes=before.blendshapes * np.nan)
        photo.picture = Pyramid(_sample(sitter.pixels, x, y))
        return photo

    def _pull(self, head: Head, flow: Array, nearness: Array, extras: list[Array]) -> tuple[Array, Array, Array]:
        """Planes of 1, the flow and the `extras` where the moved mesh lies; and where each pixel comes from."""
        values = np.stack([np.ones(len(flow)), flow.real, flow.imag, *extras], axis=1).astype(np.float32)
        planes = draw((head.places + flow).astype(np.complex64), nearness.astype(np.float32), self.rig.triangles,
                      values, SIDE)
        # Beyond the mesh, the flow fades out.
        reach = cv2.blur(planes[0], (15, 15)) + 0.1
        x, y = (grid - np.where(planes[0] > 0.5, plane, cv2.blur(plane, (15, 15)) / reach)
                for grid, plane in ((COLUMNS, planes[1]), (ROWS, planes[2])))
        return planes, x, y

    def perform(self, sitter: Sitter, act: Act) -> Photo:
        head, weights = sitter.head, act.weights()
        if 43 in act.strengths:
            weights["eyeBlink"] = self._shutting(sitter) * min(1.05, 1.1 * act.strengths[43])
        unsmile = self.rig.movement({"mouthSmile": -act.unsmile}) * ((0.2, 1, 0.2) if act.keeps_width else 1)
        movement = (self.rig.movement(weights, random.gauss(0, 0.06)) + unsmile).astype(np.float32) @ head.rotation.T
        flow = head.pixels_per_cm * (movement[:, 0] - 1j * movement[:, 1])
        vertices = head.vertices + movement
        values = [self._shading(head.vertices, vertices)]
        donors = self._crease_donors(act)
        for donor, amount in donors:
            values += [donor.head.places.real, donor.head.places.imag, amount]
        planes, x, y = self._pull(head, flow, vertices[:, 2], values)
        points = sitter.points + np.r_[flow[self.rig.landmarks], 0, 0]
        self._hold_eyeballs(sitter.points, points, planes[0] > 0.5, x, y)
        light = planes[3]
        for i, (donor, _) in enumerate(donors):
            tones = cv2.log(donor.pixels.astype(np.float32) + 12)
            relief = (tones - cv2.blur(tones, (13, 13))).clip(-0.5, 0.2)
            light += planes[6 + 3 * i] * _sample(relief, planes[4 + 3 * i], planes[5 + 3 * i])
        pixels = _sample(sitter.pixels.astype(np.float32), x, y) * cv2.exp(light)
        if 25 in act.settles and lips_part(points) > 0.03:
            self._fill_mouth(pixels, points, sitter, own=bool(act.unsmile))
        before = sitter.photo
        photo = replace(before, boxes=[], points=points, blendshapes=before.blendshapes * np.nan,
                        intensities=act.labels(before.intensities, lips_part(points)))
        photo.picture = Pyramid(cv2.convertScaleAbs(pixels))
        return photo

    def _shutting(self, sitter: Sitter) -> float:
        """The weight of the blink shape at which this sitter's lids meet."""
        movement = self.rig.movement({"eyeBlink": 1})[self.rig.landmarks] @ sitter.head.rotation.T
        moved = sitter.points[:LANDMARKS] + sitter.head.pixels_per_cm * (movement[:, 0] - 1j * movement[:, 1])
        return max(0, lid_gap(sitter.points)) / (lid_gap(sitter.points) - lid_gap(moved))

    def _shading(self, before: Array, after: Array) -> Array:
        """The logarithm of how much brighter each vertex becomes, under a random light from above."""
        lamp = np.array([random.gauss(0, 0.3), random.uniform(0.2, 0.9), 1], np.float32)
        ambient = random.uniform(0.2, 0.6)
        old, new = (ambient + np.maximum(normals(v, self.rig.triangles) @ lamp, 0) for v in (before, after))
        return np.asarray(random.uniform(0.6, 1.3) * np.log(new / old).clip(-0.7, 0.3))

    def _crease_donors(self, act: Act) -> list[tuple[Sitter, Array]]:
        donors = [(random.choice(self.creased[unit]), self.crease_areas[unit] * random.uniform(0.5, 1.5) * strength)
                  for unit, strength in act.strengths.items() if unit in CREASES]
        decoy = random.choice([unit for unit in CREASES if unit not in act.strengths])
        return [*donors, (random.choice(self.smooth[decoy]), self.crease_areas[decoy] * random.uniform(0, 0.8))]

    @staticmethod
    def _hold_eyeballs(before: Array, after: Array, on_skin: Array, x: Array, y: Array) -> None:
        """They stay where they are, and what a raised lid lays bare continues what was just below it."""
        for first in 36, 42:
            near = _around(np.r_[before[first : first + 6], after[first : first + 6]], 3)
            bare, columns = ~on_skin[near], COLUMNS[near]
            old_lid, new_lid = (_height_at(columns, points[first : first + 4]) for points in (before, after))
            below = np.clip(old_lid - new_lid, 0, 2.5)
            x[near][bare] = columns[bare]
            y[near][bare] = np.maximum(ROWS[near], np.where(below > 0.5, old_lid + below, 0))[bare]

    def _fill_mouth(self, pixels: Array, points: Array, sitter: Sitter, own: bool) -> None:
        alike = int(np.searchsorted(self.mouth_gaps, lips_part(points) * random.uniform(0.8, 1.25)))
        donor = sitter if own else random.choice(self.mouths[max(0, alike - 25) : alike + 25])
        near = _around(points[60:68], 2)
        columns, rows = COLUMNS[near], ROWS[near]
        top, bottom = (_height_at(columns, points[lip]) for lip in (UPPER_LIP, LOWER_LIP))
        x = np.interp(columns, np.sort(points[UPPER_LIP].real), np.sort(donor.points[UPPER_LIP].real))
        donor_top, donor_bottom = (_height_at(x, donor.points[lip]) for lip in (UPPER_LIP, LOWER_LIP))
        down = ((rows - top) / np.maximum(bottom - top, 0.5)).clip(-0.1, 1.1)
        inside = _sample(donor.pixels, x, donor_top + down * (donor_bottom - donor_top)).astype(np.float32)
        alpha = (np.minimum(rows - top, bottom - rows) / 2 + 0.7).clip(0, 1) * ((bottom - top) / 2).clip(0, 1)
        pixels[near] += alpha * (inside * (sitter.skin() / donor.skin()) ** 0.7 - pixels[near])
