"""Runs the programs."""

import io
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

BUILD = Path(os.environ.get("MIEN_TEST_BUILD", Path(__file__).resolve().parents[2] / "build"))
Table = Any
Figures = dict[str, float]


def analyze(*arguments: object) -> Table:
    done = subprocess.run([BUILD / "bin/mien", "analyze", *map(str, arguments)], stdout=subprocess.PIPE, check=True)
    return pd.read_csv(io.BytesIO(done.stdout))


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)


def write_video(frames: Any, path: Path, rate: float = 30) -> Path:
    """Grey frames, without loss."""
    _, height, width = frames.shape
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{width}x{height}",
                    "-r", str(rate), "-i", "-", "-c:v", "rawvideo", path], input=frames.tobytes(), check=True)
    return path


def grey(path: Path) -> Any:
    return np.asarray(Image.open(path).convert("L"))


def faces_at(paths: Sequence[Path], centres: Any, *flags: object) -> Table:
    """One row for each picture: the face within half a width of its centre (x + iy), or an empty row."""
    names = [str(path) for path in paths]
    rows = analyze(*names, *flags).dropna(subset="box_x")
    wanted = rows.source.map(dict(zip(names, np.broadcast_to(centres, len(names)), strict=True)))
    offset = np.abs(rows.box_x + rows.box_width / 2 + 1j * (rows.box_y + rows.box_height / 2) - wanted)
    rows = rows.assign(offset=offset / np.maximum(rows.box_width, rows.box_height))
    nearest = rows[rows.offset < 0.5].sort_values("offset").drop_duplicates("source")
    return nearest.set_index("source").reindex(names).reset_index()


def points_of(rows: Table) -> Any:
    return rows.filter(regex=r"^x_\d").to_numpy() + 1j * rows.filter(regex=r"^y_\d").to_numpy()
