"""The engine works on other threads, so that this one can take Ctrl-C and show progress."""

import logging
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ._errors import in_python_terms
from ._lib import native

Result = TypeVar("Result")
Progress = bool | Callable[[float], None] | None

log = logging.getLogger("mien")


def text_of(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


class _ProgressLine:
    """One line on stderr, once the work has turned out to be long."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = ""

    def __call__(self, share: float) -> None:
        seconds = time.monotonic() - self._start
        if seconds < 2 or share <= 0:
            return
        left = round(seconds * (1 - share) / share)
        line = f"analysing: {share:.0%}, {left // 60}:{left % 60:02} left"
        if line != self._shown:
            print(f"\r{line:{len(self._shown)}}", end="", file=sys.stderr, flush=True)
            self._shown = line

    def clear(self) -> None:
        if self._shown:
            print(f"\r{'':{len(self._shown)}}\r", end="", file=sys.stderr, flush=True)
            self._shown = ""


def run_watched(
    work: Callable[[native.Watch], Result],
    progress: Progress,
    meanwhile: Callable[[], object] = lambda: None,
    ends_at_interrupt: Callable[[], bool] = lambda: False,
) -> Result:
    """Gives what `work` does. Ctrl-C stops it, and is raised unless that is how this work ends."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    line = _ProgressLine()
    show = line if progress is True else progress
    watch = native.Watch()

    def pass_on_notes() -> None:
        for note in watch.take_notes():
            line.clear()
            log.warning("%s", in_python_terms(text_of(note)))

    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, watch)
            try:
                meanwhile()
                while not wait([future], 0.1).done:
                    pass_on_notes()
                    if show:
                        show(watch.progress())
            except KeyboardInterrupt:
                watch.stop()
                if not ends_at_interrupt():
                    raise
            result = future.result()
        finally:
            watch.stop()
            pass_on_notes()
            line.clear()
    if callable(progress):
        progress(1.0)
    return result
