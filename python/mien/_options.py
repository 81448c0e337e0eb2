"""Python's values as the engine takes them. The engine judges what they mean."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._errors import UsageError

StrPath = str | os.PathLike[str]


class SessionOptions(TypedDict, total=False):
    """Keywords of `Session`, `analyze` and `annotate`. Each is the command line's flag of that name."""

    model: StrPath | None
    server: str | None
    aus: Iterable[int | str] | None
    max_faces: int | None
    min_face: int | None
    #: {name: (x, y, width, height)}. `analyze` also takes a table's path.
    regions: Mapping[str, Sequence[float]] | StrPath | None
    smoothing: bool
    landmarks: bool
    tls: bool
    insecure: bool
    tls_ca: StrPath | None
    tls_cert: StrPath | None
    tls_key: StrPath | None
    token_file: StrPath | None


class Options(SessionOptions, total=False):
    """Keywords of `analyze` and `annotate`."""

    #: Seconds, or "minutes:seconds".
    start: float | str | None
    end: float | str | None
    fps: float | None
    sequence: float | None
    #: A picture, a table, or (start, end) in seconds.
    neutral: StrPath | tuple[float, float] | None
    #: Such as ["6+12"], for the events and the summary.
    combine: Iterable[str] | None
    format: Literal["openface"] | None
    jobs: int | None
    retry_seconds: float | None
    camera_size: str | None
    camera_fps: float | None
    camera_format: str | None
    camera_ca: StrPath | None
    camera_insecure: bool


def _count(value: Any) -> int:
    if not 1 <= operator.index(value) <= 100_000:
        raise ValueError("it must be from 1 to 100000")
    return int(value)


def _rate(value: Any) -> float:
    if not 1e-6 <= value <= 1e6:
        raise ValueError("it must be above 0")
    return float(value)


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("it must be True or False")
    return bool(value)


def _time(value: Any) -> str:
    if not isinstance(value, str) and not 0 <= value < math.inf:
        raise ValueError("it must be seconds, from 0")
    return value if isinstance(value, str) else f"{value:.6f}"


def _words(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    return [str(item).strip() for item in items]


def _neutral(value: Any) -> bytes:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    start, end = value
    return f"{_time(start)}-{_time(end)}".encode()


def _format(value: Any) -> str:
    if value != "openface":
        raise ValueError('it must be "openface"')
    return str(value)


_READERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys("model server tls_ca tls_cert tls_key token_file".split(), os.fsencode),
    **dict.fromkeys("camera_size camera_format camera_ca".split(), os.fsencode),
    **dict.fromkeys("smoothing landmarks tls insecure camera_insecure".split(), _flag),
    **dict.fromkeys("max_faces min_face jobs".split(), _count),
    **dict.fromkeys("fps sequence camera_fps".split(), _rate),
    **dict.fromkeys("start end".split(), _time),
    **dict.fromkeys("aus combine".split(), _words),
    "retry_seconds": float,
    "neutral": _neutral,
    "format": _format,
}


def settings_of(options: Mapping[str, Any], kind: type[SessionOptions]) -> dict[str, object]:
    known = kind.__annotations__
    settings: dict[str, object] = {}
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"there is no option {name!r}; there are {', '.join(sorted(known))}")
        if value is None:
            continue
        try:
            if name != "regions":
                settings[name] = _READERS[name](value)
            elif isinstance(value, Mapping):
                settings[name] = [f"{region}={','.join(map(str, box))}" for region, box in value.items()]
            elif "start" in known:
                settings["region_table"] = os.fsencode(value)
            else:
                raise ValueError("it must map names to boxes")
        except (TypeError, ValueError) as error:
            raise UsageError(f"`{name}` is {value!r}: {error}") from None
    settings["no_smoothing"] = not settings.pop("smoothing", True)
    return settings
