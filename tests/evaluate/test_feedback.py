import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from cbirlab import CbirlabError, evaluate, features, search
from cbirlab.evaluate import claims, simulate_feedback
from cbirlab.search import FeedbackSpace
from cbirlab.search.feedback.methods import FEEDBACK_METHODS


@pytest.fixture
def stripes(rng):
    """Two classes that differ along one of eight columns."""
    labels = np.arange(200) // 100
    return rng.normal(size=(200, 8)) + np.outer(labels, 3 * np.eye(8)[0]), labels


def test_paging_by_hand():
    vectors, labels = np.arange(6.0)[:, None], ["a", "a", "b", "a", "b", "a"]
    table = simulate_feedback(vectors, labels, "none", rounds=4, shown=2, queries=[0])
    assert table["round"].tolist() == [1, 2, 3, 4] and table["seen"].tolist() == [2, 4, 5, 5]
    assert table["recall"].tolist() == pytest.approx([1 / 3, 2 / 3, 1, 1])
    assert table["precision"].tolist() == [0.5, 0.5, 1, 0]
    assert table["pinned_precision"].tolist() == [0.5, 1, 1, 1]


def test_paging_equals_leave_one_out_recall_whatever_the_user_marks(stripes):
    table = simulate_feedback(*stripes, "none", queries=None, error_rate=0.3)
    scores = evaluate.leave_one_out(*stripes)
    assert table["recall"].tolist() == pytest.approx([scores.recall_at(k) for k in table["seen"]])


@pytest.mark.parametrize("method", list(FEEDBACK_METHODS)[1:])
def test_true_marks_help_and_false_ones_harm(stripes, method):
    paging, truthful, lying = (
        simulate_feedback(*stripes, name, queries=15, error_rate=rate)["recall"]
        for name, rate in (("none", 0), (method, 0), (method, 1))
    )
    assert paging[0] == truthful[0] == lying[0]
    assert lying[4] < paging[4] < truthful[4]


@pytest.mark.parametrize("method", FEEDBACK_METHODS)
def test_vectors_that_say_nothing_score_as_chance(method):
    table = simulate_feedback(np.ones((300, 2)), np.arange(300) // 30, method, 3, queries=30)
    assert table["recall"].iloc[-1] == pytest.approx(60 / 299, abs=0.04)


def test_the_seed_decides_everything(stripes):
    first, again, other = (
        simulate_feedback(*stripes, "svm", queries=4, error_rate=0.2, seed=s) for s in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "magic"},
        {"rounds": 0},
        {"shown": 1.5},
        {"error_rate": 20},
        {"queries": [999]},
        {"queries": []},
        {"labels": None},
        {"labels": np.zeros(200)},
        {"labels": np.arange(200)},
    ],
)
def test_bad_settings_are_refused(stripes, settings):
    with pytest.raises(CbirlabError):
        simulate_feedback(stripes[0], **{"labels": stripes[1], **settings})


@pytest.mark.parametrize("classifier", [LogisticRegression(), GaussianNB()])
def test_any_classifier_can_learn_from_the_marks(stripes, classifier):
    paging, truthful, lying = (
        simulate_feedback(*stripes, method, queries=10, error_rate=rate)["recall"].iloc[-1]
        for method, rate in (("none", 0), (classifier, 0), (classifier, 1))
    )
    assert lying < paging < truthful and not hasattr(classifier, "classes_")


def test_a_collection_that_is_seen_whole_cannot_test_feedback(sample):
    verdicts = claims.check("dct", sample[::50])["verdict"].tolist()
    assert verdicts[-2:] == ["cannot be tested here"] * 2 and verdicts[0] != verdicts[-1]


def test_recall_on_wang(wang):
    space = FeedbackSpace(features.DCTHistogram(32, "histogram").transform(wang))
    for method in ("svm", "random_walker", "svm_walker", "none"):
        recall = simulate_feedback(space, wang.labels, method, queries=100)["recall"].iloc[-1]
        assert recall < 0.55 if method == "none" else recall >= 0.75


def test_rocchio_works_under_distances_that_need_whole_levels(sample):
    photos, method = sample[::20], search.get_method("mpeg7")
    vectors = method.descriptor.transform(photos)
    rocchio, paging = (
        evaluate.simulate_feedback(vectors, photos.labels, name, 3, 2, method.ranker, queries=30)
        for name in ("rocchio", "none")
    )
    assert rocchio["recall"].iloc[-1] > paging["recall"].iloc[-1]
