"""Times Mien on one core through each interface, in turns with the stock baseline and a peer."""

import argparse
import csv
import os
import re
import shlex
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import (BIN, Command, Cost, analyze, count_frames, ffmpeg, measure, pinned, print_header, print_row,
                       serving)

FILTERS = {
    "360p": "scale=-2:360",
    "1080p": "scale=-2:1080,pad=1920:1080:240",
    "4K": "trim=end_frame=120,scale=-2:2160,pad=3840:2160:480",
    "8 faces, 1280x480": "scale=320:240,split[a][b];[a][b]vstack,split=4[c][d][e][f];[c][d][e][f]hstack=4",
    "moving camera": "scale=900:-2,rotate=0.1*sin(t),crop=640:480:130+120*sin(1.3*t):95+80*sin(2*t)",
    "no face": "vflip,hflip",
    "no face, moving camera": "vflip,scale=900:-2,crop=640:480:130+120*sin(1.3*t):95+80*sin(2*t)",
}


def peer_command(template: str, path: Path) -> Command:
    return [word.replace("{}", str(path.resolve())) for word in shlex.split(template)]


def median_cost(command: Command, runs: int = 3) -> Cost:
    costs = [measure(pinned(command)) for _ in range(runs)]
    return sorted(costs, key=lambda cost: cost.cpu_seconds)[runs // 2]


def videos(clips: list[Path], scratch: Path) -> Iterator[tuple[str, Path]]:
    for index, clip in enumerate(clips):
        looped = scratch / f"looped{index}{clip.suffix}"
        frames = "3000" if index == 0 else "600"
        ffmpeg("-stream_loop", "-1", "-i", clip, "-an", "-c", "copy", "-frames", frames, looped)
        yield f"{clip.name}, {frames} frames", looped
    for index, (name, graph) in enumerate(FILTERS.items()):
        made = scratch / f"made{index}.mp4"
        ffmpeg("-i", clips[0], "-an", "-filter_complex", graph, "-preset", "veryfast", made)
        yield name, made


def time_videos(clips: list[Path], peer: str | None, scratch: Path) -> None:
    print_header("Video", "Mien, ms", "MiB", "Stock baseline", "Peer", "Peer's MiB")
    for name, video in videos(clips, scratch):
        first = scratch / f"first{video.suffix}"
        ffmpeg("-i", video, "-c", "copy", "-frames", "1", first)
        later_frames = count_frames(video) - 1
        ours = median_cost(analyze(video))
        each = (ours.cpu_seconds - median_cost(analyze(first)).cpu_seconds) / later_frames
        frames, _, seconds = measure(pinned([BIN / "stock_baseline", video, "20"])).output.split()
        row: list[object] = [f"{float(seconds) / int(frames) / each:.1f}x", "", ""]
        if peer:
            theirs, start = (measure(pinned(peer_command(peer, path))) for path in (video, first))
            ratio = (theirs.cpu_seconds - start.cpu_seconds) / later_frames / each
            row[1:] = [f"{ratio:.1f}x", theirs.peak_mebibytes]
        print_row(name, 1000 * each, ours.peak_mebibytes, *row)


def time_pictures(folder: Path, peer: str | None) -> None:
    print_header("Pictures", "Mien, s", "Peer")
    for name, path, runs in (("one, from the start", min(folder.iterdir()), 9), ("folder", folder, 1)):
        ours = median_cost(analyze(path), runs).wall_seconds
        theirs = median_cost(peer_command(peer, path), runs).wall_seconds if peer else None
        print_row(name, ours, f"{theirs / ours:.1f}x" if theirs else "")


def time_outputs(video: Path, scratch: Path) -> None:
    print_header("Flags", "CPU time against plain CSV")
    for flags in ("--landmarks", "--format jsonl", "--events {}/e.csv --summary {}/s.csv",
                  "--report {}/r.html", "--out-dir {}/out", "--overlay {}/o.mp4"):
        words = [word.replace("{}", str(scratch)) for word in flags.split()]
        ratios = [measure(pinned(analyze(video, "--force", *words))).cpu_seconds
                  / measure(pinned(analyze(video))).cpu_seconds for _ in range(3)]
        print_row(" ".join(re.findall(r"--\S+(?: jsonl)?", flags)), f"{statistics.median(ratios):.2f}x")


def time_server(video: Path, pictures: Path | None) -> None:
    with serving() as (pid, address):

        def cpu_ms() -> float:
            fields = Path(f"/proc/{pid}/stat").read_text().split()
            return 1000 * (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        print_header("gRPC", "Server's CPU, ms a frame")
        for send in ("packets", "jpeg", "raw"):
            before = cpu_ms()
            flags = f"--server {address} --streams 10 --stagger 0 --seconds 8 --send {send}"
            table = measure(pinned([BIN / "mien", "bench", video, *flags.split()], 0)).output
            frames = int(next(csv.DictReader(table.splitlines()))["frames"])
            print_row(f"10 live streams, {send}", (cpu_ms() - before) / frames)
        before = cpu_ms()
        measure(pinned(analyze(video, "--server", address), 0))
        print_row("a file", (cpu_ms() - before) / count_frames(video))
        if pictures:
            some = sorted(pictures.iterdir())[:100]
            before = cpu_ms()
            measure(pinned(analyze(*some, "--server", address), 0))
            print_row("single pictures", (cpu_ms() - before) / len(some))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="the first is 4:3 H.264 with one face")
    parser.add_argument("--pictures", type=Path, help="a folder of photos")
    parser.add_argument("--peer", help="the peer's command for the video {}")
    parser.add_argument("--peer-pictures", help="its command for the picture or folder {}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_videos(arguments.clips, arguments.peer, Path(folder))
        if arguments.pictures:
            time_pictures(arguments.pictures, arguments.peer_pictures)
        time_outputs(arguments.clips[0], Path(folder))
        time_server(arguments.clips[0], arguments.pictures)


if __name__ == "__main__":
    main()
