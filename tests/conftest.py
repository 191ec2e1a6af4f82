"""Fixtures shared by every test."""

import gc
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import cbirlab
from cbirlab import data


def pytest_configure(config):
    """Tests, notebooks and workers share one cache that starts empty, and not the user's."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="cbirlab-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["CBIRLAB_CACHE"] = folder.name
        # nbval compares what cells print, and a bar appears only when the machine is slow.
        os.environ["CBIRLAB_PROGRESS"] = "off"
        # Set in a terminal of `cbirlab lab`, where it would change what the notebooks load.
        os.environ.pop("CBIRLAB_DATASET", None)
        # Idle threads of BLAS and OpenMP spin for a while, on a core that another worker needs.
        os.environ.update(OPENBLAS_THREAD_TIMEOUT="4", OMP_WAIT_POLICY="passive")
    # With all these libraries loaded, each full collection takes a third of a second.
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _leaves_the_process_as_it_was():
    """Fail the test that leaks a setting, and not whichever test happens to come next."""

    def state():
        ours = {k: v for k, v in os.environ.items() if k.startswith(("CBIRLAB_", "OMP_NUM"))}
        return os.getcwd(), ours

    before = state()
    yield
    assert state() == before


@pytest.fixture(scope="session", autouse=True)
def modules_imported_unpatched():
    """A module first imported while a test has patched another would always count as edited."""
    for layer in (cbirlab.data, cbirlab.segment, cbirlab.features, cbirlab.learn, cbirlab.search):
        for module in pkgutil.walk_packages(layer.__path__, f"{layer.__name__}."):
            importlib.import_module(module.name)


@pytest.fixture(scope="session")
def real_data():
    """A function from a name in CBIRLAB_DATA to its path; it skips the test if that is absent."""

    def locate(name):
        folder = os.environ.get("CBIRLAB_DATA")
        if folder and (Path(folder) / name).exists():
            return Path(folder) / name
        # CI sets this where it has the data, so that no real-data test can skip unnoticed.
        stop = pytest.fail if os.environ.get("CBIRLAB_REQUIRE_DATA") else pytest.skip
        stop(f"needs real data: {name} in the folder that CBIRLAB_DATA names")

    return locate


@pytest.fixture(scope="session")
def wang(real_data):
    real_data("wang")
    return data.load("wang")


@pytest.fixture(scope="session")
def sample():
    """Every worker reads the same files, so a test that damages one must work on a copy."""
    photos = data.load("sample")
    before = [path.stat().st_mtime_ns for path in photos.paths]
    yield photos
    assert [path.stat().st_mtime_ns for path in photos.paths] == before, (
        "a test changed the shared sample"
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def deep():
    """Skips the test without the `deep` extra."""
    from cbirlab.features.dinov2 import is_available

    if not is_available():
        stop = pytest.fail if os.environ.get("CBIRLAB_REQUIRE_EXTRAS") else pytest.skip
        stop('needs the extra: pip install ".[deep]"')


@pytest.fixture
def tiny_model(deep, tmp_path):
    """A function that saves a small random vision transformer, as a classifier, in a folder."""
    import torch
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessorPil

    def save(seed=0):
        torch.manual_seed(seed)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "image_size": 32, "patch_size": 8}
        config = ViTConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
        ViTForImageClassification(config).save_pretrained(tmp_path / "model")
        ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save
