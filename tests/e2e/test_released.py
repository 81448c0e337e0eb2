"""A bundle that a release wrote opens, whole, in every later one."""

from pathlib import Path

import pandas as pd
import pytest
from support import ASTRONAUT, HOPPER, analyze, mien, table

RELEASED = Path(__file__).parent / "released"


def test_format_1_keeps_its_classifiers():
    """Today's networks find the face, so its landmarks, and with them the scores, differ a little."""
    bundle = RELEASED / "format_1.mien"
    expected = pd.read_csv(RELEASED / "format_1.csv")
    rows = analyze(ASTRONAUT, HOPPER, "--model", bundle)
    assert list(rows.filter(regex="_[pc]$")) == list(expected.filter(regex="_[pc]$"))
    for columns, tolerance in ("_p$", 0.2), ("_r$", 0.5), ("^box_|_deg$", 8):
        for name in expected.filter(regex=columns):
            assert list(rows[name]) == pytest.approx(list(expected[name]), abs=tolerance), name
    listed = mien("models --model", bundle)
    assert "Every part of bundle format 1" in listed.stderr and (table(listed).auc.dropna() > 0.6).sum() == 4
