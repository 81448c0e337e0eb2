"""What the benchmark scripts share."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


def ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *words], check=True)


def count_frames(video: Path) -> int:
    probe = "ffprobe -v error -select_streams v -count_packets -show_entries stream=nb_read_packets"
    counted = subprocess.check_output([*probe.split(), "-of", "default=nw=1:nk=1", video], text=True)
    return int(counted.split()[0])


def analyze(*words: str | Path) -> Command:
    return [BIN / "mien", "analyze", *words]


@contextmanager
def serving() -> Iterator[tuple[int, str]]:
    """The process and address of a server on one core."""
    with tempfile.NamedTemporaryFile("w") as log, subprocess.Popen(
            pinned([BIN / "mien-server", "--listen", "127.0.0.1:0"]), stderr=log) as server:
        try:
            while not (listening := re.search(r"listening on (\S+)\n", Path(log.name).read_text())):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.01)
            yield server.pid, listening[1]
        finally:
            server.kill()


def print_row(*cells: object) -> None:
    texts = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_growth_header() -> None:
    print_header("Job", "Wall time, s", "MiB", "Ten times the size: time", "memory")


def print_growth(name: str, usual: Command, tenfold: Command) -> None:
    small, large = measure(usual), measure(tenfold)
    print_row(name, small.wall_seconds, small.peak_mebibytes, f"{large.wall_seconds / small.wall_seconds:.1f}x",
              f"{large.peak_mebibytes / small.peak_mebibytes:.1f}x")
