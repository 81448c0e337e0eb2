"""Floors for the served model on labelled photos and real clips, a little under the model card's figures."""

import os
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, table, train

sys.path.insert(0, str(ROOT / "models"))
from measuring import clips, photos, posed  # noqa: E402

DATA = Path(os.environ.get("MIEN_TEST_DATA", "")).resolve()
pytestmark = pytest.mark.skipif(not os.environ.get("MIEN_TEST_DATA"),
                                reason="MIEN_TEST_DATA does not name the folder of labelled faces and clips")

LEAST_AUCS = {1: 0.92, 2: 0.945, 4: 0.955, 5: 0.96, 6: 0.965, 7: 0.96, 9: 0.95, 10: 0.955, 12: 0.985, 14: 0.92,
              15: 0.94, 17: 0.91, 18: 0.95, 20: 0.85, 24: 0.95, 25: 0.975, 26: 0.97, 28: 0.89, 43: 0.985}
# What 0.2.0 gave with its own bundle, on the easy held-out faces that it judged.
FORMAT_1_AUCS = {"AU06": 0.9269, "AU12": 0.9492, "AU25": 0.8746, "AU26": 0.8437}


@pytest.fixture(scope="module")
def held_out():
    return photos.HeldOut(DATA)


def test_faces_are_found_in_any_light(held_out, tmp_path):
    found = photos.faces_found(held_out, held_out.changed(photos.dimmer(), tmp_path))
    assert found["found"] >= 0.97 and found["dim"] >= 0.93
    assert found["dim, darkest third"] >= found["dim, lightest third"] - 0.04


def test_things_are_not_faces():
    things = photos.false_faces(DATA)
    assert things["pictures"] > 100 and things["with a face"] <= 0.005 * things["pictures"]


def test_landmarks_and_pose_are_near_their_labels(held_out):
    errors = photos.landmarks(held_out)
    assert errors["yaw 0 to 15"] < 0.013 and errors["yaw 45 to 60"] < 0.03
    assert errors["yaw_deg"] < 3 and errors["pitch_deg"] < 3 and errors["not found"] < 10


def test_hidden_parts_are_empty_and_visible_ones_answered(held_out):
    parts = photos.hidden_parts(held_out)
    for part in "eyes", "mouth":
        assert parts[f"hidden {part} left empty"] >= 0.82 and parts[f"visible {part} answered"] >= 0.96


@pytest.mark.parametrize("number", LEAST_AUCS)
def test_each_unit_ranks_faces_rightly(held_out, number):
    scores = photos.unit_scores(held_out.labels, held_out.found, [f"AU{number:02}"]).iloc[0]
    assert scores.auc >= LEAST_AUCS[number] and scores.answered >= 0.93 * scores.labelled


def test_presence_is_right(held_out):
    assert photos.mean_scores(held_out.labels, held_out.found)["f1"] >= 0.64


def test_gaze_follows_the_labels(held_out):
    gaze = photos.gaze(held_out)
    assert gaze["yaw"] >= 0.9 and gaze["pitch"] >= 0.77 and gaze["answered"] >= 0.85


def test_posed_faces(tmp_path):
    figures = posed.at_rest_and_smiling(DATA, tmp_path)
    assert figures["most present at rest"] <= 0.05 and figures["gaze off the lens"] <= 5
    assert figures["smile auc with --neutral"] >= figures["smile auc"] >= 0.96


def test_a_cut_or_a_fade_to_another_person_gives_a_new_id_and_movement_does_not(tmp_path):
    figures = posed.cuts(DATA, tmp_path)
    assert 0.97 * figures["people"] <= figures["ids"] <= figures["people"]
    assert clips.ids(DATA, tmp_path) == {"fade": 2, "turning_pair": 2, "second_face_at_1s": 2, "speech_one_minute": 1,
                                         "signing_eat": 1}


def test_a_still_face_is_steady_and_trimming_changes_little(tmp_path):
    figures = posed.jitter(DATA, tmp_path)
    assert figures["landmark step, percent of width"] < 0.05 and figures["flags that flip"] < 0.001
    assert clips.trimming(DATA)["flags that differ"] < 0.002


def test_a_grimace_is_no_smile_and_a_baseline_spares_a_frown():
    figures = clips.acted(DATA)
    assert figures["AU12 in grimaces"] <= 0.1 and figures["AU12 when happy"] >= 0.6
    assert min(figures["AU04 when angry"], figures["AU04 when angry, with --neutral"]) >= 0.8
    assert figures["judged"] == 1 and figures["ids"] <= 2


def test_blinks(tmp_path):
    assert clips.blinks(DATA, tmp_path)["f1"] >= 0.95
    assert clips.blinks(DATA, tmp_path, every=2)["f1"] >= 0.9


def write_rows(rows, name):
    rows.assign(path=[DATA / path for path in rows.path]).to_csv(name, index=False)


def test_a_lab_adapts_the_default_model_with_200_faces():
    rows = pd.read_csv(DATA / "dev.csv")
    # This lab codes only marked smiles.
    rows["AU12_c"] = np.where(rows.AU12_r.isna(), np.nan, rows.AU12_r >= 3)
    write_rows(rows[:200], "lab.csv")
    write_rows(rows[200:], "others.csv")
    train("fit lab.csv --from default -o lab.mien")
    before, after = (table(train("evaluate", model, "others.csv")).set_index("au") for model in ("default", "lab.mien"))
    assert (after.auc - before.auc).min() >= -0.005
    assert after.f1["AU12"] >= before.f1["AU12"] + 0.1


def test_scores_come_only_from_faces_that_the_network_never_saw():
    rows = pd.read_csv(DATA / "train.csv").dropna(subset="AU12_c")[:240]
    unseen = np.array([zlib.crc32(path.encode()) % 6 == 0 for path in rows.path])
    Path("r.recipe").write_text("mirror: false method { features: LEARNED reduction: NONE }")
    write_rows(rows, "mixed.csv")
    done = train("fit mixed.csv --aus 12 --recipe r.recipe -o m.mien")
    assert 0.8 * unseen.sum() < table(done).positives[0] + table(done).negatives[0] <= unseen.sum()
    write_rows(rows[~unseen], "seen.csv")
    assert "has learnt from all" in train("fit seen.csv --aus 12 --recipe r.recipe -o s.mien", code=1).stderr
    assert "flattered" in train("study seen.csv --aus 12 --feature-sets learned --reductions none -o s").stderr


def test_a_bundle_of_format_1_keeps_its_accuracy():
    released = photos.HeldOut(DATA, "--model", Path(__file__).parent / "released/format_1.mien")
    scores = photos.unit_scores(released.labels.query("kind == 'easy'"), released.found, list(FORMAT_1_AUCS))
    assert scores.auc.mean() >= np.mean(list(FORMAT_1_AUCS.values())) - 0.01
