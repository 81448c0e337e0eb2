"""Writes the two networks as a bundle, for `mien-train fit --landmarks`."""

import hashlib
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import torch
from detector import LEAST_FACE, SIZE_STEP, TONES, Detector, Mosaics, find
from face_crops import AT, CROP, CROP_FROM_FRAME, FaceCrops, plain_crop
from face_network import FEATURES, SCALES, FaceNetwork
from geometry import LANDMARKS, Pyramid, Similarity, as_pairs
from photos import ACTION_UNITS, CAT, read_grey
from quantise import IntegerLayer, quantise, to_bytes

PROTO = Path(__file__).resolve().parents[2] / "proto/mien/v1"
ASTRONAUT = CAT.with_name("astronaut.png")
FORMAT_VERSION = 2
SEEN_DIGITS = 12
# For SIFT and Gabor features: the eyes are 48 pixels apart.
FEATURE_CROP, FEATURE_CROP_FROM_FRAME = (128, 144), Similarity(106, 63.5 + 76j)
# Of all learned features together: about that of two SIFT descriptors.
LEARNED_VARIANCE = 0.5


def bundle_messages() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"--python_out={folder}",
                        "bundle.proto"], check=True)
        sys.path.insert(0, folder)
        return importlib.import_module("bundle_pb2")


def layer_fields(layer: IntegerLayer) -> dict[str, Any]:
    channels, _, height, width = layer.weights.shape
    quads = layer.weights.permute(0, 2, 3, 1).reshape(channels, -1, 4).transpose(0, 1)
    return {"window_width": width, "window_height": height, "stride": layer.stride, "padding": layer.padding,
            "weights": quads.to(torch.int8).numpy().tobytes(), "biases": layer.biases.int().tolist(),
            "scales": layer.scales.tolist(),
            "shortcut_weights": [] if layer.shortcut_weights is None else layer.shortcut_weights.int().tolist()}


def quantise_detector(detector: Detector, pixels: torch.Tensor) -> list[IntegerLayer]:
    assert detector.head.bias is not None
    return quantise(detector.layers, detector.head.weight.flatten(1), detector.head.bias, pixels)


def served(outputs: torch.Tensor) -> torch.Tensor:
    """Those of the face network's outputs and look that the engine uses, in its order."""
    return torch.cat([outputs[: AT["hidden"].stop], outputs[len(SCALES) :], outputs[AT["units"]]])


def quantise_face_network(network: FaceNetwork, crops: torch.Tensor) -> list[IntegerLayer]:
    weights = torch.block_diag(network.head.weight * SCALES[:, None], network.look.weight)
    biases = torch.cat([network.head.bias * SCALES, network.look.bias])
    return quantise(network.layers, served(weights), served(biases), crops)


def write_bundle(detector: Detector, mosaics: Mosaics, network: FaceNetwork, crops: FaceCrops, path: Path) -> None:
    messages = bundle_messages()
    examples = crops.batch(300, 60, 20)[0]
    face_layers = quantise_face_network(network, examples)
    features = examples[:300, None].double()
    for layer in face_layers[:-1]:
        features = to_bytes(layer(features))
    digests = sorted(hashlib.sha256(photo.path.read_bytes()).hexdigest()[:SEEN_DIGITS] for photo in crops.photos)
    contents = messages.Contents(
        detector={"layers": [layer_fields(layer) for layer in quantise_detector(detector, mosaics.batch(60)[0])],
                  "tones": TONES.tobytes(), "least_face": LEAST_FACE,
                  "size_step": SIZE_STEP},
        face_network={"layers": [layer_fields(layer) for layer in face_layers], "crop_width": CROP[0],
                      "crop_height": CROP[1], "mean": as_pairs(CROP_FROM_FRAME(crops.mean)).ravel(),
                      "action_units": ACTION_UNITS,
                      "learned_scale": float(LEARNED_VARIANCE / features[:, :FEATURES].var(dim=0).sum()) ** 0.5},
        alignment={"crop_width": FEATURE_CROP[0], "crop_height": FEATURE_CROP[1],
                   "mean": as_pairs(FEATURE_CROP_FROM_FRAME(crops.mean[:LANDMARKS])).ravel()},
        seen_pictures="".join(digests)).SerializeToString()
    path.write_bytes(messages.File(magic="MIEN", format_version=FORMAT_VERSION, contents=contents,
                                   checksum=hashlib.sha256(contents).hexdigest()).SerializeToString())


@torch.no_grad()
def write_check(detector: Detector, network: FaceNetwork, path: Path) -> None:
    """What PyTorch makes of one picture, which the engine's tests hold its integer networks to."""
    picture = Pyramid(read_grey(ASTRONAUT))
    _, frame = max(find(detector, picture, 60, 0.5), key=lambda found: found[0])
    view = TONES[picture.warp(Similarity(4, 80), (74, 66))]
    crop, _ = plain_crop(picture, frame)
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("detector_input", view)
    storage.write("detector_outputs", detector(torch.from_numpy(view)[None])[0].flatten(1).T.numpy().copy())
    storage.write("face_input", crop)
    storage.write("face_outputs", served(torch.cat(network(torch.from_numpy(crop)[None]), dim=1)[0])[None].numpy())
    storage.release()
