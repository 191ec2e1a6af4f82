"""How far extraction spreads over cores, and the share of its time that holds the interpreter lock.

Only one thread can hold the lock, so a share of 8% limits the gain to 12, on any number of cores.
py-spy measures it by watching this file run as a program. macOS allows that only to root.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import cv2
from harness import Result, photographs, seconds

from cbirlab import data, features, search
from cbirlab._support.threads import thread_count

# A slow method gets fewer images, so that one thread takes about a second.
IMAGES = {
    **dict.fromkeys(("walsh", "dct", "hsv"), 1000),
    **{"mpeg7": 256, "regions": 256, "classic": 512, "local": 32},
}
NETWORKS = {"dinov2": 32, "siglip": 32}


def extraction(method, photos, count=None):
    descriptor, count = search.get_method(method).descriptor, count or (IMAGES | NETWORKS)[method]
    paths = [photos.paths[row * len(photos) // count] for row in range(count)]
    return lambda: features.extract(descriptor, paths)


def watched(work, duration):
    """Repeat the work for so many seconds."""
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < duration:
        work()
    print(f"seconds: {elapsed}")


def is_work(stack):
    """Not the imports or the warm-up. A network has two threads of its own, whatever is asked."""
    return ";watched (" in stack or ";_outcomes_or_error (" in stack


def samples_a_second(method, source, duration, *options):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "stacks.txt")
        # A network's stacks are deep, and slow to sample.
        rate = "50" if method in NETWORKS else "500"
        spy = ["record", "--rate", rate, "--format", "raw", "--output", report, *options, "--"]
        spy += [sys.executable, __file__, method, source, str(duration)]
        said = subprocess.run(
            [Path(sys.executable).with_name("py-spy"), *spy],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        if "seconds: " not in said.stdout:
            raise RuntimeError(f"py-spy could not watch the extraction:\n{said.stderr}")
        stacks = [line for line in report.read_text().splitlines() if is_work(line)]
    elapsed = float(said.stdout.split("seconds: ")[1].split()[0])
    return sum(int(line.rpartition(" ")[2]) for line in stacks) / elapsed


def locked_share(method, source, duration=10):
    """On one thread, the samples that hold the lock as a share of all samples."""
    locked = samples_a_second(method, source, duration, "--gil")
    return locked / samples_a_second(method, source, 1)


def gain(work):
    together = seconds(work)
    # OpenCV has threads of its own, which the variable does not limit.
    cv2.setNumThreads(1)
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        alone = seconds(work, warm_up=False)
    cv2.setNumThreads(-1)
    return alone / together


def measure(large):
    photos = photographs()
    with_networks = large and importlib.util.find_spec("transformers")
    for method in IMAGES | (NETWORKS if with_networks else {}):
        what, share = f"`{method}` on {photos.name}", locked_share(method, photos.name)
        yield Result(f"{what}: the lock is held", 100 * share, "% of the time", at_most=8)
        # A network takes its number of threads once, when PyTorch is imported.
        if method in IMAGES:
            work = extraction(method, photos)
            yield Result(f"{what}: {thread_count()} threads", gain(work), "× one thread")


if __name__ == "__main__":
    method, source, duration = sys.argv[1:]
    photos = data.load(source)
    # One image loads the loops or the network, and two import the pool of threads.
    for count in (1, 2):
        extraction(method, photos, count)()
    watched(extraction(method, photos), float(duration))
