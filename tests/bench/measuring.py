"""What the benchmark scripts share."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BIN = Path(__file__).resolve().parents[2] / "build/bin"
Command = Sequence[str | Path]


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mebibytes: float
    output: str


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def pinned(command: Command, core: int = -1) -> Command:
    return ["taskset", "-c", str(cores()[core]), *command]


def measure(command: Command) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.monotonic() - start
        process.returncode = status
        output.seek(0)
        messages.seek(0)
        if status != 0:
            raise RuntimeError(f"{command} failed: {messages.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Cost(cpu_seconds, wall_seconds, usage.ru_maxrss / 1024, output.read(1000))


def print_row(*cells: object) -> None:
    texts = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
