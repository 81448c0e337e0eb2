"""Trains the detector and the face network, and writes them as a bundle. A stopped run goes on where it was."""

import argparse
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cover import Covers
from detector import Mosaics, mistakes, train_detector
from export import write_bundle, write_check
from face_crops import FaceCrops
from face_network import FaceNetwork, train_face_network
from layers import use_one_thread
from photos import is_kept_back, mean_face, read_photos, read_things
from progress import reporter
from reenact import Stage
from teacher import harder_mistakes, opinions

Made = TypeVar("Made")


def kept(path: Path, make: Callable[[], Made]) -> Made:
    if not path.exists():
        unfinished = path.with_suffix(".part")
        unfinished.write_bytes(pickle.dumps(make()))
        unfinished.replace(path)
    made: Made = pickle.loads(path.read_bytes())
    return made


def rebuild(data: Path, kit: Path, work: Path, effort: float) -> None:
    def share(count: int) -> int:
        return max(20, round(effort * count))

    use_one_thread()
    work.mkdir(parents=True, exist_ok=True)
    everyone, things = read_photos(data), read_things(data)
    photos = [photo for photo in everyone if not is_kept_back(photo.name)]
    mean, covers = mean_face(photos), Covers(data, things)

    mosaics = Mosaics(photos, things, covers, mean)
    detector = train_detector(mosaics, work / "detector.pt", share(30_000))

    stage = functools.cache(lambda: Stage(kit, photos))
    acted = kept(work / "acted.pickle", lambda: stage().cast(share(20_000)))
    acted += kept(work / "turned.pickle", lambda: stage().turned(photos, share(3500)))
    wrong = kept(work / "mistakes.pickle", lambda: mistakes(detector, photos[: share(4000)], things))
    crops = FaceCrops(photos, acted, wrong, things, covers, mean, {})
    network = FaceNetwork(len(photos))
    report = reporter(network, [photo for photo in everyone if is_kept_back(photo.name)], mean)
    train_face_network(network, crops, report, work / "teacher.pt", share(16_000), rate=5e-3)

    crops.mistakes += 2 * harder_mistakes(network, wrong, mean)
    crops.opinions = opinions(network, photos, mean)
    train_face_network(network, crops, report, work / "student.pt", share(44_000), rate=2.5e-3)

    write_bundle(detector, mosaics, network, crops, work / "networks.mien")
    write_check(detector, network, work / "pytorch_outputs.yml.gz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of photos and labels")
    parser.add_argument("kit", type=Path, help="a checkout of ICT-FaceKit")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and for networks.mien")
    parser.add_argument("--effort", type=float, default=1, help="multiplies the length of each training")
    rebuild(**vars(parser.parse_args()))
