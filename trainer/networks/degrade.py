"""What cameras, light and codecs do to a picture."""

import math
import random

import cv2
import numpy as np
from geometry import Array

_NOISE = np.random.default_rng(0).standard_normal((1024, 1024), dtype=np.float32)
_RAMP = np.arange(256, dtype=np.float32) / 255


def _smooth_field(shape: tuple[int, ...], cells: int) -> Array:
    return cv2.resize(_noise((cells, cells)), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _noise(shape: tuple[int, ...]) -> Array:
    y, x = random.randrange(1024 - shape[0]), random.randrange(1024 - shape[1])
    return _NOISE[y : y + shape[0], x : x + shape[1]]


def _rounded(values: Array) -> Array:
    return cv2.convertScaleAbs(np.maximum(values, 0))


def relight(pixels: Array) -> Array:
    """Another tone curve and uneven light; now and then dim, with the sensor's noise."""
    curve = _RAMP ** math.exp(random.gauss(0, 0.25))
    dim = random.random() < 0.15
    gain = math.exp(random.uniform(-2, -1)) if dim else math.exp(random.gauss(-0.1, 0.25))
    values = cv2.LUT(pixels, curve * (255 * gain) + random.choice((0, 0, random.uniform(0, 40 * gain))))
    if random.random() < 0.5:
        values *= 1 + random.uniform(0, 0.25) * _smooth_field(pixels.shape, random.choice((2, 3, 4)))
    if dim or random.random() < 0.4:
        values += random.uniform(0.3, 2.2 if dim else 4) * _noise(pixels.shape)
    return _rounded(values)


def lose_detail(pixels: Array, least_scale: float) -> Array:
    """A lower resolution, blur and compression, each by chance."""
    height, width = pixels.shape
    if random.random() < 0.3:
        scale = random.uniform(least_scale, 0.9)
        pixels = cv2.resize(pixels, (round(width * scale), round(height * scale)), interpolation=cv2.INTER_AREA)
    if random.random() < 0.15:
        pixels = cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.3, 1.2), sigmaY=random.uniform(0.3, 1.2))
    if random.random() < 0.15:
        _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 85)])
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return pixels if pixels.shape == (height, width) else cv2.resize(pixels, (width, height))


def cut_off(pixels: Array, left: float, top: float, right: float, bottom: float) -> Array:
    """As if the picture ended at these edges, beyond which the engine repeats its last pixels."""
    height, width = pixels.shape
    x0, y0 = (min(max(round(edge), 0), side - 2) for edge, side in ((left, width), (top, height)))
    x1, y1 = min(max(round(right), x0 + 1), width), min(max(round(bottom), y0 + 1), height)
    return cv2.copyMakeBorder(pixels[y0:y1, x0:x1], y0, height - y1, x0, width - x1, cv2.BORDER_REPLICATE)
