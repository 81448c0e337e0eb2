"""Points as complex numbers (x + iy, pixel centres at whole numbers), and pictures moved by them."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LANDMARKS = 68
# Where each landmark, and then each iris, is found in the mirrored face.
OPPOSITE = np.r_[16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
                 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1, 69, 68]


@dataclass(frozen=True)
class Similarity:
    """z -> factor * z + shift"""

    factor: complex
    shift: complex

    @staticmethod
    def fit(source: Array, target: Array) -> "Similarity":
        source_centre, target_centre = source.mean(), target.mean()
        spokes = source - source_centre
        factor = np.vdot(spokes, target - target_centre) / np.vdot(spokes, spokes)
        return Similarity(complex(factor), complex(target_centre - factor * source_centre))

    @staticmethod
    def taking(source: complex, target: complex, factor: complex) -> "Similarity":
        return Similarity(factor, target - factor * source)

    def __call__(self, points: Any) -> Any:
        return self.factor * points + self.shift

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)


class Pyramid:
    """A grey picture that is sampled as the engine's Warp samples it."""

    def __init__(self, pixels: Array) -> None:
        self.levels = [pixels]

    def warp(self, image_from_out: Similarity, size: tuple[int, int], *, largest_step: float = 1.7,
             stretch: float = 1) -> Array:
        """`size` is width and height. `stretch` widens the picture about the output's middle."""
        level = 0
        while abs(image_from_out.factor) > largest_step * 2**level and min(self.levels[0].shape) >= 8 << level:
            level += 1
        while len(self.levels) <= level:
            last = self.levels[-1]
            even = last[: len(last) // 2 * 2, : last.shape[1] // 2 * 2]
            self.levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        block = 2**level
        factor = image_from_out.factor / block
        shift = (image_from_out.shift - (block - 1) / 2 * (1 + 1j)) / block
        across = factor / stretch
        shift += (factor - across) * (size[0] - 1) / 2
        matrix = np.array([[across.real, -factor.imag, shift.real], [across.imag, factor.real, shift.imag]])
        return cv2.warpAffine(self.levels[level], matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                              borderMode=cv2.BORDER_REPLICATE)


def as_pairs(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=-1)


def lid_gap(points: Array) -> float:
    """The gap between the lids over the width of the eye, averaged over both eyes."""
    gaps = [(points[i + 4] + points[i + 5] - points[i + 1] - points[i + 2]) / (points[i + 3] - points[i])
            for i in (36, 42)]
    return float(gaps[0].imag + gaps[1].imag) / 4
