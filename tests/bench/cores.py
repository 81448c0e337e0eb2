"""One video on one core and on all: the time, and whether the rows are the same.

usage: cores.py VIDEO... [--rounds N] [--before PATH_OF_AN_OLDER_MIEN]
"""

import argparse
import tempfile
from operator import attrgetter
from pathlib import Path

from measuring import Command, Cost, analyze, cores, measure, pinned, print_header, print_row


def compare(video: Path, rounds: int, before: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one, many = Path(folder, "one.csv"), Path(folder, "many.csv")
        commands: list[Command] = [
            pinned(analyze(video, "--force", "-o", one)),
            analyze(video, "--force", "-o", many),
        ]
        if before:
            commands.append(pinned([before, "analyze", video, "--force", "-o", Path(folder, "before.csv")]))
        # In turns, so that a busy moment does not fall on one of them alone.
        turns = [[measure(command) for command in commands] for _ in range(rounds)]
        best: list[Cost] = [min(costs, key=attrgetter("wall_seconds")) for costs in zip(*turns, strict=True)]
        print_row(
            video.name,
            best[0].wall_seconds,
            best[0].wall_seconds / best[1].wall_seconds,
            best[1].cpu_seconds / best[0].cpu_seconds,
            best[0].cpu_seconds / best[2].cpu_seconds if before else "",
            "yes" if one.read_bytes() == many.read_bytes() else "NO",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--before", type=Path)
    arguments = parser.parse_args()
    print_header(
        "Video",
        "One core, s",
        f"Times as fast on {len(cores())}",
        "CPU time, all cores over one",
        "CPU time on one, over the older program's",
        "Same rows",
    )
    for video in arguments.videos:
        compare(video, arguments.rounds, arguments.before)


if __name__ == "__main__":
    main()
