import pytest

from cbirlab.evaluate import claims
from cbirlab.evaluate.claims import ga_fusion


def test_tiny_classes_leave_the_claims_untested(sample):
    assert set(claims.check("ga_fusion", sample[::100])["verdict"]) == {"cannot be tested here"}


def test_the_random_mask_is_as_large_as_the_papers_selection(sample):
    rows = ga_fusion.gather(sample[:300:25], seed=3)
    assert rows("random")["kept"].mean() == pytest.approx(rows("GA")["kept"].mean(), abs=0.5 / 130)
    assert rows("GA")["kept"].mean() < 1 == rows("all")["kept"].mean()
