"""A bundle that a release wrote opens, whole, in every later one."""

from pathlib import Path

import pandas as pd
import pytest
from support import ASTRONAUT, HOPPER, analyze, mien, table

RELEASED = Path(__file__).parent / "released"


def test_format_1_gives_what_it_gave():
    bundle = RELEASED / "format_1.mien"
    expected = pd.read_csv(RELEASED / "format_1.csv")
    rows = analyze(ASTRONAUT, HOPPER, "--model", bundle).drop(columns="source")
    assert list(rows.columns) == list(expected.columns)
    for name in expected:
        tolerance = 0.01 if name.endswith("_p") else 0.21
        assert list(rows[name]) == pytest.approx(list(expected[name]), abs=tolerance, nan_ok=True), name
    listed = mien("models --model", bundle)
    assert "Every part of bundle format 1" in listed.stderr and (table(listed).auc.dropna() > 0.6).sum() == 4
