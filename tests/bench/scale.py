"""Time and memory of a study of every reduction on made-up data as large as BP4D.

Usage: scale.py ROWS..., such as 50000 150000. It needs 50 kB of temporary disk a row.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import BIN, measure, print_header, print_row

COLUMNS, FACTORS, BLOCK, SUBJECTS = 8192, 60, 1000, 40


def write_tables(rows: int, folder: Path) -> None:
    rng = np.random.default_rng(1)
    loadings = rng.standard_normal((FACTORS, COLUMNS), "f4") / 6
    with open(folder / "x.csv", "wb") as features, open(folder / "m.csv", "w") as manifest:
        features.write(",".join(f"f{i}" for i in range(COLUMNS)).encode() + b"\n")
        manifest.write("subject,AU12\n")
        for _ in range(rows // BLOCK):
            factors = rng.standard_normal((BLOCK, FACTORS), "f4")
            # One digit a value, with the rounding as its noise.
            text = np.full((BLOCK, 2 * COLUMNS), ord(","), "u1")
            text[:, ::2] = np.clip(factors @ loadings + 5, 0, 9).astype("u1") + ord("0")
            text[:, -1] = ord("\n")
            features.write(text.tobytes())
            manifest.writelines(f"{i % SUBJECTS},{int(value > 1)}\n" for i, value in enumerate(factors[:, 0]))


def main(sizes: list[int]) -> None:
    print_header("Rows", "Wall time, s", "Peak MiB", "Methods fitted", "Sampled")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_tables(rows, folder)
            cost = measure([BIN / "mien-train", "study", folder / "m.csv", "--features", folder / "x.csv", "-o", folder])
            results = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
            print_row(rows, cost.wall_seconds, cost.peak_mebibytes, sum(row["auc"] != "" for row in results),
                      ", ".join(row["reduction"] for row in results if row["sampled"] == "1"))


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]])
