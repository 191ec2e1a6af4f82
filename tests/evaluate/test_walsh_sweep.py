import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from cbirlab import CbirlabError, data, evaluate, features, learn
from cbirlab.evaluate.claims.walsh import gather
from cbirlab.evaluate.walsh_sweep import PAPER_GRID
from cbirlab.features.walsh import walsh_vectors, wavelet_named


@pytest.fixture(scope="module")
def photos(sample):
    return sample[:400:2]


@pytest.fixture(scope="module")
def sweep(photos):
    return evaluate.sweep_walsh(photos)


def plain_loop(photos, table):
    means, labels = features.walsh.RowMeans().transform(photos), photos.labels
    known, test = data.split(labels)
    for row in table.fillna({"codebook_size": 1}).itertuples():
        vectors = walsh_vectors(means, row.values // 3, wavelet_named(row.transform))
        codebook = {"NN": None, "NM": "mean"}.get(row.classifier, row.classifier.lower())
        model = learn.PrototypeClassifier(codebook, row.codebook_size)
        model.fit(vectors[known], labels[known])
        metric = row.metric.replace("manhattan", "cityblock")
        nearest = cdist(vectors[test], model.prototypes_, metric).argmin(axis=1)
        yield model.prototype_labels_[nearest] == labels[test]


def test_the_sweep_has_the_papers_four_families(sweep):
    assert list(sweep) == [*PAPER_GRID, "train", "seed", "accuracy"]
    assert not sweep.duplicated(list(PAPER_GRID)).any()
    families = sweep.groupby([sweep["transform"] != "Walsh", sweep["codebook_size"].notna()])
    assert families.size().tolist() == [48, 288, 240, 1440]


def test_shared_work_gives_what_a_plain_loop_gives(photos, sweep):
    some = sweep.sample(120, random_state=0)
    np.testing.assert_allclose(some["accuracy"], np.mean(list(plain_loop(photos, some)), axis=1))


@pytest.mark.parametrize("values", [[90, 30], [6, 30]], ids=["long", "shorter than the cuts"])
def test_any_grid_gives_what_a_plain_loop_gives(photos, values):
    grid = {"transform": ["8x32"], "values": values, "codebook_size": [8, 1]}
    grid |= {"classifier": ["KMCG", "KMCG-mean", "LBG-Kekre", "NM"], "metric": ["manhattan"]}
    table = evaluate.sweep_walsh(photos, grid=grid, per_image=True)
    assert len(table) == 2 * (3 * 2 + 1)
    np.testing.assert_array_equal(list(table["correct"]), list(plain_loop(photos, table)))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"size": [4]}, "setting of the grid"),
        ({"metric": "cosine"}, "a list"),
        ({"values": []}, "a list"),
        ({"values": [100]}, "multiple of 3"),
        ({"codebook_size": [12, 16]}, "power of two"),
        ({"classifier": ["SVM"]}, "Unknown classifier"),
        ({"transform": ["Haar"]}, "Unknown transform"),
        ({"metric": ["chisquare"]}, "Unknown distance"),
    ],
)
def test_a_bad_grid_is_explained(photos, grid, message):
    with pytest.raises(CbirlabError, match=message):
        evaluate.sweep_walsh(photos, grid=grid)


def test_the_sweep_takes_a_path(tmp_path):
    for colour in ("red", "blue"):
        (tmp_path / colour).mkdir()
        for number in range(3):
            Image.new("RGB", (8 + number, 8), colour).save(tmp_path / colour / f"{number}.png")
    table = evaluate.sweep_walsh(tmp_path, grid={"classifier": ["NN"], "values": [75]})
    assert table["accuracy"].tolist() == [1] * 24


# An independent implementation's means over five splits of its own.
REFERENCE = {
    "Walsh": [0.584, 0.522, 0.556, 0.554, 0.567, 0.585, 0.585, 0.555, 0.466, 0.571],
    "32×8": [0.584, 0.559, 0.578, 0.559, 0.573, 0.604, 0.600, 0.582, 0.509, 0.595],
}


@pytest.mark.parametrize("transform", REFERENCE)
def test_wang_accuracies_match_an_independent_implementation(wang, transform):
    models = [
        learn.PrototypeClassifier(None, metric=m) for m in ("euclidean", "manhattan", "braycurtis")
    ]
    names = ("mean", "lbg", "lbg-kekre", "kpe", "kfcg", "kmcg", "kmcg-mean")
    models += [learn.PrototypeClassifier(name) for name in names]
    vectors = features.WalshRowMean(wavelet=wavelet_named(transform)).transform(wang)
    rows = evaluate.over_splits(models, vectors, wang.labels, splits=5)
    found = rows.groupby("model", sort=False)["accuracy"].mean()
    np.testing.assert_allclose(found, REFERENCE[transform], atol=0.025)


def test_evidence_is_gathered_from_a_path(photos, tmp_path):
    rows = (f"{path},{label}\n" for path, label in zip(photos, photos.labels, strict=True))
    (tmp_path / "all.csv").write_text("path,label\n" + "".join(rows))
    from_path, loaded = (gather(source)() for source in (tmp_path / "all.csv", photos))
    assert from_path["accuracy"].tolist() == loaded["accuracy"].tolist()


def test_the_claims_follow_the_seed(photos):
    first, later = (gather(photos, seed)()["accuracy"].tolist() for seed in (0, 3))
    assert first[3:] == later[:-3] != first[:-3]


def test_one_class_can_test_no_claim(photos):
    table = evaluate.claims.check("walsh", photos[photos.labels == photos.classes[0]])
    assert set(table["verdict"]) == {"cannot be tested here"}
