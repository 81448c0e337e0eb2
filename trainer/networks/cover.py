"""Hands, masks, dark glasses and other things in front of a face."""

import cmath
import random
from pathlib import Path

import cv2
import numpy as np
from geometry import Array, Pyramid, Similarity, as_pairs

# The landmarks of the brows, the eyes and the mouth.
PART_POINTS = (slice(17, 27), slice(36, 48), slice(48, 68))


def random_view(picture: Pyramid, size: tuple[int, int], least_step: float, most_step: float) -> Array:
    height, width = picture.levels[0].shape
    step = least_step * (most_step / least_step) ** random.random()
    centre = complex(random.uniform(0.15, 0.85) * width, random.uniform(0.15, 0.85) * height)
    turn = random.gauss(0, 0.3) if random.random() < 0.6 else random.uniform(-3.2, 3.2)
    return picture.warp(Similarity.taking(complex(*size) / 2, centre, cmath.rect(step, turn)), size)


def _polygon(shape: tuple[int, ...], *outlines: Array) -> Array:
    mask = np.zeros(shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [(as_pairs(outline) * 16).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return mask


def _rounded_box(centre: complex, across: complex, aspect: float) -> Array:
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 20))
    power = random.uniform(0.4, 1)
    x, y = (np.sign(axis) * np.abs(axis) ** power for axis in (ring.real, ring.imag))
    return np.asarray(centre + across * (x + 1j * aspect * y))


class Covers:
    def __init__(self, folder: Path, things: list[Pyramid]) -> None:
        hands = [np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
                 for path in sorted((folder / "hands").glob("*.png"))]
        self.hands = [(Pyramid(hand[..., 0].copy()), Pyramid(hand[..., -1].copy())) for hand in hands]
        self.things = things

    def apply(self, pixels: Array, points: Array) -> tuple[Array, Array]:
        """The covered picture, and the share of each part that is covered."""
        draw = random.choices((self._hand, self._thing, self._mask, self._glasses, self._hat), (5, 3, 1, 1.5, 1))[0]
        front, alpha = draw(pixels, points, complex(points[45] - points[36]) * 1.57)
        weight = cv2.blur(alpha, (2, 2)).astype(np.float32) / 255
        x = points.real.astype(int).clip(0, pixels.shape[1] - 1)
        y = points.imag.astype(int).clip(0, pixels.shape[0] - 1)
        covered = weight[y, x] > 0.5
        return cv2.blendLinear(front, pixels, weight, 1 - weight), np.array([covered[at].mean() for at in PART_POINTS])

    def blot_out(self, pixels: Array) -> Array:
        """A crop whose face is wholly behind something."""
        height, width = pixels.shape
        outline = _rounded_box(complex(width, height) / 2, width * random.uniform(0.45, 0.7), random.uniform(1, 1.3))
        front = self._fabric(pixels, random.uniform(20, 220), random.random() ** 2)
        return np.asarray(np.where(_polygon(pixels.shape, outline) > 127, front, pixels))

    def _fabric(self, pixels: Array, grey: float, contrast: float) -> Array:
        view = random_view(random.choice(self.things), (pixels.shape[1], pixels.shape[0]), 0.2, 2)
        return cv2.convertScaleAbs(view, alpha=contrast, beta=max(0, grey - 110 * contrast))

    @staticmethod
    def _place(points: Array, across: complex, spread: float) -> complex:
        near = points[random.choice((62, 62, 66, 57, 27, 37, 44, 8, 3, 13))]
        return complex(near + across * complex(random.gauss(0, spread), random.gauss(0, spread)))

    def _hand(self, pixels: Array, points: Array, across: complex) -> tuple[Array, Array]:
        grey, alpha = random.choice(self.hands)
        height, width = grey.levels[0].shape
        factor = cmath.rect(max(height, width) / (abs(across) * random.uniform(1.3, 2.3)), random.gauss(0, 1))
        view = Similarity.taking(self._place(points, across, 0.13), complex(width, height) / 2, factor)
        size = (pixels.shape[1], pixels.shape[0])
        front, mask = grey.warp(view, size), alpha.warp(view, size)
        skin = float(np.median(pixels[size[1] // 3 : -size[1] // 3 : 3, size[0] // 3 : -size[0] // 3 : 3]))
        return cv2.convertScaleAbs(front, alpha=random.uniform(0.8, 1.25) * skin / (cv2.mean(front, mask)[0] + 1)), mask

    def _thing(self, pixels: Array, points: Array, across: complex) -> tuple[Array, Array]:
        reach = across * cmath.rect(random.uniform(0.15, 0.55), random.gauss(0, 0.7))
        outline = _rounded_box(self._place(points, across, 0.12), reach, random.uniform(0.25, 1))
        return self._fabric(pixels, random.uniform(20, 220), random.random()), _polygon(pixels.shape, outline)

    def _mask(self, pixels: Array, points: Array, across: complex) -> tuple[Array, Array]:
        outline = np.r_[points[random.choice((1, 2)) : 16], points[random.choice((28, 29, 30))]]
        outline = outline + 0.06 * (outline - outline.mean())
        return self._fabric(pixels, random.uniform(10, 240), random.uniform(0.05, 0.4)), _polygon(pixels.shape, outline)

    def _glasses(self, pixels: Array, points: Array, across: complex) -> tuple[Array, Array]:
        lens = _rounded_box(across * random.uniform(0.01, 0.05) * 1j, across * random.uniform(0.16, 0.22),
                            random.uniform(0.6, 0.9))
        bridge = _rounded_box(complex(points[27]), across * 0.5, 0.03)
        mask = _polygon(pixels.shape, lens + points[36:42].mean(), lens + points[42:48].mean(), bridge)
        return self._fabric(pixels, random.uniform(0, 50), random.uniform(0.03, 0.3)), mask

    def _hat(self, pixels: Array, points: Array, across: complex) -> tuple[Array, Array]:
        brim = points[17:27].mean() + across * 1j * random.uniform(-0.15, 0.14)
        outline = _rounded_box(brim - across * 0.45j, across * cmath.rect(0.75, random.gauss(0, 0.1)), 0.6)
        return self._fabric(pixels, random.uniform(5, 180), random.uniform(0.05, 0.6)), _polygon(pixels.shape, outline)
