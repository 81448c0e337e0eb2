"""The detector: for each 8x8 cell, whether a face of about 16 to 34 pixels is there, and how it lies."""

import cmath
import math
import random
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from cover import Covers, random_view
from degrade import cut_off, lose_detail, relight
from geometry import Array, Pyramid, Similarity
from layers import Layer, fast_arithmetic, from_bytes, train
from photos import Photo, frame_of
from torch import Tensor, nn

LEAST_FACE, SIZE_STEP, CELL = 16, 2.1, 8
# The input pixel that the first cell is centred on.
FIRST_CENTRE = 1.5
# With a logarithm, dim light shifts the input and leaves its differences alone.
TONES = np.round(255 * np.log1p(np.arange(256) / 8) / np.log1p(255 / 8)).astype(np.uint8)
TILE = 64


class Detector(nn.Module):
    """Outputs: log-odds; the way to the face's centre in cells (x, y); log(width / LEAST_FACE); roll in radians."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(Layer(1, 16, 4, 2), Layer(16, 32, 3, 2), Layer(32, 32), Layer(32, 48, 3, 2),
                                    Layer(48, 48), Layer(48, 48))
        self.head = nn.Conv2d(48, 5, 1)
        assert self.head.bias is not None
        self.head.bias.data[0] = -4

    def forward(self, pixels: Tensor) -> Tensor:
        with fast_arithmetic():
            features = self.layers(from_bytes(pixels))
        outputs: Tensor = self.head(features.float())
        return outputs


@dataclass
class Mosaics:
    photos: list[Photo]
    things: list[Pyramid]
    covers: Covers
    mean: Array

    def tile(self) -> tuple[Array, Array]:
        """Pixels, and each cell's wanted outputs, NaN where any will do."""
        along = FIRST_CENTRE - 1 + CELL * np.arange(TILE // CELL)
        cells = along[None] + 1j * along[:, None]
        wanted = np.full((5, *cells.shape), np.nan, np.float32)
        wanted[0] = 0
        if random.random() < 0.22:
            return relight(random_view(random.choice(self.things), (TILE, TILE), 0.8, 7)), wanted
        photo = random.choice(self.photos)
        main = photo.boxes[0]
        # Faces of other sizes are left to the other steps of the search.
        least, most = random.choices(((4, 14), (14, 39), (55, 165)), (0.14, 0.72, 0.14))[0]
        width, too_large = least * (most / least) ** random.random(), least > 39
        roll = random.gauss(0, 0.15) if random.random() < 0.55 else random.uniform(-0.9, 0.9)
        reach = 1.2 * width if too_large else 24
        place = complex(*(TILE / 2 + random.uniform(-reach, reach) for _ in "xy"))
        view = Similarity.taking(main.centre, place, cmath.rect(width / main.size, roll))
        pixels = photo.picture.warp(view.inverse(), (TILE, TILE))
        if photo.points is not None and random.random() < 0.12:
            pixels, _ = self.covers.apply(pixels, view(photo.points))
        if not too_large and random.random() < 0.15:
            left, top, right, bottom = (width * random.uniform(0.3, 0.9) for _ in range(4))
            pixels = cut_off(pixels, place.real - left, place.imag - top, place.real + right, place.imag + bottom)
        for box in reversed(photo.boxes):
            size, distance = box.size * abs(view.factor), np.abs(cells - view(box.centre))
            if 10.5 < size < 54:
                wanted[0, distance < max(9, size * (0.4 if box.certain else 0.7))] = np.nan
            if box.certain and 13.5 < size < 40:
                wanted[0, distance < max(5.7, 0.2 * size)] = 1
            if box is main and photo.points is not None and 9 < size < 54:
                frame = frame_of(view(photo.points), self.mean)
                near = distance < max(9, 0.4 * size)
                way = (frame.shift - cells[near]) / CELL
                wanted[1, near], wanted[2, near] = way.real, way.imag
                wanted[3, near], wanted[4, near] = math.log(abs(frame.factor) / LEAST_FACE), cmath.phase(frame.factor)
        return relight(lose_detail(pixels, 0.6) if random.random() < 0.4 else pixels), wanted

    def batch(self, count: int) -> tuple[Tensor, Tensor]:
        pixels, wanted = (np.stack(part) for part in zip(*(self.tile() for _ in range(4 * count)), strict=True))
        pixels = pixels.reshape(count, 2, 2, TILE, TILE).swapaxes(2, 3).reshape(count, 2 * TILE, 2 * TILE)
        side = TILE // CELL
        wanted = wanted.reshape(count, 2, 2, 5, side, side).transpose(0, 3, 1, 4, 2, 5).reshape(count, 5, 2 * side, -1)
        pixels = np.pad(pixels, ((0, 0), (1, 1), (1, 1)), "edge")
        return torch.from_numpy(cv2.LUT(pixels.ravel(), TONES).reshape(pixels.shape)), torch.from_numpy(wanted)


def losses(outputs: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    known, wanted = ~wanted.isnan(), wanted.nan_to_num()
    entropy = nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], wanted[:, 0], reduction="none")
    # The focal loss (Lin et al. 2017), lest the many easy cells drown the few hard ones.
    focal = entropy * (outputs[:, 0].sigmoid() - wanted[:, 0]).square() * known[:, 0]
    errors = (outputs - wanted)[:, 1:].abs() * known[:, 1:] * torch.tensor([0.5, 0.5, 1.5, 1])[:, None, None]
    return {"score": 2 * focal.sum() / wanted[:, 0].sum().clamp(min=1),
            "place": errors.sum() / known[:, 1].sum().clamp(min=1)}


def train_detector(mosaics: Mosaics, checkpoint: Path, steps: int) -> Detector:
    detector = Detector().to(memory_format=torch.channels_last)

    def losses_of(_: float) -> dict[str, Tensor]:
        pixels, wanted = mosaics.batch(12)
        return losses(detector(pixels), wanted)

    train(detector, losses_of, lambda: "", checkpoint, steps, rate=5e-3, weight_decay=0.03)
    return detector


def find(detector: Detector, picture: Pyramid, least_face: float, least_score: float) -> list[tuple[float, Similarity]]:
    """The score and frame of each peak, at every size."""
    height, width = picture.levels[0].shape
    found = []
    while least_face < min(height, width):
        view = Similarity(least_face / LEAST_FACE, 0)
        pixels = picture.warp(view, (int(width / abs(view.factor)) + 4, int(height / abs(view.factor)) + 4))
        with torch.no_grad():
            outputs = detector(torch.from_numpy(TONES[pixels])[None])[0]
        scores = outputs[0].sigmoid()
        peaks = (scores == nn.functional.max_pool2d(scores[None], 3, 1, 1)[0]) & (scores > least_score)
        for y, x in peaks.nonzero().tolist():
            _, across, down, log_size, roll = outputs[:, y, x].tolist()
            centre = view(FIRST_CENTRE * (1 + 1j) + CELL * complex(x + across, y + down))
            found.append((float(scores[y, x]), Similarity(cmath.rect(least_face * math.exp(log_size), roll), centre)))
        least_face *= SIZE_STEP
    return found


def mistakes(detector: Detector, photos: list[Photo], things: list[Pyramid]) -> list[tuple[Pyramid, Similarity]]:
    """What the detector nearly takes for a face, for the face network to learn to refuse."""
    views = things + [Pyramid(np.rot90(thing.levels[0], turns).copy()) for thing in things for turns in (1, 2)]
    found = [(view, frame) for view in views for _, frame in find(detector, view, random.uniform(24, 44), 0.17)]
    for photo in photos:
        # Sure finds and small ones are often faces that have no box.
        found += [(photo.picture, frame) for score, frame in find(detector, photo.picture, 50, 0.17) if score < 0.5
                  and all(abs(box.centre - frame.shift) > 0.6 * box.size for box in photo.boxes)]
    return found
