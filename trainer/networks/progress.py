"""How the face network does on the photos that were kept back from it."""

from collections.abc import Callable

import numpy as np
import torch
from face_crops import AT, CROP_FROM_FRAME, plain_crop, rough_frame
from face_network import FaceNetwork
from geometry import LANDMARKS, Array
from photos import ACTION_UNITS, Photo
from sklearn.metrics import roc_auc_score

HEADLINE_UNITS = (1, 2, 4, 5, 6, 7, 10, 12, 15, 17, 25, 26, 43)


def predict(network: FaceNetwork, crops: Array) -> Array:
    with torch.no_grad():
        return torch.cat([network(batch)[0] for batch in torch.from_numpy(crops).split(64)]).numpy()


def points_of(outputs: Array, mean: Array) -> Array:
    offsets = outputs[..., AT["points"]]
    return np.asarray(CROP_FROM_FRAME(mean) + offsets[..., ::2] + 1j * offsets[..., 1::2])


def reporter(network: FaceNetwork, photos: list[Photo], mean: Array) -> Callable[[], str]:
    photos = [photo for photo in photos if photo.points is not None]
    crops, views = zip(*(plain_crop(photo.picture, rough_frame(photo, mean)) for photo in photos), strict=True)
    points = np.array([view.inverse()(photo.points) for view, photo in zip(views, photos, strict=True)])
    intensities = np.array([photo.intensities for photo in photos])
    gaze = np.array([photo.gaze_deg for photo in photos])

    def report() -> str:
        outputs = predict(network, np.stack(crops))
        error = np.abs(points_of(outputs, mean) - points)[:, :LANDMARKS].mean() / abs(CROP_FROM_FRAME.factor)
        aucs = {}
        for unit, labels, scores in zip(ACTION_UNITS, intensities.T, outputs[:, AT["units"]].T, strict=True):
            agreed = (labels == 0) | (labels >= 2)
            aucs[unit] = roc_auc_score(labels[agreed] > 0, scores[agreed])
        correlations = [np.corrcoef(gaze[:, axis], outputs[:, AT["gaze"].start + axis])[0, 1] for axis in (0, 1)]
        return (f"| kept back: landmarks {error:.2%}, gaze r {correlations[0]:.2f} {correlations[1]:.2f}, "
                f"AUC {np.mean([aucs[unit] for unit in HEADLINE_UNITS]):.4f} ("
                + " ".join(f"{unit}:{auc:.3f}" for unit, auc in aucs.items()) + ")")

    return report
