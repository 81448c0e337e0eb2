"""Facial Action Units (AUs) in video and pictures.

table = mien.analyze("interview.mp4")        # a pandas DataFrame, a row for each face in each frame
faces = mien.Session().process(frame, 0.0)   # a NumPy array
"""

import importlib
import pkgutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ._errors import Error, InputError, ServerError, UsageError

if TYPE_CHECKING:
    from ._analysis import Analysis, analyze, analyze_all
    from ._figures import annotate, plot_timeline
    from ._lib.native import ActionUnit, Face
    from ._model import Model
    from ._options import Options, SessionOptions
    from ._session import Session

    __version__: str

__all__ = [
    "ActionUnit", "Analysis", "Error", "Face", "InputError", "Model", "Options", "ServerError", "Session",
    "SessionOptions", "UsageError", "analyze", "analyze_all", "annotate", "plot_timeline",
]  # fmt: skip

# Loaded at first use: the command needs no pandas, and a gRPC client needs no engine.
_HOMES = {
    "_analysis": ("Analysis", "analyze", "analyze_all"),
    "_figures": ("annotate", "plot_timeline"),
    "_lib.native": ("ActionUnit", "Face"),
    "_model": ("Model",),
    "_options": ("Options", "SessionOptions"),
    "_session": ("Session",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("._lib.native", __name__).version()
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f".{home}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


class _SearchPath(list[str]):
    """Lets protoc's mien/v1 be imported from anywhere on sys.path, whenever that was added."""

    def __iter__(self) -> Iterator[str]:
        return iter(pkgutil.extend_path(self[:], __name__))


__path__ = _SearchPath(__path__)
