from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import f1_score, roc_auc_score
from support import ASTRONAUT, DEFAULT_BUNDLE, HOPPER, analyze, ffmpeg, mien, probabilities, table, train
from training_faces import face, write_manifest


@pytest.fixture
def manifest():
    return write_manifest(12)


def fit(recipe, name="m.mien", flags="", **options):
    Path("r.recipe").write_text(recipe)
    return train("fit faces.csv --force --recipe r.recipe -o", name, flags, **options)


@pytest.mark.parametrize("reduction", "NONE PCA KPCA LLE LPP LDA KDA LSDA".split())
def test_every_reduction_is_served_alike_folded_or_not(manifest, reduction):
    method = f"method {{ features: [SIFT, GABOR] region: 'lower' reduction: {reduction} dims: 5 neighbours: 30 }}"
    done = fit(method, "apart.mien")
    fit(method + " store_folded: true", "folded.mien")
    assert "AU01 is left out of the training: it has 0 positives" in done.stderr
    assert ("features of the training faces" in done.stderr) == (reduction in ("KPCA", "LLE", "KDA"))
    apart, folded = (analyze(ASTRONAUT, HOPPER, "--model", name) for name in ("apart.mien", "folded.mien"))
    assert list(apart.AU12_c) == [1, 0] and apart.AU12_r[0] > 2
    assert np.abs(probabilities(apart) - probabilities(folded)).max() < 1e-4


def test_the_bundle_depends_on_the_seed_and_not_on_threads_or_cache(manifest):
    recipe = "degraded_copies: 2 method { classifier: RIDGE region: 'own' } region { name: 'own' landmarks: [48, 54] }"
    bundles = []
    for flags in ("-j 1", "-j 3 --cache cache", "--cache cache", "--seed 2 --cache cache"):
        fit(recipe, flags=flags)
        bundles.append(Path("m.mien").read_bytes())
    assert bundles[0] == bundles[1] == bundles[2] != bundles[3]


@pytest.mark.parametrize("save", [
    lambda text: text.replace(",", ";").replace("3.5", "3,5"), lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("AU12_c", "au 12").replace("AU01_c", "au1"), lambda text: text.replace("\n", "\n\n,,,,,\n"),
    lambda text: "Smiles, coded in May\n\n" + text, lambda text: text.replace("/", "\\"), lambda text: text.replace(",", "\t"),
    lambda text: text + "faces/1.png,s0,a,NA,N/A,\n"])
def test_a_manifest_as_people_save_it(manifest, save):
    Path("saved.csv").write_bytes(save(manifest.read_text()).encode())
    assert train("evaluate", DEFAULT_BUNDLE, "saved.csv").stdout == train("evaluate", DEFAULT_BUNDLE, manifest).stdout


@pytest.mark.parametrize("text,cause", [
    ("path,subject,AU12\na.png,s,1\nb.png,s,3\n", 'line 3: AU12 is "3"'), ("path,AU12\na.png,1\n", '"subject"'),
    ("path,subject,AU12_r\na.png,s,1,5\n", "line 2: the row has 4 cells"), ("path,subject,AU1,AU01_c\n", "the same label"),
    ("path,subject,AU12\na.mp4,s,1\n", "needs a frame"), ('path,subject,AU12\n"a.png,s,1\n', "quotation mark"),
    ("path,subject,AU12\na.png,s,1\nb.png,s,0\n", "one subject")])
def test_a_wrong_manifest_names_the_cause(text, cause):
    Path("m.csv").write_text(text)
    assert cause in train("fit m.csv -o m.mien", code=1).stderr


@pytest.mark.parametrize("recipe,cause", [("\nfold: 3", "line 2"), ("method { energy: 98 }", "energy is 98"),
                                          ("method { region: 'mouth' }", '"mouth"'), ("action_unit { number: 1 }", "0 positives")])
def test_a_wrong_recipe_names_the_cause(manifest, recipe, cause):
    assert cause in fit(recipe, code=1).stderr


def test_a_recipe_as_editors_save_it(manifest):
    recipe = '# Smiles\ndescription: "Café"\n'
    Path("r.recipe").write_bytes(recipe.encode("cp1252"))
    assert "not UTF-8" in train("fit faces.csv --recipe r.recipe -o m.mien", code=1).stderr
    fit(recipe.replace("\n", "\r"))
    assert "Café" in mien("models --model m.mien").stderr


def test_scores_do_not_replace_the_bundle(manifest):
    assert "replace the bundle" in fit("", flags="--scores ./m.mien", code=2).stderr


def test_labels_after_a_lost_frame_are_not_used(clip):
    ffmpeg("-i", clip, "-c copy -bsf:v", ["noise=amount=eq(n\\,40)"], "a.mp4")
    Path("v.csv").write_text("path,subject,frame,AU12\na.mp4,a,5,1\na.mp4,a,70,0\n")
    messages = train("evaluate", DEFAULT_BUNDLE, "v.csv", code=1).stderr
    assert "1 of 2 rows used" in messages and "line 3, a.mp4: near frame" in messages


def test_missing_and_faceless_pictures_are_listed(manifest):
    Path("faces/0.png").unlink()
    Image.new("L", (99, 99)).save("faces/1.png")
    for done in (fit("", code=1), train("evaluate m.mien faces.csv", code=1)):
        assert "22 of 24 rows used" in done.stderr
        assert "line 2, faces/0.png: " in done.stderr and "line 3, faces/1.png: no face" in done.stderr
    assert table(done).unanswered[0] == 2


def test_evaluate_agrees_with_scikit_learn(manifest):
    rows = pd.read_csv(manifest)
    rng = np.random.default_rng(1)
    rows["AU06_c"] = rows.AU12_c ^ (rng.random(24) < 0.3)
    rows["AU06_r"] = rng.uniform(0, 2, 24) + 2 * rows.AU06_c
    rows.to_csv(manifest, index=False)
    served = analyze(list(rows.path))
    scores = table(train("evaluate", DEFAULT_BUNDLE, manifest, "--group-by site")).query("au == 'AU06'").set_index("group")
    for group, chosen in (("all", rows.index), ("site=b", rows.site == "b")):
        truth, found = rows.loc[chosen], served.loc[chosen]
        assert scores.auc[group] == pytest.approx(roc_auc_score(truth.AU06_c, found.AU06_p), abs=0.01)
        assert scores.f1[group] == pytest.approx(f1_score(truth.AU06_c, found.AU06_c), abs=1e-3)
        ratings = np.c_[truth.AU06_r, found.AU06_r]
        between, error = 2 * ratings.mean(1).var(ddof=1), np.diff(ratings).var(ddof=1) / 2
        assert scores.icc[group] == pytest.approx((between - error) / (between + error), abs=0.01)
        assert scores.intensity_error[group] == pytest.approx(np.abs(np.diff(ratings)).mean(), abs=0.01)


def test_rows_may_point_into_a_video_and_at_a_face(dyad):
    lines = [f"{dyad},s{frame % 3}{x},{frame},{x},120,{int(x < 320)}" for frame in range(50, 91, 4) for x in (155, 450)]
    Path("v.csv").write_text("\n".join(["path,subject,frame,face_x,face_y,AU12", *lines]))
    train("fit v.csv -o v.mien")
    for flags in ("", "--as-video"):
        assert list(table(train("evaluate v.mien v.csv", flags)).iloc[0][["positives", "negatives", "auc"]]) == [11, 11, 1]
    Path("v.csv").write_text(f"path,subject,frame,AU12\n{dyad},a,91,1\n")
    assert "only 90 frames" in train("evaluate v.mien v.csv", code=1).stderr


def test_fit_takes_its_networks_from_any_bundle(manifest):
    assert table(fit("", flags=f"--landmarks {Path(__file__).parent}/released/format_1.mien")).auc[0] == 1


def test_learned_features_and_the_networks_own_score_are_served(manifest):
    for method in ("features: [LEARNED]", "features: [SIFT, LEARNED] network_share: [0.5, 1]"):
        assert table(fit(f"method {{ {method} }}")).auc[0] == 1
        assert list(analyze(ASTRONAUT, HOPPER, "--model m.mien").AU12_c) == [1, 0]
    manifest.write_text(manifest.read_text().replace("AU12_c,AU12_r", "AU23_c,AU23_r"))
    assert "no score for AU23" in fit("method { network_share: 0.5 }", code=1).stderr


def test_a_recipe_may_raise_a_threshold(manifest):
    assert table(fit("")).threshold[0] <= 0.5
    assert table(fit("method { least_threshold: 0.8 }")).threshold[0] == 0.8


def test_a_fit_near_chance_says_so(manifest):
    rows = pd.read_csv(manifest).assign(AU12_c=np.arange(24) // 2 % 2).drop(columns="AU12_r")
    rows.to_csv(manifest, index=False)
    assert "AU12 is near chance" in fit("").stderr


def test_from_keeps_what_it_cannot_better_and_learns_the_rest():
    rows = pd.read_csv(write_manifest(20))
    # This lab calls the other face AU25, and codes an AU that the default model lacks.
    rows.assign(AU25_c=1 - rows.AU12_c, AU23_c=1 - rows.AU12_c).to_csv("faces.csv", index=False)
    summary = table(train("fit faces.csv --from default -o lab.mien")).set_index("au")
    assert summary.classifier.to_dict() == {"AU12": "kept", "AU23": "new", "AU25": "refitted"}
    assert summary.start_auc["AU25"] < 0.5 < summary.auc["AU25"] and np.isnan(summary.start_auc["AU23"])
    before, after = analyze(ASTRONAUT, HOPPER), analyze(ASTRONAUT, HOPPER, "--model lab.mien")
    kept = before.columns.drop(before.filter(like="AU25").columns)
    pd.testing.assert_frame_equal(after[kept], before[kept], atol=1e-4)
    assert list(after.AU25_c) == list(after.AU23_c) == [0, 1] and after.AU25_r.notna().all()
    assert table(train("fit faces.csv --from lab.mien -o again.mien")).classifier.eq("kept").all()


def test_a_model_is_given_by_name_or_file(manifest):
    assert train("evaluate default", manifest).stdout == train("evaluate", DEFAULT_BUNDLE, manifest).stdout
    assert 'no model "other"' in train("fit faces.csv --from other -o m.mien", code=1).stderr


def test_fit_replaces_nothing_without_force(manifest):
    for name, flags in ("m.mien", ""), ("s.csv", "--scores s.csv"):
        Path(name).write_text("a week's work")
        assert "--force" in train("fit faces.csv -o m.mien", flags, code=2).stderr
        assert Path(name).read_text() == "a week's work"
        Path(name).unlink()
    Path("link.csv").symlink_to(manifest)
    assert "is an input" in train("fit faces.csv --force -o link.csv", code=2).stderr


def test_a_study_of_pictures_gives_recipes_that_fit_takes(manifest):
    assert len(train("study faces.csv -o study").stdout.splitlines()) == 8
    results = pd.read_csv("study/results.csv")
    assert len(results) == 16 and results.winner.sum() == 1 and results.auc.median() == 1
    for recipe in ("winners", "winners_folded"):
        assert table(train(f"fit faces.csv --recipe study/{recipe}.recipe -o m.mien --force")).auc[0] == 1


def write(path, text=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    face(True).save(path) if text is None else Path(path).write_text(text)


def imported(layout):
    done = train("import", layout, "set -o out/m.csv")
    assert np.asarray(Image.open("out/m.onsets.jpg"))[20:220, :400].mean() < 200
    train("evaluate", DEFAULT_BUNDLE, "out/m.csv")
    return done, pd.read_csv("out/m.csv")


def test_import_ck_plus():
    for name in ("S005_001_00000001", "S005_001_00000005", "S005_001_00000011", "S010_002_00000001"):
        write(f"set/cohn-kanade-images/{name[:4]}/{name[5:8]}/{name}.png")
    write("set/FACS/S005/001/S005_001_00000011_facs.txt", "   9.0000000e+00   4.0000000e+00\n   1.2000000e+01   0.0000000e+00\n\n")
    write("set/FACS/S011/001/s11_1_9_FACS.txt", "1 0\n")
    done, rows = imported("ck+")
    assert "1 subjects, 2 frames, 2 unmatched" in done.stdout and "AU09: 1 positives, 1 negatives" in done.stdout
    assert list(rows.AU12_c) == [0, 1] and list(rows.AU09_r) == [0, 4] and np.isnan(rows.AU12_r[1])
    assert "--force" in train("import ck+ set -o out/m.csv", code=1).stderr


def test_import_disfa(clip):
    write("set/ActionUnit_Labels/SN001/SN001_au12.txt", "1,0\r\n2,1\r\n3,4\r\n")
    write("set/ActionUnit_Labels/SN002/SN002_au12.txt", "1,0\n")
    Path("set/Videos_LeftCamera").mkdir()
    ffmpeg("-i", clip, "set/Videos_LeftCamera/LeftVideoSN001_comp.avi")
    done, rows = imported("DISFA")
    assert "SN002_au12.txt: no video" in done.stderr and "AU12: 1 positives, 2 negatives" in done.stdout
    assert list(rows.frame) == [1, 2, 3] and set(rows.subject) == {"SN001"}


def test_import_bp4d():
    for name in ("F001/T1/009.jpg", "F001/T1/010.jpg", "m002/t1/0009.JPG"):
        write(f"set/{name}")
    write("set/AUCoding/AU_OCC/F001_T1.csv", "0,1,3,12\n9,0,9,9\n10,1,9,1\n11,1,9,1\n")
    write("set/AUCoding/AU_OCC/M002_T1.csv", "0,1,3,12\n9,1,9,0\n")
    done, rows = imported("bp4d")
    assert "1 frames have no picture" in done.stderr and "AU03_c" not in rows
    assert list(rows.subject) == ["F001", "F001", "M002"] and list(rows.AU12_c.fillna(-1)) == [-1, 1, 0]
