"""What Python adds to the engine's own cost, as ratios measured in one run.

Usage: python_cost.py VIDEO [ROUNDS], with the package `mien` importable.
The program `mien` is build/bin's, or $MIEN_PROGRAM.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import mien
import numpy as np

PROGRAM = os.environ.get("MIEN_PROGRAM", str(Path(__file__).resolve().parents[2] / "build/bin/mien"))


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of those that it has waited for."""

    def so_far() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = so_far()
    work()
    return so_far() - start


def command(*words: str) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def least(rounds: int, *works: Callable[[], object]) -> list[float]:
    """The works take turns, so that a busy moment harms them alike."""
    return [min(times) for times in zip(*([cpu_seconds(work) for work in works] for _ in range(rounds)), strict=True)]


def main(video: str, rounds: int) -> None:
    programs = ("pass", "import mien", "import mien; mien.Session()", "import mien, pandas; mien.analyze")
    bare, *starts = least(rounds, *(command(sys.executable, "-c", program) for program in programs))
    for program, seconds in zip(programs[1:], starts, strict=True):
        print(f"{program}: {seconds - bare:.3f} s")

    mien.analyze(video, end=0.1)
    program_seconds, python_seconds = least(rounds, command(PROGRAM, "analyze", video), lambda: mien.analyze(video))
    print(f"a file: {python_seconds:.3f} s, {python_seconds / program_seconds:.2f} of the command line's")

    # The engine has next to nothing to do for so small a frame, and Python's part is the same for any size.
    session = mien.Session()
    frame = np.zeros((4, 4, 3), np.uint8)
    clock = iter(range(10**9))
    (seconds,) = least(rounds, lambda: [session.process(frame, next(clock) / 30) for _ in range(5000)])
    print(f"a call of Session.process: at most {seconds / 5000 * 1e3:.4f} ms")

    unrelated = mien.Session(unrelated=True, landmarks=True)
    picture = np.asarray(mien.annotate(video))
    face = unrelated.process(picture)[0]
    (seconds,) = least(rounds, lambda: [face.action_units[12].probability for _ in range(1000)])
    print(f"reading a face's AUs: {seconds:.4f} ms")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 5)
