from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from ._errors import InputError, UsageError, in_python_terms
from ._lib import native
from ._model import Model
from ._options import Options, StrPath, settings_of
from ._waiting import Progress, log, run_watched, text_of

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

Inputs = StrPath | Iterable[StrPath]


@dataclass(frozen=True, eq=False)
class Analysis:
    """The tables of one run, with the columns of the command line's CSV files."""

    #: A row for each face in each frame.
    results: pd.DataFrame = field(repr=False)
    #: A row for each episode of an AU.
    events: pd.DataFrame = field(repr=False)
    #: A row for each source, person and AU.
    summary: pd.DataFrame = field(repr=False)
    #: A row for each input: `source`, `frames`, `frames_with_face`, `dropped` and `failure`.
    sources: pd.DataFrame = field(repr=False)
    model: Model


def analyze(
    inputs: Inputs, *, errors: Literal["raise", "warn"] = "raise", progress: Progress = None, **options: Unpack[Options]
) -> pd.DataFrame:
    """A row for each face in each frame of a video, a picture, a folder, a camera, or a list of them.

    The options are the command line's flags, such as `aus=[6, 12]`, `start=5` or `server="host:50051"`; see
    `mien.Options`. If an input fails, the others are analysed and then `InputError` is raised, or with
    `errors="warn"` logged. `progress` may be a function that takes the share done; by default, long work shows
    a line in a terminal or notebook.
    """
    return analyze_all(inputs, errors=errors, progress=progress, **options).results


def analyze_all(
    inputs: Inputs, *, errors: Literal["raise", "warn"] = "raise", progress: Progress = None, **options: Unpack[Options]
) -> Analysis:
    """As `analyze`, with the events, the summary and the model beside the results."""
    if errors not in ("raise", "warn"):
        raise UsageError(f'`errors` is {errors!r}: it must be "raise" or "warn"')
    settings = settings_of(options, Options)
    settings["inputs"] = addresses_of(inputs)
    tables = run_watched(
        lambda watch: native.analyze(settings, watch),
        progress,
        meanwhile=lambda: importlib.import_module("pandas"),
        ends_at_interrupt=lambda: native.are_live(settings),
    )
    for source in tables["sources"]:
        source["failure"] = in_python_terms(text_of(source["failure"])) or None
        _hint_at_overlooked_faces(source)
    analysis = Analysis(
        results=_data_frame(tables["results"]),
        events=_data_frame(tables["events"]),
        summary=_data_frame(tables["summary"]),
        sources=importlib.import_module("pandas").DataFrame(tables["sources"]),
        model=Model(**tables["model"]),
    )
    failures = {source["source"]: source["failure"] for source in tables["sources"] if source["failure"]}
    lines = [f"{source}: {failure}" for source, failure in failures.items()]
    if failures and errors == "raise":
        error = InputError("\n".join(lines[:10] + [f"and {len(lines) - 10} more"] * (len(lines) > 10)))
        error.failures, error.analysis = failures, analysis
        raise error
    for line in lines:
        log.warning("%s", line)
    return analysis


def addresses_of(inputs: Inputs) -> list[bytes]:
    try:
        given = [inputs] if isinstance(inputs, str | bytes | os.PathLike) else inputs
        addresses = [os.fsencode(os.path.expanduser(path)) for path in given]
    except TypeError:
        raise TypeError("the inputs must be paths or addresses; arrays go to mien.Session") from None
    if not addresses:
        raise UsageError("the list of inputs is empty")
    return addresses


def _hint_at_overlooked_faces(source: dict[str, Any]) -> None:
    if pixels := source.pop("overlooked_pixels"):
        log.warning(
            "%s: a face of about %d pixels was too small; a lower `min_face` finds it", source["source"], pixels
        )
    if degrees := source.pop("overlooked_turn_deg"):
        log.warning("%s: a face would be upright if turned clockwise by %d degrees", source["source"], degrees)


def _data_frame(columns: list[native._Column]) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    arrays: dict[str, Any] = {}
    for name, kind, raw, labels in columns:
        if kind == "text":
            arrays[name] = pd.Categorical.from_codes(np.frombuffer(raw, np.int32), [text_of(text) for text in labels])
            continue
        arrays[name] = numbers = np.frombuffer(raw)
        if kind != "number":
            empty = np.isnan(numbers)
            whole = np.where(empty, 0, numbers).astype(np.int64)
            arrays[name] = whole if name in ("frame", "success") else pd.arrays.IntegerArray(whole, empty)
    return pd.DataFrame(arrays)
