"""How the time and memory of each of mien-train's commands grow, and what each reduction costs to serve."""

import argparse
import csv
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import (BIN, Command, analyze, count_frames, ffmpeg, measure, pinned, print_growth, print_growth_header,
                       print_header, print_row)
from PIL import Image, ImageEnhance

REDUCTIONS = ["none", "pca", "kpca", "lle", "lpp", "lda", "kda", "lsda"]
TABLE_ROWS, TABLE_COLUMNS, CODED_FRAMES = 3000, 300, 15_000


def train(*words: str | Path) -> Command:
    return [BIN / "mien-train", *words]


def repeat_table(table: Path, times: int, folder: Path) -> Path:
    """Each copy of a picture is lit differently and is a new subject, so that nothing is cached."""
    rows = list(csv.DictReader(table.read_text().splitlines()))
    with open(folder / table.name, "w") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        for copy in range(times):
            for row in rows:
                path = folder / f"{copy}_{Path(row['path']).name}"
                if not path.exists():
                    ImageEnhance.Brightness(Image.open(table.parent / row["path"]).convert("L")).enhance(1 - copy / 20).save(path, quality=90)
                writer.writerow(row | {"path": path.name} | ({"subject": path.stem} if "subject" in row else {}))
    return folder / table.name


def write_numbers(rows: int, path: Path) -> Path:
    rng = random.Random(1)
    with open(path, "w") as out:
        out.write(",".join(["label", *(f"f{i}" for i in range(TABLE_COLUMNS))]) + "\n")
        for row in range(rows):
            out.write(",".join([str(row % 3), *(f"{rng.gauss(row % 3, 3) / (1 + i):.4g}" for i in range(TABLE_COLUMNS))]) + "\n")
    return path


def write_bp4d(frames: int, picture: Path, folder: Path) -> Path:
    for subject in range(frames // 500):
        task = folder / f"F{subject:03}/T1"
        task.mkdir(parents=True)
        for frame in range(1, 501):
            (task / f"{frame:04}.jpg").symlink_to(picture)
        lines = (f"{frame}" + f",{frame // 50 % 2}" * 27 for frame in range(1, 501))
        (folder / f"F{subject:03}_T1.csv").write_text("\n".join([",".join(map(str, range(28))), *lines]))
    return folder


def commands(labels: Path, times: int, folder: Path) -> dict[str, Command]:
    folder.mkdir()
    manifest = repeat_table(labels / "train.csv", times, folder)
    numbers = write_numbers(TABLE_ROWS * times, folder / "numbers.csv")
    coded = write_bp4d(CODED_FRAMES * times, min(folder.glob("*.jpg")), folder / "bp4d")
    return {
        "fit, 3 AUs": train("fit", manifest, "--aus", "4,12,25", "-o", folder / "m.mien"),
        "evaluate": train("evaluate", BIN / "../share/mien/models/default.mien", manifest),
        "study, 1 AU": train("study", manifest, "--aus", "12", "-o", folder / "study"),
        "fit --from": train("fit", manifest, "--from", "default", "-o", folder / "adapted.mien"),
        f"import, {CODED_FRAMES} frames": train("import", "bp4d", coded, "-o", folder / "bp4d.csv"),
    } | {f"reduce {name}, {TABLE_ROWS} x {TABLE_COLUMNS}": train("reduce", "--method", name, "--dims", "10", "--fit", numbers)
         for name in REDUCTIONS[1:]}


def time_serving(manifest: Path, clip: Path, folder: Path) -> None:
    video = folder / "looped.mp4"
    ffmpeg("-stream_loop", "-1", "-i", clip, "-an", "-c", "copy", "-frames", "3000", video)
    print_header("Reduction", "Bundle, MB", "ms a frame", "Against the default model")
    for name in REDUCTIONS:
        recipe, bundle = folder / f"{name}.recipe", folder / f"{name}.mien"
        recipe.write_text(f"folds: 2 method {{ reduction: {name.upper()} region: 'paper' c: 30 }}")
        measure(train("fit", manifest, "--recipe", recipe, "--cache", folder / "cache", "-o", bundle))
        own, default = (measure(pinned(analyze(video, *flags))).cpu_seconds for flags in (("--model", str(bundle)), ()))
        print_row(name, bundle.stat().st_size / 1e6, 1000 * own / count_frames(video), f"{own / default:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a folder with train.csv and its pictures")
    parser.add_argument("clip", type=Path, help="a video with one face")
    parser.add_argument("--skip", nargs="+", default=[], help="commands not to time, or 'serve'")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if "serve" not in arguments.skip:
            time_serving(arguments.labels / "train.csv", arguments.clip, scratch)
        # In other processes, since a command's peak memory counts that of the one that started it.
        with ProcessPoolExecutor() as pool:
            small, large = pool.map(commands, [arguments.labels] * 2, (1, 10), (scratch / "1", scratch / "10"))
        print_growth_header()
        for job, command in small.items():
            if command[1] not in arguments.skip:
                print_growth(job, command, large[job])


if __name__ == "__main__":
    main()
