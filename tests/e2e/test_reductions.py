"""Each reduction against scikit-learn, or against SciPy on its definition."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import KernelCenterer
from support import table, train

METHODS = "pca kpca lle lpp lda kda lsda".split()


def reduce(method, x, labels, applied, flags="", **options):
    pd.DataFrame(x).add_prefix("f").assign(label=labels).to_csv("a.csv", index=False)
    pd.DataFrame(applied).add_prefix("f").iloc[:, ::-1].to_csv("b.csv", index=False)
    done = train("reduce --fit a.csv --apply b.csv --method", method, flags, **options)
    return done if options else table(done).to_numpy()


def gamma(x):
    return 1 / cdist(x, x, "sqeuclidean").mean()


def top(a, b):
    return eigh(a, b)[1][:, -2:]


def affinity(x):
    graph = kneighbors_graph(x, 12).toarray()
    return np.maximum(graph, graph.T)


def discriminants(x, labels, shrinkage):
    x = x - x.mean(0)
    between = sum((labels == c).sum() * np.outer(*[x[labels == c].mean(0)] * 2) for c in set(labels))
    return top(between, x.T @ x + shrinkage * (x**2).sum() / x.shape[1] * np.eye(x.shape[1]))


def lpp(x, _, applied):
    d, w = x - x.mean(0), affinity(x)
    return (applied - x.mean(0)) @ top(d.T @ w @ d, d.T @ np.diag(w.sum(1)) @ d)


def lsda(x, labels, applied):
    d, within = x - x.mean(0), affinity(x) * (labels[:, None] == labels)
    between = affinity(x) - within
    h = 0.5 * (np.diag(between.sum(1)) - between) + 0.5 * within
    return (applied - x.mean(0)) @ top(d.T @ h @ d, d.T @ np.diag(within.sum(1)) @ d)


def kda(x, labels, applied):
    def kernel(rows):
        return np.exp(-gamma(x) * cdist(rows, x, "sqeuclidean"))

    centre = KernelCenterer().fit(kernel(x)).transform
    return centre(kernel(applied)) @ discriminants(centre(kernel(x)), labels, 0.1)


def lle(x, _, applied):
    return LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense").fit(x).transform(applied)


CHECKS = [
    ("pca", "", lambda x, _, applied: PCA(2, svd_solver="full").fit(x).transform(applied)),
    ("pca", "--alternating", lambda x, _, applied: PCA(2, svd_solver="full").fit(x).transform(applied)),
    ("kpca", "", lambda x, _, applied: KernelPCA(2, kernel="rbf", gamma=gamma(x)).fit(x).transform(applied)),
    ("lda", "--shrinkage 0", lambda x, labels, applied: LinearDiscriminantAnalysis().fit(x, labels).transform(applied)),
    ("lle", "", lle), ("lpp", "", lpp), ("lsda", "", lsda), ("kda", "--shrinkage 0.1", kda)]


def classes(rows, dims):
    rng = np.random.default_rng(1)
    labels = np.arange(rows) % 3
    return 5 + (rng.normal(size=(rows, dims)) + 0.6 * rng.normal(size=(3, dims))[labels]) * 0.9 ** np.arange(dims), labels


@pytest.mark.parametrize("rows", [120, 1500])
@pytest.mark.parametrize("method,flags,reference", CHECKS, ids=[f"{method}{flags[:5]}" for method, flags, _ in CHECKS])
def test_training_and_new_samples_land_where_the_reference_puts_them(method, flags, reference, rows):
    both, labels = classes(rows + 40, 16)
    x, labels = both[:rows], labels[:rows]
    ours, theirs = reduce(method, x, labels, both, flags), reference(x, labels, both)
    # One change of basis, fitted on the training samples, must serve the new ones too.
    mapped = ours @ np.linalg.lstsq(ours[:rows], theirs[:rows], rcond=None)[0]
    for part in (slice(rows), slice(rows, None)):
        assert np.linalg.norm((mapped - theirs)[part]) < 0.01 * np.linalg.norm(theirs[part])


def test_more_features_than_samples():
    x, labels = classes(30, 50)
    assert subspace_angles(reduce("pca", x, labels, x + 1), PCA(2).fit(x).transform(x + 1)).max() < 1e-3
    expected = (x + 1 - x.mean(0)) @ discriminants(x, labels, 0.5)
    assert subspace_angles(reduce("lda", x, labels, x + 1, "--shrinkage 0.5"), expected).max() < 1e-3


def test_remarks_are_passed_over_and_a_gap_in_a_feature_is_not():
    def embed(text, code=0):
        Path("t.csv").write_text(text)
        return train("reduce --method pca --fit t.csv", code=code)

    remarked = embed("a;note;b\n1;;−2,5\n2;seen;4\n4;;1\n")
    assert remarked.stdout == embed("a,b\n1,-2.5\n2,4\n4,1\n").stdout and '"note"' in remarked.stderr
    assert 'line 3: b is a number here, but "NA" in line 2' in embed("a,b\n1,NA\n2,4\n4,1\n", 1).stderr


def test_fishers_iris():
    iris = load_iris()
    embedded = reduce("lda", iris.data, iris.target_names[iris.target], np.r_[np.zeros((1, 4)), np.eye(4)], "--shrinkage 0")
    direction = embedded[1:, 0] - embedded[0, 0]
    assert direction / direction[0] * 0.8294 == pytest.approx([0.8294, 1.5345, -2.2012, -2.8105], abs=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_data_gives_a_sound_result_or_the_cause(method):
    x, labels = classes(60, 6)
    far_apart = x + 100 * (np.arange(60) >= 30)[:, None]
    for awkward in (np.repeat(x[:4], 15, axis=0), far_apart, np.c_[x, np.ones(60), x], classes(60, 90)[0]):
        embedded = reduce(method, awkward, np.arange(60) // 15 % 3, awkward)
        assert np.isfinite(embedded).all() and embedded.std(0).max() > 1e-4
    assert "same features" in reduce(method, 0 * x + 0.1, labels, x, code=1).stderr
    assert "3 samples" in reduce(method, x[:1], labels[:1], x, code=1).stderr
    if method in ("lda", "kda", "lsda"):
        assert "two classes" in reduce(method, x, 0 * labels, x, code=1).stderr
