"""Seeded stand-ins for collections too large to ship."""

import numpy as np
from PIL import Image

from cbirlab import data
from cbirlab._support.threads import blocks, map_in_threads


def small_images(folder, rows, size=(128, 96)):
    """JPEGs, 1,000 to a folder: random crops of the sample, mirrored and tinted at random."""
    sample = data.load("sample")
    sources = [Image.fromarray(sample.image(row)) for row in range(len(sample))]

    def write(row):
        rng = np.random.default_rng(row)
        source, share = sources[rng.integers(len(sources))], rng.uniform(0.6, 1)
        corner = rng.uniform(0, 1 - share, 2) * source.size
        box = (*corner, *(corner + share * np.array(source.size)))
        pixels = np.asarray(source.resize(size, Image.Resampling.BILINEAR, box), np.float32)
        pixels = pixels[:, :: rng.choice([-1, 1])] * rng.uniform(0.7, 1.2, 3).astype(np.float32)
        path = folder / str(row // 1000) / f"{row}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=85)

    map_in_threads(write, rows)


def ten_times(photos, folder, size=None, classes=None):
    """Ten random crops of each photograph, in its own class or in that which `classes` gives."""
    classes = photos.labels if classes is None else classes

    def write(row):
        rng, image = np.random.default_rng(row), Image.fromarray(photos.image(row))
        (folder / str(classes[row])).mkdir(parents=True, exist_ok=True)
        for number in range(10):
            corners = np.r_[rng.uniform(0, 0.25, 2), rng.uniform(0.75, 1, 2)] * (2 * image.size)
            crop = image.resize(size or image.size, box=tuple(corners))
            crop.save(folder / str(classes[row]) / f"{row}-{number}.jpg")

    map_in_threads(write, range(len(photos)))
    return data.load(folder)


def camera_image(path, photos, seed=0):
    """A 4000×3000 JPEG of quality 92: a mosaic of photographs, with sensor-like noise."""
    rng, mosaic = np.random.default_rng(seed), Image.new("RGB", (4000, 3000))
    for tile, row in enumerate(rng.integers(len(photos), size=25)):
        enlarged = Image.fromarray(photos.image(row)).resize((800, 600))
        mosaic.paste(enlarged, (tile % 5 * 800, tile // 5 * 600))
    noisy = np.asarray(mosaic) + rng.integers(-3, 4, (3000, 4000, 1), np.int16)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path, quality=92)


def clustered_vectors(count, width=128, seed=0):
    """Vectors shaped like image embeddings, whose clusters are unequal and overlap.

    A point is the sum of one of 100 topics, one of 10,000 subjects and its own noise, all three of
    equal variance. Subject r has a share proportional to 1/√r. The variance along axis i then falls
    as 1/i, as in the spectrum of real descriptors, and the axes are turned at random.
    """
    rng = np.random.default_rng(seed)
    subjects = rng.normal(0, 1, (100, width))[rng.integers(100, size=10_000)]
    subjects += rng.normal(0, 1, subjects.shape)
    shares = np.arange(1, 10_001) ** -0.5
    rotation = np.linalg.qr(rng.normal(size=(width, width)))[0]
    shaping = (np.arange(1, width + 1)[:, None] ** -0.5 * rotation).astype(np.float32)
    vectors = np.empty((count, width), np.float32)
    for part in blocks(count, 50_000):
        centres = subjects[rng.choice(10_000, part.stop - part.start, p=shares / shares.sum())]
        noise = rng.standard_normal(centres.shape, np.float32)
        vectors[part] = (centres.astype(np.float32) + noise) @ shaping
    return vectors
