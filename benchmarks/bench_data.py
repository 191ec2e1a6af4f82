"""Reading photographs and listing folders, beside plain Pillow and `os.walk`."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import Result, feature_cache, peak_mb, photographs, seconds, yardstick
from PIL import Image

from cbirlab import data
from cbirlab._support.threads import blocks, map_in_threads, thread_count


def read_all(paths, min_side=None):
    for path in paths:
        data.read_image(path, min_side)


def small_photographs():
    photos = photographs()
    name, paths = photos.name, photos.paths
    plain = yardstick(paths)

    def on_all_cores():
        map_in_threads(lambda part: read_all(paths[part]), blocks(len(paths), 32))

    def load():
        data.load(name)

    one_thread = seconds(lambda: read_all(paths), clock=time.process_time)
    yield Result(f"read_image, {name}, 1 thread", one_thread / plain, "yardsticks")
    threads = f"{thread_count()} threads"
    yield Result(f"read_image, {name}, {threads}", seconds(on_all_cores) / plain, "yardsticks")
    yield Result(f"load {name}, checking every file", seconds(load) / plain, "yardsticks")
    with feature_cache():
        repeat = seconds(load)
    yield Result(f"load {name} again", repeat / plain, "yardsticks", at_most=0.1)


def camera_photographs(scratch):
    """Enlargements with added grain, since a smooth picture decodes unrealistically fast."""
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    paths = [scratch / f"{number}.jpg" for number in range(4)]
    for path, source in zip(paths, photographs()[::250], strict=False):
        pixels = np.asarray(Image.open(source).resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)

    def reduced():
        read_all(paths, min_side=256)

    megabytes = paths[0].stat().st_size / 1e6
    yield Result(
        f"read_image(min_side=256), 12-megapixel JPEGs of {megabytes:.1f} MB, 1 thread",
        yardstick(paths) / seconds(reduced, clock=time.process_time),
        "× plain Pillow",
        peak_mb=peak_mb(reduced),
    )


def listing(scratch, count):
    root = scratch / f"listing-{count}"
    for label in range(100):
        (root / str(label)).mkdir(parents=True)
        for number in range(count // 100):
            (root / f"{label}/IMG_{number}.jpg").touch()

    def walk():
        return [Path(place, name) for place, _, names in os.walk(root) for name in sorted(names)]

    def load():
        data.load(root, verify=False)

    what = f"load(verify=False), {count:,} files"
    yield Result(
        what, seconds(load) / seconds(walk), "× the time of os.walk", peak_mb=peak_mb(load)
    )


def measure(large):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from small_photographs()
        yield from camera_photographs(scratch)
        for count in (10_000, 100_000) if large else (10_000,):
            yield from listing(scratch, count)
