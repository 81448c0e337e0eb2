"""ICT-FaceKit's face model (MIT), fitted to a photo's landmarks."""

from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
from geometry import LANDMARKS, Array, as_pairs

SKIN_VERTICES = 9409
IDENTITY_MODES = 40
# What a face in a photo may already be doing.
FITTED_SHAPES = ("mouthSmile", "jawOpen", "mouthUpperUp", "mouthLowerDown", "eyeBlink", "eyeWide")


def _records(path: Path, tag: str) -> list[list[str]]:
    return [line.split()[1:] for line in path.read_text().splitlines() if line.startswith(tag + " ")]


def _vertices(path: Path) -> Array:
    return np.loadtxt((line[2:] for line in path.read_text().splitlines() if line.startswith("v ")),
                      np.float32, max_rows=SKIN_VERTICES)


@dataclass
class Head:
    # In centimetres, turned as in the photo, with y up and z toward the camera.
    vertices: Array
    rotation: Array
    pixels_per_cm: float
    # Each vertex's place in the photo.
    places: Array


class Rig:
    def __init__(self, kit: Path) -> None:
        folder = kit / "FaceXModel"
        mesh = folder / "generic_neutral_mesh.obj"
        self.neutral = _vertices(mesh)
        quads = np.array([[int(corner.split("/")[0]) - 1 for corner in face] for face in _records(mesh, "f")
                          if len(face) == 4])
        quads = quads[quads.max(axis=1) < SKIN_VERTICES]
        self.triangles = np.r_[quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]]
        listed = (kit / "README.md").read_text().split("facial landmarks indices:")[1].replace(",", " ").split()
        self.landmarks = np.array(listed[:LANDMARKS], int)
        self.shapes = {path.stem: _vertices(path) - self.neutral for path in folder.glob("*.obj")
                       if not path.stem.startswith(("identity", "generic"))}
        identities = [_vertices(folder / f"identity{i:03}.obj") - self.neutral for i in range(IDENTITY_MODES)]
        self.basis = np.stack(identities + [self.movement({name: 1}) for name in FITTED_SHAPES])

    def movement(self, weights: dict[str, float], lean: float = 0) -> Array:
        """Of each vertex. `lean` makes the left side do that much more, and the right that much less."""
        total = np.zeros_like(self.neutral)
        for name, weight in weights.items():
            for suffix, share in ("", 1), ("_L", 1 + lean), ("_R", 1 - lean):
                if name + suffix in self.shapes:
                    total += weight * share * self.shapes[name + suffix]
        return total

    def fit(self, points: Array) -> Head:
        target = as_pairs(points[:LANDMARKS].conj())
        # The jaw line and the brows are marked at different places in the two conventions.
        trust = np.r_[[0.2] * 17, [0.4] * 10, [1.0] * 41][:, None]
        basis, amounts = self.basis[:, self.landmarks], np.zeros(len(self.basis))
        for _ in range(4):
            model = self.neutral[self.landmarks] + np.tensordot(amounts, basis, 1)
            centre, target_centre = ((trust * side).sum(axis=0) / trust.sum() for side in (model, target))
            camera = np.linalg.lstsq(trust * (model - centre), trust * (target - target_centre), rcond=None)[0].T
            left, scales, right = np.linalg.svd(camera, full_matrices=False)
            axes, scale = left @ right, float(scales.mean())
            effects = (trust * (basis @ axes.T)).reshape(len(basis), -1)
            missing = trust * ((target - target_centre) / scale - (self.neutral[self.landmarks] - centre) @ axes.T)
            amounts = np.linalg.solve(effects @ effects.T + 0.03 * np.eye(len(basis)), effects @ missing.ravel())
        rotation = np.vstack([axes, np.cross(*axes)]).astype(np.float32)
        shape = self.neutral + np.tensordot(amounts.astype(np.float32), self.basis, 1)
        vertices = (shape - centre.astype(np.float32)) @ rotation.T
        places = (scale * (vertices[:, 0] + 1j * vertices[:, 1]) + complex(*target_centre)).conj()
        # The lids and lips must lie exactly on the photo's, so what is left over is spread smoothly.
        pinned = self.landmarks[27:]
        squares = (shape**2).sum(axis=1)
        nearness = np.exp(-(squares[:, None] + squares[pinned] - 2 * shape @ shape[pinned].T) / 1.5)
        pulls = np.linalg.solve(nearness[pinned] + 0.02 * np.eye(len(pinned)), points[27:LANDMARKS] - places[pinned])
        return Head(vertices, rotation, scale, (places + nearness @ pulls).astype(np.complex64))


@numba.njit(fastmath=True)
def normals(vertices: Array, triangles: Array) -> Array:
    sums = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            area = ((vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
                    - (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i]))
            sums[a, axis] += area
            sums[b, axis] += area
            sums[c, axis] += area
    return np.asarray(sums / (np.sqrt((sums * sums).sum(axis=1)).reshape(-1, 1) + np.float32(1e-12)))


@numba.njit(fastmath=True)
def draw(places: Array, nearness: Array, triangles: Array, values: Array, side: int) -> Array:
    """Each vertex's row of `values`, interpolated over the nearest triangle at each pixel; 0 where there is none."""
    planes = np.zeros((values.shape[1], side, side), np.float32)
    front = np.full((side, side), -1e9, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        p, q, r = places[a], places[b], places[c]
        area = ((q - p).conjugate() * (r - p)).imag
        if abs(area) < 1e-6:
            continue
        low = complex(min(p.real, q.real, r.real), min(p.imag, q.imag, r.imag))
        high = complex(max(p.real, q.real, r.real), max(p.imag, q.imag, r.imag))
        for y in range(max(0, int(np.ceil(low.imag))), min(side, int(high.imag) + 1)):
            for x in range(max(0, int(np.ceil(low.real))), min(side, int(high.real) + 1)):
                offset = complex(x, y) - p
                of_b, of_c = (offset.conjugate() * (r - p)).imag / area, ((q - p).conjugate() * offset).imag / area
                of_a = 1 - of_b - of_c
                depth = of_a * nearness[a] + of_b * nearness[b] + of_c * nearness[c]
                if min(of_a, of_b, of_c) > -1e-4 and depth > front[y, x]:
                    front[y, x] = depth
                    for k in range(values.shape[1]):
                        planes[k, y, x] = of_a * values[a, k] + of_b * values[b, k] + of_c * values[c, k]
    return planes
