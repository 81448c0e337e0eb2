"""Prints the model card's figures on held-out faces, through `mien analyze`.

Usage: measure.py MANIFEST POSED, where POSED holds NAME_neutral.jpg and NAME_smiling.jpg.
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageOps
from sklearn.metrics import f1_score, roc_auc_score

MIEN = Path(__file__).resolve().parents[1] / "build/bin/mien"
HEADLINE = [f"AU{number:02}" for number in (1, 2, 4, 5, 6, 7, 10, 12, 15, 17, 25, 26, 43)]
# Each with the JPEG quality that it is saved at.
CHANGES: dict[str, tuple[Callable[[Any], Any], int]] = {
    "half resolution": (lambda photo: photo.reduce(2), 98),
    "JPEG quality 30": (lambda photo: photo, 30),
    "a third of the brightness": (lambda photo: ImageEnhance.Brightness(photo).enhance(1 / 3), 98),
    "mirrored": (ImageOps.mirror, 98),
    "rolled by 20 degrees": (lambda photo: photo.rotate(20, Image.BICUBIC), 98),
}


def central_faces(paths: list[Path], *flags: str) -> Any:
    """One row for each picture, empty where no face at its centre can be judged."""
    output = subprocess.run([MIEN, "analyze", *paths, *flags], capture_output=True, check=True).stdout
    rows = pd.read_csv(io.BytesIO(output)).query("success == 1")
    centre = Image.open(paths[0]).width / 2
    offset = np.hypot(rows.box_x + rows.box_width / 2 - centre, rows.box_y + rows.box_height / 2 - centre)
    rows = rows.assign(offset=offset / rows.box_width).query("offset < 0.85").sort_values("offset")
    return rows.drop_duplicates("source").set_index("source").reindex(map(str, paths)).reset_index()


def calibration_error(truth: Any, probabilities: Any) -> float:
    bins = np.minimum(10 * probabilities, 9).astype(int)
    return float((probabilities - truth).groupby(bins).sum().abs().sum() / len(truth))


def print_means(name: str, labels: Any, faces: Any) -> None:
    figures = []
    for unit in HEADLINE:
        known = labels[f"{unit}_c"].notna() & faces.success.notna()
        truth, found = labels[f"{unit}_c"][known], faces[known]
        figures.append([roc_auc_score(truth, found[f"{unit}_p"]), f1_score(truth, found[f"{unit}_c"]),
                        calibration_error(truth, found[f"{unit}_p"])])
    auc, f1, error = np.mean(figures, axis=0)
    print(f"| {name} | {faces.success.count()} of {len(faces)} | {auc:.3f} | {f1:.3f} | {error:.3f} |")


def measure_manifest(manifest: Path, scratch: Path) -> None:
    labels = pd.read_csv(manifest)
    paths = [manifest.parent / path for path in labels.path]
    faces = central_faces(paths)
    print("| Pictures | Judged | AUC | F1 | Calibration error |\n|---|---|---|---|---|")
    print_means("as they are", labels, faces)
    for name, (change, quality) in CHANGES.items():
        for path in paths:
            change(Image.open(path)).save(scratch / path.name, quality=quality)
        print_means(name, labels, central_faces([scratch / path.name for path in paths]))
    smiling = (labels.AU12_c == 1) & labels.AU06_c.notna() & faces.success.notna()
    print(f"AU06 among smiling faces: AUC {roc_auc_score(labels.AU06_c[smiling], faces.AU06_p[smiling]):.3f}")


def measure_posed(folder: Path, scratch: Path) -> None:
    neutral, smiling = (sorted(folder.resolve().glob(f"*_{pose}.jpg")) for pose in ("neutral", "smiling"))
    pictures, table = neutral + smiling, scratch / "neutral.csv"
    pd.DataFrame({"source": pictures, "picture": 2 * neutral}).to_csv(table, index=False)
    truth = [0] * len(neutral) + [1] * len(smiling)
    plain, calibrated = central_faces(pictures), central_faces(pictures, "--neutral", str(table))
    present = plain.head(len(neutral)).filter(regex="_c$").mean().nlargest(4)
    print("Present on neutral faces:", ", ".join(f"{name[:4]} {share:.1%}" for name, share in present.items()))
    print(f"AU12, smiling against neutral: AUC {roc_auc_score(truth, plain.AU12_p):.3f}, "
          f"and {roc_auc_score(truth, calibrated.AU12_p):.3f} with --neutral")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        measure_manifest(Path(sys.argv[1]), Path(scratch_folder))
        measure_posed(Path(sys.argv[2]), Path(scratch_folder))
