import numpy as np
import pytest
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from support.models import blobs, posed
from support.studies import bump, study_model, with_columns

from SSMCorrespondenceLib.analyse.classification.classifier import align_to_mean, load_classifier
from SSMCorrespondenceLib.analyse.classification.cross_validation import classify
from SSMCorrespondenceLib.analyse.classification.linear_classifiers import METHODS, fit_classifiers
from SSMCorrespondenceLib.analyse.classification.training import memberships, permute_labels
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.pipeline.import_ import import_points

LABELS = (np.arange(60) % 3 == 0).astype(int)


def scikit_learn_weights(method, features, labels, classes):
    if method == "lda":
        fitted = LinearDiscriminantAnalysis("lsqr", 1e-3, np.full(classes, 1 / classes))
        fitted.fit(features, labels)
    else:
        fitted = {
            "logistic": LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=200),
            "svm": LinearSVC(dual=False, tol=1e-7),
        }[method]
        balance = len(labels) / (classes * np.bincount(labels))[labels]
        fitted.fit(features, labels, sample_weight=balance)
    weights = np.column_stack([fitted.coef_, fitted.intercept_])
    return weights if classes > 2 else np.vstack([-weights, weights]) / 2


def cohort(height):
    shapes, cells = blobs(60, 60, noise=0.1)
    step, _ = bump(shapes.mean(0), cells, centre=30, radius=8)
    return shapes + height * LABELS[:, None, None] * step, cells, step


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("gap", [0, 6])
def test_the_batched_solvers_match_scikit_learn(method, classes, gap):
    random = np.random.default_rng(0)
    labels = random.choice(classes, 50, p=[0.7, 0.3] if classes == 2 else [0.5, 0.3, 0.2])
    features = random.normal(size=(50, 6)) + gap * np.eye(6)[labels]
    features = (features - features.mean(0)) / features.std(0)
    labellings = np.array([labels, *(random.permutation(labels) for _ in range(4))])
    batch = fit_classifiers(method, features, memberships(labellings, classes))
    for found, own in zip(batch, labellings, strict=True):
        expected = scikit_learn_weights(method, features, own, classes)
        assert found - found.mean(0) == pytest.approx(expected - expected.mean(0), abs=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_each_fold_is_a_pipeline_of_its_training_subjects(method):
    shapes, cells, _ = cohort(0.25)
    model = study_model(shapes, cells, x=LABELS)
    result = classify(model, "x", method=method, folds=4, permutations=0)
    rows = np.array(
        [align_to_mean(model.mean, each, "similarity", False).ravel() for each in shapes]
    )
    for fold, modes in enumerate(result.fold_modes):
        held = result.folds == fold
        pca = PCA(modes, whiten=True, svd_solver="full").fit(rows[~held])
        weights = scikit_learn_weights(method, pca.transform(rows[~held]), LABELS[~held], 2)
        difference = weights[1] - weights[0]
        expected = pca.transform(rows[held]) @ difference[:-1] + difference[-1]
        assert result.margins(1)[held] == pytest.approx(expected, abs=1e-3)
    guesses = result.scores.argmax(1)
    assert result.p_value is None
    assert 0.5 < result.accuracy == metrics.accuracy_score(LABELS, guesses) < 1
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(LABELS, guesses)
    )
    assert result.headline == pytest.approx(
        {
            "sensitivity": metrics.recall_score(LABELS, guesses),
            "specificity": metrics.recall_score(LABELS, guesses, pos_label=0),
            "roc_area": metrics.roc_auc_score(LABELS, result.margins(1)),
        }
    )


def test_shuffled_labels_score_chance_with_uniform_p_values():
    model, random = study_model(*blobs(30, 30, noise=0.5)), np.random.default_rng(0)
    results = [
        classify(with_columns(model, x=random.permutation(30) < 10), "x", folds=5, permutations=39)
        for _ in range(40)
    ]
    assert np.mean([each.balanced_accuracy for each in results]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([each.p_value for each in results]) == pytest.approx(0.5, abs=0.13)


def test_a_patient_is_never_on_both_sides_of_a_fold():
    shapes, cells = blobs(20, 30, noise=1)
    patient = np.arange(80) // 4
    shapes = shapes[patient] + np.random.default_rng(0).normal(0, 0.2, (80, 30, 3))
    model = study_model(shapes, cells, x=patient % 2, patient=patient)
    result = classify(model, "x", folds=10, permutations=99)
    assert (np.ptp(result.folds.reshape(20, 4), axis=1) == 0).all()
    assert result.p_value > 0.05
    assert classify(model, "x", folds=10, permutations=0, independent=True).accuracy > 0.9


def test_shuffles_keep_the_make_up_of_blocks():
    units = np.array([0, 1, 2, 0, 1, 2, 3, 3, 3, 4])
    random = np.random.default_rng(0)

    def make_up(labels):
        return sorted(sorted(labels[units == unit].tolist()) for unit in range(5))

    mixed = np.array([0, 1, 0, 1, 1, 0, 0, 0, 1, 1])
    shuffled = permute_labels(mixed, units, 500, random)
    assert all(make_up(each) == make_up(mixed) for each in shuffled)
    assert len(np.unique(shuffled, axis=0)) == 3 * 2 * 2 * 3
    whole = permute_labels(units % 2, units, 200, random)
    assert all(len(set(own)) == 1 for each in whole for own in make_up(each))
    assert len(np.unique(whole, axis=0)) == 10


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_classifier_predicts_unseen_subjects_of_any_pose_and_side(method, tmp_path):
    shapes, cells, step = cohort(3)
    model = study_model(shapes[:45], cells, x=LABELS)
    result = classify(model, "x", method=method, folds=5, permutations=99)
    assert result.p_value == 0.01
    assert (result.patterns[1] * step).sum() > 0
    result.classifier.save(tmp_path / "saved.ssmc")
    classifier = load_classifier(tmp_path / "saved.ssmc")
    for shape, moved, label in zip(shapes[45:], posed(shapes[45:]), LABELS[45:], strict=True):
        found = classifier.predict(moved * [-2, 2, 2])
        assert found.label == str(label)
        assert found.scores == pytest.approx(result.classifier.predict(shape).scores)
    for points, words in [(shapes[0, 1:], "59 points"), (np.roll(shapes[0], 25, 0), "correspond")]:
        with pytest.raises(InputError, match=words):
            classifier.predict(points)


@pytest.mark.parametrize(
    ("target", "choices", "words"),
    [
        ("age", {"method": "svm"}, "is for classes"),
        ("x", {"folds": 1}, "2 to 12"),
        ("x", {"method": "?"}, "lda"),
    ],
)
def test_bad_requests_are_explained(target, choices, words):
    model = study_model(*blobs(12, 20), x=LABELS, age=np.arange(12) + 0.5)
    with pytest.raises(InputError, match=words):
        classify(model, target, **choices)


def test_mouse_vertebrae_are_told_apart(shared):
    model = import_points(shared / "data/outlines/mouse_vertebrae")
    assert classify(model, "group", permutations=0).balanced_accuracy >= 0.85
