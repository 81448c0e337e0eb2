"""Prints the model card's figures. Usage: measure.py DATA, the folder that models/README.md describes."""

import sys
import tempfile
from pathlib import Path

from measuring import clips, photos, posed
from measuring.served import Figures


def show(title: str, figures: Figures) -> None:
    print(f"{title}:", "; ".join(f"{name} {value:.4g}" for name, value in figures.items()), flush=True)


def measure(data: Path, scratch: Path) -> None:
    held_out = photos.HeldOut(data)
    dim = held_out.changed(photos.dimmer(), scratch)
    show("Faces", photos.faces_found(held_out, dim) | {"rolled by 45": photos.found_when_rolled(held_out, scratch, 45)})
    show("Things", photos.false_faces(data))
    show("Landmarks", photos.landmarks(held_out))
    show("Hidden parts", photos.hidden_parts(held_out))
    show("Gaze", photos.gaze(held_out))
    print(photos.by_group(held_out, dim).round(3).to_string())
    print(photos.unit_scores(held_out.labels, held_out.found, photos.HEADLINE + photos.OTHERS).round(3).to_string())
    show("Other AUs, easy", photos.mean_scores(held_out.labels.query("kind == 'easy'"), held_out.found, photos.OTHERS))
    show("Posed", posed.at_rest_and_smiling(data, scratch))
    show("Cuts", posed.cuts(data, scratch))
    show("Still video", posed.jitter(data, scratch))
    show("Acted", clips.acted(data))
    show("Blinks", clips.blinks(data, scratch))
    show("Blinks at half the rate", clips.blinks(data, scratch, every=2))
    show("Face ids", clips.ids(data, scratch))
    show("Trimming", clips.trimming(data))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        measure(Path(sys.argv[1]).resolve(), Path(scratch_folder))
