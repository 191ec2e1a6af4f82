"""The tables of claims in figures/wang are what today's code measures on Wang."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from cbirlab import evaluate, features, learn
from cbirlab.evaluate import claims
from cbirlab.evaluate.claims import ga_fusion

FIGURES = ["mean", "low", "high"]


def assert_as_recorded(paper, measured):
    recorded = claims.recorded(paper)
    pd.testing.assert_frame_equal(measured.drop(columns=FIGURES), recorded.drop(columns=FIGURES))

    for row, expected in recorded.iterrows():
        # On another processor, rounding can lead a genetic search to other weights.
        evolved = "the paper's GA" in expected["measure"]
        margin = (expected["high"] - expected["low"]) / 4 if evolved else 0.002
        found, wanted = (np.float64(own[FIGURES]) for own in (measured.loc[row], expected))
        assert found == pytest.approx(wanted, abs=margin, nan_ok=True), expected["claim"]


@pytest.mark.parametrize("paper", [paper for paper in claims.PAPERS if paper != "ga_fusion"])
def test_the_recorded_claims_are_what_wang_gives(wang, paper):
    measured = claims.check(paper, wang)
    assert_as_recorded(paper, measured)
    if paper == "dct":
        assert measured["verdict"][0] == "does not hold", measured["claim"][0]


def test_the_gas_scores_and_recorded_claims_on_wang(wang):
    rows = ga_fusion.gather(wang)
    assert rows("GA")["map"].mean() >= 0.465 and rows("GA")["kept"].mean() <= 0.65
    measured = claims.check("ga_fusion", wang, rows)
    assert_as_recorded("ga_fusion", measured)
    assert measured["verdict"][[0, 2, 3, 4]].tolist() == ["holds"] * 3 + ["does not hold"]


# In this file, so that the same worker finds the claims' vectors in the cache.
def test_the_tuned_ga_beats_all_features_on_wang(wang):
    vectors = features.RegionComposite().transform(wang)
    plain, tuned = (
        evaluate.over_splits(model, vectors, wang.labels, 0.5, splits, metric="euclidean")["map"]
        for model, splits in ((StandardScaler(), 5), (learn.GeneticSelector(), 2))
    )
    assert plain.mean() == pytest.approx(0.449, abs=0.002) and tuned.mean() >= 0.48
