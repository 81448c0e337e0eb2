"""Pictures for notebooks."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from ._analysis import addresses_of
from ._errors import UsageError
from ._lib import native
from ._options import Options, StrPath, settings_of
from ._waiting import Progress, run_watched

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL.Image import Image
    from typing_extensions import Unpack

_MOST_PANELS = 12
_MOST_CELLS = 2000
_SCALES = {"p": ("Probability", 1), "c": ("Present", 1), "r": ("Intensity", 5)}


def _plotting_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError("Mien's figures need Matplotlib and Pillow: pip install matplotlib") from error


def image_of(drawing: native._Drawing) -> Image:
    rows, columns, pixels = drawing
    image: Image = _plotting_module("PIL.Image").frombytes("RGB", (columns, rows), pixels)
    return image


def annotate(source: StrPath, seconds: float = 0, *, progress: Progress = None, **options: Unpack[Options]) -> Image:
    """A picture, or the frame that a video shows at that time, with its landmarks and AUs.

    A video is analysed up to there, so the results are those of `analyze`. `start` saves time in a long one.
    """
    if "end" in options:
        raise TypeError("annotate takes `seconds`, not `end`")
    # Containers round times to the millisecond.
    settings = settings_of({**options, "end": seconds + 1e-3}, Options)
    settings["inputs"] = addresses_of([source])
    return image_of(run_watched(lambda watch: native.annotate(settings, watch), progress))


def plot_timeline(
    results: pd.DataFrame, aus: Iterable[int] | None = None, value: Literal["p", "c", "r"] = "p"
) -> Figure:
    """Each AU over time, with a panel for each source and person in a table from `analyze`.

    `value` is the columns' ending: probability, presence or intensity. Grey is where nothing could be judged.
    """
    pyplot = _plotting_module("matplotlib.pyplot")
    if value not in _SCALES:
        raise UsageError(f'`value` is {value!r}: it must be "p", "c" or "r"')
    columns = [name for name in results if re.fullmatch(rf"AU\d+_{value}", name)]
    if aus is not None:
        columns = [f"AU{au:02}_{value}" for au in aus]
    if not columns or not set(columns) <= set(results):
        raise UsageError(f"the table has no column {', '.join(sorted(set(columns) - set(results))) or 'of AUs'}")
    person = "region" if "region" in results else "face_id"
    keys = [key for key in ("source", person) if key in results]
    panels = list(results.dropna(subset=person).groupby(keys if len(keys) > 1 else person, observed=True, sort=False))
    if not 1 <= len(panels) <= _MOST_PANELS:
        raise UsageError(f"the table holds {len(panels)} people, and a figure shows 1 to {_MOST_PANELS}; select rows")

    size = (10, len(panels) * (0.9 + 0.2 * len(columns)) + 0.4)
    figure: Figure
    figure, axes = pyplot.subplots(len(panels), squeeze=False, sharex=True, figsize=size, constrained_layout=True)
    label, most = _SCALES[value]
    for panel, (_, rows) in zip(axes[:, 0], panels, strict=True):
        edges, cells = _cells_over_time(rows, columns)
        mesh = panel.pcolormesh(
            edges, range(len(columns) + 1), cells.T, vmin=0, vmax=most, cmap="Blues", rasterized=True
        )
        panel.set_yticks([row + 0.5 for row in range(len(columns))], [name[:-2] for name in columns])
        panel.set(ylim=(len(columns), 0), facecolor="0.8")
        names = [f"face {rows[key].iloc[0]}" if key == "face_id" else str(rows[key].iloc[0]) for key in keys]
        panel.set_title(", ".join(names), loc="left", parse_math=False)
    axes[-1, 0].set_xlabel("Seconds")
    figure.colorbar(mesh, ax=axes[:, 0], label=label, fraction=0.03)
    return figure


def _cells_over_time(rows: pd.DataFrame, columns: list[str]) -> tuple[Any, Any]:
    """Cells of equal length, each with the highest value in it, so that a short episode shows in a long recording."""
    import numpy as np

    times = rows.timestamp.to_numpy()
    frame_seconds = float(np.median(np.diff(times))) if len(times) > 1 else 1
    # A little over a frame, so that rounded times leave no cell empty.
    step = max(1.05 * frame_seconds, (times[-1] - times[0]) / _MOST_CELLS, 1e-6)
    places = ((times - times[0]) / step).astype(int)
    cells = rows[columns].astype(float).groupby(places).max().reindex(range(places[-1] + 1))
    return times[0] + step * np.arange(len(cells) + 1), cells.to_numpy()
