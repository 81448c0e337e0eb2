"""A trained face network as a source of labels and examples for its further training."""

import numpy as np
from face_crops import AT, plain_crop, rough_frame
from face_network import FaceNetwork
from geometry import Array, Pyramid, Similarity
from photos import Photo, frame_of
from progress import points_of, predict


def harder_mistakes(network: FaceNetwork, mistakes: list[tuple[Pyramid, Similarity]],
                    mean: Array) -> list[tuple[Pyramid, Similarity]]:
    """Where the network, left to look again and again, comes to see a face in them."""
    for _ in range(2):
        crops, places = zip(*(plain_crop(*mistake) for mistake in mistakes), strict=True)
        outputs = predict(network, np.stack(crops))
        mistakes = [(picture, frame_of(place(points), mean)) for (picture, _), place, points, face
                    in zip(mistakes, places, points_of(outputs, mean), outputs[:, AT["face"].start], strict=True)
                    if face > -2.5] or mistakes
    return mistakes


def opinions(network: FaceNetwork, photos: list[Photo], mean: Array) -> dict[str, Array]:
    """The chance of each AU, by photo. It softens labels that are doubtful, and fills those that are missing."""
    crops = np.stack([plain_crop(photo.picture, rough_frame(photo, mean))[0] for photo in photos])
    log_odds = (predict(network, crops) + predict(network, crops[..., ::-1].copy()))[:, AT["units"]] / 2
    return {photo.name: 1 / (1 + np.exp(-row)) for photo, row in zip(photos, log_odds, strict=True)}
