"""The face network: landmarks, pose, gaze, what is hidden, AUs and a face's look, from one crop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from face_crops import AT, LABELS, PART_OF_UNIT, FaceCrops
from layers import Layer, fast_arithmetic, from_bytes, train
from torch import Tensor, nn
from torch.nn import functional

FEATURES, LOOK_FEATURES, LOOK = 256, 96, 64
PREDICTED = AT["blendshapes"].stop
# What an output of 1 stands for.
UNITS = {"points": 6.0, "pose": 20.0, "gaze": 20.0, "lids": 0.15, "intensities": 2.0, "blendshapes": 0.3}
SCALES = torch.tensor([UNITS.get(name, 1.0) for name, size in LABELS.items() for _ in range(size)])[:PREDICTED]
JUDGED = (torch.arange(PREDICTED) >= AT["hidden"].start) & (torch.arange(PREDICTED) < AT["intensities"].stop)
# Re-enacted brows and lids are less true to life than mouths.
DOUBT_OF_ACTED = torch.from_numpy(np.where(PART_OF_UNIT == 2, 0.3, 0.65)).float()
# The jaw line is the least certain of the labels.
POINT_WEIGHTS = torch.tensor([0.5] * 17 + [1.0] * 19 + [1.5] * 12 + [1.1] * 20 + [3.0] * 2).repeat_interleave(2)


class FaceNetwork(nn.Module):
    def __init__(self, people: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(1, 16, 4, 2), Layer(16, 32, 3, 2), Layer(32, 32), Layer(32, 48, 3, 2), Layer(48, 48),
            Layer(48, 80, 3, 2), Layer(80, 80), Layer(80, 32, 1), Layer(32, FEATURES + LOOK_FEATURES, (7, 6)))
        self.head = nn.Linear(FEATURES, PREDICTED)
        self.head.weight.data *= 0.1
        self.head.bias.data[AT["units"]] = -2.5
        self.look = nn.Linear(LOOK_FEATURES, LOOK)
        # Only for training: the look of each photo, which its crops and re-enactments must come near.
        self.people = nn.Parameter(0.1 * torch.randn(people, LOOK))

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The labels of face_crops.LABELS, with chances as log-odds; and the look."""
        with fast_arithmetic():
            features = self.layers(from_bytes(crops))
        features, look = features.float().flatten(1).split([FEATURES, LOOK_FEATURES], dim=1)
        outputs = self.head(features)
        if self.training:
            # Dropout for the AUs alone: it would blur the landmarks.
            outputs = torch.where(JUDGED, self.head(functional.dropout(features, 0.25)), outputs)
        return outputs * SCALES, self.look(look)


def losses(network: FaceNetwork, crops: Tensor, labels: Tensor) -> dict[str, Tensor]:
    outputs, look = network(crops)
    known, labels = ~labels.isnan(), labels.nan_to_num()
    errors = outputs - labels[:, :PREDICTED]
    entropies = functional.binary_cross_entropy_with_logits(outputs, labels[:, :PREDICTED], reduction="none")

    def mean(values: Tensor, name: str) -> Tensor:
        return (values * known[:, AT[name]]).mean()

    trust = 1 - labels[:, AT["acted"]] * DOUBT_OF_ACTED
    cosines = functional.normalize(look) @ functional.normalize(network.people).T
    person = labels[:, AT["person"].start].long()
    margin = 0.15 * (torch.arange(cosines.shape[1]) == person[:, None])
    return {
        "points": 1.5 * mean(errors[:, AT["points"]].abs() * POINT_WEIGHTS, "points"),
        "pose": 0.05 * mean(errors[:, AT["pose"]].abs(), "pose"),
        "gaze": 0.07 * mean(errors[:, AT["gaze"]].abs(), "gaze"),
        "lids": 9 * mean(errors[:, AT["lids"]].abs(), "lids"),
        "face": 1.5 * mean(entropies[:, AT["face"]], "face"),
        "hidden": 2 * mean(entropies[:, AT["hidden"]], "hidden"),
        "units": 11 * mean(entropies[:, AT["units"]] * trust, "units"),
        "intensities": 0.8 * mean(errors[:, AT["intensities"]].square() * trust, "intensities"),
        "blendshapes": 10 * mean(errors[:, AT["blendshapes"]].abs(), "blendshapes"),
        "look": 0.07 * mean(functional.cross_entropy(20 * (cosines - margin), person, reduction="none")[:, None],
                            "person"),
    }


def train_face_network(network: FaceNetwork, crops: FaceCrops, report: Callable[[], str], checkpoint: Path,
                       steps: int, rate: float) -> None:
    network.to(memory_format=torch.channels_last)

    def losses_of(progress: float) -> dict[str, Tensor]:
        # Toward the end, real faces have more of the say.
        acted = round(20 - 7 * progress)
        return losses(network, *crops.batch(58 - acted, acted, 6))

    train(network, losses_of, report, checkpoint, steps, rate, weight_decay=0.1)
