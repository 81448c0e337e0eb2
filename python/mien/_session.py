from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError
from ._figures import image_of
from ._lib import native
from ._model import Model
from ._options import SessionOptions, settings_of

if TYPE_CHECKING:
    from PIL.Image import Image
    from typing_extensions import Unpack


class Session:
    """Analyses the frames of one video or camera, one at a time, and follows its faces from each to the next.

    With `unrelated=True` each frame is a picture of its own. `resting=(start, end)` names the seconds in which the
    face is at rest; later results are calibrated to it. See `mien.SessionOptions` for the other keywords.
    Each thread should have a session of its own: they then run side by side.
    """

    def __init__(
        self, *, unrelated: bool = False, resting: tuple[float, float] | None = None, **options: Unpack[SessionOptions]
    ) -> None:
        resting_us = None if resting is None else (_microseconds(resting[0]), _microseconds(resting[1]))
        engine = native.FrameSession(settings_of(options, SessionOptions), bool(unrelated), resting_us)
        self.model = Model(**engine.model())
        self._engine: native.FrameSession | None = engine
        self._unrelated = unrelated
        self._lock = threading.Lock()

    def process(
        self, frame: NDArray[np.uint8], timestamp_seconds: float | None = None, *, bgr: bool = False
    ) -> list[native.Face]:
        """The faces in a grey or RGB array, or with `bgr=True` in one from OpenCV.

        Smoothing and blinks go by the timestamps, so only unrelated pictures can do without.
        """
        if timestamp_seconds is None and not self._unrelated:
            raise UsageError("a video's frames need timestamps; for single pictures, use Session(unrelated=True)")
        with self._lock:
            return self._open_engine().process(_pixels_of(frame), _microseconds(timestamp_seconds or 0), bool(bgr))

    def annotate(self, frame: NDArray[np.uint8], *, bgr: bool = False) -> Image:
        """The frame that was processed last, with its results. Landmarks need `Session(landmarks=True)`."""
        with self._lock:
            return image_of(self._open_engine().annotate(_pixels_of(frame), bool(bgr)))

    def close(self) -> None:
        """Frees the session's place on its server at once."""
        with self._lock:
            self._engine = None

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_engine(self) -> native.FrameSession:
        if self._engine is None:
            raise UsageError("the session is closed")
        return self._engine


def _microseconds(seconds: float) -> int:
    if not abs(seconds) < 1e11:
        raise UsageError(f"{seconds} is no time in seconds")
    return round(1e6 * float(seconds))


def _pixels_of(frame: Any) -> NDArray[np.uint8]:
    """The frame itself, unless its pixels are not side by side."""
    if not isinstance(frame, np.ndarray):
        raise TypeError(f"a frame must be a NumPy array, not {type(frame).__name__}; files go to mien.analyze")
    if frame.dtype != np.uint8:
        raise UsageError(f"a frame must be of uint8, from 0 to 255, not of {frame.dtype}")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)) or frame.size == 0:
        raise UsageError(f"a frame's shape must be (height, width) or (height, width, 3), not {frame.shape}")
    pixels: NDArray[np.uint8] = frame[..., 0] if frame.shape[2:] == (1,) else frame
    within_row = (1,) if pixels.ndim == 2 else (3, 1)
    if pixels.strides[1:] == within_row and pixels.shape[1] * within_row[0] <= pixels.strides[0] < 2**31:
        return pixels
    return np.ascontiguousarray(pixels)
