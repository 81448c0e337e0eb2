"""The study's protocol, on feature tables with a known truth."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from support import train


def write_tables(subjects=30, frames=10, dims=12, signal=2.0, seed=1):
    """AU12 shifts one feature. AU4 is a trait of the subject, whom the features give away."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), frames)
    rows = pd.DataFrame({"path": [f"{i}.png" for i in range(len(subject))], "subject": subject, "fold": subject % 3,
                         "AU12": rng.integers(2, size=len(subject)), "AU04": rng.integers(2, size=subjects)[subject]})
    x = rng.normal(size=(subjects, dims))[subject] + 0.5 * rng.normal(size=(len(subject), dims))
    x[:, 0] = rng.normal(size=len(subject)) + signal * rows.AU12
    features = pd.DataFrame(x).add_prefix("f")
    rows.to_csv("m.csv", index=False)
    features.to_csv("x.csv", index=False)
    return rows, features


def study(flags="", out="out", **options):
    done = train("study m.csv --features x.csv -o", out, flags, **options)
    return done if options else pd.read_csv(f"{out}/results.csv").set_index(["au", "reduction"])


def test_signal_is_found_and_subjects_do_not_leak():
    write_tables(subjects=120, frames=5)
    results = study("--folds 3")
    assert (results.auc["AU12"].drop("lle") > 0.85).all() and (results.auc["AU04"] < 0.65).all()
    assert ((results.auc_low < results.auc) & (results.auc < results.auc_high)).all()
    predictions = pd.read_csv("out/predictions.csv").query("au == 'AU12'")
    assert len(predictions) == 600 and (predictions.groupby("subject").split.nunique() == 1).all()
    assert roc_auc_score(predictions.present, predictions.own_kda) == pytest.approx(results.auc["AU12", "kda"], abs=1e-3)


def test_noise_scores_at_chance_with_more_features_than_samples():
    aucs = []
    for seed in range(6):
        write_tables(subjects=150, frames=1, dims=200, signal=0, seed=seed)
        aucs.append(study("--folds 3", f"out{seed}").auc)
    assert (pd.concat(aucs).groupby("reduction").mean() - 0.5).abs().max() < 0.05


def test_test_labels_change_no_prediction():
    rows, _ = write_tables()
    rows["fold"] = np.where(rows.fold == 0, "test", "train")
    outputs = []
    for out in ("plain", "flipped"):
        rows.to_csv("m.csv", index=False)
        study("--fold-column fold", out)
        outputs.append((pd.read_csv(f"{out}/predictions.csv").drop(columns="present").to_csv(), Path(f"{out}/winners.recipe").read_text()))
        rows.loc[rows.fold == "test", ["AU12", "AU04"]] ^= 1
    assert outputs[0] == outputs[1]


def test_the_svm_agrees_with_scikit_learn():
    rows, features = write_tables()
    Path("c.recipe").write_text("method { c: 30 }")
    study("--reductions none --aus 12 --recipe c.recipe")
    predictions = pd.read_csv("out/predictions.csv")
    tested = rows.subject.isin(predictions.subject)
    assert tested.sum() == 120
    x = features - features[~tested].mean()
    x /= np.sqrt((x[~tested] ** 2).sum(axis=1).mean())
    svm = LinearSVC(C=30 / 2 / 180, class_weight="balanced", dual=False).fit(x[~tested], rows.AU12[~tested])
    log_odds = np.log(predictions.own_none / (1 - predictions.own_none))
    assert np.corrcoef(log_odds, svm.decision_function(x[tested]))[0, 1] > 0.9999


def test_a_stopped_study_goes_on_and_a_changed_one_does_not():
    rows, _ = write_tables()
    first = study()
    saved = sorted(Path("out/cache").glob("*.trials"))
    times = [path.stat().st_mtime_ns for path in saved[1:]]
    saved[0].unlink()
    assert study().auc.equals(first.auc) and saved[0].exists() and times == [path.stat().st_mtime_ns for path in saved[1:]]
    rows.assign(AU12=rows.AU04).to_csv("m.csv", index=False)
    assert study().auc["AU12"].equals(first.auc["AU04"])


def test_rows_are_matched_by_path_and_sampling_is_reported():
    rows, features = write_tables()
    in_order = study(out="ordered")
    features.assign(path=rows.path).sample(frac=1, random_state=1).to_csv("x.csv")
    assert study().auc.equals(in_order.auc) and not in_order.sampled.any()
    Path("s.recipe").write_text("method { max_references: 60 }")
    assert set(study("--recipe s.recipe").query("sampled == 1").reset_index().reduction) == {"kpca", "lle", "lpp", "kda", "lsda"}
    assert not re.search(r"<(script|link|img)[^>]*(src|href)=", Path("out/report.html").read_text())


def test_leave_one_subject_out_and_degenerate_data():
    rows, features = write_tables(subjects=5, frames=30)
    study("--leave-one-out --aus 12")
    assert pd.read_csv("out/predictions.csv").split.nunique() == 5
    (0 * features).to_csv("x.csv", index=False)
    assert set(study("--aus 12").failure) == {"every sample has the same features"}
    rows.assign(fold=rows.index % 2).to_csv("m.csv", index=False)
    assert "line 3: subject" in study("--fold-column fold", code=1).stderr


def test_findings_speak_only_of_what_was_tested():
    rows, _ = write_tables()
    rows["fold"] = np.where(rows.fold == 0, "test", "train")
    rows.loc[rows.fold == "test", "AU04"] = 0
    rows.to_csv("m.csv", index=False)
    verdicts = study("--fold-column fold", code=0).stdout.splitlines()
    assert pd.read_csv("out/results.csv").query("au == 'AU04'").filter(regex="^(auc|f1)").isna().all().all()
    # There is one feature set and one tested AU, and every fit takes milliseconds.
    assert [verdicts[i].split(": ")[1] for i in (0, 2, 7)] == ["not tested", "not tested", "inconclusive"]
    page = Path("out/report.html").read_text()
    findings = json.JSONDecoder().raw_decode(page, page.index("{", page.index('id="data"')))[0]["findings"]
    assert findings[0]["contrasts"][0]["difference"] == [None] * 3
    brows, mouth = findings[6]["contrasts"]
    assert brows["text"] == "the study has no results for AU01 or AU02"
    assert mouth["text"].startswith("Mean AUC of AU12 with LPP, minus") and "14" not in findings[6]["claim"]
