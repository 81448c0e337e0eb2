"""How the time and memory of `mien analyze` grow, for each kind of input and output."""

import argparse
import shutil
import tempfile
from pathlib import Path

from measuring import BIN, Command, analyze, count_frames, ffmpeg, print_growth, print_growth_header, serving

FRAMES, PICTURES, FILES = 1800, 300, 30


def make_inputs(clip: Path, photos: list[Path], times: int, folder: Path) -> None:
    for name in ("photos", "frames", "clips"):
        (folder / name).mkdir(parents=True)
    video = folder / "a.mp4"
    ffmpeg("-stream_loop", "-1", "-i", clip, "-an", "-c", "copy", "-frames", str(FRAMES * times), video)
    ffmpeg("-i", video, "-c", "copy", folder / "a.nut")
    ffmpeg("-i", video, "-q:v", "4", folder / "a.mpg")
    ffmpeg("-i", video, "-frames", str(PICTURES * times), "-q:v", "4", folder / "frames/%d.jpg")
    ffmpeg("-i", video, "-c", "copy", "-frames", "60", folder / "short.mp4")
    for index in range(PICTURES * times):
        shutil.copy(photos[index % len(photos)], folder / f"photos/{index}.jpg")
    for index in range(FILES * times):
        shutil.copy(folder / "short.mp4", folder / f"clips/{index}.mp4")
    (folder / "neutral.csv").write_text("source,start,end\n" + "".join(f"clips/{i}.mp4,0,1\n" for i in range(FILES * times)))


def commands(folder: Path, server: str) -> dict[str, Command]:
    video, out = folder / "a.mp4", folder / "out"
    return {
        f"H.264, {FRAMES} frames": analyze(video),
        "with --server": analyze(video, "--server", server),
        "through a pipe": ["sh", "-c", 'cat "$1" | "$0" analyze -', BIN / "mien", folder / "a.nut"],
        "its last 60 frames": analyze(video, "--start", str(count_frames(video) / 30 - 2)),
        "as JSON Lines, with landmarks": analyze(video, "--format", "jsonl", "--landmarks"),
        "with events, summary, report and bars": analyze(
            video, "--events", out / "e.csv", "--summary", out / "s.csv", "--report", out / "r.html", "--bars"),
        "with an overlay": analyze(video, "--overlay", out / "o.mp4"),
        "as MPEG-1": analyze(folder / "a.mpg"),
        "as MPEG-1, with --server": analyze(folder / "a.mpg", "--server", server),
        f"A sequence of {PICTURES} JPEGs": analyze(folder / "frames", "--sequence", "30"),
        f"{PICTURES} photos": analyze(folder / "photos"),
        "into --out-dir": analyze(folder / "photos", "--out-dir", out / "photos"),
        "the same with --server": analyze(folder / "photos", "--server", server),
        f"{FILES} short clips, with a --neutral table": analyze(folder / "clips", "--neutral", folder / "neutral.csv"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="H.264 at 30 frames a second, with one face")
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, serving() as (_, server):
        sizes = []
        for times in (1, 10):
            folder = Path(scratch) / str(times)
            make_inputs(arguments.clip, sorted(arguments.photos.glob("*.jpg")), times, folder)
            sizes.append(commands(folder, server))
        print_growth_header()
        for name, command in sizes[0].items():
            print_growth(name, command, sizes[1][name])


if __name__ == "__main__":
    main()
