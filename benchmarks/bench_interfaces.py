"""Whole processes as a user meets them: commands, and the notebooks under `cbirlab run`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import generated
from harness import Result, photographs, yardstick

from cbirlab.features import pretrained

# What a user would write without cbirlab, to get the `hsv` method's mAP.
PLAIN_SCRIPT = """
import sys, numpy as np
from PIL import Image
from sklearn.metrics import average_precision_score, pairwise_distances
from cbirlab import data
photos = data.load(sys.argv[1])
def histogram(path):
    hsv = np.asarray(Image.open(path).convert("HSV")).reshape(-1, 3) >> np.uint8([5, 6, 6])
    return np.bincount(hsv @ np.uint8([16, 4, 1]), minlength=128) / len(hsv)
apart = pairwise_distances([histogram(path) for path in photos.paths], metric="manhattan")
same = photos.labels[:, None] == photos.labels
print(np.mean([average_precision_score(np.delete(same[i], i), -np.delete(apart[i], i))
               for i in range(len(same))]))
"""


# A child inherits its parent's peak memory, so a small process starts it and reports for it.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(*arguments, **variables):
    """Wall seconds of a Python process, and the peak megabytes of it or its largest child."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    seconds, peak = map(float, subprocess.check_output(command, env=os.environ | variables).split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def cbirlab(*arguments, **variables):
    return process("-m", "cbirlab", *arguments, **variables)


def commands(photos):
    unit = yardstick(photos.paths)
    cbirlab("evaluate", photos.name, "--method", "hsv")
    plain, _ = process("-c", PLAIN_SCRIPT, photos.name)
    ours, memory = cbirlab("evaluate", photos.name, "--method", "hsv")
    what = f"`evaluate {photos.name} --method hsv`"
    yield Result(what, plain / ours, "× a script with Pillow and scikit-learn", 2, peak_mb=memory)
    for method in ("walsh", "dct", "mpeg7", "regions", "classic"):
        seconds, memory = cbirlab("evaluate", photos.name, "--method", method)
        what = f"`evaluate {photos.name} --method {method}`"
        yield Result(f"{what}, {seconds:.1f} s", seconds / unit, "yardsticks", peak_mb=memory)


def saved_index(photos, scratch, method):
    """Index a folder, search it and find its copies, each by one command."""
    index, query, size = scratch / f"{method}.index", photos.paths[0], f"{len(photos):,} images"
    building = "index", photos.root, "--out", index, "--method", method
    work = {"index": building, "index, unchanged": building, "search": ("search", query, index)}
    if method == "siglip":
        work["search --text"] = "search", "--text", "a red bus", index
    else:
        work["search --box"] = "search", query, index, "--box", "20,20,140,140"
        work["search --html"] = "search", query, index, "--html", scratch / "results.html"
        work["duplicates"] = "duplicates", index
    for name, arguments in work.items():
        seconds, memory = cbirlab(*arguments)
        yield Result(f"`{name}`, {method}, {size}", seconds, "s", peak_mb=memory)


def notebooks(real, scratch):
    empty = {"CBIRLAB_CACHE": f"{scratch}/cache", "NUMBA_CACHE_DIR": f"{scratch}/numba"}
    runs = [("sample", "first use, compiling included", 300), ("sample", "warm", None)]
    runs += [(real, "empty feature cache", None)] * (real != "sample")
    for dataset, state, limit in runs:
        seconds, memory = cbirlab("run", "--dataset", dataset, "--out", scratch / "out", **empty)
        yield Result(f"All notebooks on {dataset}, {state}", seconds, "s", None, limit, memory)


def measure(large):
    photos = photographs()
    yield from commands(photos)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        yield from saved_index(photos, Path(one), "local")
        if large:
            many = generated.ten_times(photos, Path(other, "photos"))
            yield from saved_index(many, Path(other), "local")
            if pretrained.is_available():
                yield from saved_index(photos, Path(one), "siglip")
            yield from notebooks(photos.name, Path(one))
