"""Times the reductions against scikit-learn's solvers, on the SIFT features of a manifest's faces.

Usage: OPENBLAS_NUM_THREADS=1 reductions.py MANIFEST
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measuring import BIN, measure, print_header, print_row
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import LocallyLinearEmbedding

POSITIVES, SAMPLES, DIMS = 300, 3300, 100
# SIFT at the 24 points of the lower face.
COLUMNS = 24 * 128
RECIPE = 'folds: 2 action_unit { number: 12 } method { features: SIFT region: "lower" pca_dims: 2 }'
# A solver counts if its embedding shares this much of the exact one's span.
LEAST_AGREEMENT = 0.999


def read_features(manifest: str, scratch: Path) -> Any:
    (scratch / "r.recipe").write_text(RECIPE)
    measure([BIN / "mien-train", "fit", manifest, "-j", "1", "-o", scratch / "m.mien",
             "--recipe", scratch / "r.recipe", "--cache", scratch])
    record = np.dtype([("key", "S64"), ("status", "i4"), ("values", "f4", COLUMNS)])
    records = np.fromfile(next(scratch.glob("*.features")), record)
    return np.ascontiguousarray(records["values"][records["status"] == 0][:SAMPLES])


def agreement(embedded: Any, exact: Any) -> float:
    ours, theirs = (np.linalg.qr((rows - rows.mean(0)).astype("f8"))[0] for rows in (embedded, exact))
    return float(((ours.T @ theirs) ** 2).sum() / theirs.shape[1])


def solvers(gamma: float) -> dict[str, dict[str, Any]]:
    """By method; the first of each is exact."""
    powers = (4, 8, 16, 24)
    kernel = {"kernel": "rbf", "gamma": gamma}
    return {
        "pca": {**{name: PCA(DIMS, svd_solver=name) for name in ("full", "arpack")},
                **{f"randomized, {power} iterations": PCA(DIMS, svd_solver="randomized", iterated_power=power, random_state=1)
                   for power in powers}},
        "kpca": {**{name: KernelPCA(DIMS, eigen_solver=name, **kernel) for name in ("dense", "arpack")},
                 **{f"randomized, {power} iterations": KernelPCA(DIMS, eigen_solver="randomized", iterated_power=power, random_state=1, **kernel)
                    for power in powers}},
        "lle": {name: LocallyLinearEmbedding(n_neighbors=12, n_components=DIMS, eigen_solver=name, random_state=1)
                for name in ("dense", "arpack")},
        # Only "eigen" gives an embedding with shrinkage, but for two classes "lsqr" finds its direction.
        "lda": {name: LinearDiscriminantAnalysis(solver=name, shrinkage=0.5) for name in ("eigen", "lsqr")},
    }


def fit_with_scikit_learn(solver: Any, x: Any, labels: Any) -> tuple[float, Any]:
    start = time.process_time()
    solver.fit(x, labels)
    seconds = time.process_time() - start
    if isinstance(solver, LinearDiscriminantAnalysis):
        return seconds, solver.decision_function(x)[:, None]
    return seconds, solver.transform(x)


def main(manifest: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        samples, embedding = Path(folder, "x.f32"), Path(folder, "y.f32")
        x = read_features(manifest, Path(folder))
        x.tofile(samples)
        labels = np.arange(len(x)) < POSITIVES
        print_header("Reduction", "Mien, s", "Agreement", "scikit-learn's best", "s", "Ratio")
        ratios = []
        for method, rivals in solvers(1 / (2 * float(x.var(0).sum()))).items():
            fits = {name: fit_with_scikit_learn(solver, x, labels) for name, solver in rivals.items()}
            exact = next(iter(fits.values()))[1]
            best, name = min((seconds, name) for name, (seconds, embedded) in fits.items()
                             if agreement(embedded, exact) >= LEAST_AGREEMENT)
            numbers = [COLUMNS, POSITIVES, method, DIMS, 1]
            seconds = float(measure([BIN / "time_reduction", samples, embedding, *map(str, numbers)]).output)
            shared = agreement(np.fromfile(embedding, "f4").reshape(len(x), -1), exact)
            ratios.append(best / seconds)
            print_row(method.upper(), seconds, f"{shared:.4f}", name, best, f"{ratios[-1]:.1f}x")
        print_row("Geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
